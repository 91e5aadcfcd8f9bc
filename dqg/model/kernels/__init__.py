"""Faster stand-ins for single torch operations."""

from dqg.model.kernels.linear import Linear

__all__ = ["Linear"]
