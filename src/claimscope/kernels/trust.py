"""A kernel is trusted on a processor only after it has matched plain NumPy there.

Each check runs in a process of its own, because a wrong instruction or address ends the process.
"""

import hashlib
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np
from llvmlite import binding

from claimscope.files import keep_if_possible, user_cache
from claimscope.kernels.compiling import COMPILERS, sources_digest
from claimscope.kernels.instructions import FEATURES
from claimscope.progress import log

_PASSED = "passed"
_PROGRAM = f"import pkgutil, sys; pkgutil.resolve_name(sys.argv[1])(); print('{_PASSED}')"
_MOST_SECONDS = 600
# A wrong result, or a crash as faulthandler reports it. Anything else, such as a lack of memory or
# a kill, may be the machine's doing, so it is not remembered.
_KERNELS_FAULT = re.compile(
    r"^(?:ArithmeticError|Fatal Python error|Windows fatal exception): ([^:\n]+)$", re.MULTILINE
)
_one_at_a_time = Lock()


def passes(check: str) -> bool:
    """Whether ``claimscope.PACKAGE.MODULE:FUNCTION`` returns here without raising or crashing."""
    with _one_at_a_time:
        return _passes(check)


@cache
def _passes(check: str) -> bool:
    note = user_cache() / "checks" / f"{_circumstances(check)}.txt"
    try:
        verdict = note.read_text("utf-8", "replace")
    except OSError:
        verdict, is_final = _run(check)
        if is_final:
            keep_if_possible(note, verdict.encode())
    if verdict != _PASSED:
        log.warning(
            "The %s have not passed their check on this processor (%s), and are not used.%s",
            check.partition(":")[2].replace("_", " "),
            verdict,
            f" To check again, delete {note}." if os.path.exists(note) else "",  # noqa: PTH110
        )
    return verdict == _PASSED


def _circumstances(check: str) -> str:
    """A digest of all that could change the verdict."""
    processor = binding.get_process_triple(), binding.get_host_cpu_name(), sorted(FEATURES)
    versions = sys.version, np.__version__, COMPILERS
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    sources = sources_digest(Path(__file__).parents[1] / check.split(".")[1])
    known = repr((check, processor, versions, settings, sources))
    return hashlib.sha256(known.encode()).hexdigest()[:16]


def _run(check: str) -> tuple[str, bool]:
    """The verdict, and whether it is one on the kernels. They stay compiled in Numba's cache."""
    log.info("Compiling and checking kernels for this processor. This happens once.")
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-X", "faulthandler", "-c", _PROGRAM, check],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            timeout=_MOST_SECONDS,
        )
    except subprocess.TimeoutExpired:  # As when a laptop has slept.
        return "it did not finish", False
    except OSError as error:
        return f"it could not start: {error}", False
    if done.returncode == 0 and _PASSED in done.stdout.split():
        return _PASSED, True
    if fault := _KERNELS_FAULT.search(done.stderr):
        return fault[1], True
    last_words = done.stderr.strip().rpartition("\n")[2][:200]
    return last_words or f"it ended with status {done.returncode}", False


def require_close(found: np.ndarray, expected: np.ndarray, what: str, within: float) -> None:
    """For checks. Unlike ``assert``, it also holds under ``python -O``."""
    if found.shape != expected.shape or not np.allclose(found, expected, within, within):
        raise ArithmeticError(f"{what} differs from NumPy's")
