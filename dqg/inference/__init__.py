"""Settings, checkpoints and trained models."""
