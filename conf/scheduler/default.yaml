# With no class named here, optimizer.plateau_decay and optimizer.linear_decay lower the rate.
_target_: null
