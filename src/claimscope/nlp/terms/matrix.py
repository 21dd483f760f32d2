"""A sparse document-term matrix with names for its rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from claimscope.corpus.columns import find_column
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.errors import ClaimscopeError
from claimscope.nlp.terms.counting import count_terms
from claimscope.nlp.terms.options import Scheme, TrimOptions
from claimscope.nlp.terms.weights import Weighting, document_frequencies, unit_length
from claimscope.nlp.text.term_rules import TermRules
from claimscope.options import with_options

_MOST_DENSE_CELLS = 500_000_000
_BLOCK_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class TermMatrix:
    """``matrix`` has a row for each row of ``documents`` and a column for each of ``terms``.

    It keeps its raw ``counts``, so trimming, grouping and weighting may come in any order.
    """

    counts: csr_array
    terms: list[str]
    documents: pl.DataFrame
    rules: TermRules | None = None
    weighting: Weighting | None = None

    @cached_property
    def matrix(self) -> csr_array:
        return self.weighting.apply(self.counts) if self.weighting else self.counts

    @property
    def scheme(self) -> Scheme:
        return self.weighting.scheme if self.weighting else "count"

    @with_options
    def trim(self, *, limits: TrimOptions) -> Self:
        """Drop rare and common terms."""
        kept = kept_terms(self.counts, limits)
        if len(kept) == len(self.terms):
            return self
        return self._with(self.counts[:, kept], terms=[self.terms[i] for i in kept.tolist()])

    def group(self, *columns: str) -> Self:
        """Add up the rows that agree in these columns; ``documents`` counts their ``texts``."""
        names = [
            str(find_column(self.documents.columns, name, required=True, where="The input"))
            for name in columns
        ]
        groups = (
            self.documents.select(pl.selectors.by_name(names))
            .with_row_index(" rows")
            .group_by(pl.exclude(" rows"))
            .agg(" rows")
            .sort(pl.exclude(" rows"), nulls_last=True)
        )
        keys, sizes = groups.drop(" rows"), groups[" rows"].list.len()
        members = groups[" rows"].explode(empty_as_null=False).to_numpy()
        starts = np.concatenate([[0], np.cumsum(sizes.to_numpy(), dtype=np.int64)])
        counts = csr_array((np.ones(len(members), np.int32), members, starts)) @ self.counts
        counts.sort_indices()
        label = pl.concat_str(pl.all().cast(pl.String).fill_null("(none)"), separator=" / ")
        documents = keys.with_columns(id=label, texts=sizes).select("id", pl.exclude("id"))
        return self._with(counts, documents=documents)

    def weight(self, scheme: Scheme = "tfidf", *, k1: float = 1.2, b: float = 0.75) -> Self:
        """The same counts under a scheme of ``Weighting``."""
        return replace(self, weighting=Weighting.fit(self.counts, scheme, k1=k1, b=b))

    @with_options
    def transform(self, source: Source, *, reading: TextOptions) -> Self:
        """Other texts with this matrix's terms and weights."""
        table = read_texts(source, reading)
        counts = count_terms(table["text"], self.rules, self.terms).matrix
        return replace(self, counts=counts, documents=table.drop("text"))

    def similarity(self, other: TermMatrix | None = None) -> NDArray[np.float64]:
        """The cosine of each row here with each row of ``other``, or of this matrix.

        Columns are matched by term. A document with no terms has cosine 0 with everything.
        """
        left, right = self._aligned(other or self)
        _check_dense(left.shape[0], right.shape[1], "Ask for each text's nearest instead.")
        cosines: NDArray[np.float64] = (left @ right).toarray()
        return np.minimum(cosines, 1, out=cosines)

    def nearest(self, other: TermMatrix | None = None, n: int = 10) -> pl.DataFrame:
        """For each row, the ``n`` most similar rows of ``other``, or other rows of this matrix."""
        if n < 1:
            raise ClaimscopeError(f"The number of nearest texts must be 1 or more, not {n}.")
        left, right = self._aligned(other or self)
        step, found = max(_BLOCK_CELLS // right.shape[1], 1), []
        for start in range(0, left.shape[0], step):
            cosines = (left[start : start + step] @ right).toarray()
            if other is None:
                np.fill_diagonal(cosines[:, start:], 0)
            floor = np.partition(cosines, -min(n, right.shape[1]))[:, [-min(n, right.shape[1])]]
            rows, columns = np.nonzero((cosines >= floor) & (cosines > 0))
            pairs = {"row": rows + start, "other": columns, "cosine": cosines[rows, columns]}
            found.append(
                pl.DataFrame(pairs)
                .sort("row", "cosine", "other", descending=[False, True, False])
                .with_columns(rank=pl.int_range(1, pl.len() + 1).over("row"))
                .filter(pl.col("rank") <= n)
            )
        best = pl.concat(found)
        return best.select(
            id=self.documents["id"].gather(best["row"]),
            rank="rank",
            other_id=(other or self).documents["id"].gather(best["other"]),
            similarity=pl.col("cosine").clip(upper_bound=1),
        )

    def term_totals(self) -> pl.DataFrame:
        """Each column's ``term``, its ``count`` and the number of ``documents`` that hold it."""
        totals = {"count": self.counts.sum(axis=0), "documents": document_frequencies(self.counts)}
        return pl.DataFrame({"term": pl.Series(self.terms, dtype=pl.String), **totals})

    def to_frame(self, *, wide: bool = False) -> pl.DataFrame:
        """The cells that are not zero, a row each; or with ``wide``, a column for each term."""
        ids, terms = self.documents["id"], pl.Series("term", self.terms, dtype=pl.String)
        if wide:
            _check_dense(len(ids), len(terms), "Trim the terms, or leave the table long.")
            # No built-in token has brackets, so this cannot be mistaken for another term.
            names = terms.replace("id", "(id)").to_list()
            return pl.DataFrame(self.matrix.toarray(), names, orient="row").insert_column(0, ids)
        cells = self.matrix.tocoo()
        values = pl.Series("count" if self.scheme == "count" else "weight", cells.data)
        rows = pl.Series("document", cells.row + 1)
        return pl.DataFrame([rows, ids.gather(cells.row), terms.gather(cells.col), values])

    def __repr__(self) -> str:
        rows, columns = self.counts.shape
        return f"{rows:,} documents by {columns:,} terms ({self.scheme}), {self.matrix.nnz:,} cells"

    def _with(self, counts: csr_array, **changes: Any) -> Self:
        changed, old = replace(self, counts=counts, weighting=None, **changes), self.weighting
        return changed.weight(old.scheme, k1=old.k1, b=old.b) if old else changed

    def _aligned(self, other: TermMatrix) -> tuple[csr_array, csr_array]:
        right = with_terms(unit_length(other.matrix), other.terms, self.terms)
        return unit_length(self.matrix), right.T.tocsr()


def kept_terms(counts: csr_array, limits: TrimOptions) -> NDArray[np.intp]:
    """The columns within the limits, in order."""
    if limits == TrimOptions():
        return np.arange(counts.shape[1])
    totals, having = counts.sum(axis=0), document_frequencies(counts)
    kept = np.flatnonzero(
        (totals >= limits.min_count)
        & (having >= (limits.min_docs or 1))
        & (having / max(counts.shape[0], 1) <= limits.max_share)
    )
    return np.sort(kept[np.argsort(-totals[kept], kind="stable")[: limits.max_terms]])


def with_terms(matrix: csr_array, terms: Sequence[str], wanted: Sequence[str]) -> csr_array:
    """The matrix with a column for each wanted term, empty where it has no such term."""
    place = {term: column for column, term in enumerate(wanted)}
    target = np.array([place.get(term, -1) for term in terms], dtype=np.int32)
    source = np.flatnonzero(target >= 0).astype(np.int32)
    ones = np.ones(len(source), dtype=matrix.dtype)
    moved = matrix @ csr_array((ones, (source, target[source])), (len(terms), len(wanted)))
    moved.sort_indices()
    return moved


def _check_dense(rows: int, columns: int, advice: str) -> None:
    if rows * columns > _MOST_DENSE_CELLS:
        raise ClaimscopeError(
            f"{rows:,} by {columns:,} is more than the {_MOST_DENSE_CELLS:,} cells that a full "
            f"table may have. {advice}"
        )
