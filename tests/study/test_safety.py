"""Whatever goes wrong, a study ends as a clean run's would, or the message says what to do."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError
from claimscope.study.folder import updating
from tests.planted import WordEncoder
from tests.study.faults import outputs, run, run_with_fault

ROOT = Path(__file__).parents[2]
EDIT = "Subsidies for coal must stop"


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """One month traced, a claim reworded in the spreadsheet, and a sheet of codes read back."""
    study = run(tmp_path_factory.mktemp("edited"), [1])
    sheet = study.path.parent / "sheet.csv"
    claimscope.sample(study, 4, sheet)
    coded = pl.read_csv(sheet).with_columns(code=pl.lit("agree"))
    claimscope.validate(study, [coded])
    claimscope.report(study)
    coal = next(text for text in study.claims["statement"] if "coal" in text)
    codebook = study.file("claims.csv")
    codebook.write_text(codebook.read_text("utf-8").replace(coal, EDIT, 1), "utf-8")
    return study.path


@pytest.fixture(scope="module")
def clean_result(edited, tmp_path_factory):
    return outputs(run(shutil.copytree(edited, tmp_path_factory.mktemp("clean") / "s"), [1, 2, 3]))


@pytest.fixture
def study(edited, tmp_path):
    return shutil.copytree(edited, tmp_path / "s")


def assert_recovers(study, edited, clean_result):
    opened = claimscope.Study(study)
    # Either all of the old study or all of the new one.
    assert len(opened.articles) == opened.manifest["trace"]["articles"]["rows_read"]
    assert set(opened.matches["id"]) == set(opened.articles["id"])
    assert EDIT in opened.file("claims.csv").read_text("utf-8")
    assert outputs(run(study, [1, 2, 3])) == clean_result
    assert (study / "coding/codes.csv").read_bytes() == (edited / "coding/codes.csv").read_bytes()
    assert not list(study.rglob(".partial*")) + list(study.glob("*draft"))


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGKILL")
@pytest.mark.parametrize(
    "moment",
    [
        pytest.param(int(moment), marks=[pytest.mark.external] * (number % 6 != 3))
        for number, moment in enumerate(
            np.random.default_rng(0).integers(0, 9, 18) + range(1, 160, 9)
        )
    ],
)
def test_a_run_killed_at_any_moment_resumes(study, edited, clean_result, moment):
    command = [sys.executable, "-m", "tests.study.faults", study, "kill", str(moment)]
    assert subprocess.run(command, cwd=ROOT).returncode == -9
    assert_recovers(study, edited, clean_result)


@pytest.mark.parametrize("moment", [2, 5, 13, 21, 34])
def test_a_full_disk_harms_nothing(study, edited, clean_result, moment, monkeypatch):
    monkeypatch.setattr("claimscope.encoders.cached.SHARD_TEXTS", 4)
    with pytest.raises(ClaimscopeError, match="is full"):
        run_with_fault(study, "full", moment)
    assert outputs(study) == outputs(edited)
    assert_recovers(study, edited, clean_result)


def test_finished_shards_are_not_embedded_again(tmp_path, monkeypatch):
    class Stops(WordEncoder):
        fingerprint, limit = "words", 20

        def encode(self, texts):
            if len(self.seen) >= self.limit:
                raise KeyboardInterrupt
            return super().encode(texts)

    monkeypatch.setattr("claimscope.encoders.cached.SHARD_TEXTS", 4)
    encoder = Stops()
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, [1], encoder)
    encoder.limit = 999
    run(tmp_path, [1], encoder)
    assert len(encoder.seen) == len(set(encoder.seen))
    encoder.seen.clear()
    run(tmp_path, [1, 2], encoder)
    assert [text[:8] for text in encoder.seen] == ["Report 2"] * 4


def test_damaged_or_deleted_shards_are_made_again(study, edited, clean_result):
    for number, shard in enumerate(sorted(study.rglob("*.rows.npy"))):
        shard.write_bytes(shard.read_bytes()[:-40] + b"\x55" * 40 * (number % 2))
    assert_recovers(study, edited, clean_result)
    shutil.rmtree(study / "cache")
    assert outputs(run(study, [1, 2, 3])) == clean_result


def test_a_changed_article_is_not_matched_by_its_old_vector(study):
    news = pl.read_parquet(study / "articles.parquet").select("id", "date", "text")
    swapped = news.with_columns(pl.col("text").reverse())
    options = {"stance": False, "threshold": 0.3, "encoder": WordEncoder()}
    before = claimscope.trace(study, news, **options).matches
    after = claimscope.trace(study, swapped, replace=True, **options).matches
    assert after["claim_id"].to_list() == before["claim_id"].to_list()[::-1]


def test_a_second_run_on_one_study_is_turned_away(study):
    with updating(study):
        done = subprocess.run(
            [sys.executable, "-m", "claimscope", "trace", study], capture_output=True, text=True
        )
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "Another claimscope run" in done.stderr


def test_a_study_of_a_newer_format_is_refused_and_left_alone(study):
    manifest = json.loads((study / "study.json").read_text("utf-8")) | {"format_version": 99}
    (study / "study.json").write_text(json.dumps(manifest))
    before = outputs(study)
    for step in (claimscope.Study, claimscope.trace, claimscope.report, lambda s: run(s, [1])):
        with pytest.raises(ClaimscopeError, match=r"format 99.*Upgrade"):
            step(study)
    assert outputs(study) == before


def test_a_run_with_its_models_cached_opens_no_connection(tmp_path):
    claimscope.match(pl.DataFrame({"claim": ["Fetch"], "text": ["the models"]}))
    program = """if True:
        import os, sys
        def watch(event, arguments):
            if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
                print(event, arguments, flush=True)
                os._exit(3)
        sys.addaudithook(watch)
        import claimscope
        posts = [f"{who} must close the incinerator" for who in ("We", "They", "You", "Bosses")]
        study = claimscope.run(posts, ["The incinerator must close."], sys.argv[1])
        print(claimscope.search(study, "Close the incinerator")["stance"][0])
    """
    online = {key: value for key, value in os.environ.items() if key != "HF_HUB_OFFLINE"}
    done = subprocess.run(
        [sys.executable, "-c", program, tmp_path], env=online, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.strip()) == (0, "agree"), done.stderr


def test_a_folder_of_the_users_own_files_is_not_overwritten(tmp_path):
    pl.DataFrame({"text": ["Mine"]}).write_parquet(tmp_path / "posts.parquet")
    with pytest.raises(ClaimscopeError, match=r"would replace its posts\.parquet"):
        claimscope.discover(tmp_path / "posts.parquet", tmp_path)
    assert pl.read_parquet(tmp_path / "posts.parquet").columns == ["text"]
