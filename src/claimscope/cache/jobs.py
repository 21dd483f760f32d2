"""Running a model over shards of inputs, on this machine or on the cluster in use."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol, runtime_checkable

from numpy.typing import NDArray

from claimscope.transformer.devices import FLOAT32

Rows = NDArray[Any]


@runtime_checkable
class Fingerprinted(Protocol):
    @property
    def fingerprint(self) -> str:
        """The same on any machine, and different whenever the results would be. It keys caches."""


@runtime_checkable
class HasPrecision(Protocol):
    @property
    def precision(self) -> str:
        """How the model runs on this machine, in words. A model without one counts as float32."""


def fingerprint_of(model: object) -> str:
    """Empty if the model has none. Unlike ``isinstance``, this sees through a user's proxy."""
    return str(getattr(model, "fingerprint", "") or "")


class Done(NamedTuple):
    rows: Rows
    precision: str
    seconds: float


class Job(NamedTuple):
    """``compute(model, inputs)`` gives a row for each of a list. A cluster gets both by pickle."""

    model: Any
    compute: Callable[[Any, Any], Rows]
    worth_sending: bool = True

    @property
    def precision(self) -> str:
        stated = self.model.precision if isinstance(self.model, HasPrecision) else ""
        return str(stated or FLOAT32)

    def run(self, inputs: Any) -> Done:
        started = time.perf_counter()
        rows = self.compute(self.model, inputs)
        return Done(rows, self.precision, time.perf_counter() - started)


class Workers(Protocol):
    def slots(self) -> int: ...

    def run_shards(self, job: Job, shards: Iterable[Any]) -> Iterator[tuple[int, Done]]: ...


_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)


@contextmanager
def using(workers: Workers) -> Iterator[None]:
    """Inside this block shards run on ``workers``."""
    with _workers.set(workers):
        yield


def slots(job: Job) -> int:
    """How many shards can run at once. On this machine one shard uses every core."""
    workers = _workers.get()
    return workers.slots() if workers and job.worth_sending else 1


def run_shards(job: Job, shards: Iterable[Any]) -> Iterator[tuple[int, Done]]:
    """Each shard's number and result, as soon as it is ready."""
    workers = _workers.get()
    if workers and job.worth_sending:
        return workers.run_shards(job, shards)
    return enumerate(map(job.run, shards))
