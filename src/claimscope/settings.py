"""A study keeps each setting until it is given again or reset."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from datetime import date
from pathlib import Path
from typing import Any

from claimscope.corpus.aliases import load_aliases
from claimscope.corpus.options import KeptEncoding
from claimscope.discovery.options import FOR_FINDING, DiscoverSettings
from claimscope.encoders.names import CLAIM_ENCODER, DEFAULT_ENCODER
from claimscope.enrichment.metaphors import held_mentions
from claimscope.errors import ClaimscopeError, option
from claimscope.files import replacing, user_cache
from claimscope.matching.models import locate
from claimscope.matching.options import TraceSettings
from claimscope.nlp.framing.word_lists import labelled_lists
from claimscope.options import Given, recorded_value
from claimscope.progress import log
from claimscope.study.folder import StudyFolder
from claimscope.study.options import ResetOptions
from claimscope.study.schema import NOT_HELD, ModelRecord

# The study holds what these files say, so that they need not stay.
_CONTENTS: dict[str, Callable[[Any], object]] = {
    "aliases": load_aliases,
    "mentions": held_mentions,
    "metaphor_categories": lambda source: labelled_lists(source, "category", "word"),
}
# The steps record these two themselves, with their revisions.
_MODELS = ("encoder", "stance_model")
_MAY_BE_PATHS = ("writer", "metaphor_model")

# Users' own objects, so that later steps in this process need not name them.
_own_objects: dict[tuple[Path, str, str], object] = {}


class Settings:
    """Lays the options that a command was given over those that the study keeps."""

    def __init__(self, study: StudyFolder, reset: set[str]) -> None:
        self._study, self._reset = study, reset
        self.known = {"all"}
        self.reused: dict[str, None] = {}

    def settle[Group](self, step: str, given: Given[Group], *, keep: bool = True) -> Group:
        """The step's settings, which the study then keeps, unless they are for this once."""
        steps = self._study.manifest.setdefault("settings", {})
        new = {
            name: _CONTENTS[name](value) if name in _CONTENTS else value
            for name, value in given.values.items()
            if value is not None
        }
        named = self.named(given)
        kept = {name: value for name, value in steps.get(step, {}).items() if name not in named}
        earlier = {
            name: self._restored(given.prefix, name, value)
            for name, value in kept.items()
            if name not in new and name != "codebook"
        }
        shown = [
            _shown(given.prefix + name, value)
            for name, value in earlier.items()
            if value not in ([], getattr(given.group, name, None))
        ]
        try:
            settled = given.build(earlier | new)
        except ClaimscopeError as error:
            hint = f" The study keeps {', '.join(shown)}, which {option('reset')} can undo."
            raise ClaimscopeError(f"{error}{hint if shown else ''}") from None
        self.reused |= dict.fromkeys(shown)
        kept |= {
            name: self._held(name, getattr(settled, name)) for name in new if name not in _MODELS
        }
        if keep:
            steps[step] = dict(sorted(kept.items()))
        return settled

    def named(self, given: Given[Any]) -> set[str]:
        """The options of a group that this command gives or resets."""
        keywords = {given.prefix + field.name: field.name for field in fields(given.group)}
        self.known |= set(keywords)
        reset = {name for key, name in keywords.items() if {key, "all"} & self._reset}
        return reset | set(given.values)

    def discovery(
        self, given: Given[DiscoverSettings], codebook: object
    ) -> tuple[DiscoverSettings, bool]:
        """The settings of ``discover``, and whether it finds claims or only codes the posts."""
        manifest, named = self._study.manifest, self.named(given)
        kept = manifest.setdefault("settings", {}).setdefault("discover", {})
        self.known.add("codebook")
        if {"codebook", "all"} & self._reset or given.values.keys() & FOR_FINDING:
            kept.pop("codebook", None)
        if "writer" in named and given.values.get("writer") != kept.get("writer"):
            kept.pop("writer_url", None)  # It was the server of another model.
        for name in {"claims", "radius"} & kept.keys() if "method" in named else ():
            try:
                given.build({"method": given.values.get("method"), name: kept[name]})
            except ClaimscopeError:
                del kept[name]  # The new method has no use for it.
        if codebook is not None:
            for name in (*FOR_FINDING, "radius", "writer_url"):
                kept.pop(name, None)
            kept["codebook"] = True
        elif "codebook" in kept:
            self.reused[option("codebook")] = None
        settled = self.settle("discover", given)
        discovered = manifest.get("discover")
        judge = (discovered["stance_model"] if discovered else None) or manifest.get("stance_model")
        records = {
            "encoder": manifest.get("encoder"),
            "stance_model": judge if settled.reads_stance else None,
        }
        models = {
            name: locate(record, name)
            for name, record in records.items()
            if record and name not in named and self._reuses(name, record)
        }
        return replace(settled, **models), "codebook" not in kept

    def tracing(self, given: Given[TraceSettings]) -> TraceSettings:
        """The settings of ``trace``, which has no choice but the encoder of the claims."""
        manifest, named = self._study.manifest, self.named(given)
        settled = self.settle("trace", given)
        if "encoder" in manifest and "encoder" not in named:
            self._reuses("encoder", manifest["encoder"])
        if settled.stance and settled.stance_model is None and "stance_model" in manifest:
            if "stance_model" in named:
                del manifest["stance_model"]
            elif self._reuses("stance_model", judge := manifest["stance_model"]):
                return replace(settled, stance_model=locate(judge, "stance_model"))
        return settled

    def _reuses(self, name: str, record: ModelRecord) -> bool:
        """Whether a model is other than the default, in which case the user is told."""
        if record["source"] == "shipped" or record["name"] in (CLAIM_ENCODER, DEFAULT_ENCODER):
            return False
        self.reused[_shown(name, record["name"])] = None
        return True

    def _held(self, name: str, value: Any) -> object:
        """A value for the manifest. Paths and addresses stay on this machine, as studies travel."""
        if name in _MAY_BE_PATHS and isinstance(value, str | os.PathLike):
            if (path := Path(value).expanduser()).exists() or path.is_absolute():
                return _noted(path.resolve().name, str(path.resolve()))
        elif name == "writer_url":
            return _noted("a server", value)
        with suppress(TypeError):
            return _as_json(value)
        _own_objects[self._study.path.resolve(), name, recorded_value(value)] = value
        return {NOT_HELD: recorded_value(value)}

    def _restored(self, prefix: str, name: str, held: Any) -> Any:
        if name == "encoding":
            return KeptEncoding(held)
        if not isinstance(held, dict) or NOT_HELD not in held:
            return held
        if "note" in held and (note := _note(held["note"])).is_file():
            return os.fsdecode(note.read_bytes())
        with suppress(KeyError):
            return _own_objects[self._study.path.resolve(), name, held[NOT_HELD]]
        keyword = prefix + name
        raise ClaimscopeError(
            f"This study was made with {option(keyword)} ({held[NOT_HELD]}), which it does not "
            f"hold. Give it again, or go without by {option('reset', keyword)}."
        )


