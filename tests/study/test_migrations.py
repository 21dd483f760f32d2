"""A study of an older format is read as it lies, and converted by its next update."""

import gc
import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import claimscope
from benchmarks.simulated_study import ranking_by, true_codes
from benchmarks.simulated_world import Plan, simulate
from claimscope import ClaimscopeError
from claimscope.codebook.storage import save_codebook
from claimscope.matching.applying_edits import read_saved
from claimscope.reporting.overview import open_overview
from claimscope.study.folder import StudyFolder, updating
from claimscope.study.migrations import MIGRATIONS
from claimscope.study.schema import COLUMNS, FORMAT_VERSION

OLDEST = FORMAT_VERSION - 2


def rename_file(files, manifest):
    files.new_file("matches.parquet").write_bytes(files.file("hits.parquet").read_bytes())
    files.remove("hits.parquet")
    manifest["tracing"] = manifest.pop("search")


def rename_column(files, manifest):
    matches = pl.read_parquet(files.file("matches.parquet")).rename({"cosine": "similarity"})
    matches.write_parquet(files.new_file("matches.parquet"))
    manifest["trace"] = manifest.pop("tracing")


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder): file.read_bytes() for file in files}


def stored_manifest(study):
    return json.loads((study / "study.json").read_text("utf-8"))


@pytest.fixture
def current(simulated):
    study = claimscope.Study(simulated)
    return study.matches, study.manifest


@pytest.fixture
def older(simulated, current, monkeypatch):
    """The simulated study as two invented earlier formats would have had it."""
    current[0].rename({"similarity": "cosine"}).write_parquet(simulated / "hits.parquet")
    (simulated / "matches.parquet").unlink()
    manifest = stored_manifest(simulated) | {"format_version": OLDEST}
    manifest["search"] = manifest.pop("trace")
    (simulated / "study.json").write_text(json.dumps(manifest))
    monkeypatch.setitem(MIGRATIONS, OLDEST, rename_file)
    monkeypatch.setitem(MIGRATIONS, OLDEST + 1, rename_column)
    return simulated


def test_reading_migrates_in_order_and_leaves_the_folder_alone(older, current):
    before = contents(older)
    study = claimscope.Study(older)
    assert study.matches.equals(current[0])
    assert study.manifest == current[1]
    assert not study.has("hits.parquet")
    assert contents(older) == before
    converted = study.file("matches.parquet")
    del study
    gc.collect()
    assert not converted.parent.exists()


def test_updating_commits_the_new_format_once(older, current, monkeypatch):
    claimscope.estimate(older)
    assert stored_manifest(older)["format_version"] == FORMAT_VERSION
    assert not (older / "hits.parquet").exists()
    monkeypatch.delitem(MIGRATIONS, OLDEST)
    monkeypatch.delitem(MIGRATIONS, OLDEST + 1)
    study = claimscope.Study(older)
    assert study.matches.equals(current[0])
    assert study.manifest["trace"] == current[1]["trace"]


def test_a_failed_update_or_migration_leaves_the_older_format(older, monkeypatch):
    before = contents(older)
    with pytest.raises(KeyboardInterrupt), updating(older):
        raise KeyboardInterrupt
    assert contents(older) == before
    monkeypatch.setitem(MIGRATIONS, OLDEST + 1, lambda files, manifest: manifest["absent"])
    with pytest.raises(KeyError):
        claimscope.estimate(older)
    assert contents(older) == before


def test_a_format_that_never_existed_is_damage(older, monkeypatch):
    monkeypatch.delitem(MIGRATIONS, OLDEST + 1)
    with pytest.raises(ClaimscopeError, match=r"study\.json is damaged"):
        claimscope.Study(older)


def test_every_released_format_has_a_migration():
    assert sorted(MIGRATIONS) == list(range(1, FORMAT_VERSION))


def test_notes_on_the_size_of_the_trends_are_not_cautions(simulated):
    estimates = claimscope.estimate(simulated, max_rows=60).manifest["estimates"]
    note = estimates["size_notes"][0]
    assert note in estimates["notes"]
    page = claimscope.report(simulated, figures="none").path.read_text("utf-8")
    assert f'<p class="note">{note}</p>' in page
    assert f"<li>{note}</li>" not in page


@pytest.fixture
def first_format(tmp_path):
    released = Path(__file__).parents[1] / "released" / "0.1.0" / "study"
    return shutil.copytree(released, tmp_path / "released")


def test_format_1_gains_its_cutoffs_post_matches_and_size_notes(first_format):
    manifest, note = stored_manifest(first_format), "By month. Raise --max-rows for weeks."
    manifest["estimates"]["notes"].append(note)
    (first_format / "study.json").write_text(json.dumps(manifest))
    before, study = contents(first_format), claimscope.Study(first_format)
    assert study.manifest["estimates"]["size_notes"] == [note]
    settings = study.manifest["trace"]["settings"]
    assert (settings["cutoff"], settings["denial_cutoff"]) == (0.55, 0.5)
    assert study.matches.filter(stance="agree")["agreement"].min() >= settings["cutoff"]
    assert study.post_matches.columns == list(COLUMNS["post_matches.parquet"])
    assigned = study.assignments.with_row_index("row").drop_nulls("claim_id")
    assert study.post_matches[:, :3].equals(assigned[:, :3])
    assert study.post_matches[:, 3:].unique().rows() == [(None, None, "agree")]
    assert set(study.estimates("thresholds")["varied"]) == {"threshold"}
    assert contents(first_format) == before


