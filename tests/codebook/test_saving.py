"""The spreadsheet as people really save it: late, twice, in an old encoding, or damaged."""

import logging
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

import claimscope
from claimscope import ClaimscopeError
from claimscope.codebook.claims import Claim
from claimscope.codebook.editor import CodebookEditor
from claimscope.codebook.storage import read_records, save_codebook
from claimscope.matching.applying_edits import read_saved
from claimscope.study.folder import StudyFolder, updating
from tests.codebook.spreadsheet import Spreadsheet

STATEMENTS = ["End coal.", "Save bees.", "Make buses free.", "-5% is no target.", "Plant trees."]
FIRST = dict(enumerate(STATEMENTS, 1))


@contextmanager
def command(study):
    """``edit_codebook``, with no posts to place."""
    with updating(study, create=True) as draft:
        codebook, sheet = read_saved(draft)
        yield CodebookEditor(codebook, lambda _, count, words: list(map(Claim, words)))
        codebook.merge_twins()
        save_codebook(draft, codebook, sheet)


@pytest.fixture
def study(tmp_path):
    with command(tmp_path) as editor:
        for statement in STATEMENTS:
            editor.add(statement, "Nature")
    return tmp_path


def applied(study, column="statement"):
    with command(study):
        pass
    claims = claimscope.Study(study).claims
    return dict(claims.select("claim_id", column).drop_nulls().rows())


def test_a_note_in_a_sheet_left_open_undoes_no_command(study, caplog):
    sheet = Spreadsheet(study)
    for name, *arguments in [
        ("add", "Cap rents."),
        ("merge", 1, 2),
        ("reword", 3, "Buses should be free."),
        ("split", 4, ["Aim higher.", "Act sooner."]),
        ("drop", 5),
        ("label", 1, "No coal"),
    ]:
        with command(study) as editor:
            getattr(editor, name)(*arguments)
    before = applied(study)
    sheet[3]["note"] = "Ask Zoë"
    sheet.save()
    with caplog.at_level(logging.INFO, "claimscope"):
        caplog.clear()
        assert applied(study) == before
    assert [line for line in caplog.messages if "Claim" in line] == ["Claim 3, set note: 'Ask Zoë'"]
    assert (applied(study, "note"), applied(study, "label")) == ({3: "Ask Zoë"}, {1: "No coal"})


def test_a_second_save_applies_only_what_changed_after_the_first(study):
    sheet = Spreadsheet(study)
    sheet[1]["statement"], sheet[2]["note"], sheet[3]["merge_into"] = "End oil.", "check", "1"
    trees, rents, _ = sheet.delete(5), sheet.add("Cap rnets."), sheet.add("Tax jets.")
    sheet.save()
    assert list(applied(study)) == [1, 2, 4, 6, 7]
    with command(study) as editor:
        editor.reword(1, "End all fossil fuels.")
        editor.drop(7)
    sheet[2]["note"], sheet[3]["merge_into"], rents["statement"] = "", "", "Cap rents."
    sheet.rows.append(trees)
    sheet.save()
    assert applied(study) == FIRST | {1: "End all fossil fuels.", 6: "Cap rents."}
    assert applied(study, "note") == {}


@pytest.mark.parametrize("shares_an_edit", [False, True])
def test_a_second_persons_copy_undoes_nothing(study, shares_an_edit):
    ana, ben = Spreadsheet(study), Spreadsheet(study)
    ana[1]["statement"], ana[3]["note"] = "End oil.", "check"
    ana.delete(2)
    ana.add("Cap rents.")
    ana.save()
    with command(study) as editor:
        editor.reword(1, "End all fossil fuels.")
    before = applied(study)
    ben[3]["label"] = "Buses"
    if shares_an_edit:
        ben[1]["statement"] = "End oil."
    ben.save()
    assert applied(study) == before
    assert (applied(study, "label"), applied(study, "note")) == ({3: "Buses"}, {3: "check"})


@pytest.mark.parametrize("keeps_another", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        lambda sheet: sheet[1].update(statement="End oil."),
        lambda sheet: sheet[1].update(note="check"),
        lambda sheet: sheet[1].update(merge_into="2"),
        lambda sheet: sheet.delete(1),
        lambda sheet: sheet.add("Cap rents."),
    ],
)
def test_an_edit_is_taken_back_in_the_open_sheet(study, edit, keeps_another):
    sheet, undone = Spreadsheet(study), Spreadsheet(study)
    edit(sheet)
    if keeps_another:
        sheet[3]["label"] = undone[3]["label"] = "Buses"
    for each in (sheet, undone):
        each.save()
        claims = applied(study)
    assert claims == FIRST
    assert not any(claim.cells for claim in read_records(StudyFolder(study)).live())
    assert len(applied(study, "label")) == keeps_another


