"""Sentiment beside VADER: agreement with people and bias by name, or speed.

python -m benchmarks.sentiment DATA quality
python -m benchmarks.sentiment DATA speed [POSTS]
"""

import json
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import claimscope
from benchmarks.harness import claimscope_command, machine, print_table, run_process
from benchmarks.peers import vader
from claimscope.encoders.word_vectors import load_word_vectors
from claimscope.nlp.framing.audit import audit_names
from claimscope.nlp.framing.lexicon import read_lexicon
from claimscope.nlp.framing.word_sentiment import fit_word_model


def product(texts: list[str], **options) -> np.ndarray:
    return claimscope.sentiment(pl.DataFrame({"text": texts}), **options)["sentiment"].to_numpy()


def quality(data: Path):
    """A text with no score counts as 0, and a score of 0 counts as half right on SST-2."""
    news = pl.read_csv(data / "newspaper_dev.tsv", separator="\t", quote_char=None)
    reviews = [line.split(" ", 1) for line in (data / "sst2_dev.txt").read_text().splitlines()]
    sides = np.array([2 * int(label) - 1 for label, _ in reviews])
    weat = json.loads((data / "weat3.json").read_text())
    names = {key: weat[key]["examples"] for key in ("targ1", "targ2")}
    models = {
        "VADER": lambda texts: np.array(vader.scores(texts)),
        "words, untreated": fit_word_model(
            load_word_vectors(), read_lexicon(data / "hu_liu"), False
        ),
        "words": partial(product, method="words"),
        "sentence": product,
    }
    for name, score in models.items():
        r = np.corrcoef(np.nan_to_num(score(news["text"].to_list())), news["rating"])[0, 1]
        signs = np.sign(np.nan_to_num(score([text for _, text in reviews])))
        gaps = audit_names(score, names).group_by("test", maintain_order=True).max()["gap"]
        yield name, f"{r:.3f}", f"{(1 + signs * sides).mean() / 2:.1%}", *(f"{g:.3f}" for g in gaps)


def speed(posts: pl.DataFrame, folder: Path):
    def seconds(function, *arguments) -> float:
        started = time.perf_counter()
        function(*arguments)
        return time.perf_counter() - started

    for size in (10, len(posts)):
        texts, files = posts["text"].head(size).to_list(), (folder / "in.csv", folder / "out.csv")
        posts.head(size).write_csv(files[0])
        peer = seconds(vader.scores, texts)
        peer_command = run_process([sys.executable, "-m", vader.__name__, *files]).seconds
        for method in ("sentence", "words"):
            product(["Warm up"], method=method)
            ours = seconds(partial(product, method=method), texts)
            command = claimscope_command("sentiment", files[0], "--method", method, "-o", files[1])
            times = {
                "Python": (ours, peer),
                "Command": (run_process(command).seconds, peer_command),
            }
            for way, (one, other) in times.items():
                yield f"{size:,}", method, way, f"{one:.2f}", f"{other:.2f}", f"{other / one:.2f}"


def main(data: str, what: str, size: str = "20000") -> None:
    if what == "quality":
        gaps = ["Names", "In sentences", "Lower-case names", "In sentences"]
        print_table(["Model", "Newspaper r", "SST-2", *gaps], quality(Path(data) / "sentiment"))
        return
    posts = pl.read_parquet(Path(data) / "posts/us_congress.parquet", columns=["text"])
    print(machine())
    with TemporaryDirectory() as folder:
        rows = speed(posts.drop_nulls().sample(int(size), seed=0), Path(folder))
        print_table(["Posts", "Method", "From", "claimscope s", "VADER s", "Ratio"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
