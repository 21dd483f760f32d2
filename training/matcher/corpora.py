"""The public corpora that training reads, as cleaned passages with their headlines."""

from functools import cache
from pathlib import Path

import polars as pl

from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.windows import windows

# The subjects of benchmarks/codebooks, which training must never meet.
TEST_SUBJECT = {
    "venezuela": "venezuel|maduro|guaid",
    "voting": r"voter|voting rights|ballot|election (fraud|integrity|security)"
    r"|for ?the ?people ?act|\bH\.?R\.? ?1\b",
    "student_debt": "student ?(loan|debt)|loan (forgiveness|cancel)",
    "isis_returnees": "shamima|begum|muthana|neil prakash",
}
TEST_SUBJECTS = f"(?i){'|'.join(TEST_SUBJECT.values())}"
_TWEETS = 260_000
_NOT_PROSE = r"[>@|<=_*#]|--|Subject:|Lines:|Organization:"


@cache
def documents(data: Path, corpus: str) -> pl.DataFrame:
    """``text`` and ``headline``, in the order that ``row`` numbers them in the labels."""
    if corpus == "groups":
        files = sorted((data / "posts/environment_groups").iterdir())
        table = pl.concat(pl.read_csv(file, infer_schema=False).select("text") for file in files)
    elif corpus == "guardian":
        table = pl.read_parquet(data / "news/guardian.parquet")
        return table.select("id", "text", headline=clean(table["title"]))
    elif corpus == "newsgroups":
        table = pl.read_parquet(data / "topics/20news.parquet")
        table = table.select(pl.col("text").str.replace_all("\n", " "))
    else:
        table = pl.read_parquet(data / "posts/us_congress.parquet", columns=["text"])
    return table.with_columns(headline=pl.lit(""))


def with_passages(data: Path, labels: pl.DataFrame) -> pl.DataFrame:
    """Add the ``text`` and ``headline`` that each label points to."""
    parts = []
    for (corpus,), part in labels.group_by("corpus", maintain_order=True):
        whole = documents(data, corpus)[part["row"]]
        passages = whole["text"].str.slice(part["start"], part["end"] - part["start"])
        parts.append(part.with_columns(text=clean(passages), headline=whole["headline"]))
    return pl.concat(parts)


def unlabelled(data: Path) -> pl.DataFrame:
    """The passages from which the teacher's reading is mined."""
    climate = pl.read_csv(data / "news/guardian_climate.csv.gz")["id"]
    news = documents(data, "guardian").filter(~pl.col("id").is_in(climate.implode()))
    forums = _windows(documents(data, "newsgroups"), 3).gather_every(2)
    parts = [
        documents(data, "congress").sample(_TWEETS, seed=0),
        documents(data, "groups"),
        _windows(news, 2).filter(pl.int_range(pl.len()) % 3 > 0),
        forums.filter(~pl.col("text").str.contains(_NOT_PROSE)),
    ]
    table = pl.concat(parts)
    table = table.with_columns(text=clean(table["text"]))
    return table.filter(pl.col("text").str.len_chars().is_between(30, 900))


def may_train_on(data: Path) -> pl.Expr:
    """False on a test subject, and for the members' tweets that an evaluation corpus has too."""
    evaluated = clean(pl.read_csv(data / "posts/climate_influencers.csv")["text"])
    on_test_subject = pl.concat_str("headline", "text").str.contains(TEST_SUBJECTS)
    return ~on_test_subject & ~pl.col("text").is_in(evaluated.implode())


def _windows(table: pl.DataFrame, size: int) -> pl.DataFrame:
    found = windows(table["text"].to_list(), size)
    return found.select(text="passage", headline=table["headline"].gather(found["document"]))
