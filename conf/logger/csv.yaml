# Only metrics.csv in the run folder.
_target_: dqg.training.loggers.RunLogger
