"""Time and peak memory of each step of a study at full scale.

    python -m benchmarks.full_scale DATA WORK [--only PART ...] [--share 1]

  discover   All the Congress posts
  trace      All the Guardian articles, with progress marks and the projection to 130,000
  tenth      A tenth of the articles in a study of their own, to compare time and memory
  later      The steps that follow: search, sample, report and a round of teaching
  pace       A tenth of the articles with the 30 environmental claims: each model's texts a second
  synthetic  A million posts, 4.4 million windows and 100 claims that are close to them, with noise
             in place of the two models' outputs. Needs 6 GB of disk

The studies stay in WORK, so parts can be run one at a time. Each step is a whole process.
"""

import argparse
import json
import resource
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import polars as pl

from benchmarks.harness import machine, print_table, run_process
from claimscope.study.schema import MANIFEST

PARTS = ["discover", "trace", "tenth", "later", "pace", "synthetic"]
REFERENCE_ARTICLES = 130_000
LIMIT_MB = 4000
_RSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10
HEADER = ["Step", "Seconds", "Embedding", "Judging", "The rest", "Peak MB", "Notes"]


class Benchmark:
    def __init__(self, data: Path, work: Path, share: float) -> None:
        self.data, self.work, self.share = data, work, share
        self.study = work / "study"

    def discover(self) -> Iterator[list]:
        shutil.rmtree(self.study, ignore_errors=True)
        posts = self._sample("posts/us_congress.parquet", self.share)
        step = Step("discover", posts, "-o", self.study)
        found = manifest(self.study)["discover"]
        yield step.row(
            f"`discover`, {found['posts']['rows_read']:,} posts",
            f"{found['claims']} claims. Embedding is {step.spent['Embedding'] / step.seconds:.0%}.",
        )

    def trace(self) -> Iterator[list]:
        news = self._sample("news/guardian.parquet", self.share)
        step = Step("trace", self.study, news, "--replace")
        yield step.tracing_row(self.study)
        yield from step.progress_rows()
        scale = REFERENCE_ARTICLES / manifest(self.study)["trace"]["articles"]["rows_read"]
        hours = [f"{seconds * scale / 3600:.1f} h" for seconds in step.split()]
        yield [f"Projection to {REFERENCE_ARTICLES:,} articles", *hours, "", "Not measured."]

    def tenth(self) -> Iterator[list]:
        study = self.work / "tenth"
        shutil.rmtree(study, ignore_errors=True)
        shutil.copytree(self.study, study, ignore=shutil.ignore_patterns("cache"))
        news = self._sample("news/guardian.parquet", self.share / 10)
        yield Step("trace", study, news, "--replace").tracing_row(study)

    def later(self, study: Path | None = None) -> Iterator[list]:
        synthetic, study = study is not None, study or self.study
        steps = {
            "`search`": ["search", study, "Prescription drugs cost too much"],
            "`sample -n 200`": ["sample", study, "-n", 200, "-o", f"{study}-{time.time_ns()}.csv"],
            "`report`": ["report", study],
        }
        for name, arguments in steps.items():
            yield Step(*arguments, synthetic=synthetic).row(name + ", synthetic" * synthetic)
        yield from self._teaching(study, synthetic)
        size = sum(path.stat().st_size for path in study.rglob("*"))
        yield ["The study on disk", *[""] * 5, f"{size / 1e6:,.0f} MB"]

    def pace(self) -> Iterator[list]:
        study, codebook = self.work / "pace", self.data / "claims/environment_news/codebook.csv"
        shutil.rmtree(study, ignore_errors=True)
        news = self._sample("news/guardian.parquet", self.share / 10)
        yield Step("trace", study, news, "--codebook", codebook).tracing_row(study)

    def synthetic(self) -> Iterator[list]:
        study, work = self.work / "synthetic", self.work
        shutil.rmtree(study, ignore_errors=True)
        # In a process of its own, since a child's peak memory starts from its parent's.
        run_process([sys.executable, "-m", __spec__.name, "--inputs", work, self.share])
        posts = [work / "posts.parquet", "-o", study, "--codebook", work / "codebook.csv"]
        yield Step("discover", *posts, synthetic=True).row("`discover --codebook`, synthetic")
        step = Step("trace", study, work / "news.parquet", "--no-speakers", synthetic=True)
        yield step.tracing_row(study, ", synthetic")
        yield from step.progress_rows()
        yield from self.later(study)

    def _teaching(self, study: Path, synthetic: bool) -> Iterator[list]:
        """A round of 300 codes, a third of which agree: first one claim's, and then the rest."""
        sheet = self.work / f"teach-{time.time_ns()}.csv"
        choosing = ["sample", study, "--teach", "-n", 300, "-o", sheet]
        yield Step(*choosing, synthetic=synthetic).row("`sample --teach -n 300`")
        code = (pl.int_range(pl.len()) % 3).replace_strict({0: "agree"}, default="neither")
        rows, first = pl.read_csv(sheet), pl.col("claim") == pl.first("claim")
        for name, coded in (("one claim", pl.when(first).then(code)), ("every claim", code)):
            rows.with_columns(code=coded).write_csv(sheet)
            step = Step("teach", study, sheet, synthetic=synthetic)
            yield step.row(f"`teach`, {name}", f"Fitting took {step.spent['Lessons']:.1f} s.")

    def _sample(self, name: str, share: float) -> Path:
        """The file, or every so many of its rows."""
        if share == 1:
            return self.data / name
        path = self.work / f"{share:g}-{Path(name).name}"
        pl.scan_parquet(self.data / name).gather_every(round(1 / share)).sink_parquet(path)
        return path


