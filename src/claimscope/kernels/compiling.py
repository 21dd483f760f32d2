"""Numba's compiler, with a cache that is never stale and never needed."""

import hashlib
import inspect
import pickle
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import llvmlite
import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from claimscope.files import keep_if_possible

COMPILERS = numba.__version__, llvmlite.__version__


@cache
def sources_digest(folder: Path) -> str:
    """Of all that a kernel in ``folder`` may be built from: the files beside it, and these."""
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


class _CodeFiles:
    """A file for each compiled form of a kernel, named by all that it was built from.

    Numba's own watch only the kernel's file, and not what that imports. They are also numbered in
    a shared index, by which two processes at once can give a processor the code of another.
    """

    def __init__(self, stem: Path, sources: str) -> None:
        self._stem, self._sources = stem, sources

    def load(self, key: object) -> object:
        return pickle.loads(zlib.decompress(self._path(key).read_bytes()))

    def save(self, key: object, code: object) -> None:
        pickled = dumps(code)
        keep_if_possible(self._path(key), zlib.compress(pickled, 1))  # For its checksum.

    def _path(self, key: object) -> Path:
        """Numba's key has the types of the arguments, and the processor."""
        digest = hashlib.sha256(repr((key, self._sources, COMPILERS)).encode()).hexdigest()
        return Path(f"{self._stem}.{digest[:16]}.nbc")


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        sources = sources_digest(Path(inspect.getfile(function)).parent)
        self._cache_file: Any = _CodeFiles(Path(self.cache_path, self._impl.filename_base), sources)

    def _guard_against_spurious_io_errors(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """A missing or damaged file costs only time."""
        return suppress(OSError, zlib.error)


def compiled[Kernel: Callable[..., Any]](**options: Any) -> Callable[[Kernel], Kernel]:
    """As ``njit(cache=True, **options)``."""

    def decorate(function: Kernel) -> Kernel:
        kernel: Any = numba.njit(**options)(function)
        with suppress(RuntimeError):  # No folder can be written, so each run compiles.
            kernel._cache = _Cache(function)
        return cast(Kernel, kernel)

    return decorate


def parallel_kernel[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """Compile with only ``prange`` in parallel. Numba would do every array expression too."""
    loops = {"prange": True, "numpy": False, "setitem": False, "reduction": False}
    return compiled(parallel=loops, error_model="numpy")(function)
