"""Numba's parallel loops."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba

from claimscope.threads import cores

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def parallel_kernel[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """Compile with only ``prange`` in parallel. Numba would do every array expression too."""
    loops: Any = {"prange": True, "numpy": False, "setitem": False, "reduction": False}
    return cast(Kernel, numba.njit(cache=True, parallel=loops, error_model="numpy")(function))


@contextmanager
def kernel_threads(tasks: int) -> Iterator[int]:
    """Give parallel kernels no more threads than tasks or cores, and yield their number."""
    before = numba.get_num_threads()
    threads = max(min(before, cores(), tasks), 1)
    numba.set_num_threads(threads)
    try:
        yield threads
    finally:
        numba.set_num_threads(before)
