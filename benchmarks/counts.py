"""Sentences, stems and tf-idf, beside their references: python -m benchmarks.counts DATA"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer

import claimscope
from benchmarks.harness import claimscope_command, machine, print_table, run_process
from claimscope.nlp.text.sentences import sentence_spans
from claimscope.nlp.text.windows import windows

PEER_SCRIPT = """
import sys, polars, scipy.sparse
from sklearn.feature_extraction.text import TfidfVectorizer
matrix = TfidfVectorizer().fit_transform(polars.read_parquet(sys.argv[1])["text"].to_list())
scipy.sparse.save_npz(sys.argv[2], matrix, compressed=False)
"""


def best_time(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def references(data: Path) -> Iterator[tuple[str, str]]:
    rules = (data / "text/golden_rules/english.jsonl").read_text(encoding="utf-8").splitlines()
    passed = sum(
        [rule["input"][a:b] for a, b in sentence_spans(rule["input"])] == rule["expected"]
        for rule in map(json.loads, rules)
    )
    yield "Sentence golden rules", f"{passed} of {len(rules)}"
    for name in ("porter", "english"):
        words, stems = (
            (data / f"text/stemming/{name}-{part}.txt").read_text(encoding="utf-8").splitlines()
            for part in ("voc", "output")
        )
        same = sum(a == b for a, b in zip(claimscope.stem(words, name), stems, strict=True))
        yield f"Stems, {name}", f"{same:,} of {len(words):,}"
    articles = pl.read_csv(data / "news/guardian_climate.csv.gz")["text"].to_list()
    seconds = best_time(lambda: windows(articles, 2), 3)
    yield f"Windows of {len(articles):,} articles", f"{seconds:.2f} s"


def row(job: str, ours: float, peer: float) -> tuple[str, ...]:
    return job, f"{ours:.3f}", f"{peer:.3f}", f"{peer / ours:.1f}x"


def compare(
    name: str, table: pl.DataFrame, repeats: int, folder: Path
) -> Iterator[tuple[str, ...]]:
    texts, source, output = table["text"].to_list(), folder / "texts.parquet", folder / "out.npz"
    yield row(
        f"{name}, in Python",
        best_time(lambda: claimscope.count(texts, weight="smooth").matrix, repeats),
        best_time(lambda: TfidfVectorizer().fit_transform(texts), repeats),
    )
    table.write_parquet(source)
    ours = claimscope_command("count", source, "--weight", "smooth", "-o", output)
    peer = [sys.executable, "-c", PEER_SCRIPT, source, output]
    seconds = (min(run_process(argv).seconds for _ in range(repeats)) for argv in (ours, peer))
    yield row(f"{name}, whole process", *seconds)


def speeds(data: Path, with_posts: bool) -> Iterator[tuple[str, ...]]:
    news = pl.read_parquet(data / "topics/20news.parquet")
    with tempfile.TemporaryDirectory() as folder:
        yield from compare("20news", news, 2, Path(folder))
        yield from compare("500 texts of 20news", news.sample(500, seed=0), 2, Path(folder))
        if with_posts:
            posts = pl.read_parquet(data / "posts/us_congress.parquet", columns=["text"])
            yield from compare(f"{len(posts):,} posts", posts, 1, Path(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", action="store_true", help="also time the million posts")
    arguments = parser.parse_args()
    print(machine(), end="\n\n")
    print_table(["Check", "Result"], references(arguments.data))
    print()
    header = ["tf-idf", "claimscope, s", "scikit-learn, s", "Speed"]
    print_table(header, speeds(arguments.data, arguments.posts))


if __name__ == "__main__":
    main()
