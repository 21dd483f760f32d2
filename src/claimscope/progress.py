"""Progress and time left for long steps, on standard error."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

log = logging.getLogger("claimscope")


@contextmanager
def task(description: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function to call with each amount of work done.

    Steps under two seconds show nothing, and neither do any when the ``claimscope`` logger
    is set above WARNING.
    """
    with tqdm(
        desc=description,
        total=total,
        unit=f" {unit}",
        delay=2,
        smoothing=0.05,
        leave=False,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        disable=not log.isEnabledFor(logging.WARNING),
    ) as bar:
        yield bar.update