@contextmanager
def remembering(study: StudyFolder, resetting: ResetOptions | None = None) -> Iterator[Settings]:
    """Settle a command's settings inside this block, which then says which were reused."""
    reset = resetting.keywords if resetting else set()
    yield (settings := Settings(study, reset))
    if unknown := reset - settings.known:
        raise ClaimscopeError(f"{option('reset')}: this step has no setting '{min(unknown)}'.")
    if settings.reused:
        log.warning(
            "Reusing the study's %s. %s undoes a setting.",
            ", ".join(settings.reused),
            option("reset"),
        )


def kept[Group](study: StudyFolder, step: str, group: type[Group]) -> Group:
    """A step's settings, for a command that takes none of them."""
    return Settings(study, set()).settle(step, Given(group))


def _as_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, date):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return list(map(_as_json, sorted(value, key=str) if isinstance(value, set) else value))
    if hasattr(value, "tolist"):  # From NumPy or pandas.
        return _as_json(value.tolist())
    raise TypeError


def _noted(name: str, place: str) -> dict[str, str]:
    key = hashlib.sha256(os.fsencode(place)).hexdigest()[:16]
    with suppress(OSError), replacing(_note(key)) as note:
        note.write_bytes(os.fsencode(place))
    return {NOT_HELD: name, "note": key}


def _note(key: str) -> Path:
    return user_cache() / "settings" / f"{Path(key).name}.place"


def _shown(keyword: str, value: object) -> str:
    if isinstance(value, Mapping) or keyword == "writer_url":
        return option(keyword)
    if isinstance(value, list):
        return option(keyword, ",".join(map(str, value)))
    return option(keyword, recorded_value(value))
