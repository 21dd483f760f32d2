"""The time of every command on ten texts, which is nearly all start-up.

    python -m benchmarks.commands [--only COMMAND ...] [--repeats 3]

A first run, which is not timed, downloads and compiles what the command needs. It also runs the
command again in the same process, which is what a further call of its Python function costs.
"""

import argparse
import json
import os
import shlex
import shutil
import sys
import time
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import claimscope_command, print_table, run_process

STUDY_OF_TEN = "run --posts posts.csv --news news.csv -o study"
# Each runs in a fresh copy of the inputs, with `study` made by the line above.
COMMANDS = {
    "--help": "",
    "demo": "",
    "run": "--posts posts.csv --news news.csv -o new",
    "discover": "posts.csv -o new",
    "trace": "new news.csv --codebook claims.csv",
    "search": "study 'The river is polluted'",
    "codebook add": "study 'The river is polluted'",
    "codebook assign": "study posts.csv -o out.csv",
    "codebook levels": "study",
    "estimate": "study --period month",
    "enrich": "study --speakers",
    "sample": "study -n 2 -o out.csv",
    "intrusion": "halves -n 2 -o out.csv",
    "validate": "study coded.csv",
    "report": "study",
    "read": "posts.csv -o out.csv",
    "embed": "posts.csv -o out.npy",
    "match": "pairs.csv -o out.csv",
    "compare": "posts.csv",
    "tokens": "posts.csv -o out.csv",
    "count": "posts.csv -o out.csv",
    "topics": "posts.csv -k 2 -o new",
    "words train": "news.csv -o out.txt --min-count 1",
    "words near": "river",
    "words analogy": "man king woman",
    "words evaluate": "ratings.txt",
    "words offsets": "man:woman king:queen",
    "words ratios": "the and news.csv --probes of",
    "words convert": "--vectors vectors.txt -o out.bin",
    "words context": "posts.csv -o out.parquet",
    "words senses": "the news.csv",
    "sentiment": "posts.csv -o out.csv",
    "sentiment-audit": "",
    "metaphors": "news.csv --mentions residents,campaigners,council -o out.csv",
    "annotate": "posts.csv -o out.conllu",
    "relations": "posts.csv -o out.csv",
    "train-tagger": "tagged.conllu -o out.safetensors",
    "finetune": "pairs.csv -o new",
}
HEAVY = ["polars", "numba", "scipy.sparse", "scipy.stats", "sklearn", "torch"]


def write_inputs() -> None:
    """Ten posts, articles and pairs, studies of them, and a coded sheet, in the current folder."""
    import polars as pl

    import claimscope

    example = Path(str(files("claimscope") / "example"))
    posts, news = (pl.read_csv(example / f"{name}.csv").head(10) for name in ("posts", "news"))
    posts.write_csv("posts.csv")
    news.write_csv("news.csv")
    pl.DataFrame({"claim": posts["text"], "text": posts["text"].reverse()}).write_csv("pairs.csv")
    words = sorted({word for text in posts["text"] for word in text.split() if word.isalpha()})[:10]
    Path("vectors.txt").write_text("".join(f"{word} {len(word)} 1\n" for word in words))
    Path("ratings.txt").write_text("".join(f"river {word} {len(word)}\n" for word in words))
    sentence = "1\tThe\t_\tDET\tDT\t_\t_\t_\t_\t_\n2\t{}\t_\tNOUN\tNN\t_\t_\t_\t_\t_\n\n"
    Path("tagged.conllu").write_text("".join(map(sentence.format, words)))
    run_process(claimscope_command(*STUDY_OF_TEN.split()))
    claimscope.discover("posts.csv", "halves", method="kmeans", claims=2)
    claimscope.Study("study").claims.select("statement").write_csv("claims.csv")
    (sheet,) = claimscope.sample("study", 2, "coded.csv")
    pl.read_csv(sheet, infer_schema=False).with_columns(code=pl.lit("agree")).write_csv(sheet)


def enter_copy(inputs: Path) -> None:
    os.chdir(shutil.copytree(inputs, inputs.with_name(str(time.time_ns()))))


def run_twice(arguments: list[str]) -> None:
    from claimscope.cli.main import app

    inputs = Path.cwd()
    for _ in range(2):
        enter_copy(inputs)
        started = time.perf_counter()
        app(arguments, standalone_mode=False)
    seconds = time.perf_counter() - started
    print("\n" + json.dumps([seconds, [name for name in HEAVY if name in sys.modules]]))


def rows(inputs: Path, names: list[str], repeats: int) -> Iterator[list[str]]:
    for name in names:
        arguments, runs = shlex.split(f"{name} {COMMANDS[name]}"), []
        os.chdir(inputs)
        try:
            first = run_process([sys.executable, "-m", __spec__.name, "--twice", *arguments])
        except RuntimeError as error:
            yield [f"`{name}`", "", "", "", f"Failed: {str(error).splitlines()[-1]}"]
            continue
        again, heavy = json.loads(first.output.splitlines()[-1])
        for _ in range(repeats):
            enter_copy(inputs)
            runs.append(run_process(claimscope_command(*arguments)))
        best = min(runs, default=first)
        measured = [f"{best.seconds:.2f}", f"{again:.3f}", f"{best.peak_mb:,.0f}"]
        yield [f"`{name}`", *measured, ", ".join(heavy)]


def main() -> None:
    match sys.argv[1:]:
        case ["--twice", *arguments]:
            return run_twice(arguments)
        case ["--inputs"]:
            return write_inputs()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--repeats", type=int, default=3, help="the best is given")
    options = parser.parse_args()
    root = Path(__file__).resolve().parent.parent
    os.environ["PYTHONPATH"] = os.pathsep.join([str(root / "src"), str(root)])
    # Other processes import the libraries, since a child's peak memory starts from its parent's.
    describe = "from benchmarks.harness import machine; print(machine())"
    print(run_process([sys.executable, "-c", describe]).output.strip())
    with TemporaryDirectory() as folder:
        inputs = Path(folder) / "inputs"
        inputs.mkdir()
        os.chdir(inputs)
        run_process([sys.executable, "-m", __spec__.name, "--inputs"])
        header = ["Command", "Whole process, s", "Again in Python, s", "Peak MB", "Imports"]
        print_table(header, rows(inputs, options.only, options.repeats))
        return os.chdir(root)


if __name__ == "__main__":
    main()
