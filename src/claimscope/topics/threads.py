"""Numba's parallel loops."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from claimscope.threads import cores

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def parallel_kernel(function: Kernel) -> Kernel:
    """Compile with only ``prange`` in parallel. Numba would do every array expression too."""
    loops: Any = {"prange": True, "numpy": False, "setitem": False, "reduction": False}
    return numba.njit(cache=True, parallel=loops, error_model="numpy")(function)


def kernel_threads() -> int:
    """Set this thread's parallel loops to the cores that claimscope may use, and say how many."""
    threads: int = min(cores(), numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    numba.set_num_threads(threads)
    return threads
