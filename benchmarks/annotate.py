"""Speed beside spaCy's small model: python -m benchmarks.annotate DATA SPACY_PYTHON

Both find tags, entities and dependencies in news, on every core, and write them to a file.
SPACY_PYTHON is an interpreter that has spaCy and en_core_web_sm.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import claimscope
from benchmarks.harness import claimscope_command, machine, print_table, run_process

PEER = Path(__file__).parent / "peers" / "spacy_annotate.py"


def compare(articles: pl.DataFrame, spacy: str, folder: Path) -> Iterator[tuple[object, ...]]:
    source, output = folder / "texts.json", folder / "out.conllu"
    articles.write_json(source)
    started = time.perf_counter()
    words = claimscope.annotate(source, output).counts["words"]
    seconds = time.perf_counter() - started
    command = run_process(claimscope_command("annotate", source, "-o", output))
    peer = run_process([spacy, PEER, source, output], OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    for job, ours, theirs, memory in (
        ("in Python, model loaded", seconds, float(peer.output.split()[-1]), ""),
        ("command", command.seconds, peer.seconds, f"{command.peak_mb:.0f}"),
    ):
        name = f"{articles.height:,} articles ({words:,} words), {job}"
        yield name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x", memory


def main(data: Path, spacy: str, articles: int) -> None:
    news = pl.read_csv(data / "news/guardian_climate.csv.gz").select("text")
    claimscope.annotate(["This prepares the model for the processor, which happens once."])
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["Job", "claimscope, s", "spaCy, s", "Ratio", "claimscope's peak MB"],
            (row for n in (10, articles) for row in compare(news.head(n), spacy, Path(folder))),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("spacy")
    parser.add_argument("--articles", type=int, default=400)
    main(**vars(parser.parse_args()))