def test_format_1_keeps_its_choices_but_not_its_matchers_defaults(first_format):
    assert "threshold" not in claimscope.Study(first_format).manifest["settings"]["trace"]
    manifest = stored_manifest(first_format)
    manifest["trace"]["settings"] |= {"threshold": 0.65, "window": 3}
    manifest["report"]["source_text"] = False
    manifest["discover"]["settings"]["method"] = "Spectral"
    reasons = ["before 2019-05", "copy", "fails section!=sport|film", "no keyword", "empty text"]
    manifest["news"]["set_aside"] = dict.fromkeys(reasons, 1)
    (first_format / "study.json").write_text(json.dumps(manifest))
    migrated = claimscope.Study(first_format).manifest
    settings = migrated["settings"]
    assert settings["trace"] == {"threshold": 0.65, "window": 3, "stance": True}
    assert settings["estimate"]["event"] == ["2024-05-14"]
    assert settings["report"]["source_text"] is False
    assert migrated["news"]["filters"] == reasons[:4]
    assert [settings["news"][name] for name in ("since", "copies", "where")] == [
        "2019-05", "once", ["section!=sport|film"]
    ]  # fmt: skip
    with pytest.raises(ClaimscopeError, match=r"`keyword` .* does not hold"):
        claimscope.trace(first_format, ["More news"], add=True)
    with pytest.raises(ClaimscopeError, match=r"`method` \(Spectral\)"):
        claimscope.discover(["More posts"], first_format, add=True)


@pytest.mark.parametrize(
    "name", ["assignments.parquet", "estimates/thresholds.csv", "coding/draws.json"]
)
def test_a_damaged_file_does_not_bar_a_study_of_format_1(first_format, name):
    (first_format / name).write_bytes(b"")
    assert claimscope.Study(first_format).matches.height == 95


def test_codes_of_format_2_count_for_their_reach_and_then_in_a_new_draw(tmp_path):
    """The folder is this simulated study as format 2 stored it, with 120 pairs coded."""
    truth = simulate(Plan(claims=3, posts=40, articles=150, days=20, accounts=2, outlets=2))
    path = shutil.copytree(Path(__file__).parent / "format_2", tmp_path / "study")
    before = json.loads((path / "validation.json").read_text("utf-8"))["matches"]
    assert "95% interval" in claimscope.report(path, figures="none").path.read_text("utf-8")
    record = claimscope.validate(path)
    after = record["matches"]
    assert (after["used"], after["reach"], after["whole_corpus"]) == (120, 1, False)
    assert after["precision"] == pytest.approx(before["precision"], abs=1e-3)
    assert "An older version drew these codes" in record["notes"][0]
    reached = pl.read_parquet(path / "coding/frames/1-bands.parquet")
    assert reached.height == truth.pairs.n_unique(["row", "claim_id"])

    with ranking_by(truth):
        (sheet,) = claimscope.sample(path, 100, tmp_path / "sheet.csv")
    after = claimscope.validate(path, true_codes(pl.read_csv(sheet), truth))["matches"]
    assert (after["used"], after["whole_corpus"]) == (220, True)
    rows = claimscope.Study(path).trends.filter(corpus="news", group="(all)", period="(all)")
    true = truth.pairs.filter(true_code="agree").n_unique(["row", "claim_id"])
    assert rows["corrected_share"].sum() * 150 == pytest.approx(true, rel=0.2)


def test_nesting_outdates_the_news_figures_of_an_older_study(tmp_path):
    study = shutil.copytree(Path(__file__).parents[1] / "released/0.1.0/study", tmp_path / "study")
    assert open_overview(StudyFolder(study)).is_current
    with updating(study) as draft:
        codebook, sheet = read_saved(draft)
        codebook.nest((codebook.get(2), codebook.get(1)))
        save_codebook(draft, codebook, sheet)
    claims = open_overview(StudyFolder(study)).claims
    assert claims.filter(traced=False)["claim_id"].to_list() == [1]


def test_an_own_column_with_a_new_name_survives_edits_of_the_old_spreadsheet(tmp_path):
    study = shutil.copytree(Path(__file__).parent / "format_2", tmp_path / "study")
    records = pl.read_parquet(study / "claim_records.parquet")
    records.with_columns(cells=pl.lit('{"Parent ID": "see notes"}')).write_parquet(
        study / "claim_records.parquet", metadata={"own_columns": '["Parent ID"]'}
    )
    sheet = pl.read_csv(study / "claims.csv", infer_schema=False)
    sheet.with_columns(pl.lit("see notes").alias("Parent ID")).write_csv(study / "claims.csv")
    with claimscope.edit_codebook(study):
        pass
    claims = claimscope.Study(study).claims
    assert claims.select("parent_id", "own_Parent ID").unique().rows() == [(None, "see notes")]


@pytest.mark.parametrize("step", [claimscope.report, claimscope.estimate])
def test_a_released_report_outlives_the_migration_and_then_goes_to_history(first_format, step):
    figure = first_format / "figures/claims.svg"
    figure.write_bytes(figure.read_bytes() + b"<!-- retouched -->")
    files = [first_format / "report.html", *figure.parent.iterdir()]
    before = [file.read_bytes() for file in files]
    with updating(first_format):
        pass
    assert stored_manifest(first_format)["format_version"] == FORMAT_VERSION
    assert [file.read_bytes() for file in files] == before
    step(first_format, period="week")
    assert set(before) <= set(contents(first_format / "history").values())
