"""What `dqg.load` returns."""

from dqg.api.model import Model

__all__ = ["Model"]
