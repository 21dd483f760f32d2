"""Files from the Hugging Face hub, or a model's from a folder. Cached files need no network."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import huggingface_hub
lazy from huggingface_hub import constants
lazy from huggingface_hub.errors import RemoteEntryNotFoundError

from claimscope.errors import ClaimscopeError

_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*(/\w[\w.-]*)?)(@(?P<revision>[\w.-]+))?", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}")
LONGEST_WAIT = 86_400  # Seconds.


class DownloadError(ClaimscopeError):
    """The hub gave no answer, or has no such repository."""


def download(repository: str, filename: str, revision: str | None) -> Path | None:
    """The file, from the hub's cache if it is there. None if the repository has no such file."""
    with _asking_hub(repository):
        cached = huggingface_hub.try_to_load_from_cache(repository, filename, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        # A branch may since have gained a file that it was known to lack, but a commit cannot.
        if cached is not None and _COMMIT.fullmatch(revision or ""):
            return None
        # With no network this fails at once, where the download retries for half a minute.
        with suppress(RemoteEntryNotFoundError):
            url = huggingface_hub.hf_hub_url(repository, filename, revision=revision)
            huggingface_hub.get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        with suppress(RemoteEntryNotFoundError):  # The cache then notes that the file is absent.
            return Path(huggingface_hub.hf_hub_download(repository, filename, revision=revision))
    return None


def repository_files(repository: str, revision: str | None) -> list[str]:
    with _asking_hub(repository):
        return huggingface_hub.list_repo_files(repository, revision=revision)


@contextmanager
def _asking_hub(repository: str) -> Iterator[None]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # Read when the library is first used.
    # Some set this to years, for no limit, which overflows the HTTP library's wait for a socket.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    try:
        yield
    except Exception as error:  # The hub passes on its HTTP library's many errors.
        raise _cannot_download(repository) from error


def _cannot_download(model: str) -> DownloadError:
    return DownloadError(
        f"Could not download the model '{model}'. Check its spelling, the connection to "
        "huggingface.co and the free disk space, or give a folder that holds the model."
    )


def hash_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


class ModelFiles:
    """A folder, a hub name, or ``name@revision``. Hub files are fetched when first asked for."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        self.name = os.fspath(name)
        self.revision: str | None = None
        self._unreachable = False
        folder = Path(name).expanduser()
        on_hub = _HUB_NAME.fullmatch(self.name) if isinstance(name, str) else None
        if self.name and folder.is_dir():
            self.folder = folder.resolve()
            self.name = self.folder.name
            if not any(self.find(file) for file in ("config.json", "modules.json")):
                raise ClaimscopeError(f"The folder '{name}' holds no model: it has no config.json.")
        elif on_hub is None or (len(folder.parts) > 1 and Path(folder.parts[0]).is_dir()):
            raise ClaimscopeError(f"There is no model folder '{self.name}'.")
        else:
            self.name, self.revision = on_hub["repo"], on_hub["revision"]
            self.folder = self._first_file().parent
            self.revision = self.folder.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ModelFiles) and (self.folder, self.identity) == (
            other.folder,
            other.identity,
        )

    def __hash__(self) -> int:
        return hash(self.identity)

    def find(self, filename: str) -> Path | None:
        """The file, or None where the model has no such file."""
        path = self.folder / filename
        if path.is_file():
            return path
        if self.revision is None or self._unreachable:
            return None
        try:
            return download(self.name, filename, self.revision)
        except DownloadError:
            # A model cached by another tool has no record of the files that it lacks.
            if not any(self.folder.glob("*.safetensors")):
                raise
            self._unreachable = True
            return None

    def json(self, filename: str) -> Any:
        """The parsed file; an empty mapping where the model has none."""
        path = self.find(filename)
        try:
            return json.loads(path.read_bytes()) if path else {}
        except ValueError as error:
            raise ClaimscopeError(f"{path} is damaged: {error}.") from error

    @cached_property
    def identity(self) -> str:
        """A string that changes whenever the model does."""
        kinds = {".json", ".safetensors", ".bin", ".txt", ".model"}
        return self.revision or hash_files(
            path for path in sorted(self.folder.rglob("*")) if path.suffix in kinds
        )

    def _first_file(self) -> Path:
        # As in sentence-transformers, a bare name is first looked for among its own models.
        names = (
            [self.name] if "/" in self.name else [f"sentence-transformers/{self.name}", self.name]
        )
        for self.name in names:
            with _asking_hub(self.name):
                cached = huggingface_hub.try_to_load_from_cache(
                    self.name, "config.json", revision=self.revision
                )
            if isinstance(cached, str):
                return Path(cached)
        for self.name in names:
            for filename in ("config.json", "modules.json"):
                try:
                    if found := download(self.name, filename, self.revision):
                        return found
                except DownloadError:
                    break
        raise _cannot_download(self.name)
