# Half a cosine over the whole run. dqg fills in T_max unless you set it.
_target_: torch.optim.lr_scheduler.CosineAnnealingLR
interval: step  # or epoch
