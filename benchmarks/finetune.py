"""What fine-tuning gains, and its speed beside sentence-transformers' own recipe.

python -m benchmarks.finetune DATA argkp|stsb [EPOCHS]
python -m benchmarks.finetune DATA speed [PAIRS]

Scores after training come from the saved folder on the built-in runtime, as `--encoder` runs it.
"""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy.stats import spearmanr

import claimscope
from benchmarks.harness import claimscope_command, machine, print_table, run_process
from benchmarks.stance_quality import argkp_figures
from training.matcher.examples import argkp_pairs

DISTILBERT = "distilbert/distilbert-base-uncased"
CALL = (
    "import sys, claimscope; a = sys.argv; r = claimscope.finetune(a[1], a[3], dev=a[2], epochs=1);"
    "print(f\"{r['scores']['spearman']['after']:.3f} after\")"
)


def cosines(first: pl.Series, second: pl.Series, encoder: Path | None) -> np.ndarray:
    vectors = claimscope.embed([*first, *second], encoder=encoder)
    return np.sum(vectors[: len(first)] * vectors[len(first) :], axis=1)


def stsb_pairs(data: Path, split: str) -> pl.DataFrame:
    path = data / "agreement" / "stsb" / f"{split}.csv"
    return pl.read_csv(path, has_header=False, new_columns=["text1", "text2", "score"])


def argkp(data: Path, folder: Path, epochs: float = 0.3) -> None:
    """The train split's coded pairs, and a pair from opposite sides for each match."""
    pairs = argkp_pairs(data, "train")
    coded = pairs.drop_nulls("label")
    opposed = pairs.filter(~pl.col("same_side")).sample(coded["label"].sum(), seed=0)
    table = pl.concat([coded, opposed.with_columns(pl.col("label").fill_null(0))])
    table = table.select("claim", "text", "label", "topic")
    record = claimscope.finetune(table, folder, epochs=epochs, held_out=0.05, split_by="topic")
    print(record["examples"], record["training"], record["scores"], sep="\n")
    dev = argkp_pairs(data, "dev")
    before, after = (
        argkp_figures(dev.with_columns(cosine=cosines(dev["claim"], dev["text"], model)), "cosine")
        for model in (None, folder)
    )
    rows = [(name, f"{before[name]:.3f}", f"{after[name]:.3f}") for name in before]
    print_table(["Measure", "Before", "After"], rows)


def stsb(data: Path, folder: Path, epochs: float = 0.4) -> None:
    train, dev = stsb_pairs(data, "train"), stsb_pairs(data, "dev")
    record = claimscope.finetune(train, folder, encoder=DISTILBERT, dev=dev, epochs=epochs)
    print(record["examples"], record["training"], record["scores"], sep="\n")
    after = spearmanr(cosines(dev["text1"], dev["text2"], folder), dev["score"]).statistic
    before = record["scores"]["spearman"]["before"]
    print_table(["Measure", "Before", "After"], [("STS-B dev", f"{before:.3f}", f"{after:.3f}")])


def speed(data: Path, folder: Path, count: float = 1600) -> None:
    """Whole processes: load, score, train one epoch, save, score."""
    train, dev = folder / "train.csv", folder / "dev.csv"
    peer = [sys.executable, Path(__file__).parent / "peers" / "stock_finetune.py", train, dev]
    command = claimscope_command("finetune", train, "--dev", dev, "--epochs", 1, "-o")

    def rows(size: int, all_tools: bool):
        held = stsb_pairs(data, "dev").sample(max(size // 4, 10), seed=0)
        seen = pl.col("text1", "text2").is_in([*held["text1"], *held["text2"]])
        pairs = stsb_pairs(data, "train").filter(~pl.any_horizontal(seen))
        pairs.sample(size, seed=0).write_csv(train)
        held.write_csv(dev)
        runs = {
            "sentence-transformers": [*peer, folder / "peer", "float32"],
            "`claimscope finetune`": [*command, folder / f"command-{size}"],
        }
        if all_tools:
            runs["sentence-transformers, bfloat16"] = [*peer, folder / "peer", "bfloat16"]
            runs["`claimscope.finetune`"] = [
                sys.executable,
                "-c",
                CALL,
                train,
                dev,
                folder / "call",
            ]
        baseline = None
        for tool, argv in runs.items():
            seconds, peak, output = run_process(argv)
            baseline = baseline or seconds
            score = re.findall(r"(\S+) after", output)[0]
            yield size, tool, f"{seconds:.1f}", f"{baseline / seconds:.1f}", f"{peak:.0f}", score

    print(machine())
    header = ["Pairs", "Tool", "Seconds", "Times the first's speed", "Peak MB", "Spearman after"]
    print_table(header, [*rows(10, all_tools=False), *rows(int(count), all_tools=True)])


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        job = {"argkp": argkp, "stsb": stsb, "speed": speed}[sys.argv[2]]
        job(Path(sys.argv[1]), Path(scratch), *map(float, sys.argv[3:]))
