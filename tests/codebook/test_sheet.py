import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimscope import ClaimscopeError
from claimscope.codebook.claims import Claim, Codebook
from claimscope.codebook.merging import merge_table, shown_rows
from claimscope.codebook.rows import to_table
from claimscope.codebook.sheet import apply_table
from claimscope.corpus.tables import read_table

STATEMENTS = ["End coal subsidies.", "CO₂ warms the planet.", "Make buses free."]


def fresh():
    codebook = Codebook()
    for statement, theme_id in zip(STATEMENTS, [1, 1, 2], strict=True):
        claim = Claim(statement, found_statement=statement, keywords="a, b", examples=["x"])
        claim.theme_id, claim.theme = theme_id, ["energy", "travel"][theme_id - 1]
        codebook.include(claim)
    return codebook


def save(codebook, table):
    merge_table(codebook, table, [shown_rows(codebook)], None)


def edited(change, codebook=None):
    codebook = codebook or fresh()
    rows = to_table(codebook).cast(pl.String).to_dicts()
    change(rows)
    save(codebook, pl.DataFrame(rows, infer_schema_length=None))
    return codebook


def actions(codebook):
    return [(edit.claim_id, edit.action) for edit in codebook.edits]


def statements(codebook):
    return {claim.claim_id: claim.statement for claim in codebook.live()}


def test_sorting_and_an_older_encoding_are_not_edits():
    def change(rows):
        rows[1].update(statement="CO? warms  the planet. ", claim_id="2.0")
        rows.reverse()

    codebook = edited(change)
    assert actions(codebook) == []
    assert list(statements(codebook).values()) == STATEMENTS[::-1]


def test_reword_drop_and_add():
    def change(rows):
        rows[0]["statement"] = "Stop paying for coal."
        rows[2:] = [{"statement": "Plant trees."}]

    codebook = edited(change)
    assert sorted(actions(codebook)) == [(1, "reword"), (3, "drop"), (4, "add")]


@pytest.mark.parametrize(
    "cells", [{"merge_into": "1"}, {"claim_id": "1"}, {"statement": "end coal subsidies"}]
)
def test_three_ways_to_merge(cells):
    codebook = edited(lambda rows: rows[2].update(cells))
    assert statements(codebook) == {1: STATEMENTS[0], 2: STATEMENTS[1]}
    assert codebook.claims[3].merged_into == 1


def test_a_copied_row_with_new_words_is_a_new_claim():
    codebook = edited(lambda rows: rows.insert(0, rows[0] | {"statement": "Plant trees."}))
    assert statements(codebook)[1] == STATEMENTS[0]
    assert statements(codebook)[4] == "Plant trees."
    assert codebook.claims[4].cells == {}


def test_the_id_of_a_dropped_claim_is_not_reused_but_its_row_can_return():
    codebook = edited(lambda rows: rows.pop())
    edited(lambda rows: rows.append({"claim_id": "3", "statement": "Plant trees."}), codebook)
    assert statements(codebook)[4] == "Plant trees."
    edited(lambda rows: rows.append({"claim_id": "3", "statement": STATEMENTS[2]}), codebook)
    assert statements(codebook)[3] == STATEMENTS[2]


def test_own_columns_and_keywords_survive_a_merge():
    def change(rows):
        rows[0].update(Notes="check", keywords="mine")
        rows[1].update(Notes="same as 1", merge_into="1")

    row = to_table(edited(change)).row(0, named=True)
    assert (row["Notes"], row["keywords"]) == ("check; same as 1", "mine")


def test_themes_are_renamed_joined_or_made():
    def themes(*names):
        codebook = edited(
            lambda rows: [r.update(theme=n) for r, n in zip(rows, names, strict=True)]
        )
        return [claim.theme_id for claim in codebook.live()]

    assert themes("Power", "Power", "travel") == [1, 1, 2]
    assert themes("energy", "Travel", "travel") == [1, 2, 2]
    assert themes("energy", "science", "travel") == [1, 3, 2]
    assert edited(lambda rows: rows[0].update(theme_id="2")).claims[1].theme == "travel"


