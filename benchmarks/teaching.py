"""What teaching gains, with people's labels as the coder.

python -m benchmarks.teaching DATA FOLDER [SET...] [--claims N] [--setfit | --nested]

The study holds a set's even rows, and is taught in rounds of ten codes a claim. The odd rows are
then matched as a new month would be, and scored.
"""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import claimscope
from benchmarks.corrections import coded_by_labels, half_of, scratch_copy
from benchmarks.harness import print_table
from benchmarks.repeats import Labelled, load, matched, score
from claimscope.codebook.storage import read_records
from claimscope.matching.assigning import open_assigner
from claimscope.matching.posts import Posts
from claimscope.study.schema import POST_MATCHES

PER_ROUND, ROUNDS, CARELESS_CODERS = 10, 5, 3
# Broad claims, with the ids of those under them. Those of cards follow Coan et al. (2021).
BROAD = {
    "cards": {
        "Global warming is not happening.": [1, 2, 3, 4, 5, 6],
        "Humans are not causing global warming.": [7, 8],
        "The impacts of climate change are not bad.": [9, 10, 11],
        "Climate solutions will not work.": [12, 13, 14, 15],
        "Climate science and the climate movement are unreliable.": [16, 17],
    },
    "caves": {
        "COVID vaccines are of no use.": [1, 10],
        "Those behind the COVID vaccines cannot be trusted.": [3, 4, 5, 6],
        "COVID vaccines are not safe.": [7, 8, 9],
    },
}
_FIRST_BROAD_ID = 101


def commonest(labelled: Labelled, count: int) -> Labelled:
    made = labelled.labels.filter(label="agree").group_by("claim_id").len()
    ids = made.sort(-pl.col("len").cast(int), "claim_id")["claim_id"].head(count)
    return only(labelled, pl.col("claim_id").is_in(ids.implode()))


def only(labelled: Labelled, kept: pl.Expr) -> Labelled:
    labels = labelled.labels.with_columns(pl.when(kept).then(pl.col("claim_id", "label")))
    return labelled._replace(codebook=labelled.codebook.filter(kept), labels=labels)


def nested(labelled: Labelled, broad: dict[str, list[int]]) -> Labelled:
    """A text makes a broad claim if people coded it with any claim under that."""
    ids = dict(enumerate(broad, _FIRST_BROAD_ID))
    parent = pl.col("claim_id").replace_strict(
        {child: claim_id for claim_id, statement in ids.items() for child in broad[statement]},
        default=None,
    )
    added = pl.DataFrame({"claim_id": list(ids), "statement": list(broad)})
    codebook = pl.concat([labelled.codebook.with_columns(parent_id=parent), added], how="diagonal")
    above = labelled.labels.filter(label="agree").with_columns(claim_id=parent)
    labels = pl.concat([labelled.labels, above.drop_nulls("claim_id")])
    return labelled._replace(codebook=codebook, labels=labels)


def teach_round(study: Path, labelled: Labelled, careless: int | None = None) -> pl.DataFrame:
    """With a seed as ``careless``, one code in ten is wrong."""
    with TemporaryDirectory() as folder:
        n = PER_ROUND * labelled.codebook.height
        aim = {"teach": True, "claims": labelled.codebook["claim_id"].to_list()}
        (path,) = claimscope.sample(study, n, Path(folder) / "sheet.parquet", **aim)
        sheet = coded_by_labels(pl.read_parquet(path), labelled)
    if careless is not None:
        slips = pl.Series(np.random.default_rng(careless).permutation(sheet.height) % 10 == 0)
        wrong = pl.col("code").replace_strict({"agree": "neither"}, default="agree")
        sheet = sheet.with_columns(code=pl.when(slips).then(wrong).otherwise("code"))
    return claimscope.teach(study, sheet)


def held_out_matches(path: Path, held: Labelled) -> pl.DataFrame:
    study = claimscope.Study(path)
    posts = Posts(claimscope.read(held.corpus).table)
    return open_assigner(study, read_records(study)).assign(posts).matches


