"""Metaphor scores beside transformers' batched fill-mask: speed and agreement.

python -m benchmarks.metaphors DATA [POSTS]
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import claimscope
from benchmarks.harness import claimscope_command, machine, print_table, run_process
from benchmarks.peers import fill_mask
from claimscope.nlp.framing.mentions import find_mentions, mention_pattern
from claimscope.nlp.framing.options import DEFAULT_MASKED_MODEL as MODEL
from claimscope.nlp.framing.word_lists import shipped_lists

MENTIONS = "immigrants,migrants,refugees,asylum seekers,illegal immigrants,illegal aliens,illegals"


def timed(function, *arguments, **options):
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def rows(posts: pl.DataFrame, folder: Path):
    lists = shipped_lists("metaphors")
    pipeline, tuned = fill_mask.load(MODEL), fill_mask.load(MODEL, tuned=True)
    claimscope.metaphors(posts.head(2), mentions=MENTIONS)
    for size in (10, len(posts)):
        some = posts.head(size)
        gaps = find_mentions(some["text"], mention_pattern(MENTIONS)).select("before", "after")
        texts = [f"{before} [MASK]{after}" for before, after in gaps.rows()]
        found, ours = timed(claimscope.metaphors, some, mentions=MENTIONS)
        scores = found.mentions.select(*lists).to_numpy()
        exact, theirs = timed(fill_mask.scores, pipeline, texts, list(lists.values()))
        halved, by_hand = timed(fill_mask.scores, tuned, texts, list(lists.values()), tuned=True)
        error, their_error = (f"{np.nanmax(np.abs(s - exact)):.4f}" for s in (scores, halved))
        yield len(texts), "Python", "fill-mask", *_times(ours, theirs), error, "0"
        yield len(texts), "Python", "bfloat16 loop", *_times(ours, by_hand), error, their_error

        some.write_csv(folder / "posts.csv")
        job = {"model": MODEL, "texts": texts, "lists": list(lists.values())}
        (folder / "job.json").write_text(json.dumps(job))
        options = ("--mentions", MENTIONS, "-o", folder / "out.csv")
        command = run_process(claimscope_command("metaphors", folder / "posts.csv", *options))
        peer = [sys.executable, "-m", fill_mask.__name__, folder / "job.json", folder / "out.npy"]
        times = _times(command.seconds, run_process(peer).seconds)
        yield len(texts), "Command", "fill-mask", *times, error, "0"


def _times(ours: float, theirs: float) -> tuple[str, str, str]:
    return f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"


def main(data: str, size: str = "800") -> None:
    posts = pl.read_parquet(Path(data) / "posts/us_congress.parquet")
    posts = posts.filter(pl.col("text").str.contains(mention_pattern(MENTIONS)))
    print(machine())
    header = ["Mentions", "From", "Peer", "claimscope s", "Peer s", "Ratio"]
    with TemporaryDirectory() as folder:
        found = rows(posts.sample(int(size), seed=0, shuffle=True), Path(folder))
        print_table([*header, "Largest error", "Peer's"], found)


if __name__ == "__main__":
    main(*sys.argv[1:])
