"""P(k|a) / P(k|b): the ratios of co-occurrence that GloVe's offsets are fitted to."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from claimscope.nlp.words.cooccurrence import context_counts
from claimscope.nlp.words.corpus import WordCorpus

# Added to each count when words are ranked, so that a word met twice does not come first.
_PRIOR_COUNT = 2.0


def ratio_table(
    corpus: WordCorpus, pair: Sequence[int], probes: Sequence[int], window: int, top: int
) -> pl.DataFrame:
    """A row for each probe; with none, for the ``top`` words that lean most to each of the pair."""
    counts = np.array([context_counts(corpus, word, window) for word in pair])
    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    if not probes:
        # The prior is shared out as the totals are, so a word met with neither leans nowhere.
        smoothed = (counts + _PRIOR_COUNT * totals / totals.mean()) / totals
        lean = np.log(smoothed[0] / smoothed[1])
        met = np.setdiff1d(np.flatnonzero(counts.any(axis=0)), pair)
        order = met[np.argsort(-lean[met], kind="stable")].tolist()
        probes = list(dict.fromkeys(order[:top] + order[-top:]))
    counts = counts[:, probes]
    shares = counts / totals
    table = {
        "word": pl.Series([corpus.words[probe] for probe in probes], dtype=pl.String),
        **{"count_a": counts[0], "count_b": counts[1], "p_a": shares[0], "p_b": shares[1]},
    }
    ratio = pl.when(pl.col("p_b") > 0).then(pl.col("p_a") / pl.col("p_b"))
    return pl.DataFrame(table).with_columns(ratio=ratio)
