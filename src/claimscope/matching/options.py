"""The options of ``trace`` and ``search``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from claimscope.corpus.options import Source
from claimscope.encoders.options import EncoderOptions
from claimscope.errors import ClaimscopeError, option
from claimscope.options import File, Flag, check_choices

# Under a half, since at that most claims have far more repeats missed than false ones found.
CUTOFF = 0.3
PLAIN_THRESHOLD = 0.7  # For the default encoder.
_LARGEST_WINDOW = 20

Searched = Literal["posts", "news"]


@dataclass(frozen=True)
class ModelOptions(EncoderOptions):
    stance_model: Annotated[
        File | None, "An entailment model's hub name or folder.", str | None
    ] = None


@dataclass(frozen=True)
class CutoffOptions:
    cutoff: Annotated[
        float,
        "The probability from which a text makes or denies a claim. Raise it for precision, "
        "lower it for recall.",
    ] = CUTOFF

    def __post_init__(self) -> None:
        if not 0 < self.cutoff < 1:
            raise ClaimscopeError(
                f"{option('cutoff')} is a probability between 0 and 1, not {self.cutoff}."
            )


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
    corpus: Annotated[
        Searched | None, "What to search. By default the news, or the posts if there is none."
    ] = None

    def __post_init__(self) -> None:
        check_choices(self, corpus=Searched)
        if self.news is not None and self.corpus == "posts":
            raise ClaimscopeError(f"Leave out {option('news')} to search the posts.")


@dataclass(frozen=True)
class TraceSettings(ModelOptions, CutoffOptions):
    threshold: Annotated[
        float | None,
        "The least cosine between passage and claim. By default the matcher learns what to read "
        f"for each claim; without stance it is {PLAIN_THRESHOLD}.",
    ] = None
    window: Annotated[int, "Sentences in a passage."] = 2
    stance: Annotated[bool, "Judge whether each passage agrees with its claim."] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold is not None and not 0 < self.threshold <= 1:
            raise ClaimscopeError(
                f"{option('threshold')} is a cosine, above 0 and at most 1, not {self.threshold}."
            )
        if self.window not in range(1, _LARGEST_WINDOW + 1):
            raise ClaimscopeError(
                f"{option('window')} is a number of sentences from 1 to {_LARGEST_WINDOW}, "
                f"not {self.window}."
            )
