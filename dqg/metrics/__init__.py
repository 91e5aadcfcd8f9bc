"""Scores for questions and for content selection."""
