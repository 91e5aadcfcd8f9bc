# Checkpoints, early stopping and weight averaging remain: they come with the module.
{}
