"""Measurements of `dqg ask`: how many of its questions are usable, and how its cost grows."""
