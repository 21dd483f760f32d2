"""Time the corrected estimates and the report on a simulated study of full size.

Run ``python -m benchmarks.estimates [--study DIR]``. The study is built if DIR does not hold it.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import claimscope_command, machine, print_table, run_process
from benchmarks.simulated_study import FULL, build_study, code_study


def measure(study: Path) -> None:
    if not (study / "validation.json").exists():
        code_study(study, build_study(study, FULL))
    commands = {
        "`estimate`, with an event and corrected shares": ("estimate", study),
        "`report`": ("report", study),
    }
    print(f"{FULL.claims:,} claims, {FULL.posts:,} posts, {FULL.articles:,} articles; {machine()}")
    runs = ((name, run_process(claimscope_command(*argv))) for name, argv in commands.items())
    rows = ((name, f"{run.seconds:.1f}", f"{run.peak_mb:,.0f}") for name, run in runs)
    print_table(("Whole process", "Seconds", "Peak MB"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="Not needed; accepted like the other benchmarks.")
    parser.add_argument("--study", type=Path)
    with TemporaryDirectory() as folder:
        measure(parser.parse_args().study or Path(folder) / "study")
