"""Whether corrected shares reach the truth, with people's labels as the coder.

python -m benchmarks.corrections DATA FOLDER [SET...] [--draws N] [--half 0|1]

Each draw is `sample -n 400` with another seed, then `validate`, on the same matches.
"""

import argparse
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import claimscope
from benchmarks.harness import print_table
from benchmarks.repeats import Labelled, load, matched
from claimscope.estimates.intervals import wilson
from claimscope.study.schema import ALL, POST_MATCHES

CODES, AIMED = 400, 3


def half_of(labelled: Labelled, half: int) -> Labelled:
    """The even or the odd rows."""
    row = pl.col("row")
    labels = labelled.labels.filter(row % 2 == half).with_columns(row // 2)
    return labelled._replace(corpus=labelled.corpus.gather_every(2, half), labels=labels)


def coded_by_labels(sheet: pl.DataFrame, labelled: Labelled) -> pl.DataFrame:
    """The sheet as the people who labelled the set would fill it, if each text is one passage."""
    labels = labelled.labels.drop_nulls("claim_id").join(labelled.codebook, on="claim_id")
    known = labels.select(
        claim="statement", passage=labelled.corpus["text"].gather(labels["row"]), code="label"
    )
    pair = ["claim", "passage"]
    known = known.sort("code").unique(pair, keep="first")
    coded = sheet.drop("code", strict=False).join(known, on=pair, how="left", maintain_order="left")
    return coded.with_columns(pl.col("code").fill_null("neither"))


@contextmanager
def scratch_copy(study: Path) -> Iterator[Path]:
    """It shares the study's cache."""
    with TemporaryDirectory() as folder:
        copy = shutil.copytree(
            study, Path(folder) / "study", ignore=shutil.ignore_patterns("cache")
        )
        (copy / "cache").symlink_to(study.resolve() / "cache")
        yield copy


def one_draw(study: Path, labelled: Labelled, seed: int, claims: list[int] | None) -> pl.DataFrame:
    """Each corrected claim's row of the trends, and the scores of the matcher."""
    with scratch_copy(study) as copy:
        claimscope.sample(copy, CODES, copy.parent / "sheet.csv", seed=seed, claims=claims)
        items = pl.read_parquet(copy / "coding/items.parquet")
        sheet = coded_by_labels(items.select("item", "passage", claim="statement"), labelled)
        scores = claimscope.validate(copy, sheet)["posts"]
        rows = claimscope.Study(copy).trends.filter(group=ALL, period=ALL)
    limits = {
        f"{name}_{end}": (scores[name] or {}).get(end, np.nan)
        for name in ("precision", "recall")
        for end in ("low", "high")
    }
    return rows.drop_nulls("corrected_share").with_columns(draw=seed, **limits)


def measure(study: Path, labelled: Labelled, draws: int, aimed: bool) -> list[str]:
    pair = [pl.col("row", "claim_id").cast(pl.Int64)]
    found = claimscope.Study(study).post_matches.filter(stance="agree").select(*pair, found=True)
    true = labelled.labels.filter(label="agree").select(pair).unique()
    true = true.join(found, on=["row", "claim_id"], how="left").group_by("claim_id")
    true = true.agg(true=pl.len(), hits=pl.sum("found")).cast({"claim_id": pl.Int32})
    ids, random = labelled.codebook["claim_id"].to_list(), np.random.default_rng(0)
    rows = pl.concat(
        one_draw(
            study, labelled, seed, random.choice(ids, AIMED, False).tolist() if aimed else None
        )
        for seed in range(draws)
    )
    rows = rows.join(true, on="claim_id", how="left").with_columns(
        pl.col("true", "hits").fill_null(0)
    )
    truth = pl.col("true") / pl.col("total")
    actual = {
        "corrected": truth,
        "precision": (pl.sum("hits") / pl.sum("agree")).over("draw"),
        "recall": (pl.sum("hits") / pl.sum("true")).over("draw"),
    }
    covered = (
        value.is_between(pl.col(f"{name}_low"), pl.col(f"{name}_high")).mean().alias(name)
        for name, value in actual.items()
    )
    totals = rows.group_by("draw").agg(ratio=pl.sum("corrected_share") / truth.sum())["ratio"]
    width = pl.col("corrected_high") - pl.col("corrected_low")
    random_widths = (
        wilson(truth, CODES / size) for size in (pl.len().over("draw"), pl.lit(len(ids)))
    )
    widths = ((width / (high - low)).mean() for low, high in random_widths)
    return [
        *(f"{value:.1%}" for value in rows.select(covered).row(0)),
        f"{totals.mean():.2f}",
        f"{(totals - 1).abs().mean():.1%}",
        *(f"{rows.select(ratio).item():.2f}" for ratio in widths),
    ]


def rows(options: argparse.Namespace) -> Iterator[list[str]]:
    for name in options.sets or ("cards", "caves"):
        labelled, study = load(options.data, name), options.folder / name
        if options.half is not None:
            labelled, study = half_of(labelled, options.half), Path(f"{study}-{options.half}")
        if not (study / POST_MATCHES).exists():
            matched(labelled, study)
        for aim, aimed in (("All claims", False), (f"{AIMED} claims", True)):
            yield [name, aim, *measure(study, labelled, options.draws, aimed)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--half", type=int, choices=(0, 1))
    logging.getLogger("claimscope").setLevel(logging.ERROR)
    covered = ["Shares covered", "Precision covered", "Recall covered"]
    widths = ["Width over random pairs of these claims", "Of all claims"]
    header = ["Set", "Draw", *covered, "Total over true", "Mean error of total", *widths]
    print_table(header, rows(parser.parse_args()))


if __name__ == "__main__":
    main()
