import os
import re
import subprocess
import sys

import polars as pl
import pytest


def claimscope(*arguments, **environment):
    command = [sys.executable, "-m", "claimscope", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_the_demo_finds_traces_and_reports_its_claims(tmp_path):
    done = claimscope("demo", "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    claims = pl.read_csv(tmp_path / "claims.csv")
    sewage = claims.filter(pl.col("statement").str.contains("(?i)sewage"))["claim_id"]
    matches = pl.read_parquet(tmp_path / "matches.parquet")
    repeats = matches.filter(pl.col("claim_id").is_in(sewage.implode()), stance="agree")
    assert repeats["passage"].str.contains("(?i)sewage|river").mean() > 0.8
    assert set(matches["stance"]) == {"agree", "disagree", "neither"}
    assert "sewage" in (tmp_path / "report.html").read_text("utf-8")
    assert str(tmp_path) not in (tmp_path / "study.json").read_text("utf-8")
    shown = claimscope("search", tmp_path, "Sewage is polluting rivers", "-n", 2).stdout
    assert re.match(r"1\. AGREE.*\n.*\n.*", shown)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --posts {d}/none.csv --news {d}/t.csv -o {d}/s", "none.csv"),
        ("run --posts {d}/t.csv --news {d}/t.csv --news-text body -o {d}/s", "body"),
        ("discover {d}/header.csv -o {d}/s", "header.csv"),
        ("embed {d}/t.csv -o {d}/v.npy --encoder nobody/nothing", "Could not download"),
        ("trace {d}/s {d}/t.csv", "not a study"),
    ],
)
def test_a_mistake_gives_one_line_and_leaves_nothing_behind(tmp_path, arguments, message):
    (tmp_path / "t.csv").write_text("text\nSave the lido\n")
    (tmp_path / "header.csv").write_text("id,text\n")
    done = claimscope(*(word.format(d=tmp_path) for word in arguments.split()), HF_HUB_OFFLINE="1")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert message in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["header.csv", "t.csv"]


def test_help_imports_nothing_heavy():
    imported = claimscope("--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "typer" in imported
    assert not re.search(r"\b(numpy|polars|numba|scipy|jinja2|huggingface_hub)\b", imported)
