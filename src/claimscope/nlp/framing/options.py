"""What a researcher can ask of the sentiment and metaphor scores."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Annotated, Literal

from claimscope.corpus.options import Source
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.words.options import VectorsOption
from claimscope.options import Flag, check_choices

type Lists = Mapping[str, Iterable[str]] | Source
type Mentions = str | PathLike[str] | Iterable[str]

DEFAULT_MASKED_MODEL = "google-bert/bert-base-uncased"

Method = Literal["sentence", "words"]
Period = Literal["day", "week", "month", "quarter", "year"]


@dataclass(frozen=True)
class SentimentOptions:
    method: Annotated[
        Method | None,
        "Read whole sentences (the default), or average the scores of words.",
    ] = None
    lexicon: Annotated[
        Mapping[str, float] | Source | None,
        "Learn word scores from a table of word and score, or a folder with a positive and a "
        "negative list.",
        str | None,
    ] = None
    vectors: VectorsOption = None
    neutral: Annotated[bool, "Teach your word model to score names and neutral words 0."] = True

    def __post_init__(self) -> None:
        check_choices(self, method=Method)
        if self.method == "sentence" and self.learns:
            raise ClaimscopeError(
                f"{option('lexicon')}, {option('vectors')} and {option('neutral', False)} make a "
                f"word model. Leave out {option('method')}."
            )

    @property
    def learns(self) -> bool:
        return self.lexicon is not None or self.vectors is not None or not self.neutral


@dataclass(frozen=True)
class MetaphorOptions:
    mentions: Annotated[
        Mentions,
        "Words or phrases for the group, with commas; migrant* matches any ending. "
        "Or a file of them.",
        list[str],
        Flag(metavar="WORDS"),
    ]
    categories: Annotated[
        Lists | None, "Your own word lists: a table of category and word.", str | None
    ] = None
    model: Annotated[
        str | PathLike[str] | None,
        f"Masked language model, by hub name or folder. Default: {DEFAULT_MASKED_MODEL}.",
        str | None,
    ] = None


@dataclass(frozen=True)
class ComparisonOptions:
    top: Annotated[int, "Passages to list for each category."] = 10
    period: Annotated[
        Period | None,
        "Period to compare by. Default: one that suits the dates and the number of mentions.",
    ] = None
    unit: Annotated[
        str | None,
        "Column whose texts the tests keep together. Default: the author, if each group has "
        "several; else id.",
    ] = None
    permutations: Annotated[int, "Shuffles in each test."] = 1999
    seed: Annotated[int, "Seed of the shuffles."] = 0

    def __post_init__(self) -> None:
        check_choices(self, period=Period)
        if self.top < 0 or self.seed < 0:
            raise ClaimscopeError(f"{option('top')} and {option('seed')} cannot be negative.")
        if not 1 <= self.permutations <= 1_000_000:
            raise ClaimscopeError(
                f"{option('permutations')} is 1 to 1,000,000, not {self.permutations:,}."
            )
