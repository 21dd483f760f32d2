"""A study keeps each setting until it is given again or reset. The texts are invented."""

import json

import polars as pl
import pytest
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from tests.planted import SUBJECTS, WordEncoder, WordStance, planted_posts

POSTS = planted_posts(6).with_columns(
    date=pl.date(2020, 1 + pl.int_range(pl.len()) % 3, 5), group=pl.lit("Greens")
)
PLAIN = {"method": "kmeans", "claims": 4, "encoder": "counts"}


def command(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stderr


def used(study, step):
    return claimscope.Study(study).manifest[step]["settings"]


@pytest.fixture
def study(tmp_path):
    claimscope.run(POSTS, POSTS, tmp_path / "s", **PLAIN, stance=False, figures="none")
    return tmp_path / "s"


def test_trace_keeps_its_settings_says_so_and_can_go_back(study):
    command("trace", study, "--threshold", 0.7, "--window", 3, "--period", "week")
    said = command("-q", "trace", study)
    for setting in ("--threshold 0.7", "--window 3", "--no-stance", "--period week", "counts"):
        assert setting in said
    assert (used(study, "trace")["threshold"], used(study, "trace")["window"]) == (0.7, 3)
    assert "--window" not in command("trace", study, "--window", 2, "--reset", "threshold")
    assert (used(study, "trace")["threshold"], used(study, "trace")["window"]) == (0.3, 2)
    assert used(study, "estimates")["period"] == "week"
    command("estimate", study, "--reset", "all")
    assert used(study, "estimates")["period"] == "auto"
    with pytest.raises(ClaimscopeError, match="no setting 'treshold'"):
        claimscope.trace(study, reset="treshold")


def test_a_command_that_fails_changes_no_setting(study):
    with pytest.raises(ClaimscopeError, match=r"missing\.csv"):
        claimscope.trace(study, "missing.csv", window=5)
    assert claimscope.trace(study).manifest["trace"]["settings"]["window"] == 2


def test_discover_keeps_its_method_encoder_and_reading_options(tmp_path):
    (aliases := tmp_path / "aliases.csv").write_text("spelling,name\nGreens,Green Party\n")
    posts = POSTS.rename({"text": "said"})
    reading = {"text": "said", "since": "2020-02", "aliases": aliases, "timezone": "Asia/Tokyo"}
    first = claimscope.discover(posts, tmp_path / "s", **PLAIN, **reading)
    rows, before = first.posts, first.manifest
    aliases.unlink()
    again = claimscope.discover(posts, first)
    assert again.posts.equals(rows) and rows["set_aside"].count() == 8
    assert again.manifest["encoder"] == before["encoder"]
    assert used(again, "discover") == before["discover"]["settings"]
    assert again.manifest["discover"]["posts"]["timezone"] == "Asia/Tokyo"
    assert str(tmp_path) not in json.dumps(again.manifest)
    with pytest.raises(ClaimscopeError, match=r"study keeps .*method='kmeans'.*`reset`"):
        claimscope.discover(posts, first, radius=0.5)
    plain = claimscope.discover(posts, first, reset=["since", "timezone"])
    assert plain.posts["set_aside"].count() == 0
    assert plain.manifest["discover"]["posts"]["timezone"] is None


def test_run_and_the_single_steps_share_their_settings(study):
    claimscope.trace(study, window=4, since="2020-02")
    again = claimscope.run(POSTS, POSTS, study)
    assert used(again, "trace")["window"] == 4
    assert (again.manifest["news"]["rows_used"], len(again.claims)) == (16, 4)
    assert (
        claimscope.run(POSTS, POSTS, study, reset="news-since").manifest["news"]["rows_used"] == 24
    )


def test_a_study_of_an_own_codebook_gains_no_claims_unasked(tmp_path, word_stance):
    study = claimscope.discover(POSTS, tmp_path, codebook=[SUBJECTS["bees"]], encoder=WordEncoder())
    more = planted_posts(8).filter(~pl.col("id").is_in(POSTS["id"].implode()))
    claims = claimscope.discover(more, study, add=True).claims
    assert claims.select("statement", "size").rows() == [(SUBJECTS["bees"], 8)]
    assert len(claimscope.discover(more, study, add=True, method="kmeans", claims=4).claims) > 1


def test_the_stance_model_of_trace_outlasts_discover(tmp_path, monkeypatch):
    def load(name):
        model = WordStance()
        if name:
            model.name = model.fingerprint = name.partition("@")[0]
        return model

    monkeypatch.setattr("claimscope.matching.stance.load_stance_model", load)
    study = claimscope.discover(POSTS, tmp_path, codebook=[SUBJECTS["bees"]], encoder=WordEncoder())
    claimscope.trace(study, POSTS, stance_model="other/model", speakers=False, threshold=0.5)
    claimscope.discover(POSTS, study)
    assert claimscope.trace(study).manifest["stance_model"]["name"] == "other/model"
    default = claimscope.trace(study, reset="stance_model")
    assert default.manifest["stance_model"]["source"] == "shipped"


def test_an_own_object_is_used_again_or_asked_for(tmp_path, monkeypatch):
    def first_word(text):
        return text.split()[:1]

    study = claimscope.discover(POSTS, tmp_path, **PLAIN, tokenizer=first_word)
    assert used(claimscope.discover(POSTS, study), "discover")["tokenizer"] == "first_word"
    monkeypatch.setattr("claimscope.settings._own_objects", {})
    with pytest.raises(ClaimscopeError, match=r"`tokenizer` \(first_word\)"):
        claimscope.discover(POSTS, study)
    claimscope.discover(POSTS, study, reset="tokenizer")
    assert used(study, "discover")["tokenizer"] == "words"


def test_a_writers_server_is_kept_on_this_machine_and_only_for_that_writer(tmp_path, monkeypatch):
    asked = []

    def load(writer, url):
        asked.append((writer, url))
        return lambda _: "No."

    monkeypatch.setattr("claimscope.discovery.restating.load_writer", load)
    monkeypatch.setenv("CLAIMSCOPE_CACHE", str(tmp_path / "cache"))
    url = "http://server.invalid/v1"
    study = claimscope.discover(POSTS, tmp_path / "s", **PLAIN, writer="one", writer_url=url)
    assert "server.invalid" not in json.dumps(study.manifest)
    claimscope.discover(POSTS, study)
    claimscope.discover(POSTS, study, writer="two")
    assert asked == [("one", url), ("one", url), ("two", None)]


def quotes(page):
    return any(text in page.read_text("utf-8") for text in POSTS["text"])


def test_a_report_without_source_text_stays_so(study, tmp_path):
    page = study / "report.html"
    assert quotes(page)
    command("report", study, "--no-source-text")
    assert "--no-source-text" in command("report", study)
    assert not quotes(page)
    assert quotes(claimscope.report(study, tmp_path / "private.html", source_text=True).path)
    claimscope.run(POSTS, POSTS, study)
    assert not quotes(page)
    assert not quotes(claimscope.report(study, tmp_path / "new.html").path)
    assert quotes(claimscope.report(study, source_text=True).path)


def test_a_copy_without_source_text_stays_so_and_changes_no_setting(study, tmp_path):
    public, private = tmp_path / "index.html", tmp_path / "private" / "index.html"
    private.parent.mkdir()
    claimscope.report(study, source_text=False)
    before = (study / "study.json").stat()
    assert not quotes(claimscope.report(study, public).path)
    assert quotes(claimscope.report(study, private, source_text=True).path)
    assert (study / "study.json").stat().st_mtime_ns == before.st_mtime_ns
    claimscope.report(study, private, source_text=True, period="week")
    assert not quotes(claimscope.report(study).path)
    claimscope.report(study, source_text=True)
    assert not quotes(claimscope.report(study, public).path)
    assert quotes(claimscope.report(study, public, reset="source_text").path)


def test_a_dropped_claim_does_not_bar_the_report_that_drew_it(study):
    claimscope.report(study, figure_claims=[1, 2])
    with claimscope.edit_codebook(study) as codebook:
        codebook.drop(1)
    assert claimscope.report(study).path.exists()
