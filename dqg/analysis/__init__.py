"""What a model relies on. A model and examples go in, and tidy tables come out."""
