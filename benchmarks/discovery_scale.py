"""Time and memory of ``discover`` on the Congress posts, beside BERTopic on the same vectors.

    python -m benchmarks.discovery_scale DATA [--posts 100000] [--stand-in] [--steps ...]

The posts are embedded first, into the study's cache, so the other steps exclude embedding.
``--stand-in`` saves that wait: it imitates the encoder by a weighted mean of word-piece vectors.
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import claimscope
from benchmarks.harness import machine, print_table, run_process
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.loading import load_encoder
from claimscope.matching.models import open_encoder
from claimscope.nlp.text.cleaning import clean
from claimscope.study.folder import updating
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.tensors import unit_rows
from claimscope.transformer.tokenizer import load_tokenizer

STEPS = ["claims", "kmeans", "bertopic"]
_CHUNK = 20_000
_FITTED = 6000


class StandIn:
    """Word-piece counts times a table, fitted by ridge regression to the real encoder's vectors."""

    fingerprint = "stand-in"

    def __init__(self, table: Path) -> None:
        self._path = table
        self._tokenizer = load_tokenizer(ModelFiles("sentence-transformers/all-MiniLM-L6-v2"))

    def fit(self, texts: list[str]) -> None:
        counts = self._counts(texts)
        kernel = (counts @ counts.T).toarray() + 0.2 * np.eye(len(texts), dtype="f4")
        np.save(self._path, counts.T @ np.linalg.solve(kernel, load_encoder().encode(texts)))

    def encode(self, texts: list[str]) -> np.ndarray:
        return unit_rows(self._counts(texts) @ np.load(self._path, mmap_mode="r"))

    def _counts(self, texts: list[str]) -> sparse.csr_array:
        pieces = [np.unique(one.ids) for one in self._tokenizer.encode_batch_fast(list(texts))]
        sizes = np.array([len(one) for one in pieces])
        values = np.repeat(sizes**-0.5, sizes).astype("f4")
        shape = (len(texts), self._tokenizer.get_vocab_size())
        return sparse.csr_array((values, np.concatenate(pieces), np.r_[0, sizes.cumsum()]), shape)


def encoder_for(work: Path) -> StandIn | None:
    return StandIn(work / "table.npy") if (work / "table.npy").exists() else None


def texts_of(work: Path) -> pl.Series:
    return clean(pl.read_parquet(work / "posts.parquet")["text"])


def study_encoder(work: Path) -> VectorCache:
    with updating(work / "embedded", create=True) as draft:
        return open_encoder(draft, encoder_for(work), [])


def prepare(data: Path, work: Path, count: int, stand_in: bool) -> float:
    """Fill the cache. Returns the real encoder's seconds, from a sample if it is stood in for."""
    posts = pl.read_parquet(data / "posts" / "us_congress.parquet")
    posts.sample(min(count, len(posts)), seed=0).write_parquet(work / "posts.parquet")
    texts = texts_of(work).unique().sort()
    load_encoder().encode(["Loading is not counted."])
    if stand_in:
        sample = texts.sample(min(_FITTED, len(texts)), seed=0).to_list()
        started = time.perf_counter()
        load_encoder().encode(sample[:1000])
        seconds = (time.perf_counter() - started) * len(texts) / len(sample[:1000])
        StandIn(work / "table.npy").fit(sample)
    encoder, started = study_encoder(work), time.perf_counter()
    for start in range(0, len(texts), _CHUNK):
        encoder.encode(texts[start : start + _CHUNK].to_list())
    return seconds if stand_in else time.perf_counter() - started


def run_step(step: str, work: Path) -> None:
    if step == "bertopic":
        from bertopic import BERTopic

        texts = texts_of(work).to_list()
        topics, _ = BERTopic().fit_transform(texts, study_encoder(work).encode(texts))
        print(max(topics) + 1, np.mean(np.array(topics) >= 0))
    else:
        options = {"method": step, "encoder": encoder_for(work)}
        study = claimscope.discover(work / "posts.parquet", work / step, **options)
        print(len(study.claims), study.assignments["claim_id"].is_not_null().mean())


def measure(step: str, work: Path, embedding: float) -> list[str]:
    shutil.copytree(work / "embedded" / "cache", work / step / "cache")
    run = run_process([sys.executable, "-m", __spec__.name, work, "--run", step])
    groups, placed = run.output.split()[-2:]
    cost = [f"{run.seconds:.0f}", f"{run.seconds / embedding:.2f}", f"{run.peak_mb / 1024:.1f}"]
    return [step, *cost, groups, f"{float(placed):.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--stand-in", action="store_true")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--run", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.run:
        return run_step(arguments.run, arguments.data)
    with tempfile.TemporaryDirectory() as folder:
        embedding = prepare(arguments.data, Path(folder), arguments.posts, arguments.stand_in)
        print(f"{machine()}. Embedding takes {embedding:.0f} s.")
        rows = [measure(step, Path(folder), embedding) for step in arguments.steps]
    peer = next((float(row[1]) for row in rows if row[0] == "bertopic"), None)
    header = [
        "Method",
        "Seconds",
        "Of embedding",
        "Peak GB",
        "Groups",
        "Placed",
        "Against BERTopic",
    ]
    return print_table(header, [[*r, f"{peer / float(r[1]):.1f}x" if peer else ""] for r in rows])


if __name__ == "__main__":
    main()