def test_one_cell_can_go_back_and_forth(study):
    sheet = Spreadsheet(study)
    for statement in ("End oil.", "End gas.", "End oil.", "End coal.", "End gas."):
        sheet[1]["statement"] = statement
        sheet.save()
        assert applied(study)[1] == statement


def test_two_copies_that_are_saved_in_turn_apply_each_edit_once(study, caplog):
    ana, ben, untouched = Spreadsheet(study), Spreadsheet(study), Spreadsheet(study)
    ana[1]["statement"], ben[3]["statement"] = "End oil.", "Make trams free."
    ana.delete(2)
    ana.add("Cap rents.")
    for sheet in (ana, ben):
        sheet.save()
        applied(study)
    assert "An earlier save changed claims 1, 2 and 6" in caplog.text
    with command(study) as editor:
        editor.reword(1, "End all fossil fuels.")
        editor.reword(3, "Make transit free.")
        editor.restore(2)
        editor.drop(6)
    before = applied(study)
    ana[4]["label"], ben[5]["label"] = "Targets", "Trees"
    for sheet in (ana, ben, untouched, ana):
        sheet.save()
        assert applied(study) == before
    assert applied(study, "label") == {4: "Targets", 5: "Trees"}


def test_an_old_copy_takes_back_no_long_edit(study):
    sheet, old = Spreadsheet(study), Spreadsheet(study)
    for row in sheet.rows:
        row["note"] = "checked"
    for each in (sheet, old):
        each.save()
        assert len(applied(study, "note")) == 5


def test_an_edit_that_looks_like_an_old_version_is_still_an_edit(study):
    with command(study) as editor:
        editor.add("Cap rents.")
    sheet = Spreadsheet(study)
    sheet.delete(6)
    sheet.save()
    assert applied(study) == FIRST


def test_an_id_typed_for_a_new_row_does_not_take_a_newer_claims(study):
    sheet = Spreadsheet(study)
    with command(study) as editor:
        editor.add("Cap rents.")
        editor.add("Tax jets.")
    broad = sheet.add("Protect nature.", claim_id="6")
    sheet.add("tax jets", note="mine")
    sheet[2]["parent_id"] = "6"
    for statement in ("Protect nature.", "Wildlife matters."):
        broad["statement"] = statement
        sheet.save()
        assert applied(study) == FIRST | {6: "Cap rents.", 7: "Tax jets.", 8: statement}
        assert (applied(study, "parent_id"), applied(study, "note")) == ({2: 8}, {7: "mine"})


def test_notes_on_claims_that_have_gone_since_are_kept(study):
    sheet = Spreadsheet(study)
    with command(study) as editor:
        editor.merge(1, 2)
        editor.drop(3)
        editor.split(4, ["Aim higher.", "Act sooner."])
    for claim_id in (2, 3, 4):
        sheet[claim_id]["note"] = f"on {claim_id}"
    sheet.save()
    assert applied(study, "note") == {1: "on 2", 6: "on 4", 7: "on 4"}
    with command(study) as editor:
        editor.restore(3)
    assert applied(study, "note")[3] == "on 3"


def test_two_open_sheets_keep_each_others_columns_and_a_theme_keeps_one_name(study):
    older = Spreadsheet(study)
    with command(study) as editor:
        editor.add("Cap rents.", "Nature")
    newer = Spreadsheet(study)
    newer[1]["source"] = "Ana"
    newer.save()
    assert applied(study, "source") == {1: "Ana"}
    for row in older.rows:
        row["theme"] = "Earth"
    older.save()
    assert applied(study, "source") == {1: "Ana"}
    assert list(applied(study, "theme").values()) == ["Earth"] * 6


@pytest.mark.parametrize("released", [False, True])
def test_a_sheet_with_no_version_is_merged_against_the_nearest(study, tmp_path, released):
    if released:
        first = Path(__file__).parents[1] / "released" / "0.1.0" / "study"
        study = shutil.copytree(first, tmp_path / "released")
    sheet = Spreadsheet(study)
    for row in sheet.rows:
        row.pop("sheet_version", None)
    for note in ("first", "second"):
        with command(study) as editor:
            editor.add(f"A {note} thought.")
            editor.reword(3, f"My {note} wording.")
        before = applied(study)
        sheet[1]["note"] = note
        sheet.save()
        assert (applied(study), applied(study, "note")) == (before, {1: note})


