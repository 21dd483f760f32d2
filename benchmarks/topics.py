"""LDA beside tomotopy, lda, gensim and scikit-learn: python -m benchmarks.topics DATA [PART...]

Every fit gets the same counts and the same fixed priors, and its kernels are compiled first.
"""

import argparse
import logging
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array, csr_matrix, save_npz

import claimscope
from benchmarks.harness import claimscope_command, machine, print_table, run_gensim, run_process
from claimscope.nlp.terms.matrix_files import read_matrix
from claimscope.nlp.topics.evaluation import completion_perplexity
from claimscope.nlp.topics.gibbs import GibbsSampler
from claimscope.nlp.topics.options import TopicTermOptions
from claimscope.nlp.topics.variational import VariationalFit
from claimscope.threads import cores

ALPHA, BETA = 0.1, 0.01
PEER_SCRIPT = """
import re, sys, numpy, polars, tomotopy
from claimscope.nlp.text.stop_words import STOP_WORDS
model = tomotopy.LDAModel(k=int(sys.argv[2]), alpha=0.1, eta=0.01, min_df=5, seed=0)
model.optim_interval = 0
for text in polars.read_parquet(sys.argv[1])["text"]:
    if words := [w for w in re.findall("[a-z]{2,}", text.lower()) if w not in STOP_WORDS]:
        model.add_doc(words)
model.train(int(sys.argv[3]))
numpy.save(sys.argv[4], [document.get_topic_dist() for document in model.docs])
"""
Rows = Iterator[tuple[object, ...]]


def default_counts(path: Path) -> csr_array:
    """The counts that `claimscope topics` fits on, shuffled."""
    texts = pl.read_parquet(path, columns=["text"])
    counts = claimscope.count(texts, **vars(TopicTermOptions()), min_docs=5).counts
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.diff(counts.indptr)))
    print(f"\n{len(rows):,} texts, {counts.shape[1]:,} terms, {counts.sum():,} tokens\n")
    return counts[rows]


def start(method: Any, counts: csr_array, topics: int, seed: int = 0) -> Any:
    return method(counts, np.full(topics, ALPHA), np.full(counts.shape[1], BETA), seed)


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - started


