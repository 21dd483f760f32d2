"""How the keywords beside each claim are chosen."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from claimscope.errors import ClaimscopeError, option
from claimscope.options import check_whole_numbers, settle_stages

_STAGES = {
    "tokenizer": (("words", "nouns", "chinese"), ("build_analyzer", "__call__")),
    "weighting": (("ctfidf", "bm25", "normalised"), ("fit_transform",)),
    "refine": (("none", "similarity", "mmr"), ("__call__",)),
}
_SPELLINGS = {"normalized": "normalised", "nounphrases": "nouns"}


class Transformer(Protocol):
    """A scikit-learn transformer, such as ``PCA`` or ``TfidfTransformer``."""

    def fit_transform(self, rows: Any, /) -> Any: ...


class Vectorizer(Protocol):
    """A scikit-learn ``CountVectorizer``."""

    def build_analyzer(self) -> Any: ...


@dataclass(frozen=True)
class KeywordSettings:
    seed: Annotated[int, "Seed for sampling and resampling."] = 0
    tokenizer: Annotated[
        str | Callable[[str], Iterable[str]] | Vectorizer,
        "Where keywords come from: words, nouns (English noun phrases) or chinese.",
        str,
    ] = "words"
    ngrams: Annotated[int, "The most words in a keyword."] = 1
    weighting: Annotated[str | Transformer, "Keyword weights: ctfidf, bm25, normalised.", str] = (
        "ctfidf"
    )
    refine: Annotated[
        str | Callable[..., Iterable[str]], "Rank keywords again: none, similarity, mmr.", str
    ] = "none"

    def __post_init__(self) -> None:
        settle_stages(self, _STAGES, _SPELLINGS)
        check_whole_numbers(self, ngrams=1, seed=0)
        if self.tokenizer == "nouns" and self.ngrams > 1:
            raise ClaimscopeError(
                f"Noun phrases have their own length. Leave out {option('ngrams')}."
            )
