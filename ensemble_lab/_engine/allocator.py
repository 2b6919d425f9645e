"""The library's one effect on the whole process: it asks the C allocator to keep freed memory."""

import numpy as np

#: Just under 32 MiB, the largest block that glibc learns from.
BLOCK_BYTES = 30_000_000


def keep_freed_memory() -> None:
    """Make large temporary arrays cheap, by allocating one large block and freeing it at once.

    At first, glibc's `malloc` gets each large array from the operating system and returns it when
    it is freed. The system must then clear fresh pages for the next array, which can take a quarter
    of a fit's time. But once `malloc` has freed a block, it reuses its own memory for all smaller
    ones, and keeps up to twice that size in reserve (see M_MMAP_THRESHOLD in `man mallopt`).

    So the process may hold about 60 MB more after a fit. The block itself is never written to, and
    uses no memory. With other allocators this does nothing.
    """
    np.empty(BLOCK_BYTES, dtype=np.uint8)
