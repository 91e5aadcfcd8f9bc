"""Keeping freed memory in the process, so that the next step needn't fault it in again."""

import ctypes
import os
import platform

_FASTBIN_LIMIT, _TRIM_THRESHOLD, _MMAP_MAX = 1, -1, -4  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """For programs, not libraries: it sets up the whole process. Call it before importing torch."""
    # oneDNN keeps half a megabyte for each shape that it has multiplied, and torch a second copy.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "512")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # torch then asks for huge pages.
    if platform.libc_ver()[0] == "glibc":
        # glibc hands each large tensor back to the kernel, which costs a quarter of a step.
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_MAX, 0)
        libc.mallopt(_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(_FASTBIN_LIMIT, 0)  # Small free chunks would keep large ones from merging.
