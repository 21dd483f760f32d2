import os
import re
import subprocess
import sys
from unittest.mock import Mock

import polars as pl
import pytest
import typer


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


@pytest.mark.parametrize("code_page", ["cp1252", "cp932"])
def test_redirected_output_is_whole_in_any_code_page(tmp_path, code_page):
    (tmp_path / "t.csv").write_text("text\nŁódź wants trams, 東京 too\n", "utf-8")
    shown = claimscope("read", tmp_path / "t.csv", PYTHONIOENCODING=code_page)
    assert "Łódź wants trams, 東京" in shown.stdout
    assert "Łódź.csv" in claimscope("read", "Łódź.csv", PYTHONIOENCODING=code_page).stderr


def test_on_windows_a_pattern_reaches_the_reader_as_typed(tmp_path, monkeypatch):
    from claimscope.cli.main import main

    for name in ("a.csv", "b.csv"):
        (tmp_path / name).touch()
    pattern, run = str(tmp_path / "*.csv"), Mock(side_effect=SystemExit)
    monkeypatch.setattr("typer.core.os", Mock(wraps=os, environ=os.environ))
    typer.core.os.name = "nt"
    monkeypatch.setattr("claimscope.cli.main.gc", Mock())
    monkeypatch.setitem(vars(sys.modules["claimscope"]), "run", run)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    arguments = ["run", "--posts", "$HOME.csv", "--news", pattern, "-o", "study"]
    monkeypatch.setattr(sys, "argv", ["claimscope", *arguments])
    with pytest.raises(SystemExit):
        main()
    assert [list(map(str, side)) for side in run.call_args.args[:2]] == [["$HOME.csv"], [pattern]]


def test_without_numba_as_on_an_intel_mac_a_model_is_refused_in_one_line(tmp_path):
    (tmp_path / "t.csv").write_text("text\nSave the lido\n")
    program = (
        "import sys; sys.modules.update(numba=None); from claimscope.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "embed", tmp_path / "t.csv", "-o", tmp_path / "v.npy"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert re.fullmatch("Error: This needs Numba.*\n", done.stderr)


def test_the_libraries_keep_to_the_number_of_threads():
    program = (
        "import os, claimscope, polars, numpy, threadpoolctl;"
        "pools = [pool['num_threads'] for pool in threadpoolctl.threadpool_info()];"
        "print({polars.thread_pool_size(), int(os.environ['RAYON_NUM_THREADS']), *pools})"
    )
    plain = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    command, asked = [sys.executable, "-c", program], plain | {"CLAIMSCOPE_THREADS": "1"}
    assert subprocess.check_output(command, env=asked, text=True).strip() == "{1}"


def test_help_imports_nothing_heavy():
    imported = claimscope("--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "typer" in imported
    assert not re.search(r"\b(numpy|polars|numba|scipy|jinja2|huggingface_hub)\b", imported)
