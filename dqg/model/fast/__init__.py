"""The fast mode of T5 and BART: the same network and search, with cheaper operations swapped in.

Large linear layers multiply in int8 (rounding.py), the output layer scores only a shortlist of
subwords (shortlist.py), and keys and values are never copied (caches.py).
An example's questions don't depend on what else is in its batch (padding.py).
"""

from dqg.model.fast.mode import FastMode

__all__ = ["FastMode"]
