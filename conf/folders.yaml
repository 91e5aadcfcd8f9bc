# Where every command writes.
cache_dir: null  # of graphs: $DQG_CACHE, or else ~/.cache/dqg

hydra:
  output_subdir: null  # A run saves its resolved config itself, once it knows the folder is free.
  job:
    name: dqg
  callbacks:
    summary:
      _target_: dqg.cli.sweeps.SweepSummary
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S.%f}
  sweep:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S.%f}
