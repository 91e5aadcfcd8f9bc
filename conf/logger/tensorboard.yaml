# Event files in the run folder's tensorboard/. Needs the `tensorboard` extra.
tensorboard:
  _target_: pytorch_lightning.loggers.TensorBoardLogger
  name: tensorboard
  version: ""
  default_hp_metric: false
