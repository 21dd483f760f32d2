"""How the keywords beside each claim are chosen."""

from dataclasses import dataclass
from typing import Annotated, Any

from claimscope.errors import ClaimscopeError
from claimscope.options import check_whole_numbers, settle_stages

_STAGES = {
    "tokenizer": (("words", "nouns", "chinese"), ("build_analyzer", "__call__")),
    "weighting": (("ctfidf", "bm25", "normalised"), ("fit_transform",)),
    "refine": (("none", "similarity", "mmr"), ("__call__",)),
}
_SPELLINGS = {"normalized": "normalised", "nounphrases": "nouns"}


@dataclass(frozen=True)
class KeywordSettings:
    seed: Annotated[int, "Seed for sampling and resampling."] = 0
    tokenizer: Annotated[
        Any, "Where keywords come from: words, nouns (English noun phrases) or chinese.", str
    ] = "words"
    ngrams: Annotated[int, "The most words in a keyword."] = 1
    weighting: Annotated[Any, "Keyword weights: ctfidf, bm25, normalised.", str] = "ctfidf"
    refine: Annotated[Any, "Rank keywords again: none, similarity, mmr.", str] = "none"

    def __post_init__(self) -> None:
        settle_stages(self, _STAGES, _SPELLINGS)
        check_whole_numbers(self, ngrams=1, seed=0)
        if self.tokenizer == "nouns" and self.ngrams > 1:
            raise ClaimscopeError("Noun phrases have their own length. Leave out --ngrams.")
