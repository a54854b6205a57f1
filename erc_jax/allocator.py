"""Makes glibc keep freed memory for reuse.

XLA's CPU runtime frees and takes back its working memory, most of a gigabyte, in every training step. By default glibc
hands such blocks to the kernel, and faulting them in again takes a seventh of the step.
"""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8
_NEVER = -1  # any other threshold is at most 2 GB, less than a large encoder's step frees


def keep_freed_memory() -> None:
    """Call before JAX starts its threads. It affects the whole process, so `erc train` does, not the library."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_TRIM_THRESHOLD, _NEVER), (_MMAP_MAX, 0), (_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(option, value)
