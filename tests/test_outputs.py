"""No command writes over one of its inputs, or over a study's own file."""

import hashlib
import json
import shutil
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
import typer
from typer.testing import CliRunner

from claimscope import ClaimscopeError, count, report, sample, tokens, trace, validate
from claimscope.cli.main import app, main
from tests.study.faults import held_open
from tests.test_options import commands
from tests.windows import link_folder

# Each command with an output, and its options that name more inputs.
WRITING = {
    "read {i}": "aliases",
    "embed {i}": "encoder",
    "match {i}": "",
    "tokens {i} --stem porter": "stop-words stem-exceptions",
    "count {i}": "stop-words aliases",
    "annotate {i}": "grammar tagger",
    "relations {i}": "seeds",
    "sentiment {i}": "lexicon vectors",
    "sentiment-audit --names {i}": "lexicon vectors",
    "metaphors {i} --mentions bees": "mentions categories aliases",
    "compare {i}": "background vectors encoder",
    "topics {i} -k 2": "stop-words aliases",
    "train-tagger {i}": "test vectors",
    "words train {i}": "",
    "words near a --vectors {i}": "",
    "words analogy a b c --vectors {i}": "",
    "words evaluate {i}": "vectors",
    "words offsets a:b c:d --vectors {i}": "",
    "words ratios a b {i}": "",
    "words convert --vectors {i}": "",
    "words context {i}": "",
    "words senses a {i}": "",
    "search study bees --news {i}": "aliases",
    "codebook assign study {i}": "aliases",
}
OF_A_STUDY = ["report study", "sample study", "intrusion study", "codebook levels study"]
NEW_FOLDERS = [
    "discover {i}",
    "run --posts {i} --news {i}",
    "demo",
    "finetune {i}",
]
INPUT = "data/words.csv"  # A topic model has a table of this name.


@pytest.fixture(autouse=True)
def place(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "released/0.1.0/study", tmp_path / "study")
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    for name in (INPUT, "other.csv"):
        Path(name).write_text(f"text\nSave the bees in {name}\n")
    link_folder(tmp_path / "link", tmp_path / "data")
    link_folder(tmp_path / "shortcut", tmp_path / "study")


def refusal(line, output):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    if line.startswith("topics"):
        output = str(Path(output).parent)
    before = contents()
    error = CliRunner().invoke(app, [*line.split(), "-o", output]).exception
    assert isinstance(error, ClaimscopeError), (line, error)
    assert contents() == before
    return str(error)


def test_every_command_with_an_output_is_listed():
    words = [line.split() for line in (*WRITING, *OF_A_STUDY, *NEW_FOLDERS)]
    listed = {line[1] if line[0] in ("words", "codebook") else line[0] for line in words}
    every = commands(typer.main.get_command(app))
    assert {c.name for c in every if any(p.name == "output" for p in c.params)} == listed


@pytest.mark.parametrize("line", WRITING)
def test_an_input_is_never_written_over(line):
    for output in (INPUT, "link/words.csv", "data/../data/words.csv"):
        assert "also an input" in refusal(line.format(i=INPUT), output)
    if "{i}" in line.split()[1:3] and "--" not in line:
        for source in ("data", "link/*.csv"):
            assert "also an input" in refusal(line.format(i=source), INPUT)
    for option in WRITING[line].split():
        given = f"mean:{INPUT}" if option == "encoder" else INPUT
        assert "also an input" in refusal(f"{line.format(i='other.csv')} --{option} {given}", INPUT)


@pytest.mark.parametrize("line", [*WRITING, *OF_A_STUDY, *NEW_FOLDERS])
def test_a_studys_own_file_is_never_written_over(line):
    outputs = ["study/estimates/uptake.csv", "shortcut/coding/new.csv"]
    if line.startswith("report"):
        shutil.copytree("study", "second")
        outputs = ["second/report.html", "study/figures/page.html"]
    elif not line.startswith("topics"):
        outputs += ["study/claims.csv", "study/uncovered.csv"]
    for output in outputs:
        assert "belongs to the study" in refusal(line.format(i=INPUT), output)


