"""Faster stand-ins for single torch operations on a CPU. No equation of the model lives here.

Each has the signature of the operation that it replaces, and is tested against it. On other
devices, or after `use_kernels(network, False)`, torch's own operation runs instead. The
exception is int8.py, which is approximate, and which only the fast mode uses.
"""

from dqg.model.kernels.modules import GRU, Functional, GRUCell, Linear, use_kernels
from dqg.model.kernels.reuse import loop

__all__ = ["GRU", "Functional", "GRUCell", "Linear", "loop", "use_kernels"]
