# A Weights & Biases run whose files stay in the run folder. See docs/wandb.md.
_target_: dqg.training.wandb_logger.WandbLogger
project: ${oc.env:WANDB_PROJECT,dqg}
entity: null  # WANDB_ENTITY, or the login's default
tags: []
mode: null  # online, offline or disabled; null follows WANDB_MODE. Offline without a login.
