# metrics.csv in the run folder.
_target_: pytorch_lightning.loggers.CSVLogger
name: ""
version: ""
