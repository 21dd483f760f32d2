"""Similarity and stance for any table of pairs."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from claimscope.cache.cluster import on_cluster
from claimscope.corpus.columns import find_column
from claimscope.corpus.layout import free_name
from claimscope.corpus.options import Source
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import check_output, write_table
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.forecast import LONG, announce, embedding_texts, judging
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.names import CLAIM_ENCODER
from claimscope.matching.languages import for_language
from claimscope.matching.stance import (
    STANCE_COLUMNS,
    load_judge,
    pair_cosines,
    stance_table,
    with_cosine,
)
from claimscope.nlp.text.cleaning import clean
from claimscope.options import with_options
from claimscope.progress import log
from claimscope.study.schema import VECTOR_CACHE
from claimscope.toolkit.options import PairOptions


@with_options
def match(
    pairs: Source, output: str | os.PathLike[str] | None = None, *, chosen: PairOptions
) -> pl.DataFrame:
    """Add ``similarity``, ``agreement``, ``disagreement`` and ``stance`` to a table of pairs.

    A pair with an empty side, or in a language that the stance model does not know, gets no stance.
    """
    if output is not None:
        check_output(output)
    claim, text = chosen.claim, chosen.text
    names = [claim] if claim else ["claim", "statement"], [text] if text else ["text", "passage"]
    table = read_table(pairs, expected=[*names[0], *names[1]])
    where = os.fspath(pairs) if isinstance(pairs, str | os.PathLike) else "The table"
    columns = (find_column(table.columns, *side, required=True, where=where) for side in names)
    claims, texts = (clean(table[str(name)].cast(pl.String)).to_list() for name in columns)
    chosen = for_language(chosen, texts)
    with on_cluster(chosen.cluster), TemporaryDirectory() as folder:
        encoder = CLAIM_ENCODER if chosen.encoder is None else chosen.encoder
        vectors = VectorCache(Path(folder) / VECTOR_CACHE, load_encoder(encoder, claims + texts))
        judge = load_judge(chosen.stance_model, Path(folder))
        if len(texts) >= LONG // 4:  # A pair takes several times as long as a text.
            embedding = embedding_texts(vectors, claims + texts, "texts")
            announce(Path(folder), [embedding, judging(judge, claims, texts, len(texts))])
        similarity = pl.Series("similarity", pair_cosines(vectors, claims, texts))
        read = judge.read(claims, texts)
    if chosen.encoder is None and chosen.stance_model is None:
        read = with_cosine(read, similarity.to_numpy())
    scores = stance_table(read, chosen.cutoff).insert_column(0, similarity)
    empty = pl.Series([not (one and other) for one, other in zip(claims, texts, strict=True)])
    scores = scores.with_columns(pl.when(~empty).then("similarity")) if len(empty) else scores
    if unread := scores["stance"].null_count() - sum(empty):
        problem = judge.language_error(f"{unread:,} of {len(table):,} pairs are")
        if unread == len(table):
            raise problem
        log.warning("%s Their stance is left empty.", problem)
    # A column of the researcher's own labels is often called stance.
    taken = {name: free_name(name, set(table.columns)) for name in ["similarity", *STANCE_COLUMNS]}
    table = table.rename(taken, strict=False).hstack(scores)
    if output is not None:
        write_table(table, Path(output))
    return table
