"""A job with its model's files, so that workers need neither a shared disk nor the hub."""

import io
import os
import pickle
import shutil
import uuid
from pathlib import Path
from threading import Lock
from typing import Any, cast

import cloudpickle
from distributed import WorkerPlugin, get_worker

from claimscope import __version__
from claimscope.cache.jobs import Done, Job, fingerprint_of
from claimscope.errors import ClaimscopeError
from claimscope.transformer.devices import float32_demanded, float32_only
from claimscope.transformer.hub import SETTINGS_SUFFIXES, ModelFiles

_THREADS = "CLAIMSCOPE_THREADS"
# Building a model takes much memory, and importing from two threads at once can deadlock.
_building = Lock()


class JobArchive(WorkerPlugin):  # type: ignore[misc]
    """Dask gives a plugin to every worker, including those that join or restart later."""

    def __init__(self, job: Job) -> None:
        self.name = f"claimscope-{uuid.uuid4().hex}"
        self._version, self._exact = __version__, float32_only()
        self._fingerprint = fingerprint_of(job.model)
        self._job: Job | None = None
        packer = _Packer(pickled := io.BytesIO())
        try:
            packer.dump(job)
        except (pickle.PicklingError, TypeError) as error:
            raise ClaimscopeError(
                f"{type(job.model).__name__} cannot be sent to a cluster: {error}."
            ) from error
        self._pickled, self._files = pickled.getvalue(), packer.files

    def setup(self, worker: Any) -> None:
        self._folder = Path(worker.local_directory) / self.name
        while self._files:
            name, content = self._files.popitem()
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_bytes(content)
        # Dask runs a shard on each of a worker's threads, so a shard keeps to one core.
        self._limits_threads = _THREADS not in os.environ
        os.environ.setdefault(_THREADS, "1")

    def teardown(self, worker: Any) -> None:
        if self._limits_threads:
            os.environ.pop(_THREADS, None)
        shutil.rmtree(self._folder, ignore_errors=True)

    def run(self, inputs: list[Any]) -> Done:
        # The model is built here, as a worker that is busy in `setup` is taken for dead.
        with _building:
            if self._job is None:
                self._job = self._build()
                self._job.run(inputs[:1])  # Loads the kernels, which a shard's time leaves out.
        return self._job.run(inputs)

    def _build(self) -> Job:
        if self._version == __version__:
            before = float32_demanded.set(self._exact)
            try:
                job: Job = _Unpacker(io.BytesIO(self._pickled), self._folder).load()
            finally:
                float32_demanded.reset(before)
            if fingerprint_of(job.model) == self._fingerprint:
                return job
        raise ClaimscopeError(
            f"A worker's claimscope ({__version__}) would give other results than this one "
            f"({self._version}). Install the same version on every machine."
        )


def run_on_worker(archive: str, inputs: bytes) -> Done:
    return cast(JobArchive, get_worker().plugins[archive]).run(pickle.loads(inputs))


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Collects the ``files`` of the models and adapters that it meets."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.files: dict[str, bytes] = {}

    def persistent_id(self, found: object) -> tuple[str, str | None] | None:
        if isinstance(found, ModelFiles):
            place = str(len(self.files))
            paths = [path for path in found.folder.rglob("*") if path.is_file()]
            weights = ".safetensors" if any(found.folder.glob("*.safetensors")) else ".bin"
            for path in paths:
                if path.suffix in {*SETTINGS_SUFFIXES, ".md", ".safetensors", weights}:
                    name = path.relative_to(found.folder).as_posix()
                    self.files[f"{place}/{name}"] = path.read_bytes()
            return place, found.identity
        if isinstance(found, Path) and found.suffix == ".safetensors" and found.is_file():
            place = f"{len(self.files)}/{found.name}"
            self.files[place] = found.read_bytes()
            return place, None
        return None


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, folder: Path) -> None:
        super().__init__(file)
        self._folder = folder

    def persistent_load(self, packed: tuple[str, str | None]) -> Path | ModelFiles:
        place, identity = packed
        if identity is None:
            return self._folder / place
        files = ModelFiles(self._folder / place)
        files.identity = identity  # A hub model is known by its revision, not by its files.
        return files
