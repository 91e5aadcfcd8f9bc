"""The settings, their rules, composing them with Hydra, and building the classes they name."""
