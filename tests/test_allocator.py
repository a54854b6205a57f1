import platform
import subprocess
import sys

import pytest

# Never written to, so the block takes no real memory.
KEPT_AFTER_FREEING = """
import ctypes
from erc_jax.allocator import keep_freed_memory

libc = ctypes.CDLL(None)
libc.malloc.restype = libc.sbrk.restype = ctypes.c_void_p
keep_freed_memory()
before = libc.sbrk(0)
libc.free(ctypes.c_void_p(libc.malloc(ctypes.c_size_t(3 * 2**30))))
print(libc.sbrk(0) - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is told anything")
def test_as_much_as_a_large_encoders_step_frees_is_kept():
    kept = subprocess.check_output([sys.executable, "-c", KEPT_AFTER_FREEING])
    assert int(kept) > 2.9 * 2**30
