"""A fitted model as tables that a person can read."""

from collections.abc import Sequence
from itertools import compress, islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.topics.evaluation import COHERENCE_WORDS, coherence
from claimscope.nlp.topics.lda import LdaModel
from claimscope.nlp.topics.lsa import LsaModel

Model = LdaModel | LsaModel

EXAMPLES = 3
_LISTED_WORDS = 30
_EXAMPLE_CANDIDATES = 40
_EXAMPLE_LENGTH = 500
_RELEVANCE = 0.6


def strongest(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """For each column, the rows of its highest scores, best first; ties go to the earlier row."""
    count = min(count, len(scores))
    best = np.empty((scores.shape[1], count), dtype=np.intp)
    for column, values in enumerate(scores.T):
        values = np.ascontiguousarray(values)
        rows = np.flatnonzero(values >= np.partition(values, -count)[-count])
        best[column] = rows[np.argsort(-values[rows], kind="stable")[:count]]
    return best


def word_table(model: Model, terms: Sequence[str]) -> pl.DataFrame:
    """Two ranked lists for each topic: its ``top`` terms, and its distinctive or opposite ones.

    Distinctive terms are ranked by relevance (Sievert and Shirley 2014), which is
    log p(term | topic) - 0.4 log p(term).
    """
    loadings = model.loadings
    if isinstance(model, LdaModel):
        overall = model.word_topic.sum(axis=1) + model.beta.astype(np.float32)
        relevance = loadings / overall[:, None] ** (1 - _RELEVANCE)
        lists = {"top": loadings, "distinctive": relevance}
        # In a small corpus the lists would run on into terms that the topic never used.
        belongs = dict.fromkeys(lists, model.word_topic >= 0.05)
    else:
        lists = {"top": loadings, "opposite": -loadings}
        belongs = {name: scores > 1e-6 for name, scores in lists.items()}
    names, tables = pl.Series(terms, dtype=pl.String), []
    for name, scores in lists.items():
        words = strongest(scores, _LISTED_WORDS)
        topics = np.repeat(np.arange(len(words), dtype=np.int32), words.shape[1])
        words = words.ravel()
        columns = {"term": names.gather(words), "weight": loadings[words, topics]}
        table = pl.DataFrame({"topic": topics + 1, "list": name, **columns})
        tables.append(table.filter(belongs[name][words, topics]))
    rank = pl.int_range(1, pl.len() + 1).over("topic", "list").alias("rank")
    ranked = pl.concat(tables).sort("topic", maintain_order=True)
    return ranked.select("topic", "list", rank, "term", "weight")


def topic_table(
    model: Model,
    words: pl.DataFrame,
    counts: csr_array,
    scores: NDArray[np.float32],
    texts: pl.Series | None,
) -> pl.DataFrame:
    """A row for each topic. ``scores`` is documents by topics, and matches ``counts``."""
    has_terms = np.diff(counts.indptr) > 0
    table = pl.DataFrame({"topic": np.arange(1, scores.shape[1] + 1, dtype=np.int32)})
    npmi, umass = coherence(counts, strongest(model.loadings, COHERENCE_WORDS))
    if isinstance(model, LdaModel):
        totals = scores.sum(axis=0, dtype=np.float64, where=has_terms[:, None])
        main = np.bincount(scores.argmax(axis=1)[has_terms], minlength=len(table))
        sizes = {"share": totals / max(has_terms.sum(), 1), "documents": main, "alpha": model.alpha}
        other_list = "distinctive"
    else:
        # Each document's weights have length one, so the squares add up to their number.
        explained = np.einsum("dk,dk->k", scores, scores, dtype=np.float64) / max(
            has_terms.sum(), 1
        )
        sizes = {"explained": explained, "singular_value": model.singular_values}
        other_list = "opposite"
    for name, column in (("top", "words"), (other_list, f"{other_list}_words")):
        chosen = words.filter(pl.col("list") == name, pl.col("rank") <= COHERENCE_WORDS)
        joined = chosen.group_by("topic").agg(pl.col("term").str.join(", ").alias(column))
        table = table.join(joined, on="topic", how="left", maintain_order="left")
    table = table.with_columns(**sizes, coherence=npmi, umass=umass)
    return table if texts is None else table.hstack(_examples(scores, has_terms, texts))


def document_table(
    table: pl.DataFrame, counts: csr_array, scores: NDArray[np.float32]
) -> pl.DataFrame:
    """A row for each input row. One with no terms has the prior's shares and a ``reason``."""
    named = [name for name in ("id", "date", "group") if name in table.columns]
    set_aside = pl.col("set_aside") if "set_aside" in table.columns else pl.lit(None, pl.String)
    tokens = pl.Series(counts.sum(axis=1))
    rows = table.select(
        *named,
        tokens=tokens,
        main_topic=pl.when(tokens > 0).then(pl.Series(scores.argmax(axis=1) + 1, dtype=pl.Int32)),
        reason=set_aside.fill_null(pl.when(tokens == 0).then(pl.lit("no terms left"))),
    )
    names = [f"topic_{topic + 1}" for topic in range(scores.shape[1])]
    return rows.hstack(pl.DataFrame(scores, names, orient="row"))


def _examples(
    scores: NDArray[np.float32], has_terms: NDArray[np.bool], texts: pl.Series
) -> pl.DataFrame:
    """The openings of each topic's strongest distinct texts."""
    rows = strongest(scores, _EXAMPLE_CANDIDATES)
    openings = clean(texts.gather(rows.ravel()).str.head(2 * _EXAMPLE_LENGTH)).to_list()
    examples = []
    for topic, candidates in enumerate(rows):
        offered = openings[topic * len(candidates) : (topic + 1) * len(candidates)]
        distinct = dict.fromkeys(compress(offered, has_terms[candidates]))
        shown = [
            text if len(text) <= _EXAMPLE_LENGTH else text[:_EXAMPLE_LENGTH] + "…"
            for text in islice(distinct, EXAMPLES)
        ]
        examples.append([*shown, *[None] * (EXAMPLES - len(shown))])
    schema = {f"example_{place + 1}": pl.String for place in range(EXAMPLES)}
    return pl.DataFrame(examples, schema, orient="row")