def figures(held: Labelled, *matches: pl.DataFrame) -> list[str]:
    means = np.mean([list(score(held.labels, each).values()) for each in matches], axis=0)
    return [f"{value:.2f}" for value in means[[0, 1, 3, 4]]]


def taught_rows(study: Path, taught: Labelled, held: Labelled) -> Iterator[list[str]]:
    yield ["0", *figures(held, held_out_matches(study, held))]
    with scratch_copy(study) as copy:
        careless = []
        for seed in range(CARELESS_CODERS):
            teach_round(copy, taught, seed)
            careless.append(held_out_matches(copy, held))
            claimscope.teach(copy, undo=True)
        yield [f"{PER_ROUND}, one in ten wrong", *figures(held, *careless)]
        for turn in range(1, ROUNDS + 1):
            teach_round(copy, taught)
            yield [str(turn * PER_ROUND), *figures(held, held_out_matches(copy, held))]


def nested_rows(study: Path, taught: Labelled, held: Labelled) -> Iterator[list[str]]:
    """Teach one level alone, and score both."""
    is_broad = pl.col("claim_id") >= _FIRST_BROAD_ID
    levels = {"broad": is_broad, "narrow": ~is_broad}

    def scored(path: Path, codes: str) -> Iterator[list[str]]:
        matches = held_out_matches(path, held)
        for name, level in levels.items():
            yield [f"{codes}: {name} claims", *figures(only(held, level), matches.filter(level))]

    yield from scored(study, "0")
    for name, level in levels.items():
        with scratch_copy(study) as copy:
            for _ in range(ROUNDS):
                teach_round(copy, only(taught, level))
            yield from scored(copy, f"{ROUNDS * PER_ROUND} of each {name} one")


def setfit_row(taught: Labelled, held: Labelled) -> list[str]:
    """Twice the codes, as random texts coded for every claim. It gets its best common cut-off."""
    from benchmarks.peers.setfit import probabilities

    count, ids = 2 * PER_ROUND * ROUNDS, taught.codebook["claim_id"]
    rows = np.random.default_rng(0).choice(taught.corpus.height, count, replace=False).tolist()
    made = set(taught.labels.filter(label="agree").select("row", "claim_id").rows())
    truth = np.array([[(row, claim) in made for claim in ids] for row in rows])
    texts = taught.corpus["text"].gather(rows).to_list()
    found = probabilities(texts, truth, held.corpus["text"].to_list())
    tables = [
        pl.DataFrame({"row": row, "claim_id": ids.gather(claim)}).with_columns(
            stance=pl.lit("agree")
        )
        for row, claim in (np.nonzero(found >= cutoff) for cutoff in np.arange(0.05, 1, 0.025))
    ]
    best = max(tables, key=lambda table: score(held.labels, table)["Macro F1"])
    return [f"{count}, to SetFit", *figures(held, best)]


def rows(options: argparse.Namespace) -> Iterator[list[str]]:
    for name in options.sets or ("cards", "caves"):
        labelled, study = load(options.data, name), options.folder / f"{name}-0"
        labelled = commonest(labelled, options.claims) if options.claims else labelled
        if options.nested:
            labelled, study = nested(labelled, BROAD[name]), study.with_name(f"{name}-nested")
        taught, held = half_of(labelled, 0), half_of(labelled, 1)
        if options.setfit:
            yield [name, *setfit_row(taught, held)]
            continue
        if not (study / POST_MATCHES).exists():
            matched(taught, study)
        found = (nested_rows if options.nested else taught_rows)(study, taught, held)
        yield from ([name, *row] for row in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--claims", type=int, help="Keep only so many of the commonest.")
    parser.add_argument("--setfit", action="store_true", help="Score that instead. Needs PyTorch.")
    parser.add_argument("--nested", action="store_true", help="Add broad claims above them.")
    logging.getLogger("claimscope").setLevel(logging.ERROR)
    header = ["Set", "Codes a claim", "Precision", "Recall", "Macro F1", "Counted over true"]
    print_table(header, rows(parser.parse_args()))


if __name__ == "__main__":
    main()
