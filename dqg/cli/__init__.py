"""The `dqg` commands."""