class Step:
    """One command, run and measured."""

    def __init__(self, *arguments: object, synthetic: bool = False) -> None:
        mode = "--synthetic" if synthetic else "--real"
        run = run_process([sys.executable, "-m", __spec__.name, mode, *arguments])
        lines = run.output.splitlines()
        self.seconds, self.peak_mb = run.seconds, run.peak_mb
        found = json.loads(next(line for line in reversed(lines) if line.startswith('{"spent"')))
        self.spent, self.made = Counter(found["spent"]), Counter(found["made"])
        self.marks = found["marks"]
        self.estimate = "".join(line for line in lines if line.startswith("Estimate: "))

    def split(self) -> list[float]:
        models = [self.spent["Embedding"], self.spent["Judging"]]
        return [self.seconds, *models, self.seconds - sum(models)]

    def row(self, name: str, note: str = "") -> list:
        peak = f"{self.peak_mb:,.0f}" + " (over the limit)" * (self.peak_mb > LIMIT_MB)
        work = f"Embedded {self.made['Embedding']:,}, judged {self.made['Judging']:,}."
        seconds = [f"{seconds:.0f}" for seconds in self.split()]
        return [name, *seconds, peak, " ".join(filter(None, [note, work, self.estimate]))]

    def progress_rows(self) -> Iterator[list]:
        for quarter in (0.1, 0.25, 0.5, 0.75, 1):
            articles, seconds, peak = self.marks[round(quarter * (len(self.marks) - 1))]
            yield [f"... after {articles:,} articles", f"{seconds:.0f}", "", "", "", peak, ""]

    def tracing_row(self, study: Path, kind: str = "") -> list:
        traced = manifest(study)["trace"]
        articles = traced["articles"]["rows_read"]
        return self.row(
            f"`trace`, {articles:,} articles{kind}",
            f"{traced['windows']:,} windows, {traced['candidates']:,} matches, "
            f"{1000 * self.seconds / articles:.1f} ms an article.",
        )


def manifest(study: Path) -> dict:
    return json.loads((study / MANIFEST).read_text("utf-8"))


def run_watched(arguments: list[str], synthetic: bool) -> None:
    """Run a command, then print the seconds spent making rows, and a mark for each batch."""
    started = time.perf_counter()
    from claimscope.cache.store import RowStore
    from claimscope.cli.main import app
    from claimscope.matching.passages import News
    from claimscope.matching.teaching import Teacher

    models = nullcontext()
    if synthetic:
        from benchmarks.synthetic_models import synthetic_models

        models = synthetic_models()
    spent, made, marks = Counter(), Counter(), []
    compute, batches, taught_matcher = RowStore._compute, News.batches, Teacher.taught_matcher

    def timed(store, keys, missing, inputs_at):
        before = time.perf_counter()
        parts = compute(store, keys, missing, inputs_at)
        spent[store._activity] += time.perf_counter() - before
        made[store._activity] += len(missing)
        return parts

    def fitted(teacher):
        before, judging = time.perf_counter(), spent["Judging"]
        matcher = taught_matcher(teacher)
        spent["Lessons"] += time.perf_counter() - before - (spent["Judging"] - judging)
        return matcher

    def marked(news, activity):
        for batch in batches(news, activity):
            yield batch
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _RSS_PER_MB
            if activity == "Tracing":
                seconds = time.perf_counter() - started
                marks.append([batch.passages["row"][-1] + 1, seconds, f"{peak:,.0f}"])

    with (
        patch.object(RowStore, "_compute", timed),
        patch.object(Teacher, "taught_matcher", fitted),
        patch.object(News, "batches", marked),
        models,
    ):
        app(arguments, standalone_mode=False)
    print("\n" + json.dumps({"spent": spent, "made": made, "marks": marks}))


def main() -> None:
    match sys.argv[1:]:
        case ["--real" | "--synthetic" as mode, *arguments]:
            return run_watched(arguments, mode == "--synthetic")
        case ["--inputs", folder, share]:
            from benchmarks.synthetic_models import write_inputs

            return write_inputs(Path(folder), float(share))
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--share", type=float, default=1)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(options.data, options.work, options.share)
    print(machine())
    return print_table(HEADER, (row for part in options.only for row in getattr(benchmark, part)()))


if __name__ == "__main__":
    main()
