"""Texts as one stream of word numbers, with an index of where each word stands."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimscope.errors import ClaimscopeError, option
from claimscope.kernels.compiling import compiled
from claimscope.nlp.terms.counting import term_streams
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.words.options import WindowOptions

EDGE = -1  # Stands before and after each text, so that no window reaches into another.
MOST_TOKENS = 2**32 - 1


class WordCorpus(NamedTuple):
    """Words are numbered from the most used. Word w is at ``places[starts[w] : starts[w + 1]]``."""

    words: list[str]
    stream: NDArray[np.int32]
    places: NDArray[np.uint32]
    starts: NDArray[np.int64]

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.diff(self.starts)


def index_words(texts: pl.Series, rules: TermRules, options: WindowOptions) -> WordCorpus:
    """Rare words are taken out first, so a window reaches over them."""
    batches, terms = term_streams(texts, rules)
    counts = np.zeros(len(terms), np.int64)
    for batch in batches:
        np.add.at(counts, batch.codes, 1)
    ranked = pl.DataFrame({"term": terms, "count": counts}).with_row_index("code")
    ranked = ranked.filter(pl.col("count") >= options.min_count)
    ranked = ranked.sort("count", "term", descending=[True, False])[: options.max_terms]
    if ranked.height < 2:
        raise ClaimscopeError(
            f"The {len(texts):,} texts have {len(terms):,} different words, and {ranked.height} "
            f"of them used {options.min_count:,} times or more. Check {option('text')}, or lower "
            f"{option('min_count')}."
        )
    starts = np.concatenate([[0], np.cumsum(ranked["count"].to_numpy())])
    if starts[-1] + len(texts) >= MOST_TOKENS:
        raise ClaimscopeError(f"The texts have {starts[-1]:,} words; the limit is 4 billion.")
    number_of = np.full(len(terms), EDGE, np.int32)
    number_of[ranked["code"]] = np.arange(ranked.height)
    stream, end = np.full(starts[-1] + len(texts) + 1, EDGE, np.int32), 1
    batches.reverse()
    while batches:
        rows, codes, documents = batches.pop()
        kept = (numbers := number_of[codes]) != EDGE
        size = int(kept.sum())
        stream[end + np.arange(size) + rows[kept]] = numbers[kept]
        end += size + documents
    return WordCorpus(ranked["term"].to_list(), stream, _places(stream, starts), starts)


@compiled()
def _places(stream: NDArray[np.int32], starts: NDArray[np.int64]) -> NDArray[np.uint32]:
    places, free = np.empty(starts[-1], np.uint32), starts.copy()
    for place, word in enumerate(stream):
        if word != EDGE:
            places[free[word]] = place
            free[word] += 1
    return places
