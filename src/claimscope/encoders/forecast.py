"""Saying before long work how much time and disk it will take."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from claimscope.cache.store import Keys, Positions, RowStore, text_keys
from claimscope.encoders.cached import VectorCache
from claimscope.errors import ClaimscopeError
from claimscope.progress import log

LONG = 10_000  # Fewer texts take seconds, and get no estimate.
_TRIAL_TEXTS, _TRIAL_PAIRS = 512, 96
_MARGIN = 1.1


class Cost(NamedTuple):
    work: str
    seconds: float = 0
    size: float = 0  # Bytes.


class Judging(Protocol):
    store: RowStore

    def judge(self, claims: Sequence[str], texts: Sequence[str]) -> object: ...

    def keys(self, claims: Sequence[str], texts: Sequence[str]) -> Keys: ...


def _computing(work: str, count: int, store: RowStore) -> Cost:
    """The cost of ``count`` more rows, at the pace of those that the store has made."""
    seconds = count * store.seconds_per_row / store.slots()
    return Cost(work.format(f"{count:,}") if count else "", seconds, count * store.bytes_per_row)


def embedding(
    encoder: VectorCache, keys: Keys, texts_at: Callable[[Positions], list[str]], unit: str
) -> Cost:
    """The cost of what the cache lacks. The trial that times it is cached, so none is wasted."""
    distinct, first = np.unique(keys, return_index=True)
    missing = first[encoder.store.lacks(distinct)]
    # Keys are hashes, so the lowest are a random draw.
    trial = np.sort(missing[:_TRIAL_TEXTS])
    if len(trial):
        texts = texts_at(trial)
        encoder.encode(texts[:1])  # The first call loads the kernels, and must not set the pace.
        encoder.encode(texts)
    return _computing(f"embed {{}} {unit}", len(missing), encoder.store)


def embedding_texts(encoder: VectorCache, texts: Sequence[str], unit: str) -> Cost:
    return embedding(encoder, text_keys(texts), lambda some: [texts[n] for n in some], unit)


def judging(judge: Judging, claims: Sequence[str], texts: Sequence[str], pairs: float) -> Cost:
    """The cost of that many pairs like these, less the share that has been judged before."""
    distinct, first = np.unique(judge.keys(claims, texts), return_index=True)
    missing = first[judge.store.lacks(distinct)]
    if len(missing) < min(2, len(distinct)):  # Too few to time, or to matter.
        return Cost("")
    # The first pair that is computed loads the kernels, and must not set the pace.
    for trial in (missing[:1], missing[:_TRIAL_PAIRS]):
        judge.judge([claims[n] for n in trial], [texts[n] for n in trial])
    new = len(missing) / len(distinct)
    return _computing("judge about {} pairs", int(float(f"{pairs * new:.2g}")), judge.store)


def forecast_embedding(encoder: VectorCache, texts: Sequence[str], output: Path | None) -> None:
    """The estimate for embedding ``texts`` and writing their vectors to ``output``."""
    if len(texts) >= LONG:
        cost = embedding_texts(encoder, texts, "texts")
        number_bytes = 12 if output and output.suffix.lower() in (".csv", ".tsv") else 4
        size = len(texts) * encoder.encode(texts[:1]).shape[1] * number_bytes
        announce(output and output.parent, [cost, Cost("", size=size)])


def announce(folder: Path | None, costs: Sequence[Cost]) -> None:
    """Log the estimate, and refuse work for which ``folder``'s disk is too small."""
    size = sum(cost.size for cost in costs)
    if steps := [f"{duration(cost.seconds)} to {cost.work}" for cost in costs if cost.work]:
        disk = f"; {amount(size)} of disk" if folder else ""
        log.info("Estimate: %s%s.", ", ".join(steps), disk)
    if folder is None:
        return
    existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if size * _MARGIN > (free := shutil.disk_usage(existing).free):
        raise ClaimscopeError(
            f"This needs about {amount(size * _MARGIN)}, and the disk that holds {folder} has "
            f"{amount(free)} free. Free some space, or write to another disk."
        )


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def amount(size: float) -> str:
    return f"{size / 1e6:.0f} MB" if size < 1e9 else f"{size / 1e9:.1f} GB"
