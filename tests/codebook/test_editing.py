import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from claimscope.codebook.storage import read_records
from claimscope.matching.applying_edits import sync_codebook
from claimscope.matching.wordings import anchors_of
from claimscope.study.folder import updating
from claimscope.transformer.tensors import unit_rows
from tests.planted import WordEncoder, planted_posts

POSTS = planted_posts()


def discover(path, posts=POSTS, claims=4):
    return claimscope.discover(
        posts, path, method="kmeans", claims=claims, encoder=WordEncoder(), replace=True
    )


@pytest.fixture
def study(tmp_path):
    return discover(tmp_path)


def sheet(study):
    return pl.read_csv(study.file("claims.csv"), infer_schema=False)


def reworded(table, claim_id, statement):
    chosen = pl.col("claim_id") == str(claim_id)
    return table.with_columns(
        statement=pl.when(chosen).then(pl.lit(statement)).otherwise("statement")
    )


def sync(path, source=None):
    with updating(path, create=True) as draft:
        return sync_codebook(draft, source)


def sizes(study):
    counted = dict(study.assignments.group_by("claim_id").len().drop_nulls().iter_rows())
    assert counted == {k: n for k, n in study.claims.select("claim_id", "size").iter_rows() if n}
    return counted


@pytest.mark.parametrize(("separator", "encoding"), [(";", "cp1252"), ("\t", "utf-16")])
def test_a_sheet_as_a_spreadsheet_saves_it(study, separator, encoding):
    table = reworded(sheet(study), 1, "Cafés should close; now.").with_columns(Notes=pl.lit("é"))
    table = table.filter(pl.col("claim_id") != "2").with_columns(
        pl.col("density").str.replace(".", ",", literal=True),
        merge_into=pl.when(pl.col("claim_id") == "4").then(pl.lit("3")),
    )
    table = pl.concat([table, pl.DataFrame({"statement": ["=Plant trees"]})], how="diagonal")
    text = table.rename({"statement": "Statement"}).write_csv(separator=separator)
    saved = f"My codebook\n\n{text}\n".replace("\n", "\r\n").encode(encoding)
    study.file("claims.csv").write_bytes(saved)

    codebook = sync(study)
    assert codebook["claim_id"].to_list() == [1, 3, 5]
    assert codebook["statement"].gather([0, 2]).to_list() == [
        "Cafés should close; now.",
        "=Plant trees",
    ]
    assert codebook["Notes"].to_list() == ["é", "é", None]
    assert sizes(study) == {1: 12, 3: 24}
    assert study.assignments["reason"].drop_nulls().to_list() == ["its claim was dropped"] * 12
    assert [copy.read_bytes() for copy in study.file("history").iterdir()] == [saved]
    log = study.file("edits.csv").read_bytes()
    assert {"reword", "drop", "merge", "add"} <= set(pl.read_csv(log)["action"])
    assert sync(study).equals(codebook)
    assert study.file("edits.csv").read_bytes() == log


def test_running_again_keeps_every_edit(study):
    with claimscope.edit_codebook(study) as codebook:
        codebook.drop(2)
        codebook.merge(3, 4)
        codebook.move(3, "Mine")
        assert codebook.add("Plant trees.") == 5
    reworded(sheet(study), 1, "Saved but not applied.").write_csv(study.file("claims.csv"))
    again = discover(study.path)
    assert again.claims["claim_id"].to_list() == [1, 3, 5]
    assert again.claims["statement"][0] == "Saved but not applied."
    assert again.claims["theme"][1] == "Mine"
    assert sizes(again) == {1: 12, 3: 24}


def test_other_posts_only_add_claims(study):
    with claimscope.edit_codebook(study) as codebook:
        codebook.reword(2, "My own words.")
    before = study.claims["statement"].to_list()
    again = discover(study.path, ["trees cool streets", "rents keep rising"], claims=None)
    assert again.claims["statement"].to_list()[:4] == before
    assert sizes(again) == {5: 2}


