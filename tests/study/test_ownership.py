"""claimscope touches only its own files, and never one that was saved after it looked."""

import errno
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import claimscope
from claimscope import ClaimscopeError
from claimscope.study.journal import Journal
from tests.codebook.spreadsheet import Spreadsheet
from tests.study.faults import Killed, held_open, killed_at_move, run

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "study"
MINE = ["validation.json", "figures/mine.svg", ".draft/notes.txt", ".lock", "estimates/mine.csv"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return run(tmp_path_factory.mktemp("owned"), [1]).path


@pytest.fixture
def study(original, tmp_path):
    return shutil.copytree(original, tmp_path / "study")


def plant(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


def add(study, statement):
    with claimscope.edit_codebook(study) as codebook:
        codebook.add(statement)


def statements(study):
    return claimscope.Study(study).claims["statement"].to_list()


@pytest.mark.parametrize("age", ["new", "existing", "unlisted"])
def test_the_researchers_files_are_neither_touched_nor_read(study, tmp_path, age):
    folder = tmp_path / "new" if age == "new" else study
    if age == "unlisted":
        (study / ".claimscope-files.json").unlink()
    plant(folder, *MINE)
    run(folder, [1])
    assert {(folder / name).read_text() for name in MINE} == {"mine"}


@pytest.mark.parametrize("name", ["figures/claims.svg", "figures", "estimates/groups.csv"])
def test_a_file_in_the_way_is_named_and_left(tmp_path, name):
    plant(tmp_path, name)
    with pytest.raises(ClaimscopeError, match=Path(name).name):
        run(tmp_path, [1])
    assert (tmp_path / name).read_text() == "mine"
    assert not (tmp_path / "study.json").exists()


def test_a_result_that_the_researcher_has_changed_is_kept(study):
    plant(study, "figures/claims.svg", "trends.csv")
    run(study, [1])
    assert [file.read_text() for file in (study / "history").iterdir()] == ["mine"] * 2
    assert (study / "trends.csv").read_text("utf-8") != "mine"


@pytest.mark.parametrize("moves", [0, 3, 9])
def test_a_replay_keeps_a_newer_save(study, moves):
    sheet = Spreadsheet(study)
    with pytest.raises(Killed), killed_at_move(study, moves):
        add(study, "Cap rents.")
    sheet[1]["statement"] = "Saved after the kill."
    sheet.save()
    add(study, "Tax jets.")
    found = statements(study)
    assert [found[0], *found[4:]] == ["Saved after the kill.", "Cap rents.", "Tax jets."]


def test_a_journal_of_the_first_release_is_replayed_but_not_over_a_save(tmp_path):
    study = shutil.copytree(RELEASED, tmp_path / "study")
    (study / ".draft").mkdir()
    (study / "matches.parquet").rename(study / ".draft/matches.parquet")
    shutil.copy(study / "claims.csv", study / ".draft")
    (study / ".draft/.journal").write_text(json.dumps(["figures/map.svg"]))
    plant(study, "claims.csv")
    os.utime(study / "claims.csv", (2**32, 2**32))
    assert claimscope.Study(study).matches.height == 95
    assert (study / "claims.csv").read_text() == "mine"
    assert not (study / ".draft").exists() and not (study / "figures/map.svg").exists()


@pytest.mark.parametrize("name", ["claims.csv", "trends.csv"])
def test_a_file_held_open_is_named_before_any_work(study, name):
    refused = pytest.raises(ClaimscopeError, match=f"{name} is open")
    with held_open(study / name), refused, claimscope.edit_codebook(study):
        pytest.fail("The work began.")


@pytest.mark.parametrize("name", ["claims.csv", "trends.csv"])
def test_a_file_opened_during_a_run_loses_nothing_and_bars_no_reading(study, name):
    editing = claimscope.edit_codebook(study)
    editing.__enter__().drop(4)
    with held_open(study / name):
        with pytest.raises(ClaimscopeError, match=f"{name} is open"):
            editing.__exit__(None, None, None)
        opened = claimscope.Study(study)
        counted = opened.trends.filter(corpus="posts")
        assert set(opened.claims["claim_id"]) == set(counted["claim_id"]) == {1, 2, 3}
        assert claimscope.search(study, "coal", stance=False).height
    add(study, "Tax jets.")
    assert opened.claims["claim_id"].to_list() == [1, 2, 3, 5]
    assert [row["claim_id"] for row in Spreadsheet(study).rows] == ["1", "2", "3", "5"]


def test_no_sheet_appears_before_its_draw_is_recorded(study, tmp_path, monkeypatch):
    sheet, write, seen = tmp_path / "sheet.csv", Journal.write, []
    monkeypatch.setattr(Journal, "write", lambda self: (seen.append(sheet.exists()), write(self)))
    claimscope.sample(study, 4, sheet)
    assert seen == [False] and sheet.exists()


def test_a_read_only_study_can_be_read_but_not_changed(study, tmp_path, monkeypatch):
    guarded = [str(study)]

    def read_only(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        changes = writes or event in ("os.rename", "os.remove", "os.mkdir")
        if changes and str(arguments[0]).startswith(tuple(guarded)):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    sys.addaudithook(read_only)
    access = os.access
    monkeypatch.setattr(
        os, "access", lambda path, mode: access(path, mode) and os.fspath(path) not in guarded
    )
    try:
        assert claimscope.search(study, "words never seen", stance=False).height
        assert claimscope.assign(study, ["end coal mines"])["claim_id"].count() == 1
        assert claimscope.report(study, tmp_path / "copy.html", figures="none").path.exists()
        with pytest.raises(ClaimscopeError, match="is read-only"):
            claimscope.estimate(study)
    finally:
        guarded.clear()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_folder_whose_name_is_not_utf8(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAIMSCOPE_CACHE", str(tmp_path / "user"))
    study = run(tmp_path / os.fsdecode(b"caf\xe9"), [1])
    sheet = Spreadsheet(study)
    sheet[1]["statement"] = "My words."
    sheet.save()
    add(study, "Cap rents.")
    assert statements(study)[::4] == ["My words.", "Cap rents."]
    assert study.matches.height and study.trends.height
    claimscope.assign(study, study.path / "posts.parquet", study.path / "placed.parquet")
    assert (study.path / "placed.parquet").exists()
    assert claimscope.sample(run(study, [1]), 2, study.path / "sheet.csv")[0].exists()
