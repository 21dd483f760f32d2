"""How many of a careful coder's repeats the default matcher finds, beside two plain methods.

python -m benchmarks.repeats DATA FOLDER [SET...] [--among-others] [--no-peers]

The studies are kept in FOLDER, so a second run is quick. With --among-others, the labelled texts
of the two environmental sets are hidden in a far larger corpus.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import claimscope
from benchmarks.harness import print_table
from benchmarks.stance_quality import calibration_error, figures
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.windows import windows
from training.matcher.corpora import TEST_SUBJECT

OWN = Path(__file__).parent / "codebooks"
SETS = ("environment_news", "environment_posts", "cards", "caves", *TEST_SUBJECT)
_OWN_NEWS = ("venezuela", "isis_returnees")
STOCK_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_PLAIN_COSINE, _STOCK_FLOOR = 0.55, 0.35
_OTHER_POSTS = 200_000


class Labelled(NamedTuple):
    corpus: pl.DataFrame
    codebook: pl.DataFrame
    labels: pl.DataFrame  # Their ``row`` is one of ``corpus``.
    is_news: bool


def load(data: Path, name: str, among_others: bool = False) -> Labelled:
    folder = OWN / name if (OWN / name).is_dir() else data / "claims" / name
    codebook = pl.read_csv(folder / "codebook.csv").select("claim_id", "statement")
    labels = pl.read_csv(folder / "labels.csv")
    news, posts = data / "news/guardian.parquet", data / "posts/us_congress.parquet"
    if name == "environment_news":
        corpus = pl.read_csv(data / "news/guardian_climate.csv.gz").select("id", "title", "text")
        if among_others:
            others = pl.read_parquet(news).select(corpus.columns).join(corpus, on="id", how="anti")
            corpus = pl.concat([corpus, others])
    elif name == "environment_posts":
        corpus = pl.read_csv(data / "posts/climate_influencers.csv").select("text")
        if among_others:
            others = pl.read_parquet(posts).select("text").sample(_OTHER_POSTS, seed=1)
            corpus = pl.concat([corpus, others])
    elif folder.parent == OWN:
        corpus, labels = _on_subject(news if name in _OWN_NEWS else posts, name, labels)
    else:
        corpus = pl.read_parquet(folder / "texts.parquet").select("text")
    return Labelled(corpus, codebook, labels, "title" in corpus.columns)


def _on_subject(file: Path, name: str, labels: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The labelled rows of a corpus with the others on their subject, up to 1,000 of them."""
    whole = pl.read_parquet(file).with_row_index("row")
    named_in = pl.col("title" if "title" in whole.columns else "text")
    about = named_in.str.contains(f"(?i){TEST_SUBJECT[name]}")
    is_labelled = pl.col("row").is_in(labels["row"].implode())
    corpus = pl.concat([whole.filter(is_labelled), whole.filter(about & ~is_labelled).head(1000)])
    renumbered = pl.col("row").replace_strict(corpus["row"], range(len(corpus)))
    return corpus.select(pl.col("^title$|^text$")), labels.with_columns(renumbered)


def score(labels: pl.DataFrame, matches: pl.DataFrame, side: str = "agree") -> dict[str, float]:
    """Over the labelled rows. A pair labelled loose counts neither for nor against."""
    pair = [pl.col("row", "claim_id").cast(pl.Int64)]
    sided = labels.filter(label=side).group_by(pair).agg(true=(pl.col("strength") == "clear").any())
    found = matches.filter(pl.col("row").is_in(labels["row"].implode()), stance=side)
    found = found.select(*pair, found=True).unique()
    both = sided.join(found, on=["row", "claim_id"], how="full", coalesce=True)
    both = both.filter(pl.col("true").ne_missing(False)).fill_null(False)
    sums = pl.col("true", "found").sum(), (pl.col("true") & pl.col("found")).sum().alias("hits")
    f1 = 2 * pl.col("hits") / (pl.col("true") + pl.col("found"))
    true, count, hits = both.select(sums).row(0)
    by_claim = both.group_by("claim_id").agg(sums).filter(pl.col("true") > 0)
    return {
        "Precision": hits / max(count, 1),
        "Recall": hits / max(true, 1),
        "F1": 2 * hits / max(count + true, 1),
        "Macro F1": by_claim.select(f1.mean()).item() or 0.0,
        "Counted over true": count / max(true, 1),
    }


