# @package _global_
# A SLURM job for each of a sweep's jobs. Needs the `launchers` extra.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    timeout_min: 240
    max_num_timeout: 20  # times that a job is requeued, to resume, when its time runs out
    gpus_per_node: 1
    tasks_per_node: ${hydra.launcher.gpus_per_node}  # Lightning wants a task per device.
    cpus_per_task: 4
    mem_gb: 16
    additional_parameters: {requeue: true}
