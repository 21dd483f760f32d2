"""The rated statements. They are other people's words, so the labels hold only where they are."""

from pathlib import Path

import polars as pl

from claimscope.cache.store import text_keys
from claimscope.discovery.statements import Tidier, with_gists
from training.matcher.corpora import documents
from training.matcher.examples import FOLDER

RATINGS = Path(__file__).parent / "ratings.csv"


def corpus_texts(data: Path, corpus: str) -> pl.Series:
    invented = corpus == "invented"
    return (pl.read_csv(FOLDER / "invented.csv") if invented else documents(data, corpus))["text"]


def statements_in(data: Path, corpus: str, rows: list[int]) -> pl.DataFrame:
    """Each ``text`` that discovery would take from these rows, with its ``key`` and ``flaws``."""
    texts = corpus_texts(data, corpus)
    tidier = Tidier(texts.gather_every(max(1, len(texts) // 5000)))
    found = with_gists(tidier.sentences(texts.gather(rows).to_list()))
    table = pl.DataFrame(
        [(row, *each) for row, post in zip(rows, found, strict=True) for each in post],
        {"row": pl.Int64, "flaws": pl.Float64, "text": pl.String},
        orient="row",
    )
    keys = [f"{key:016x}"[:8] for key in text_keys(table["text"]).tolist()]
    return table.with_columns(corpus=pl.lit(corpus), key=pl.Series(keys))