def claiming_and_silent(labels: pl.DataFrame) -> tuple[pl.Series, np.ndarray, np.ndarray]:
    """The labelled rows; which clearly make some claim; and which make none, even loosely."""
    rows, clear = labels["row"].unique().sort(), labels.filter(label="agree", strength="clear")
    other = labels.drop_nulls("other_claim")["row"] if "other_claim" in labels.columns else []
    claiming = np.isin(rows, clear["row"]) | np.isin(rows, other)
    return rows, claiming, ~claiming & ~np.isin(rows, labels.drop_nulls("claim_id")["row"])


def matched(labelled: Labelled, study: Path) -> pl.DataFrame:
    corpus, codebook = labelled.corpus, labelled.codebook
    if labelled.is_news:
        return claimscope.trace(study, corpus, codebook=codebook, speakers=False).matches
    return claimscope.discover(corpus, study, codebook=codebook).post_matches


def calibration(labels: pl.DataFrame, matches: pl.DataFrame) -> float:
    """Of each text's highest agreement with a claim. A loose label counts as half."""
    pair = [pl.col("row", "claim_id").cast(pl.Int64)]
    worth = (pl.col("strength") == "clear").cast(float) / 2 + 0.5
    truth = labels.filter(label="agree").group_by(pair).agg(truth=worth.max())
    found = matches.filter(pl.col("row").is_in(labels["row"].implode())).drop_nulls("agreement")
    found = found.group_by(pair).agg(pl.max("agreement"))
    found = found.join(truth, on=["row", "claim_id"], how="left").fill_null(0)
    return calibration_error(found["agreement"].to_numpy(), found["truth"].to_numpy())


def peers(labelled: Labelled) -> Iterator[tuple[str, pl.DataFrame]]:
    """Both take each labelled text's nearest window to each claim."""
    rows = labelled.labels["row"].unique().sort()
    texts = labelled.corpus["text"].gather(rows).to_list()
    passages = windows(texts, 2 if labelled.is_news else 1000)
    statements = labelled.codebook["statement"]
    vectors = claimscope.embed([*statements, *clean(passages["passage"])])
    cosines = vectors[len(statements) :] @ vectors[: len(statements)].T
    passage, claim = np.nonzero(cosines >= _STOCK_FLOOR)
    pairs = pl.DataFrame(
        {
            "row": rows.gather(passages["document"].gather(passage)),
            "claim_id": labelled.codebook["claim_id"].gather(claim),
            "claim": statements.gather(claim),
            "text": passages["passage"].gather(passage),
            "cosine": cosines[passage, claim],
        }
    )
    pairs = pairs.sort("cosine").unique(["row", "claim_id"], keep="last", maintain_order=True)
    near = pairs.filter(pl.col("cosine") >= _PLAIN_COSINE)
    yield f"Cosine from {_PLAIN_COSINE}", near.with_columns(stance=pl.lit("agree"))
    yield "Stock entailment", claimscope.match(pairs, stance_model=STOCK_MODEL, cutoff=0.5)


def rows(options: argparse.Namespace) -> Iterator[list[str]]:
    for name in options.sets or SETS:
        labelled = load(options.data, name, options.among_others)
        found = matched(labelled, options.folder / f"{name}{'-hidden' * options.among_others}")
        methods = [("claimscope", found), *(peers(labelled) if options.peers else ())]
        denials = len(labelled.labels.filter(label="disagree", strength="clear"))
        for side in ("agree", "disagree") if denials >= 50 else ("agree",):
            for method, matches in methods:
                scores = score(labelled.labels, matches, side).values()
                ours = side == "agree" and matches is found
                error = f"{calibration(labelled.labels, found):.2f}" if ours else ""
                subject = name if side == "agree" else f"{name}, denials"
                yield [subject, method, *(f"{value:.2f}" for value in scores), error]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--among-others", action="store_true")
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    measures = ["Precision", "Recall", "F1", "Macro F1", "Counted over true", "Calibration error"]
    print_table(["Set", "Method", *measures], rows(options))
    if not options.sets:
        table = figures(options.data, claimscope.match)
        rounded = ([name, *(f"{value:.3f}" for value in row)] for name, *row in table.rows())
        print_table(["Through `match`", "Cosine", "claimscope"], rounded)


if __name__ == "__main__":
    main()
