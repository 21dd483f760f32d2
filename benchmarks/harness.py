"""Timing whole processes and printing the results."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

# The interpreter for peers that have no build for this one. Debian's can have python3-gensim.
PEER_PYTHON = os.environ.get("PEER_PYTHON", "/usr/bin/python3")


class Measured(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def run_process(argv: Sequence[object], **environment: str) -> Measured:
    """Wall time and peak memory of a command, start-up included. Needs Linux or macOS."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, argv)), stdout=output, stderr=output, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode:
            raise RuntimeError(f"{argv} failed:\n{output.read()}")
        per_mb = 2**20 if sys.platform == "darwin" else 2**10
        return Measured(seconds, usage.ru_maxrss / per_mb, output.read())


def claimscope_command(*arguments: object) -> list[object]:
    return [sys.executable, "-m", "claimscope", *arguments]


def run_gensim(*arguments: object) -> tuple[Measured, list[float]]:
    """A job of ``peers/stock_gensim.py``, and the seconds that it gives for its own stages."""
    process = run_process(
        [PEER_PYTHON, Path(__file__).parent / "peers/stock_gensim.py", *arguments]
    )
    return process, [float(seconds) for seconds in process.output.splitlines()[-1].split()]


def machine() -> str:
    from claimscope.kernels.instructions import FEATURES

    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    wanted = ("avx2", "avxvnni", "avx512vnni", "avx512bf16", "dotprod")
    features = ", ".join(feature for feature in wanted if feature in FEATURES)
    return f"{os.cpu_count()} cores of {names[0] if names else platform.machine()} ({features})"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, each row printed as soon as it is ready."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
