"""The rated statements. They are other people's words, so the labels hold only where they are."""

from pathlib import Path

import polars as pl

from claimscope.cache.store import text_keys
from claimscope.discovery.statements import Tidier, with_gists
from training.matcher.corpora import documents
from training.matcher.examples import FOLDER

RATINGS = Path(__file__).parent / "ratings.csv"
INFORMAL = Path(__file__).parent / "invented_informal.txt"


def corpus_texts(data: Path, corpus: str) -> pl.Series:
    if corpus == "informal":
        return pl.Series(INFORMAL.read_text("utf-8").splitlines())
    if corpus in ("perspectrum", "ibm_claim_stance"):
        return pl.read_parquet(data / "agreement" / "pairs" / f"{corpus}.parquet")["text"]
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


def rated_statements(data: Path) -> pl.DataFrame:
    """The statements with their ``rating``, if today's rules still cut them."""
    ratings = pl.read_csv(RATINGS, schema_overrides={"key": pl.String})
    found = pl.concat(
        statements_in(data, corpus, rows["row"].unique().sort().to_list())
        for (corpus,), rows in ratings.group_by("corpus", maintain_order=True)
    )
    place = ["corpus", "row", "key"]
    return ratings.join(found, on=place).unique(place).sort(place)
