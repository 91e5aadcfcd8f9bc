# The commands that take a trained model. Any setting not given is the run's own.
defaults:
  - folders
  - _self_
  - data: null
  - graph: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

checkpoint: null  # a run folder, a checkpoint file or hf://OWNER/NAME
split: test
ids: null  # for probe and explain: only these examples, in this order
trust: []  # packages besides dqg whose classes the checkpoint may name