def test_a_typed_sheet_with_its_own_numbers_keeps_the_ids(study):
    text = "id,statement,parent_id\n1,Protect nature.,\n2,Plant trees.,1\n3,Save bees.,1\n"
    (study / "claims.csv").write_text(text)
    assert applied(study) == {6: "Protect nature.", 5: "Plant trees.", 2: "Save bees."}
    assert applied(study, "parent_id") == {5: 6, 2: 6}


@pytest.mark.parametrize(
    ("encoding", "known", "typed"),
    [
        ("mac-roman", "Cafés shouldn’t burn CO₂.", "Zoë’s “own” words."),
        ("mac-roman", "End coal.", "Don’t close cafés – ever."),
        ("cp1252", "End coal.", "Don’t close cafés – ever."),
        ("cp850", "Müll gehört weg.", "Für Bäume."),
        ("cp1250", "Chrońmy puszczę.", "Zatrzymać węgiel."),
    ],
)
def test_an_older_encoding_garbles_nothing(study, encoding, known, typed):
    with command(study) as editor:
        editor.reword(1, known)
    sheet = Spreadsheet(study)
    sheet[2]["statement"] = typed
    sheet.save(encoding)
    assert applied(study) == FIRST | {1: known, 2: typed}


@pytest.mark.parametrize("error", ["#NAME?", "#¿NOMBRE?", "#VALUE!", "Err:509"])
def test_a_formulas_error_never_becomes_a_claims_words(study, error):
    sheet = Spreadsheet(study)
    sheet[4]["statement"] = sheet[1]["example_1"] = error
    sheet.save()
    assert (applied(study), applied(study, "example_1")) == (FIRST, {})
    sheet[2]["statement"] = error
    sheet.save()
    with pytest.raises(ClaimscopeError, match=r"statement of claim 2 is .* formula"):
        applied(study)


@pytest.mark.parametrize(
    "cells",
    [
        {"statement": "Total", "size": "277"},
        {"statement": "Grand total:"},
        {"statement": "5", "claim_id": "Total"},
        {"statement": "Total", "claim_id": "5", "size": "277"},
        {"statement": "Yhteensä", "size": "277"},
        {"statement": "", "claim_id": "Total", "size": "277"},
    ],
)
def test_a_row_of_totals_is_no_claim(study, cells):
    sheet = Spreadsheet(study)
    sheet.add(**cells)
    sheet.save()
    assert applied(study) == FIRST
    assert not read_records(StudyFolder(study)).own_columns


def test_a_sheet_that_is_cut_off_drops_nothing(study):
    file = study / "claims.csv"
    whole = file.read_bytes()
    # At the end of a later row, it is a sheet whose last rows were deleted.
    row_ends = [place for place, byte in enumerate(whole) if byte == ord("\n")][3:]
    for length in set(range(0, len(whole), 2)) - {end + n for end in row_ends for n in (0, 1)}:
        file.write_bytes(whole[:length])
        with pytest.raises(ClaimscopeError, match=r"claims\.csv"):
            applied(study)
    file.unlink()
    assert applied(study) == FIRST
    assert file.exists()


def test_most_rows_can_be_deleted_on_purpose(study):
    sheet = Spreadsheet(study)
    del sheet.rows[1:]
    sheet.save()
    assert applied(study) == {1: STATEMENTS[0]}


def test_restoring_a_split_claim_takes_its_parts_back(study):
    with command(study) as editor:
        editor.merge(1, 2)
        editor.split(1, ["End coal.", "End lignite."])
        editor.split(7, ["End pits.", "End plants."])
        editor.nest(3, under=8)
    with command(study) as editor:
        editor.restore(1)
    assert applied(study) == {k: words for k, words in FIRST.items() if k != 2}
    assert read_records(StudyFolder(study)).counted()[1] == sorted(STATEMENTS[:3])


def test_a_split_made_by_the_first_release_can_be_undone(tmp_path):
    study = shutil.copytree(Path(__file__).parents[1] / "released/0.1.0/study", tmp_path / "study")
    with command(study) as editor:
        editor.restore(6)
    assert applied(study).keys() & {6, 15, 16} == {6}


def test_no_command_makes_twins(study):
    with command(study) as editor:
        editor.drop(2)
        assert (editor.add("end  coal"), editor.add("Save bees.")) == (1, 2)
        editor.reword(5, "Make buses free.")
        assert editor.split(4, ["End coal.", "Aim higher."]) == [1, 7]
    assert list(applied(study)) == [1, 2, 3, 7]
