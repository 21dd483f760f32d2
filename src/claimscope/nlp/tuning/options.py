"""What a researcher can tell ``finetune``."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from claimscope.corpus.options import Source
from claimscope.errors import ClaimscopeError, option
from claimscope.options import File, Flag, check_choices

Denials = Literal["near", "far"]

_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
_MOST_DIMENSIONS = 8192


@dataclass(frozen=True)
class TuneInputs:
    """What there is besides the examples."""

    encoder: Annotated[
        File | None, "The model to start from: a hub name or a folder.", str | None
    ] = None
    dev: Annotated[
        Source | None, "Examples to score on, in place of a held-out share.", Path | None
    ] = None
    masked_words: Annotated[
        Source | None,
        "First learn to fill in masked words of this corpus.",
        list[Path] | None,
        Flag(metavar="FILE"),
    ] = None
    masked_text: Annotated[
        str | None, "That corpus's column of texts, if it has no usual name."
    ] = None


@dataclass(frozen=True)
class ExampleOptions:
    """How a table of examples is laid out, and what its labels mean."""

    columns: Annotated[
        str | Sequence[str] | None,
        "Columns of texts, if they have no usual names: two, or anchor,positive,negative.",
        str | None,
    ] = None
    label: Annotated[str | None, "Column of scores or labels; 'none' if every pair matches."] = None
    scale: Annotated[
        str | None, "Scores that mean unrelated and the same, such as 1-5. Default: their range."
    ] = None
    denials: Annotated[
        Denials | None,
        "Where a text that denies the other belongs. Default: disagree near, contradiction far.",
    ] = None
    split_by: Annotated[str | None, "Column, such as topic, whose values are held out whole."] = (
        None
    )
    sheet: Annotated[str | None, "Worksheet to read, by name."] = None
    encoding: Annotated[str | None, "Text encoding, such as cp1251. Detected if not given."] = None

    def __post_init__(self) -> None:
        check_choices(self, denials=Denials)
        if self.columns is not None and not 2 <= len(set(self.named)) == len(self.named) <= 3:
            raise ClaimscopeError(
                f"{option('columns')} takes two or three different names with commas, "
                f"not '{self.columns}'."
            )
        if self.scale is not None and (self.ends is None or self.ends[0] == self.ends[1]):
            raise ClaimscopeError(
                f"{option('scale')} is two scores, such as 0-5, not '{self.scale}'."
            )

    @property
    def named(self) -> list[str]:
        names = self.columns.split(",") if isinstance(self.columns, str) else self.columns or []
        return [name.strip() for name in names]

    @property
    def ends(self) -> tuple[float, float] | None:
        found = re.fullmatch(f"{_NUMBER}[-,]{_NUMBER}", str(self.scale))
        return (float(found[1]), float(found[2])) if found else None


@dataclass(frozen=True)
class TuneSettings:
    """How to train."""

    epochs: Annotated[
        float | None, "Passes over the examples. Default: 4, falling to 1 from 8,000 to 32,000."
    ] = None
    batch_size: Annotated[int, "Examples in each step."] = 32
    learning_rate: Annotated[float, "AdamW's highest rate."] = 5e-5
    margin: Annotated[
        float | None, "Cosine gap for triplets (default 0.2) or labelled pairs (0.5)."
    ] = None
    dense: Annotated[int | None, "Add a feed-forward layer with this many outputs."] = None
    masked_epochs: Annotated[float, "Passes over the corpus for masked words."] = 1.0
    held_out: Annotated[float, "Share of the examples to leave out and score on."] = 0.2
    seed: Annotated[int, "For the split, the batches and new weights."] = 0

    def __post_init__(self) -> None:
        highest = {
            "epochs": 1000,
            "batch_size": 65_536,
            "learning_rate": 1,
            "margin": 2,
            "dense": _MOST_DIMENSIONS,
            "masked_epochs": 1000,
        }
        for name, most in highest.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | float) and 0 < value <= most):
                raise ClaimscopeError(
                    f"{option(name)} is above 0 and at most {most:,}, not {value!r}."
                )
        for name in ("batch_size", "dense", "seed"):
            if not isinstance(getattr(self, name) or 0, int):
                raise ClaimscopeError(
                    f"{option(name)} is a whole number, not {getattr(self, name)!r}."
                )
        if not 0 <= self.held_out <= 0.5:
            raise ClaimscopeError(
                f"{option('held_out')} is a share from 0 to 0.5, not {self.held_out}."
            )
        if not 0 <= self.seed < 2**32:
            raise ClaimscopeError(
                f"{option('seed')} is a number from 0 to {2**32 - 1:,}, not {self.seed}."
            )

    def epochs_for(self, examples: int) -> float:
        return self.epochs or round(min(4.0, max(1.0, 32_000 / examples)), 2)
