"""The options of ``trace`` and ``search``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from claimscope.corpus.options import Source
from claimscope.encoders.options import EncoderOptions
from claimscope.errors import ClaimscopeError, option
from claimscope.options import File, Flag

# For the default encoder; docs/benchmarks.md gives the evidence.
STANCE_THRESHOLD = 0.5
PLAIN_THRESHOLD = 0.7
_LARGEST_WINDOW = 20


@dataclass(frozen=True)
class ModelOptions(EncoderOptions):
    stance_model: Annotated[
        File | None, "An entailment model's hub name or folder.", str | None
    ] = None


@dataclass(frozen=True)
class CodebookOptions:
    codebook: Annotated[
        Source | None, "A table of your own claims, with a 'statement' column.", Path | None
    ] = None


@dataclass(frozen=True)
class SearchOptions(ModelOptions):
    top: Annotated[int, "How many passages to show.", Flag(("--top", "-n"))] = 10
    stance: Annotated[bool, "Judge each passage's stance."] = True
    news: Annotated[
        Source | None, "Articles, if none are traced yet.", list[Path] | None, Flag(metavar="FILE")
    ] = None


@dataclass(frozen=True)
class TraceSettings(ModelOptions):
    threshold: Annotated[
        float | None,
        f"The least cosine between passage and claim: {STANCE_THRESHOLD}, "
        f"or {PLAIN_THRESHOLD} without stance.",
    ] = None
    window: Annotated[int, "Sentences in a passage."] = 2
    stance: Annotated[bool, "Judge whether each passage agrees with its claim."] = True

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold <= 1:
            raise ClaimscopeError(
                f"{option('threshold')} is a cosine, above 0 and at most 1, not {self.threshold}."
            )
        if self.window not in range(1, _LARGEST_WINDOW + 1):
            raise ClaimscopeError(
                f"{option('window')} is a number of sentences from 1 to {_LARGEST_WINDOW}, "
                f"not {self.window}."
            )
