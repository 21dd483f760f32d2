"""Options for word vectors and GloVe."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Protocol, runtime_checkable

from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.text.options import Drop, TermOptions
from claimscope.options import File
lazy from claimscope.nlp.words.vectors import WordVectors


@runtime_checkable
class KeyedVectors(Protocol):
    """gensim's table of word vectors, which can stand for an encoder."""

    index_to_key: Any
    vectors: Any


type VectorSource = File | WordVectors | KeyedVectors | Mapping[str, Any]

VectorsOption = Annotated[
    VectorSource | None,
    "Word vectors: a GloVe or word2vec file, or a hub repository. Default: the default encoder's.",
    str | None,
]


def check_range(name: str, value: object, least: float, most: float = math.inf) -> None:
    """Integer limits ask for a whole number."""
    whole = isinstance(least, int)
    fits = hasattr(value, "__index__") or (isinstance(value, float) and not whole)
    if not (fits and least <= value <= most):  # type: ignore[operator]
        reach = f"from {least:,}" + (f" to {most:,}" if most < math.inf else "")
        raise ClaimscopeError(
            f"{option(name)} must be a {'whole ' * whole}number {reach}, not {value!r}."
        )


def word_list(words: str | Iterable[str] | None) -> list[str]:
    """A string is one word, or several with commas. A number such as 1,000 stays whole."""
    if isinstance(words, str):
        words = re.split(r"(?<=\D),|,(?=\D)", words)
    return [str(word).strip() for word in (() if words is None else words) if str(word).strip()]


@dataclass(frozen=True)
class WordOptions(TermOptions):
    """As in Stanford's vectors, Ann's is two words. A window has no use for n-grams."""

    drop: Drop = "link,email"
    split_contractions: Annotated[bool, "Cut don't into do and n't, and Ann's into Ann and 's."] = (
        True
    )
    ngrams: ClassVar[int] = 1  # type: ignore[misc]


@dataclass(frozen=True)
class WindowOptions:
    window: Annotated[int, "How many words on each side are a word's context."] = 10
    min_count: Annotated[int, "Keep terms used at least this often."] = 5
    max_terms: Annotated[int | None, "Keep only this many terms, the most used."] = None

    def __post_init__(self) -> None:
        check_range("window", self.window, 1, 1000)
        check_range("min_count", self.min_count, 1)
        if self.max_terms is not None:
            check_range("max_terms", self.max_terms, 2)


@dataclass(frozen=True)
class GloveOptions:
    dimensions: Annotated[int, "Numbers in each word's vector."] = 100
    epochs: Annotated[int, "Passes over the counts."] = 15
    x_max: Annotated[float, "The count from which a pair of words has full weight."] = 100.0
    learning_rate: Annotated[float, "The size of AdaGrad's first steps."] = 0.2
    memory: Annotated[int, "Megabytes for the counts. The rest go to a temporary file."] = 2000
    seed: Annotated[int, "The same seed gives the same vectors, on any number of cores."] = 0

    def __post_init__(self) -> None:
        check_range("dimensions", self.dimensions, 1, 2000)
        check_range("epochs", self.epochs, 1, 100_000)
        check_range("x_max", self.x_max, 0.001, 1e9)
        check_range("learning_rate", self.learning_rate, 0.0001, 1.0)
        check_range("memory", self.memory, 1)
        check_range("seed", self.seed, 0)
