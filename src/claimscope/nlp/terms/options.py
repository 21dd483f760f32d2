"""Which terms a matrix keeps, and what its cells hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Annotated, Literal

from claimscope.corpus.options import Source
from claimscope.errors import ClaimscopeError, option

Scheme = Literal["count", "binary", "share", "tfidf", "smooth", "bm25"]


@dataclass(frozen=True)
class TrimOptions:
    min_count: Annotated[int, "Keep terms used at least this often."] = 1
    min_docs: Annotated[
        int | None, "Keep terms in at least this many texts. topics: 1, 2 or 5, by corpus size."
    ] = None
    max_share: Annotated[float, "Keep terms in at most this share of the texts, 0 to 1."] = 1.0
    max_terms: Annotated[int | None, "Keep only this many terms, the most used."] = None

    def __post_init__(self) -> None:
        if not 0 < self.max_share <= 1:
            raise ClaimscopeError(
                f"{option('max_share')} must be above 0 and at most 1, not {self.max_share}."
            )
        for name in ("min_count", "min_docs", "max_terms"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise ClaimscopeError(f"{option(name)} must be 1 or more, not {value}.")


@dataclass(frozen=True)
class MatrixOptions:
    by: Annotated[
        str | Sequence[str] | None,
        "Add up the texts that share a value of this column.",
        list[str] | None,
    ] = None
    weight: Annotated[
        Scheme, "tfidf is (count / length) * log(texts / texts with the term); see docs/counts.md."
    ] = "count"
    k1: Annotated[float, "BM25: how slowly repeats of a term stop counting."] = 1.2
    b: Annotated[float, "BM25: how far long texts are discounted, 0 to 1."] = 0.75
    wide: Annotated[bool, "In a table, give each term a column instead of each cell a row."] = False


@dataclass(frozen=True)
class SimilarityOptions:
    similarity: Annotated[
        str | PathLike[str] | None, "Also write each text's nearest by cosine here.", str | None
    ] = None
    against: Annotated[
        Source | None, "Look for the nearest in this file, not among the texts.", str | None
    ] = None
    nearest: Annotated[int, "How many nearest texts to list."] = 10
