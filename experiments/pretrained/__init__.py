"""Choosing the recipe for BART, and measuring what a graph adds to it."""
