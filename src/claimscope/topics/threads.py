"""Numba's parallel loops."""

import numba

from claimscope.threads import cores

# Numba would otherwise also make a parallel loop of every array expression, and compile slowly.
ONLY_PRANGE = {"prange": True, "numpy": False, "setitem": False, "reduction": False}


def kernel_threads() -> int:
    """Set this thread's parallel loops to the cores that claimscope may use, and say how many."""
    threads: int = min(cores(), numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    numba.set_num_threads(threads)
    return threads
