"""Kills, locks and full disks. As a program, a whole run that meets one at its Nth file operation.

python -m tests.study.faults STUDY kill|full N
"""

import errno
import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import polars as pl

import claimscope
from claimscope.encoders import cached
from tests.planted import SUBJECTS, WordEncoder, planted_posts

OUTPUTS = ("claims.csv", "assignments.parquet", "matches.parquet", "trends.csv", "report.html")


def articles(month):
    texts = [
        f"Report {month}{n} came. It said {words}. Then {n} left."
        for n, words in enumerate(SUBJECTS.values())
    ]
    ids = [f"{month}-{n}" for n in range(len(texts))]
    return pl.DataFrame({"id": ids, "date": f"2021-{month:02}-15", "text": texts})


def run(study, months, encoder=None):
    options = {"method": "kmeans", "claims": 4, "stance": False, "threshold": 0.3}
    news = pl.concat(map(articles, months))
    return claimscope.run(planted_posts(), news, study, encoder=encoder or WordEncoder(), **options)


def outputs(study):
    return {name: (Path(study) / name).read_bytes() for name in OUTPUTS}


class Killed(BaseException):
    pass


@contextmanager
def _before_moves(check):
    def replace(source, target, move=os.replace):
        check(Path(source), Path(target))
        move(source, target)

    with patch("os.replace", replace):
        yield


def killed_at_move(study, moves):
    """A commit stops after its journal, once it has moved this many files into the study."""
    countdown = iter(range(moves))

    def check(source, target):
        draft = Path(study) / ".claimscope-draft"
        if draft in source.parents and draft not in target.parents and next(countdown, -1) < 0:
            raise Killed

    return _before_moves(check)


def held_open(file):
    """As a spreadsheet holds a file on Windows: it can be read, but not moved or replaced."""

    def check(*paths):
        if file in paths:
            raise PermissionError(errno.EACCES, "Used by another process", str(file))

    return _before_moves(check)


def run_with_fault(study, fault, countdown):
    """Whether the run got to its end before the fault was due."""
    cached.SHARD_TEXTS = 4

    def watch(event, arguments):
        nonlocal countdown
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        changes = writes or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")
        if (writes if fault == "full" else changes) and str(study) in str(arguments[0]):
            countdown -= 1
            if countdown == 0 and fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if countdown == 0:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(watch)
    try:
        run(study, [1, 2, 3])
    finally:
        finished, countdown = countdown > 0, -1
    return finished


if __name__ == "__main__":
    run_with_fault(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
