"""The report's size and speed on an invented study of a million posts and 1,000 claims.

Run ``python -m benchmarks.report [FOLDER]``. The study is built once if a folder is named for it
to stay in. Opening the page needs Playwright, and Chromium on the path.
"""

import shutil
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.harness import claimscope_command, machine, print_table, run_process
from benchmarks.simulated_study import FULL, build_study, code_study
from benchmarks.simulated_world import SLOTS
from claimscope.study.folder import updating
from claimscope.study.schema import ARTICLES, MANIFEST, MATCHES, POSTS, REPORT

_FILLER = "Words like these bring an invented text up to the length of a real one. "
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# The time since navigation began, once the next frame has been painted.
_PAINTED = """() => new Promise(done =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000))))"""


def lengthen_texts(study: Path) -> None:
    """Posts of about 270 characters and passages of 350, since quotes are half of the page."""
    text, extra = pl.col("text"), _FILLER * 4
    with updating(study) as draft:
        width = len(draft.scan(ARTICLES).head(1).collect()["text"][0]) // SLOTS
        slot = pl.col("start") // width
        offsets = [pl.col("start") + slot * len(extra), pl.col("end") + (slot + 1) * len(extra)]
        changes = {
            POSTS: [text + " " + _FILLER * 3],
            ARTICLES: [
                text.str.replace_all("It stands", extra + "It stands"),
                pl.lit(_FILLER).alias("headline"),
            ],
            MATCHES: offsets,
        }
        for name, columns in changes.items():
            draft.scan(name).with_columns(columns).sink_parquet(
                draft.new_file(name), row_group_size=2000 if name == ARTICLES else None
            )


def seconds_to_open(page: Path) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=_OFFLINE
        )
        times = []
        for _ in range(3):
            tab = browser.new_page()
            tab.goto(page.resolve().as_uri())
            times.append(tab.evaluate(_PAINTED))
            tab.close()
    return statistics.median(times)


def main(study: Path) -> None:
    if not (study / MANIFEST).exists():
        truth = build_study(study, FULL)
        lengthen_texts(study)
        code_study(study, truth)
    page = study / REPORT
    both = run_process(claimscope_command("report", study, "--event", FULL.event))
    alone = run_process(claimscope_command("report", study))
    print(machine())
    print_table(
        ("Measure", "Target", "Reached"),
        [
            ("Estimates and report", "60 s", f"{both.seconds:.1f} s, {both.peak_mb:,.0f} MB"),
            ("Report alone", "", f"{alone.seconds:.1f} s, {alone.peak_mb:,.0f} MB"),
            ("Page size", "15 MB", f"{page.stat().st_size / 1e6:.1f} MB"),
            ("Opening in Chromium", "about 2 s", f"{seconds_to_open(page):.1f} s"),
        ],
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
