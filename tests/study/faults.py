"""A whole run in a process of its own, which can die or fill the disk at its Nth file operation.

python -m tests.study.faults STUDY kill|full N
"""

import errno
import os
import signal
import sys
from pathlib import Path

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
