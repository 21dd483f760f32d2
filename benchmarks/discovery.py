"""How good the discovered claims and themes are, beside plain clustering of the same vectors.

python -m benchmarks.discovery DATA [--only PART] [--split dev] [--cache FOLDER]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score, roc_auc_score

import claimscope
from benchmarks.harness import print_table
from benchmarks.repeats import claiming_and_silent, load
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.names import CLAIM_ENCODER
from claimscope.encoders.similarity import directions
from claimscope.matching import chatter
from claimscope.matching.models import reopen_encoder
from claimscope.nlp.text.cleaning import clean

_FEWEST_TEXTS = 5  # Of a coded claim, for it to count in recovery.


def discovered(texts: pl.Series, cache: Path | None, **options):
    """The assignments of a default run, the texts' vectors, the claims and their matches."""
    with tempfile.TemporaryDirectory() as folder:
        if cache:
            Path(folder, "cache").symlink_to(cache.resolve())
        study = claimscope.discover(texts.to_list(), folder, **options)
        vectors = reopen_encoder(study).encode(clean(texts).to_list())
        return study.assignments, vectors, study.claims, study.post_matches


def recovery(truth: np.ndarray, found: np.ndarray) -> float:
    """Both are [texts, claims]. The mean, over the true claims, of the best F1 of a found one."""
    truth = truth[:, truth.sum(axis=0) >= _FEWEST_TEXTS].astype(float)
    f1 = 2 * found.T @ truth / (found.sum(axis=0)[:, None] + truth.sum(axis=0))
    return float(f1.max(axis=0).mean())


def members(pairs: pl.DataFrame, rows: pl.Series) -> np.ndarray:
    """[rows, groups], from a table of ``row`` and group."""
    groups = pairs.drop_nulls().group_by(pairs.columns[1]).agg("row")["row"]
    return np.column_stack([np.isin(rows, each) for each in groups])


def codebooks(data: Path, names: list[str], cache: Path | None) -> Iterator[list[object]]:
    for name in names:
        corpus, _, labels, _ = load(data, name)
        assignments, vectors, claims, matches = discovered(corpus["text"], cache)
        rows, claiming, silent = claiming_and_silent(labels)
        truth = members(labels.filter(label="agree", strength="clear")["row", "claim_id"], rows)
        made = members(matches.filter(stance="agree")["row", "claim_id"], rows)
        themed = members(assignments.with_row_index("row")["row", "theme_id"], rows)
        clusters = [KMeans(k, random_state=0).fit_predict(vectors)[rows] for k in (20, 60)]
        peer = np.hstack([each[:, None] == np.unique(each) for each in clusters])
        found = (np.hstack([made, themed]), made, peer)
        complete = "other_claim" in labels.columns  # Else a text with no code may have a claim.
        placed = made.any(axis=1)
        yield [
            name,
            f"{claims['parent_id'].null_count()} and {claims['parent_id'].count()}",
            *(f"{recovery(truth, each):.2f}" for each in found),
            f"{placed[claiming].mean():.0%}",
            f"{1 - placed[silent].mean():.0%}" * complete,
        ]


def argument_scores(topic: pl.DataFrame, labels: np.ndarray) -> list[float]:
    """Adjusted Rand index, share on the majority side, share placed, and number of claims."""
    topic = topic.with_columns(label=labels)
    single, placed = topic.drop_nulls("key_point_id"), topic.filter(pl.col("label") >= 0)
    majority = placed.group_by("label", "stance").len().group_by("label").agg(pl.max("len"))
    return [
        adjusted_rand_score(single["key_point_id"], single["label"]),
        majority["len"].sum() / len(placed),
        len(placed) / len(topic),
        len(majority),
    ]


def argkp(data: Path, split: str) -> pl.DataFrame:
    """Arguments, with the key point of each that has exactly one."""
    folder = data / "agreement" / "argkp"
    matched = pl.read_csv(folder / f"labels_{split}.csv").filter(pl.col("label") == 1)
    return pl.read_csv(folder / f"arguments_{split}.csv").join(
        matched.unique("arg_id", keep="none"), on="arg_id", how="left", maintain_order="left"
    )


