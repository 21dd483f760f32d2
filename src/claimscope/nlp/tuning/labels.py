"""From scores and labels as people write them to the cosines to train towards."""

from typing import NamedTuple

import polars as pl

from claimscope.corpus.columns import listed, plain_name
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.tuning.options import ExampleOptions

_MATCHES = "yes y true match same similar duplicate paraphrase entailment entails agree agrees a"
_OTHERS = (
    "no n false nomatch different dissimilar unrelated notduplicate nonduplicate notparaphrase "
    "neutral neither notentailment"
)
_WORDS = dict.fromkeys(_MATCHES.split(), 1.0) | dict.fromkeys(_OTHERS.split(), 0.0)
# Tracing must retrieve a claim's denials too, and leaves it to the stance model to tell them apart.
_DENIALS = dict.fromkeys(["disagree", "disagrees", "d"], "near")
_DENIALS |= dict.fromkeys(["contradiction", "contradicts"], "far")
_MISSING = ("", "skip", "skipped", "unsure", "unclear", "?", "-", ".", "na", "nan", "null")


class Targets(NamedTuple):
    """``values`` is null where a row has no label. ``scale`` is None for classes."""

    values: pl.Series
    scale: tuple[float, float] | None


def is_label(cell: str) -> bool:
    return _numbers(pl.Series([cell]))[0] is not None or plain_name(cell) in _WORDS | _DENIALS


def read_targets(written: pl.Series, options: ExampleOptions) -> Targets:
    written = written.fill_null("").str.normalize("NFKC").str.strip_chars()
    missing = [cell for cell in written.unique() if plain_name(cell) in _MISSING]
    written = written.set(written.is_in(missing), None)
    if written.null_count() == len(written):
        raise ClaimscopeError("No row has a score or label yet. Fill some in and try again.")
    numbers = _numbers(written)
    words = written.filter(numbers.is_null()).drop_nulls().unique(maintain_order=True)
    meanings = {word: _meaning(word, options) for word in words}
    seen = numbers.drop_nulls().unique().sort().to_list()
    if set(seen) <= {0, 1} and (meanings or options.scale is None):
        classes = written.replace_strict(meanings, default=numbers, return_dtype=pl.Float64)
        _refuse_one_class(classes, words)
        return Targets(classes, None)
    if meanings:
        raise ClaimscopeError(f"The labels mix scores with words such as {listed(words, 1)}.")
    low, high = options.ends or _scale_of(seen)
    targets = (numbers - low) / (high - low)
    if options.scale and (outside := numbers.filter(~targets.is_between(0, 1))).len():
        raise ClaimscopeError(
            f"The score {outside[0]:g} is outside {option('scale', options.scale)}. Leave a "
            "missing score empty."
        )
    return Targets(targets, (low, high))


def _numbers(cells: pl.Series) -> pl.Series:
    numbers = cells.str.replace(",", ".").str.replace("−", "-").cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _meaning(word: str, options: ExampleOptions) -> float:
    plain = plain_name(word)
    if plain in _DENIALS:
        return float((options.denials or _DENIALS[plain]) == "near")
    if plain not in _WORDS:
        raise ClaimscopeError(
            f"The label {listed([word])} is unknown. Use a score; 1 or 0; yes or no; entailment, "
            "neutral or contradiction; or agree, disagree or neither."
        )
    return _WORDS[plain]


def _refuse_one_class(classes: pl.Series, words: pl.Series) -> None:
    if not (classes == 1).any():
        raise ClaimscopeError("No pair is labelled as a match, so there is nothing to learn.")
    if not (classes == 0).any() and any(plain_name(word) in _DENIALS for word in words):
        raise ClaimscopeError(
            "Every pair agrees or disagrees, and both are kept near so that trace finds both. "
            f"Add pairs coded neither, or give {option('denials', 'far')}."
        )


def _scale_of(seen: list[float]) -> tuple[float, float]:
    """The scores that become cosines of 0 and 1. ``seen`` is the distinct scores, in order."""
    low, high = seen[0], seen[-1]
    if low == high:
        raise ClaimscopeError(f"Every pair has the score {low:g}, so there is nothing to learn.")
    if set(seen) in ({0, 1, 2}, {-1, 0, 1, 2}, {1, 2}):
        raise ClaimscopeError(
            f"The labels from {low:g} to {high:g} may be classes or scores. Write classes as "
            f"words, such as yes and no; for scores, give {option('scale')}."
        )
    if low >= -1 and high <= 1:
        return 0.0, 1.0
    # Survey files mark a missing answer with a code such as -1 or 99.
    lone_negative = low < 0 <= seen[1] and -low != high
    if len(seen) > 3 and (lone_negative or high - seen[-2] >= seen[-2] - low):
        stray = low if lone_negative else high
        raise ClaimscopeError(
            f"The score {stray:g} is unlike the others. If it marks a missing score, leave "
            f"those cells empty; if not, give {option('scale')}."
        )
    return low, high
