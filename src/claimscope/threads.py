"""How many cores to use, and keeping NumPy's own threads out of the way."""

import os
import sys
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from claimscope.errors import ClaimscopeError


def cores() -> int:
    """``CLAIMSCOPE_THREADS``, or every core that this process may use."""
    if asked := os.environ.get("CLAIMSCOPE_THREADS"):
        if not asked.isdecimal() or int(asked) < 1:
            raise ClaimscopeError(f"CLAIMSCOPE_THREADS must be a number from 1, not '{asked}'.")
        return int(asked)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """Inside this block a matrix product stays on its caller's thread."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limit