@pytest.mark.parametrize("line", ["search study bees", "codebook levels study"])
def test_a_file_that_the_study_was_made_from_is_spared(line):
    manifest = json.loads(Path("study/study.json").read_text("utf-8"))
    manifest["news"]["files"][0]["sha256"] = hashlib.sha256(Path(INPUT).read_bytes()).hexdigest()
    Path("study/study.json").write_text(json.dumps(manifest))
    assert "input of the study" in refusal(line, INPUT)


def test_other_outputs_are_guarded_too():
    assert "also an input" in refusal(f"count {INPUT} --similarity {INPUT}", "counts.csv")
    assert "of its own" in refusal(f"count {INPUT} --similarity counts.csv", "counts.csv")
    assert "also an input" in refusal("topics other.csv --model data", INPUT)
    shutil.copy(INPUT, "scores.top.csv")
    assert "also an input" in refusal("metaphors scores.top.csv --mentions bees", "scores.csv")


def test_an_output_that_a_spreadsheet_holds_is_named_before_any_work(monkeypatch):
    monkeypatch.setattr("claimscope.corpus.writers.replacing", None)
    with held_open(Path("other.csv")):
        assert "other.csv is open in another program" in refusal(f"tokens {INPUT}", "other.csv")


def test_an_earlier_result_may_be_replaced_even_beside_a_study():
    for _ in range(2):
        assert count(INPUT, "bees.csv", keyword="bees*").terms
        assert len(tokens(["data", "Save the bees"], "study/mine.csv")) == 4


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
def test_a_full_disk_is_one_line_wherever_it_is_met(monkeypatch, capsys):
    def fill(*_, **__):
        count(INPUT).to_frame().write_parquet("/dev/full")

    monkeypatch.setattr("claimscope.tokens", fill)
    monkeypatch.setattr("claimscope.cli.main.gc", Mock())
    monkeypatch.setattr(sys, "argv", ["claimscope", "tokens", INPUT, "-o", "tokens.csv"])
    with pytest.raises(SystemExit, match="1"):
        main()
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Error: A disk is full.")


def test_quiet_hides_no_warning():
    Path(INPUT).write_bytes("text\nUn café très fort, déjà\n".encode("cp1252"))
    assert "If letters look wrong" in CliRunner().invoke(app, ["-q", "read", INPUT]).stderr


@pytest.mark.parametrize("content", ["mine\n1\n", "item,claim,passage,code\nm-b,A,B,agree\n", ""])
def test_the_researchers_file_in_a_studys_folder_is_spared(content):
    Path("study/notes.csv").write_text(content)
    for line in ("search study bees", f"tokens {INPUT}"):
        assert "your own work" in refusal(line, "study/notes.csv")


def test_a_page_beside_a_study_may_be_written_again():
    for _ in range(2):
        assert report("study", "study/share.html", figures="none").path.exists()


def test_a_codebook_sheet_or_list_that_a_study_has_read_is_spared():
    Path("book.csv").write_text("statement\nSave the bees\n")
    Path("names.csv").write_text("spelling,name\nEcho,The Echo\n")
    trace("new", INPUT, codebook="book.csv", aliases="names.csv", encoder="counts", stance=False)
    (sheet,) = sample("new", 1, "sheet.csv")
    sheet.write_text(sheet.read_text("utf-8").rstrip() + "agree\n", "utf-8")
    validate("new", sheet)
    for name in ("book.csv", "names.csv", "sheet.csv"):
        assert "input of the study" in refusal("search new bees", name)


def test_an_earlier_result_in_the_input_folder_may_be_replaced():
    for _ in range(2):
        assert len(tokens("data", "data/tokens.csv")) == len(tokens(INPUT))
    assert "also an input" in refusal("tokens data/tokens.csv", "data/tokens.csv")
