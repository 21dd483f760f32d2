"""How many cores to use, and the threads that use them: Python's, NumPy's and Numba's."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from typing import Any

lazy import numba
lazy from threadpoolctl import ThreadpoolController

from claimscope.errors import ClaimscopeError

# Polars, the tokenizers, OpenMP, and the kinds of BLAS. Each reads its variable once, as it starts.
_LIBRARY_THREADS = (
    "POLARS_MAX_THREADS",
    "RAYON_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def limit_libraries() -> None:
    """Pass ``CLAIMSCOPE_THREADS`` on to libraries that have not been given a number."""
    with suppress(ClaimscopeError):  # A wrong value is refused when work starts.
        for variable in _LIBRARY_THREADS:
            os.environ.setdefault(variable, str(cores()))


def cores() -> int:
    """``CLAIMSCOPE_THREADS``, or every core that this process may use."""
    if asked := os.environ.get("CLAIMSCOPE_THREADS"):
        if not asked.isdecimal() or int(asked) < 1:
            raise ClaimscopeError(f"CLAIMSCOPE_THREADS must be a number from 1, not '{asked}'.")
        return int(asked)
    return os.process_cpu_count() or 1


@cache
def _blas_controller() -> Any:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """Inside this block a matrix product stays on its caller's thread."""
    limit: AbstractContextManager[object] = _blas_controller().limit(limits=1, user_api="blas")
    return limit


@contextmanager
def thread_pool(most: int | None = None) -> Iterator[Executor]:
    """A thread for each core, up to ``most``, on which matrix products start no more."""
    with one_blas_thread(), ThreadPoolExecutor(min(cores(), most or cores())) as threads:
        yield threads


def in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """The results in order, for work that Polars, NumPy or a kernel does without the GIL."""
    if len(items) == 1:
        return [function(items[0])]
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, items))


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