@pytest.mark.parametrize("method", ["kmeans", "birch"])
def test_more_posts_bring_no_twin_and_no_dropped_claim_back(tmp_path, method):
    def run(posts, claims):
        options = {"method": method, "claims": claims, "encoder": WordEncoder()}
        return claimscope.discover(posts, tmp_path, **options)

    first = run(POSTS.filter(pl.col("subject") != "river").gather_every(2), 3)
    with claimscope.edit_codebook(first) as codebook:
        codebook.drop(1)
        codebook.reword(2, "My own words.")
    again = run(POSTS, 4)
    assert sizes(again) == {2: 12, 3: 12, 4: 12}
    assert "river" in again.claims["statement"][-1]


def test_a_sheet_saved_during_a_run_is_not_overwritten(study):
    added = pl.concat([sheet(study), pl.DataFrame({"statement": ["Plant trees."]})], how="diagonal")
    added.write_csv(study.file("claims.csv"))
    with updating(study) as draft:
        sync_codebook(draft)
        reworded(added, 1, "Typed meanwhile.").write_csv(study.file("claims.csv"))
    assert sheet(study)["statement"][0] == "Typed meanwhile."
    statements = dict(sync(study).select("claim_id", "statement").iter_rows())
    assert (statements[1], statements[5], len(statements)) == (
        "Typed meanwhile.",
        "Plant trees.",
        5,
    )


def test_split_parts_share_out_the_posts(study):
    with claimscope.edit_codebook(study) as codebook:
        codebook.merge(1, 2)
        assert codebook.split(1) == [5, 6]
    assert sizes(study) == {3: 12, 4: 12, 5: 12, 6: 12}
    assert sizes(discover(study.path)) == {3: 12, 4: 12, 5: 12, 6: 12}


def test_a_written_claim_takes_the_posts_of_the_one_it_replaces(study):
    with claimscope.edit_codebook(study) as codebook:
        codebook.drop(1)
        codebook.add(" ".join(study.claims["statement"][0].split()[:3]))
    assert sizes(study)[5] >= 10


def test_a_failed_block_changes_nothing(study):
    before = study.file("claims.csv").read_bytes()
    with (
        pytest.raises(ClaimscopeError, match="no claim 9"),
        claimscope.edit_codebook(study) as book,
    ):
        book.drop(1)
        book.reword(9, "Nothing.")
    assert study.file("claims.csv").read_bytes() == before


def test_reworded_claims_are_retrieved_by_their_statements(study):
    encoder = WordEncoder()
    before = anchors_of(read_records(study).live(), encoder)
    with claimscope.edit_codebook(study) as codebook:
        codebook.reword(1, "Plant trees.")
    expected = [encoder.encode(["Plant trees."])[0], *before[1:]]
    assert anchors_of(read_records(study).live(), encoder) == pytest.approx(
        unit_rows(np.array(expected)), abs=1e-3
    )


def test_a_codebook_without_posts(tmp_path):
    (tmp_path / "claims.csv").write_text("statement\nBan coal.\n\nPlant trees now.\n")
    assert sync(tmp_path)["claim_id"].to_list() == [1, 2]
    replaced = sync(tmp_path, ["Plant trees now.", "Save bees."])
    assert replaced.select("claim_id", "statement").rows() == [
        (2, "Plant trees now."),
        (3, "Save bees."),
    ]


def test_the_command_line_edits(study, tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(
            app, ["codebook", arguments[0], str(study.path), *arguments[1:]]
        )
        assert result.exit_code == 0, result.exception
        return result.output

    run("merge", "1", "2", "--statement", "Both.")
    run("drop", "3")
    assert sizes(study) == {1: 24, 4: 12}
    run("restore", "3")
    first, second = study.claims.filter(pl.col("claim_id") > 2)["statement"]
    run("merge", "3", "4")
    assert "into claims 5, 6" in run("split", "3", f"{first} yes", f"{second} yes")
    assert sizes(study) == {1: 24, 5: 12, 6: 12}
    POSTS.write_csv(tmp_path / "new.csv")
    assert "48 of 48" in run("assign", str(tmp_path / "new.csv"), "-o", str(tmp_path / "out.csv"))
    assert "3 claims" in run("levels")
