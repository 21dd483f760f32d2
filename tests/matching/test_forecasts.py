import re
import shutil

import numpy as np
import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError
from claimscope.cache import jobs
from claimscope.encoders import forecast
from tests.planted import WordEncoder, WordStance, planted_posts
from tests.teaching.world import COAL, texts

NEWS = [f"Pesticides kill bees {n}. Hives fail {n}. The choir sang {n}." for n in range(400)]
PLAIN = {"method": "kmeans", "claims": 4, "stance": False, "threshold": 0.5}


@pytest.fixture(autouse=True)
def short_work_counts_as_long(monkeypatch, caplog):
    monkeypatch.setattr(forecast, "LONG", 40)
    monkeypatch.setattr(forecast, "_TRIAL_TEXTS", 16)
    caplog.set_level("INFO", "claimscope")


def estimates(caplog):
    return [message for message in caplog.messages if message.startswith("Estimate")]


def test_the_estimate_is_the_trials_pace_times_what_is_not_cached(tmp_path, caplog, monkeypatch):
    run = jobs.Job.run
    monkeypatch.setattr(jobs.Job, "run", lambda job, x: run(job, x)._replace(seconds=3.0 * len(x)))
    encoder = WordEncoder()
    study = claimscope.discover(planted_posts(), tmp_path, method="kmeans", encoder=encoder)
    claimscope.trace(study, NEWS[:300], stance=False)
    encoder.seen.clear()
    claimscope.trace(study, NEWS, stance=False)
    claimscope.trace(study, stance=False, threshold=0.4)
    assert [line.partition(";")[0] for line in estimates(caplog)] == [
        "Estimate: 2 min to embed 48 posts",
        "Estimate: 30 min to embed 600 passages",
        "Estimate: 10 min to embed 200 passages",
    ]
    passages = [text for text in encoder.seen if re.search(r"fail \d", text)]
    assert len(passages) == len(set(passages)) == 200


@pytest.mark.parametrize(("threshold", "pairs"), [(None, 44), (0.5, 22)])
def test_judging_is_counted_until_it_is_cached(tmp_path, caplog, threshold, pairs):
    news = [f"Pesticides kill bees in {n} hives." if n % 2 else f"Tea at {n}." for n in range(44)]
    study = claimscope.trace(tmp_path, news, codebook=["Pesticides kill bees"], threshold=threshold)
    claimscope.trace(study, threshold=threshold)
    (estimate,) = estimates(caplog)
    assert f"to judge about {pairs} pairs" in estimate
    assert len(study.matches.filter(stance="agree")) == 22


def test_run_refuses_a_disk_too_small_for_the_news_before_it_embeds_the_posts(
    tmp_path, monkeypatch
):
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=100_000))
    encoder = WordEncoder()
    with pytest.raises(ClaimscopeError, match=r"needs about .* free"):
        claimscope.run(planted_posts(), NEWS, tmp_path, encoder=encoder, **PLAIN)
    assert len(encoder.seen) <= 48 + 2 * 16  # The encoder's probe, and two trials.
    assert not (tmp_path / "study.json").exists()


def test_embed_counts_its_output_and_gives_the_same_vectors(tmp_path, caplog, monkeypatch):
    found = claimscope.embed(NEWS, tmp_path / "new" / "vectors.npy", encoder=WordEncoder())
    assert "to embed 400 texts" in estimates(caplog)[0]
    np.testing.assert_array_equal(found[:9], claimscope.embed(NEWS[:9], encoder=WordEncoder()))
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=found.nbytes))
    with pytest.raises(ClaimscopeError, match="needs about"):
        claimscope.embed(NEWS, tmp_path / "again.npy", encoder=WordEncoder())


def test_discover_and_match_count_judging_too(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(forecast, "_TRIAL_PAIRS", 4)
    monkeypatch.setattr("claimscope.toolkit.match.LONG", 40)
    usage, posts = shutil.disk_usage(tmp_path), planted_posts()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))
    with pytest.raises(ClaimscopeError, match="needs about"):
        claimscope.discover(posts, tmp_path)
    with pytest.raises(ClaimscopeError, match="needs about"):
        claimscope.match(posts.rename({"subject": "claim"}))
    discovering, matching = estimates(caplog)
    assert re.search(r"embed 48 posts, .* to judge about [\d,]+ pairs", discovering)
    assert re.search(r"embed 52 texts, .* to judge about 48 pairs", matching)


def test_teaching_expects_to_judge_nothing_that_is_fitted_or_judged(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(WordStance, "reads_headlines", True)
    monkeypatch.setattr("claimscope.matching.stance.load_stance_model", lambda _: WordStance())
    monkeypatch.setattr(forecast, "LONG", 10**6)
    monkeypatch.setattr("claimscope.matching.forecast._TRIAL_RUNS", 40)
    parts = texts(150, 1)["text"].shuffle(0).to_numpy().reshape(-1, 20)
    news = pl.DataFrame({"text": map(" ".join, parts), "headline": "Today"})
    study = claimscope.trace(tmp_path, news, codebook=[COAL], encoder=WordEncoder(), speakers=False)
    monkeypatch.setattr(forecast, "LONG", 40)
    claimscope.teach(study, pl.DataFrame({"claim": COAL, "passage": "Tea", "code": "neither"}))
    assert not estimates(caplog)
