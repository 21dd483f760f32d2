"""Numba's compiler, with a cache that is never stale and never needed."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, cast

from numba import njit
from numba.core.caching import CompileResultCacheImpl, FunctionCache


@cache
def sources_digest(folder: Path) -> str:
    """Of all that a kernel in ``folder`` may be built from: the files beside it, and these."""
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


class _NamedBySources(CompileResultCacheImpl):
    """Numba watches only a kernel's own file, though it builds in what that file imports."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._filename_base += f".{sources_digest(Path(inspect.getfile(function)).parent)}"


class _Cache(FunctionCache):
    _impl_class = _NamedBySources

    def _guard_against_spurious_io_errors(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """A full disk or a damaged file costs only time."""
        return suppress(OSError, EOFError, UnpicklingError)


def compiled[Kernel: Callable[..., Any]](**options: Any) -> Callable[[Kernel], Kernel]:
    """As ``njit(cache=True, **options)``."""

    def decorate(function: Kernel) -> Kernel:
        kernel: Any = njit(**options)(function)
        with suppress(RuntimeError):  # No folder can be written, so each run compiles.
            kernel._cache = _Cache(function)  # type: ignore[no-untyped-call]
        return cast(Kernel, kernel)

    return decorate


def parallel_kernel[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """Compile with only ``prange`` in parallel. Numba would do every array expression too."""
    loops = {"prange": True, "numpy": False, "setitem": False, "reduction": False}
    return compiled(parallel=loops, error_model="numpy")(function)
