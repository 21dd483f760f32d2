"""Shards on a Dask cluster. Texts go out and rows come back; only this machine writes the cache."""

import pickle
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Any

lazy from distributed import Client, KilledWorker, as_completed
lazy from distributed.deploy import Cluster

from claimscope.cache.jobs import Done, Job, using
from claimscope.errors import ClaimscopeError, import_extra, option
from claimscope.progress import log
lazy from claimscope.cache.job_archive import JobArchive, run_on_worker

_RESUME = "Finished shards are kept, so run the command again to go on."
# Shards that wait on the scheduler beyond two for each thread, which make an adaptive cluster grow.
_SPARE_SHARDS = 16


class DaskWorkers:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: list[tuple[Job, str]] = []

    def slots(self) -> int:
        with self._explaining():
            return max(sum(self._client.nthreads().values()), 1)

    def run_shards(self, job: Job, shards: Iterable[Any]) -> Iterator[tuple[int, Done]]:
        """Dask runs the shards of a lost worker again on another."""
        archive, waiting = self._send(job), enumerate(shards)
        numbers: dict[Any, int] = {}
        finished = as_completed(loop=self._client.loop)
        while True:
            for number, inputs in islice(waiting, self._room(len(numbers))):
                packed = pickle.dumps(inputs)  # Or Dask would search every text for its own keys.
                with self._explaining():
                    shard = self._client.submit(run_on_worker, archive, packed, pure=False)
                numbers[shard] = number
                finished.add(shard)
            if not numbers:
                return
            with self._explaining():
                shard = next(finished)
                done = shard.result()
            yield numbers.pop(shard), done

    def withdraw(self) -> None:
        """Take the models off the cluster."""
        for _, archive in self._sent:
            if self._client.status == "running":
                with suppress(OSError, KeyError, ValueError):
                    self._client.unregister_worker_plugin(archive)

    def _room(self, running: int) -> int:
        return max(2 * self.slots() + _SPARE_SHARDS - running, 0)

    def _send(self, job: Job) -> str:
        """Give the model to every worker, once, and to any that joins later."""
        for sent, name in self._sent:
            if sent.model is job.model and sent.compute is job.compute:
                return name
        archive = JobArchive(job)
        self._sent.append((job, archive.name))
        with self._explaining():
            try:
                self._client.register_plugin(archive)
            except OSError:  # A worker was lost on the way, and the scheduler has now dropped it.
                self._client.register_plugin(archive)
        return archive.name

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise ClaimscopeError(
                f"Several workers died on the same shard, most likely for lack of memory. {_RESUME}"
            ) from error
        except ImportError as error:
            raise ClaimscopeError(
                f"The cluster lacks a package ({error}). Start its scheduler and workers from an "
                "environment that has the same packages as this one."
            ) from error
        except Exception as error:
            # A client that has lost its scheduler raises errors of many kinds.
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise ClaimscopeError(f"The cluster failed ({error}). {_RESUME}") from error


@contextmanager
def on_cluster(cluster: Any) -> Iterator[None]:
    """Inside this block shards run on ``cluster``, an address or a Dask client; None is here.

    A client that is given stays open afterwards.
    """
    if cluster is None:
        yield
        return
    import_extra("distributed", "cluster", option("cluster"))
    with ExitStack() as closing:
        client = cluster if isinstance(cluster, Client) else closing.enter_context(_open(cluster))
        if client.status != "running":
            raise ClaimscopeError("The Dask client is not connected to a scheduler.")
        if not client.nthreads():
            log.info("The cluster has no workers yet. The work starts when one joins.")
        workers = DaskWorkers(client)
        closing.callback(workers.withdraw)
        with using(workers):
            yield


def _open(cluster: Any) -> Any:
    # Given no address, Dask would start a cluster of its own.
    if not (isinstance(cluster, Cluster) or (isinstance(cluster, str) and cluster.strip())):
        raise ClaimscopeError(
            f"{option('cluster')} is the address of a Dask scheduler, such as tcp://HOST:8786, "
            f"or in Python a Dask client, not {cluster!r}."
        )
    try:
        return Client(cluster, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ClaimscopeError(
            f"Could not reach a Dask scheduler at '{cluster}' ({error}). Give the address that "
            "`dask scheduler` prints, such as tcp://HOST:8786."
        ) from error
