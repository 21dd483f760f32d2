"""Progress and time left for long steps, on standard error."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

log = logging.getLogger("claimscope")
# Bars show unless this is set above WARNING, so they can be hidden while warnings are not.
bars = log.getChild("progress")

_inside_task = ContextVar("inside_task", default=False)


@contextmanager
def task(description: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function to call with each amount of work done.

    Steps under two seconds show nothing, and a step inside another shows only on a terminal,
    below it.
    """
    in_log_file = not sys.stderr.isatty()
    with tqdm(
        desc=description,
        total=total,
        unit=f" {unit}",
        delay=2,
        smoothing=0.05,
        leave=False,
        mininterval=10 if in_log_file else 0.2,
        disable=not bars.isEnabledFor(logging.WARNING) or (in_log_file and _inside_task.get()),
    ) as bar:
        before = _inside_task.get()
        _inside_task.set(True)
        try:
            yield bar.update
        finally:
            _inside_task.set(before)
