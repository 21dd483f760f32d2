"""Files from the Hugging Face hub, or a model's from a folder. Cached files need no network."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

lazy import huggingface_hub
lazy from huggingface_hub import constants, errors
lazy from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from claimscope.errors import ClaimscopeError
from claimscope.files import keep_if_possible, user_cache

_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*(/\w[\w.-]*)?)(@(?P<revision>[\w.-]+))?", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_FIRST_FILES = ("config.json", "modules.json")
_SETTINGS_FILES = ("config.json", "config_sentence_transformers.json", "tokenizer_config.json")
# Early releases of sentence-transformers wrote the model's family where later ones write "bert".
_EARLY_FAMILIES = ("roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
# The shipped weights are made for this commit, so one download serves them and the name alone.
_PINNED = {"sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}
SETTINGS_SUFFIXES = (".json", ".txt", ".model", ".spm", ".codes")
LONGEST_WAIT = 86_400  # Seconds.


class DownloadError(ClaimscopeError):
    """A file could not be fetched, so whether it exists is unknown."""


class NotOnHub(DownloadError):
    """The hub answered that it has no such model."""


def download(repository: str, filename: str, revision: str | None) -> Path | None:
    """The file, from the hub's cache if it is there. None only if it is known not to exist."""
    with _asking_hub(repository, filename):
        cached = huggingface_hub.try_to_load_from_cache(repository, filename, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        listed = _listed_earlier(repository, revision)
        # A branch may since have gained a file that it was known to lack, but a commit cannot.
        if (cached and _is_commit(revision)) or (listed and filename not in listed):
            return None
        _require_connection(huggingface_hub.hf_hub_url(repository, filename, revision=revision))
        with suppress(errors.RemoteEntryNotFoundError):
            return Path(huggingface_hub.hf_hub_download(repository, filename, revision=revision))
        noted = huggingface_hub.try_to_load_from_cache(repository, filename, revision=revision)
    if _is_commit(revision) and not noted:  # The cache notes no absence that a mirror reports.
        with suppress(DownloadError):
            repository_files(repository, revision)
    return None


def repository_files(repository: str, revision: str | None) -> list[str]:
    """A commit's list is kept, so that what it lacks is known with no network."""
    with _asking_hub(repository, "list of files"):
        if listed := _listed_earlier(repository, revision):
            return listed
        listed = huggingface_hub.list_repo_files(repository, revision=revision)
    if _is_commit(revision):
        keep_if_possible(_list_path(repository, revision), "\n".join(listed).encode())
    return listed


def _is_commit(revision: str | None) -> bool:
    return bool(_COMMIT.fullmatch(revision or ""))


def _list_path(repository: str, commit: str | None) -> Path:
    snapshot = os.fsencode(f"{constants.HF_HUB_CACHE} {repository} {commit}")
    return user_cache() / "models" / f"{hashlib.sha256(snapshot).hexdigest()[:16]}.files"


def _listed_earlier(repository: str, revision: str | None) -> list[str]:
    """A commit's files, as ``hf download`` or ``repository_files`` has noted them."""
    if _is_commit(revision):
        with suppress(errors.CachedRepoTreeNotFoundError):
            tree = huggingface_hub.get_cached_repo_tree(repository, revision=revision)
            return [file.path for file in tree]
        with suppress(OSError):
            return _list_path(repository, revision).read_text("utf-8").splitlines()
    return []


def _require_connection(url: str) -> None:
    """With no network this fails at once, where the download retries for half a minute."""
    try:
        huggingface_hub.get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except httpx.HTTPError as error:
        if isinstance(error, httpx.ConnectError):
            raise


@contextmanager
def _asking_hub(repository: str, wanted: str) -> Iterator[None]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # Read when the library is first used.
    # Some set this to years, for no limit, which overflows the HTTP library's wait for a socket.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    try:
        yield
    except Exception as error:  # The hub passes on its HTTP library's many errors.
        # The library reports most causes as a file that its cache lacks.
        hidden = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else None
        raise _explained(hidden or error, repository, wanted) from error


def _explained(error: BaseException, model: str, wanted: str) -> DownloadError:
    lacking = f"its {wanted} is not cached, and"
    instead = "or give a folder that holds the model."
    kind: type[DownloadError] = DownloadError
    match error:
        case errors.GatedRepoError():
            cause = (
                f"it is gated. Accept its terms at {constants.ENDPOINT}/{model}, then run "
                "`hf auth login` or set HF_TOKEN."
            )
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            kind = NotOnHub
            cause = "the hub shows no such name. Check its spelling; a private one needs HF_TOKEN."
        case errors.RevisionNotFoundError():
            cause = "it has no such revision. Check what follows the @."
        case errors.HfHubHTTPError(response=httpx.Response(status_code=429)):
            cause = "the hub is limiting requests (429). Wait some minutes, or set HF_TOKEN."
        case errors.HfHubHTTPError(response=httpx.Response(status_code=status)):
            kind = NotOnHub if status in (403, 404) else kind  # How mirrors say so.
            advice = "Try again later" if status >= 500 else "Check the name and any proxy"
            cause = f"the hub answered with status {status}. {advice}, {instead}"
        case errors.OfflineModeIsEnabled():
            cause = f"{lacking} HF_HUB_OFFLINE is set. Run once without that, {instead}"
        case httpx.TransportError():
            cause = f"{lacking} the hub cannot be reached ({error}). Connect once, {instead}"
        case _:
            cause = str(error).partition("\n")[0]
    return kind(f"Could not download the model '{model}': {cause}")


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
        folder = Path(name).expanduser()
        on_hub = _HUB_NAME.fullmatch(self.name) if isinstance(name, str) else None
        if self.name and folder.is_dir():
            self.folder = folder.resolve()
            self.name = self.folder.name
            if not any(self.find(file) for file in _FIRST_FILES):
                raise ClaimscopeError(f"The folder '{name}' holds no model: it has no config.json.")
            if any(self.folder.glob("*_Pooling")):
                self.require("modules.json")
        elif on_hub is None or (len(folder.parts) > 1 and Path(folder.parts[0]).is_dir()):
            raise ClaimscopeError(f"There is no model folder '{self.name}'.")
        else:
            self.name, first = _first_file(on_hub["repo"], on_hub["revision"])
            self.folder, self.revision = first.parent, first.parent.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ModelFiles) and (self.folder, self.identity) == (
            other.folder,
            other.identity,
        )

    def __hash__(self) -> int:
        return hash(self.identity)

    def find(self, filename: str) -> Path | None:
        """The file, or None where the model has none. Where that is unknown it is an error."""
        path = self.folder / filename
        if path.is_file():
            return path
        return download(self.name, filename, self.revision) if self.revision else None

    def require(self, filename: str) -> Path:
        if path := self.find(filename):
            return path
        raise ClaimscopeError(
            f"The model '{self.name}' lacks its {filename}. Copy or download all of its files."
        )

    def text_settings(self) -> dict[str, Any]:
        """How sentence-transformers is to prepare a text, such as its length limit."""
        families = ("bert", *_EARLY_FAMILIES) if self.find("modules.json") else ("bert",)
        return next(filter(None, (self.json(f"sentence_{f}_config.json") for f in families)), {})

    def fetch_settings(self) -> None:
        """For other libraries, which take a file that they cannot get for one that is absent."""
        if self.revision is None:
            return
        self.text_settings()
        wanted = [*_SETTINGS_FILES]
        for module in self.json("modules.json"):
            if module["path"] and not module["type"].endswith("Normalize"):
                wanted.append(f"{module['path']}/config.json")
        if not (self.find("tokenizer.json") and self.find("model.safetensors")):
            listed = map(PurePosixPath, repository_files(self.name, self.revision))
            wanted += [str(path) for path in listed if path.suffix in SETTINGS_SUFFIXES]
        for filename in wanted:
            self.find(filename)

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
        if self.revision:
            return self.revision
        # Windows would sort paths with no regard to case, and macOS adds "._" files on some disks.
        paths = sorted(self.folder.rglob("*"), key=lambda path: path.parts)
        return hash_files(p for p in paths if p.suffix in kinds and not p.name.startswith("._"))


def _first_file(name: str, revision: str | None) -> tuple[str, Path]:
    """The model's whole name, and a file at the top of its snapshot."""
    # As in sentence-transformers, a bare name is first looked for among its own models.
    names = [name] if "/" in name else [f"sentence-transformers/{name}", name]
    places = [(n, file, revision or _PINNED.get(n)) for n, file in product(names, _FIRST_FILES)]
    for repository, filename, commit in places:
        with _asking_hub(repository, filename):
            cached = huggingface_hub.try_to_load_from_cache(repository, filename, revision=commit)
        if isinstance(cached, str):
            return repository, Path(cached)
    for repository, filename, commit in places:
        try:
            if found := download(repository, filename, commit):
                return repository, found
        except NotOnHub:  # Only a definite no leads on to the next name, another model's.
            if repository == name:
                raise
    raise NotOnHub(f"The repository '{name}' holds no model: it has no config.json.")