def race(
    method: Any, counts: csr_array, topics: int, reached: Callable[[Any], bool], most: int
) -> tuple[int, float]:
    """The passes and seconds until ``reached``, set-up included and the checks not."""
    start(method, counts[:10], topics).step()
    fit, seconds = timed(start, method, counts, topics)
    for passes in range(1, most + 1):
        seconds += timed(fit.step)[1]
        if passes % (1 + passes // 25) == 0 and reached(fit):
            return passes, seconds
    return most, float("inf")


def against_tomotopy(counts: csr_array, topics: int, sweeps: int) -> tuple[object, ...]:
    import tomotopy

    peer = tomotopy.LDAModel(k=topics, alpha=ALPHA, eta=BETA, seed=0)
    peer.optim_interval = 0
    names = np.array([str(column) for column in range(counts.shape[1])], dtype=object)
    for first, end in pairwise(counts.indptr):
        peer.add_doc(names[counts.indices[first:end]].repeat(counts.data[first:end]).tolist())
    peer_seconds = timed(peer.train, sweeps, workers=cores())[1]
    target, tokens = peer.ll_per_word, counts.sum()
    del peer
    passes, seconds = race(
        GibbsSampler,
        counts,
        topics,
        lambda fit: fit.log_likelihood() / tokens >= target,
        3 * sweeps,
    )
    return (
        topics,
        f"{target:.3f}",
        *(
            f"{took:.1f} s, {made} sweeps, {made * tokens / took / 1e6:.1f}M tokens/s"
            for took, made in ((peer_seconds, sweeps), (seconds, passes))
        ),
        f"{peer_seconds / seconds:.1f}x",
    )


def gibbs(path: Path, numbers: list[int], sweeps: int) -> None:
    counts = default_counts(path)
    header = ["Topics", "Log likelihood per token", "tomotopy", "claimscope", "Speed"]
    print_table(header, (against_tomotopy(counts, topics, sweeps) for topics in numbers))


def whole_process(path: Path, topics: int, sweeps: int) -> tuple[object, ...]:
    """From the file to saved shares, in the same number of sweeps."""
    with tempfile.TemporaryDirectory() as folder:
        options = ("-k", topics, "--iterations", sweeps, "-o", folder)
        ours = run_process(claimscope_command("topics", path, *options)).seconds
        script = [sys.executable, "-c", PEER_SCRIPT, path, topics, sweeps, Path(folder) / "peer"]
        peer = run_process(script).seconds
    return topics, sweeps, f"{peer:.1f} s", f"{ours:.1f} s", f"{peer / ours:.1f}x"


def variational(counts: csr_array, topics: int) -> Rows:
    from sklearn.decomposition import LatentDirichletAllocation

    cut = counts.shape[0] // 10
    seen = counts[cut:].sum(axis=0) > 0
    held_out, training = counts[:cut][:, seen], counts[cut:][:, seen]

    def perplexity(word_topic: np.ndarray) -> float:
        probabilities = (word_topic / word_topic.sum(axis=0)).astype(np.float32)
        return completion_perplexity(held_out, probabilities, np.full(topics, ALPHA))

    def scikit_learn() -> np.ndarray:
        priors = {"doc_topic_prior": ALPHA, "topic_word_prior": BETA}
        peer = LatentDirichletAllocation(topics, **priors, n_jobs=cores(), random_state=0)
        return peer.fit(training).components_.T

    def gensim(passes: int) -> tuple[np.ndarray, float]:
        with tempfile.TemporaryDirectory() as folder:
            source, output = Path(folder) / "counts.npz", Path(folder) / "topics.npy"
            save_npz(source, csr_matrix(training))
            _, (seconds,) = run_gensim("lda", source, output, topics, passes, ALPHA, BETA)
            return np.load(output), seconds

    for name, fit in (
        ("gensim, 1 pass (its default)", lambda: gensim(1)),
        ("gensim, 5 passes", lambda: gensim(5)),
        ("scikit-learn, 10 passes (its default)", lambda: timed(scikit_learn)),
    ):
        word_topic, peer_seconds = fit()
        target = perplexity(word_topic)

        def reached(ours: VariationalFit, target: float = target) -> bool:
            return perplexity(ours.word_topic() + BETA) <= target

        passes, seconds = race(VariationalFit, training, topics, reached, 50)
        ours = f"{seconds:.1f} s, {passes} passes"
        yield (
            name,
            f"{target:,.0f}",
            f"{peer_seconds:.1f} s",
            ours,
            f"{peer_seconds / seconds:.0f}x",
        )


def reuters(path: Path, seeds: int = 2, sweeps: int = 1_500) -> Rows:
    import lda

    counted = read_matrix(path)
    claimscope.fit_topics(counted, 20, iterations=1)
    for seed in range(seeds):
        peer = lda.LDA(20, sweeps, ALPHA, BETA, random_state=seed, refresh=sweeps)
        peer_seconds = timed(peer.fit, csr_matrix(counted.counts))[1]
        ours, seconds = timed(claimscope.fit_topics, counted, 20, iterations=sweeps, seed=seed)
        yield (
            seed,
            f"{peer.loglikelihood():,.0f} in {peer_seconds:.1f} s",
            f"{ours.trace['log_likelihood'][-1]:,.0f} in {seconds:.1f} s",
        )
    print(f"\n{ours}")


def main() -> None:
    parts = ["gibbs", "posts", "process", "variational", "reuters"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--topics", type=int, nargs="+")
    parser.add_argument("--sweeps", type=int, help="how many tomotopy makes")
    arguments = parser.parse_args()
    data, parts, numbers = arguments.data, arguments.parts or parts, arguments.topics
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print(machine())
    if "gibbs" in parts:
        gibbs(data / "topics/20news.parquet", numbers or [20, 100, 500], arguments.sweeps or 200)
    if "posts" in parts:
        gibbs(data / "posts/us_congress.parquet", numbers or [20, 100], arguments.sweeps or 50)
    if "process" in parts:
        print()
        news, sweeps = data / "topics/20news.parquet", arguments.sweeps or 200
        header = ["Topics", "Sweeps", "tomotopy script", "claimscope topics", "Speed"]
        print_table(header, (whole_process(news, topics, sweeps) for topics in numbers or [100]))
    if "variational" in parts:
        counts = default_counts(data / "topics/20news.parquet")
        header = ["Peer", "Held-out perplexity", "Its time", "claimscope", "Speed"]
        for topics in numbers or [20]:
            print_table(header, variational(counts, topics))
    if "reuters" in parts:
        print()
        print_table(["Seed", "lda", "claimscope"], reuters(data / "topics/reuters/reuters.ldac"))


if __name__ == "__main__":
    main()