def valueeval(data: Path, split: str) -> pl.DataFrame:
    """As ``argkp``, on motions that it lacks. The key points are model-written and -labelled."""
    points = pl.read_ndjson(Path(__file__).with_name("key_points.jsonl")).filter(split=split)
    matched = points.explode("rows").select(row="rows", key_point_id="key_point")
    return (
        pl.read_parquet(data / "agreement" / "pairs" / "valueeval.parquet")
        .select(row=pl.int_range(pl.len()), topic="claim", argument="text", stance="label")
        .join(points, on="topic", how="semi", maintain_order="left")
        .join(matched.unique("row", keep="none"), on="row", how="left", maintain_order="left")
    )


def key_points(arguments: pl.DataFrame, cache: Path | None) -> Iterator[list[str]]:
    def row(name: str, scores: list[float]) -> list[str]:
        index, side, placed, claims, peer_index, peer_side = scores
        ours = [f"{index:.3f}", f"{side:.0%}", f"{placed:.0%}", f"{claims:.0f}"]
        return [name, *ours, f"{peer_index:.3f}", f"{peer_side:.0%}"]

    results = []
    for (name,), topic in arguments.group_by("topic", maintain_order=True):
        assignments, vectors, *_ = discovered(topic["argument"], cache)
        count = topic["key_point_id"].drop_nulls().n_unique()
        peer = argument_scores(topic, KMeans(count, n_init=10, random_state=0).fit_predict(vectors))
        ours = argument_scores(topic, assignments["claim_id"].fill_null(-1).to_numpy())
        results.append(ours + peer[:2])
        yield row(name, results[-1])
    yield row("Mean", np.mean(results, axis=0))


def themes(data: Path, names: list[str], cache: Path | None) -> Iterator[list[object]]:
    for name in names:
        table = pl.read_csv(data / "clusters" / f"{name}.csv")
        assignments, vectors, *_ = discovered(table["text"], cache, keep_all=True)
        classes, found = table["label"].n_unique(), assignments["theme_id"].fill_null(-1)
        peer = KMeans(classes, random_state=0).fit_predict(vectors)
        scores = (adjusted_mutual_info_score(table["label"], labels) for labels in (found, peer))
        yield [name, classes, found.n_unique(), *(f"{score:.3f}" for score in scores)]


def chatter_filters(data: Path) -> Iterator[list[str]]:
    corpus, _, labels, _ = load(data, "environment_posts")
    rows, claiming, silent = claiming_and_silent(labels)
    texts, encoder = clean(corpus["text"].gather(rows)).to_list(), load_encoder(CLAIM_ENCODER)
    vectors, either = directions(encoder.encode(texts)), claiming | silent
    filters = {"Shipped": chatter.shipped_filter(), "Invented": chatter.fit_filter(encoder)}
    for name, weights in filters.items():
        scores = chatter.score(texts, vectors, weights)[0]
        taken = (f"{np.mean(scores[each] < chatter.THRESHOLD):.0%}" for each in (claiming, silent))
        yield [name, f"{roc_auc_score(claiming[either], scores[either]):.2f}", *taken]


_ARGUMENTS = {"argkp": argkp, "valueeval": valueeval}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["codebooks", *_ARGUMENTS, "themes", "chatter"])
    parser.add_argument("--split", default="dev")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--cache", type=Path, help="A folder of vectors and judgements to reuse.")
    arguments = parser.parse_args()
    if arguments.only in (None, "codebooks"):
        header = ["Set", "Broad and narrow claims", "Recovery", "By claims alone", "By k-means"]
        header += ["Texts with a claim that are placed", "Texts with none left alone"]
        names = arguments.sets or ["cards", "caves", "environment_posts"]
        print_table(header, codebooks(arguments.data, names, arguments.cache))
    for name, read in _ARGUMENTS.items():
        if arguments.only in (None, name):
            header = [f"Topic of {name}", "ARI", "Majority side", "Placed", "Claims"]
            header += ["k-means ARI", "k-means side"]
            print_table(header, key_points(read(arguments.data, arguments.split), arguments.cache))
    if arguments.only in (None, "themes"):
        header = ["Set", "Classes", "Themes", "AMI", "k-means AMI, told the classes"]
        names = arguments.sets or ["tweet89", "banking77"]
        print_table(header, themes(arguments.data, names, arguments.cache))
    if arguments.only in (None, "chatter"):
        header = ["Filter", "AUC", "Chatter among tweets with a claim", "With none"]
        print_table(header, chatter_filters(arguments.data))


if __name__ == "__main__":
    main()
