"""The fast mode of T5 and BART: the same network and search, with cheaper operations swapped in.

Large linear layers multiply in int8 (rounding.py), the output layer scores only a shortlist of
subwords (shortlist.py), and keys and values are never copied (caches.py).
"""

from dqg.model.fast.mode import FastMode

__all__ = ["FastMode"]
