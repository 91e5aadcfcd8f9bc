# Add any Lightning callback with +callbacks.NAME._target_=CLASS, or drop one with ~callbacks.NAME.
probing:
  _target_: dqg.training.Probing
explaining:
  _target_: dqg.training.Explaining
speed:
  _target_: dqg.training.Speed
progress:
  _target_: dqg.training.ProgressLog
