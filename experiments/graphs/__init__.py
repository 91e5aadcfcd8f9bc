"""Measurements of the graph builders."""
