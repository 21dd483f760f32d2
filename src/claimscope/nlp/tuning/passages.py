"""A corpus cut into passages for masked-word training."""

import polars as pl

from claimscope.errors import ClaimscopeError
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.windows import windows
from claimscope.nlp.tuning.examples import text_columns
from claimscope.nlp.tuning.split import key

_SENTENCES = 3
_LEAST = 10


def passages_of(texts: pl.Series, held: pl.DataFrame) -> pl.Series:
    """Distinct runs of up to three sentences, without any sentence of the held-out examples."""
    hidden = _sentences(pl.concat([held[name] for name in text_columns(held)]))
    sentences = _sentences(texts).join(hidden, on="key", how="anti", maintain_order="left")
    passages = (
        sentences.group_by("document", pl.col("first_sentence") // _SENTENCES)
        .agg(pl.col("passage").str.join(" "))["passage"]
        .unique()
        .sort()
    )
    if len(passages) < _LEAST:
        raise ClaimscopeError(
            f"Masked-word training needs at least {_LEAST} different passages besides the "
            f"held-out examples, and the corpus has {len(passages)}."
        )
    return passages


def _sentences(texts: pl.Series) -> pl.DataFrame:
    sentences = windows(texts.drop_nulls().unique().to_list(), 1)
    sentences = sentences.with_columns(clean(sentences["passage"])).filter(pl.col("passage") != "")
    return sentences.with_columns(key=key(pl.col("passage")))
