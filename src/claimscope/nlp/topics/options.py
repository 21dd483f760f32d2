"""How a topic model is fitted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.text.options import Drop, MinLength, StopWords, TermOptions
from claimscope.options import check_choices

Method = Literal["gibbs", "variational", "lsa"]
Period = Literal["auto", "day", "week", "month", "quarter", "year"]

MOST_TOPICS = 5_000
DEFAULT_BETA = 0.01
_DEFAULT_ITERATIONS = {"gibbs": 500, "variational": 50, "lsa": 0}


@dataclass(frozen=True)
class TopicTermOptions(TermOptions):
    """Topics read better without the words that every subject uses."""

    drop: Drop = "number,link,email,emoticon"
    stop_words: StopWords = "english"
    min_length: MinLength = 2


@dataclass(frozen=True)
class TopicSettings:
    method: Annotated[Method, "LDA by Gibbs sampling or variational inference; or LSA."] = "gibbs"
    iterations: Annotated[int | None, "Passes over the texts. Default: 500, or 50 variational."] = (
        None
    )
    alpha: Annotated[
        float | Sequence[float] | str,
        "Prior weight of each topic in a text: a number, or one for each topic, with commas.",
        str,
    ] = 0.1
    beta: Annotated[
        float | Sequence[float] | Mapping[str, float] | str,
        "Prior weight of each term in a topic: a number, or one for each term, with commas.",
        str,
    ] = DEFAULT_BETA
    optimize: Annotated[bool, "Learn each topic's alpha, and the scale of beta."] = False
    held_out: Annotated[float, "Share of the texts to leave out and score perplexity on."] = 0.0
    period: Annotated[Period, "Calendar period of the topic shares."] = "auto"
    seed: Annotated[int, "The same seed gives the same topics, on any number of threads."] = 0

    @property
    def passes(self) -> int:
        return self.iterations or _DEFAULT_ITERATIONS[self.method]

    def __post_init__(self) -> None:
        check_choices(self, method=Method, period=Period)
        for name, least in (("iterations", 1), ("seed", 0)):
            if (value := getattr(self, name)) is not None and value < least:
                raise ClaimscopeError(f"{option(name)} must be {least} or more, not {value}.")
        if not 0 <= self.held_out < 1:
            raise ClaimscopeError(
                f"{option('held_out')} is a share, from 0 to below 1, not {self.held_out}."
            )
        if self.method == "lsa" and (self.held_out or self.optimize or self.iterations):
            raise ClaimscopeError(
                f"{option('iterations')}, {option('optimize')} and {option('held_out')} are for "
                "LDA, not for LSA."
            )


def topic_numbers(k: int | str | Sequence[int]) -> list[int]:
    """One number of topics, or several to compare, in rising order."""
    given = k.split(",") if isinstance(k, str) else k if isinstance(k, Iterable) else [k]
    written = [str(number).strip() for number in given]
    if not written or not all(n.isdecimal() and 1 <= int(n) <= MOST_TOPICS for n in written):
        raise ClaimscopeError(
            f"k must be a number of topics from 1 to {MOST_TOPICS:,}, or several such as "
            f"10,20,40, not '{','.join(written)}'."
        )
    return sorted({int(number) for number in written})
