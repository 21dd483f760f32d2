"""Reading against a bare Polars read, and how time and memory grow with the input.

python -m benchmarks.reading DATA
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.harness import claimscope_command, machine, print_table, run_process

REPEATS = 3
# The imports come first, so that the printed time is the call's alone.
CALL = """
import sys, time, pathlib, polars as pl
from claimscope.corpus.reader import read, read_texts, spool
path, out = sys.argv[1], pathlib.Path(sys.argv[2])
started = time.perf_counter()
{}
print(time.perf_counter() - started)
"""


def posts(data: Path, rows: int) -> pl.DataFrame:
    """The Congress tweets, with the ids and times of day that an export would have."""
    tweets = pl.read_parquet(data / "posts/us_congress.parquet")
    row = pl.int_range(pl.len())
    time = pl.col("date").cast(pl.Datetime) + pl.duration(seconds=row * 7919 % 86_400)
    return (
        pl.concat([tweets, tweets])
        .head(rows)
        .select(
            id=row + 10**18,
            author="author",
            party="party",
            created_at=time.dt.to_string("%Y-%m-%dT%H:%M:%SZ"),
            text="text",
            likes=row * 31 % 500,
        )
    )


def articles(data: Path, rows: int) -> pl.DataFrame:
    """Guardian articles, each round with its letters swapped so that it copies no other."""
    news = pl.read_parquet(data / "news/guardian.parquet")
    letters = "etaoinshrdlu"
    rounds = (
        news.with_columns(pl.col("text").str.replace_many(["e", letter], [letter, "e"]))
        for letter in letters[: rows // news.height + 1]
    )
    return pl.concat(rounds).head(rows)


def call(code: str, path: Path, repeats: int = REPEATS) -> tuple[float, float]:
    """The best seconds, and the peak MB of the process."""
    argv = [sys.executable, "-c", CALL.format(code), path, path.with_name("out.parquet")]
    runs = [run_process(argv) for _ in range(repeats)]
    return min(float(run.output.split()[-1]) for run in runs), min(run.peak_mb for run in runs)


def against_polars(path: Path) -> list[list[str]]:
    def whole(*argv: object) -> float:
        return min(run_process(argv).seconds for _ in range(REPEATS))

    out = path.with_name("out.parquet")
    bare = f"import polars as pl; table = pl.read_csv({str(path)!r})"
    polars = call("pl.read_csv(path)", path)[0]
    pairs = {
        "`read FILE -o OUT.parquet`, whole process": (
            whole(*claimscope_command("read", path, "-o", out)),
            whole(sys.executable, "-c", f"{bare}; table.write_parquet({str(out)!r})"),
        ),
        "`claimscope.read`, whole process": (
            whole(sys.executable, "-c", f"import claimscope; claimscope.read({str(path)!r})"),
            whole(sys.executable, "-c", bare),
        ),
        "`claimscope.read`, the call alone": (call("read(path)", path)[0], polars),
        "Texts only, as for `embed`, the call alone": (call("read_texts(path)", path)[0], polars),
    }
    return [[job, f"{a:.2f}", f"{b:.2f}", f"{a / b:.1f}x"] for job, (a, b) in pairs.items()]


def growth(name: str, small: Path, large: Path) -> list[str]:
    (a, a_mb), (b, b_mb) = (call("spool(path, None, out)", path, 1) for path in (small, large))
    size = large.stat().st_size / 2**20
    return [
        f"{name} ({size:,.0f} MB)",
        f"{a:.2f}, {b:.2f}",
        f"{b / a:.1f}x",
        f"{a_mb:.0f}, {b_mb:.0f}",
    ]


def write_inputs(data: Path, folder: Path) -> None:
    for name, table in (("posts", posts(data, 10**6)), ("news", articles(data, 130_000))):
        for size, rows in (("small", table.head(table.height // 10)), ("large", table)):
            rows.write_csv(folder / f"{name}-{size}.csv")
            if name == "posts":
                rows.write_ndjson(folder / f"{name}-{size}.jsonl")


def measure(folder: Path) -> None:
    print(machine(), end="\n\n")
    header = ["A million posts in CSV", "Seconds", "Bare Polars", "Ratio"]
    print_table(header, against_polars(folder / "posts-large.csv"))
    print()
    cases = {
        "1,000,000 posts, CSV": "posts-{}.csv",
        "1,000,000 posts, JSON Lines": "posts-{}.jsonl",
        "130,000 articles, CSV": "news-{}.csv",
    }
    rows = (
        growth(name, folder / file.format("small"), folder / file.format("large"))
        for name, file in cases.items()
    )
    print_table(["Into a study: a tenth, then all", "Seconds", "Ratio", "Peak MB"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # In a process of its own, because children inherit their parent's peak memory.
        making = "from benchmarks.reading import *; write_inputs(*map(Path, sys.argv[1:]))"
        run_process([sys.executable, "-c", making, sys.argv[1], scratch])
        measure(Path(scratch))
