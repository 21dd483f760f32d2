"""Relations: CaRB scores, and the time that extraction adds to parsing.

python -m benchmarks.relations DATA [--quality] [--articles 200]

The rules were written with the odd-numbered lines of CaRB's dev-sentences.txt in view, and the
even-numbered ones unseen. The filter is cross-validated in ten folds.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import claimscope
from benchmarks.harness import claimscope_command, machine, print_table, run_process
from claimscope.nlp.relations.confidence import confidence
from training.relations.carb import curve, read_carb
from training.relations.train import examples, fit

FOLDS = 10


def held_out_confidences(found):
    scores = [None] * len(found)
    for fold in range(FOLDS):
        weights = fit([example for n, example in enumerate(found) if n % FOLDS != fold])
        for n in range(fold, len(found), FOLDS):
            scores[n] = [confidence(found[n].tree, s, weights) for s in found[n].statements]
    return scores


def percents(numbers):
    return [f"{100 * number:.1f}" for number in numbers]


def quality(data):
    gold = read_carb(data)
    found = examples(gold)
    scores = held_out_confidences(found)
    lines = (data / "relations" / "carb" / "dev-sentences.txt").read_text("utf-8").splitlines()
    seen = np.isin(list(gold), lines[::2])
    rows = []
    for name, chosen in (("In view", seen), ("Unseen", ~seen), ("All", seen | ~seen)):
        places = np.flatnonzero(chosen)
        points = curve([found[n].overlap for n in places], [scores[n] for n in places])
        rows.append([name, len(places), *percents(points[points[:, 3].argmax(), 1:])])
    print_table(["Sentences", "Number", "Precision", "Recall", "Best F1"], rows)
    print()
    levels = (0, 0.25, 0.5, 0.6, 0.7, 0.8)
    rows = [[level, *percents(points[points[:, 0] >= level][-1, 1:])] for level in levels]
    print_table(["Least confidence", "Precision", "Recall", "F1"], rows)


def speed(data, articles):
    texts = pl.read_csv(data / "news" / "guardian_climate.csv.gz").select("id", "text")
    claimscope.extract_relations(["A first call loads the model."])
    with TemporaryDirectory() as folder:
        for size in (10, articles):
            file, seconds = Path(folder) / "news.csv", []
            texts.head(size).write_csv(file)
            for name, function in (
                ("annotate", claimscope.annotate),
                ("relations", claimscope.extract_relations),
            ):
                command = claimscope_command(name, file, "-o", Path(folder) / "out.parquet")
                started = time.perf_counter()
                function(file)
                seconds += [time.perf_counter() - started, run_process(command).seconds]
            yield [size, *(f"{value:.1f}" for value in seconds)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--quality", action="store_true", help="CaRB scores, not times")
    parser.add_argument("--articles", type=int, default=200)
    arguments = parser.parse_args()
    if arguments.quality:
        quality(arguments.data)
    else:
        print(machine())
        steps = [
            f"{name}, {way} (s)" for name in ("annotate", "relations") for way in ("API", "CLI")
        ]
        print_table(["Articles", *steps], speed(arguments.data, arguments.articles))