def test_a_foreign_codebook_does_not_take_over_ids():
    codebook = fresh()
    table = pl.DataFrame({"Claim ID": ["1", "B2"], "Claim": ["Plant trees.", STATEMENTS[2]]})
    apply_table(codebook, table, "mine.xlsx")
    assert statements(codebook) == {4: "Plant trees.", 3: STATEMENTS[2]}
    assert to_table(codebook)["own_id"].to_list() == ["1", "B2"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[0].update(statement=" "), "Claim 1 in claims.csv has no statement"),
        (lambda rows: rows[0].update(merge_into="9"), "'9', which is not the claim_id"),
        (
            lambda rows: [r.update(claim_id="1", statement=r["statement"] + "?") for r in rows],
            "3 re",
        ),
        (
            lambda rows: [r.update(merge_into=str(int(r["claim_id"]) % 3 + 1)) for r in rows],
            "itself",
        ),
        (lambda rows: [row.pop("statement") for row in rows], "no 'statement' column"),
    ],
)
def test_what_is_ambiguous_is_refused(change, message):
    with pytest.raises(ClaimscopeError, match=message):
        edited(change)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["add", "drop", "reword"]), st.integers(0, 9))))
def test_any_run_of_edits_keeps_ids_and_words(steps):
    codebook, expected, used = fresh(), dict(enumerate(STATEMENTS, 1)), 3
    for step, (action, pick) in enumerate(steps):
        claim_id, words = list(expected)[pick % len(expected)], f"Claim number {step}."
        if action == "drop" and len(expected) > 1:
            del expected[claim_id]
        elif action == "reword":
            expected[claim_id] = words
        rows = [{"claim_id": str(key), "statement": text} for key, text in expected.items()]
        if action == "add":
            rows.append({"claim_id": None, "statement": words})
            expected[used := used + 1] = words
        save(codebook, pl.DataFrame(rows))
        assert statements(codebook) == expected


def test_renumbered_rows_are_not_taken_for_new_wordings():
    def renumber(rows):
        rows[:] = [row | {"claim_id": str(number)} for number, row in enumerate(rows[1:], 1)]

    with pytest.raises(ClaimscopeError, match="claim 2 has claim_id 1"):
        edited(renumber)


def test_a_foreign_codebook_may_be_renumbered():
    codebook, words = fresh(), [STATEMENTS[0], "Plant trees.", *STATEMENTS[1:]]
    table = pl.DataFrame({"ClaimID": list("1234"), "statement": words})
    apply_table(codebook, table, "mine.xlsx")
    assert statements(codebook) == dict(enumerate([*STATEMENTS, "Plant trees."], 1))


def test_accents_stored_apart_from_their_letters_are_no_edit():
    codebook = fresh()
    codebook.claims[1].statement = "Caf\u00e9s should close."
    edited(lambda rows: rows[0].update(statement="Cafe\u0301s should close."), codebook)
    assert actions(codebook) == []


def test_saving_from_r_with_row_names_and_na_is_no_edit(tmp_path):
    codebook, path = fresh(), tmp_path / "claims.csv"
    table = to_table(codebook).with_columns(merge_into=None, country=pl.lit("NA"))
    table.with_row_index("", 1).write_csv(path, null_value="NA")
    save(codebook, read_table(path, ["statement"], typed=False))
    assert codebook.own_columns == ["country"]
    assert to_table(codebook).equals(table.drop("merge_into"))


def test_a_foreign_codebook_leaves_notes_and_typed_examples_alone():
    codebook = edited(lambda rows: rows[0].update(Notes="check", example_1="mine"))
    apply_table(codebook, pl.DataFrame({"statement": STATEMENTS}), "mine.xlsx")
    assert to_table(codebook).select("Notes", "example_1").row(0) == ("check", "mine")


def test_a_deleted_column_goes_but_a_restored_claim_has_its_note():
    codebook = edited(lambda rows: [row.update(Notes="check") for row in rows])
    edited(lambda rows: [rows.pop(), *(row.pop("Notes") for row in rows)], codebook)
    assert "Notes" not in to_table(codebook).columns
    codebook.restore(codebook.claims[3])
    assert to_table(codebook)["Notes"].to_list() == [None, None, "check"]
