import numpy as np
import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError
from claimscope.matching.stance import load_judge
from tests.planted import WordEncoder, planted_posts

CLAIMS = ["Tidal barrages protect the coast", "Ban cars from the old town"]
NEWS = pl.DataFrame(
    {
        "id": ["yes", "empty", "no", "cars", "other"],
        "date": ["2021-03-01", "2021-03-02", "2021-03-03", "2021-04-01", "2021-04-02"],
        "text": [
            "Café 🌊 owners met. They were calm. Tidal barrages protect the coast, engineers say.",
            "",
            "Tidal barrages do not protect the coast. A study of tidal barrages found no benefit.",
            "Cars should be banned from the old town, residents say.",
            "The choir sang twice on Sunday. Tea followed.",
        ],
    }
)
SIDES = [("yes", 1, "agree"), ("no", 1, "disagree"), ("cars", 2, "agree")]


def sides(study):
    found = study.matches.filter(pl.col("stance") != "neither")
    return found.select("id", "claim_id", "stance").rows()


@pytest.fixture
def study(tmp_path):
    return claimscope.trace(tmp_path / "study", NEWS, codebook=CLAIMS)


def test_a_written_codebook_is_traced_with_stances_and_offsets(study):
    found = study.matches
    assert sides(study) == SIDES
    for row, start, end, passage in found.select("row", "start", "end", "passage").rows():
        assert NEWS["text"][row][start:end] == passage
    whole = study.trends.filter(claim_id=1, corpus="news", group="(all)", period="(all)")
    assert whole.select("total", "agree", "disagree").rows() == [(4, 1, 1)]


def test_a_threshold_adds_no_prior_to_the_models_probabilities(study):
    found = claimscope.trace(study, threshold=0.6).matches
    assert found.select("id", "claim_id", "stance").rows() == SIDES
    pairs = pl.DataFrame(
        {"claim": [CLAIMS[n - 1] for n in found["claim_id"]], "text": found["passage"]}
    )
    scored = claimscope.match(pairs)
    assert scored["stance"].equals(found["stance"])
    np.testing.assert_allclose(scored["similarity"], found["similarity"], atol=1e-5)
    read = load_judge().judge(pairs["claim"].to_list(), pairs["text"].to_list())
    np.testing.assert_allclose(found["agreement", "disagreement"], read[:, :2], atol=1e-5)


def test_another_threshold_embeds_nothing_and_an_edit_rejudges_one_claim(study, caplog):
    caplog.set_level("INFO", "claimscope")
    claimscope.trace(study, NEWS, threshold=0.6)
    assert "Embedded 0 new passages and judged 0 new pairs" in caplog.text
    sheet = study.file("claims.csv")
    sheet.write_text(sheet.read_text("utf-8").replace("Ban cars from", "Keep cars out of"), "utf-8")
    claimscope.trace(study, reset="threshold")
    passages = study.manifest["trace"]["windows"]  # So few that a fit reads them all.
    assert f"Embedded 0 new passages and judged {passages} new pairs" in caplog.text


def test_without_stance_a_denial_matches_too(study):
    plain = claimscope.trace(study, stance=False).matches
    assert "no" in plain["id"]
    assert plain["stance"].is_null().all()


def test_a_passage_in_another_language_is_kept_but_not_judged(study, caplog):
    french = (
        "Les tidal barrages ne protègent pas du tout la côte, selon les ingénieurs de la ville."
    )
    news = pl.concat([NEWS, pl.DataFrame({"id": ["fr"], "date": ["2021-04-03"], "text": [french]})])
    traced = claimscope.trace(study, news, threshold=0.3)
    assert traced.matches.filter(id="fr")["stance"].to_list() == [None]
    assert traced.manifest["trace"]["not_judged"] == 1
    assert "language" in caplog.text


def test_search_gives_context_and_stance_and_takes_a_question(study):
    found = claimscope.search(study, "Barrages keep the coast safe", top=2).sort("id")
    assert found.select("id", "stance").rows() == [("no", "disagree"), ("yes", "agree")]
    assert found["before"][1] == "Café 🌊 owners met."
    asked = claimscope.search(study, "When did the choir sing?", top=1)
    assert asked.select("id", "stance").rows() == [("other", None)]


def test_a_claim_can_be_tried_before_anything_is_traced(tmp_path):
    assert claimscope.search(tmp_path, "Ban cars", news=NEWS, top=1)["id"].to_list() == ["cars"]
    assert sides(claimscope.trace(tmp_path, codebook=CLAIMS)) == SIDES


def test_claims_are_never_traced_in_another_encoders_space(tmp_path):
    class Reversed(WordEncoder):
        def encode(self, texts):
            return super().encode(texts)[:, ::-1]

    posts, options = planted_posts(), {"stance": False, "threshold": 0.5}
    study = claimscope.discover(posts, tmp_path, method="kmeans", claims=4, encoder=WordEncoder())
    before = claimscope.trace(study, posts, **options).matches
    with pytest.raises(ClaimscopeError, match="were found with the encoder WordEncoder"):
        claimscope.trace(study, posts, encoder=Reversed(), **options)
    study = claimscope.discover(posts, study, method="kmeans", claims=4, encoder=Reversed())
    assert not study.has("matches.parquet")
    after = claimscope.trace(study, **options).matches
    np.testing.assert_allclose(after["similarity"], before["similarity"], atol=1e-4)


@pytest.mark.parametrize("encoder", ["tfidf", "lsa"])
def test_a_bag_of_words_is_kept_for_tracing(tmp_path, encoder):
    study = claimscope.discover(
        planted_posts(), tmp_path, method="kmeans", claims=4, encoder=encoder
    )
    news = ["Pesticides kill bees in their hives.", "The choir sang."]
    found = claimscope.trace(study, news, stance=False).matches.join(study.claims, on="claim_id")
    assert found["id"].to_list() == ["1"]
    assert "bees" in found["statement"][0]


@pytest.mark.parametrize(
    ("news", "options", "message"),
    [
        ("missing.csv", {}, "missing.csv"),
        (NEWS, {"text": "body"}, "body"),
        (["", " "], {}, "articles"),
        (NEWS, {"threshold": 70}, "`threshold`"),
        (NEWS, {"treshold": 0.7}, "Did you mean 'threshold'"),
        (NEWS, {"stance_model": "./nli"}, "no model folder"),
    ],
)
def test_a_mistake_leaves_the_study_as_it_was(study, news, options, message):
    def contents():
        return {path: path.read_bytes() for path in study.path.glob("[!.]*.*")}

    before = contents()
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.trace(study, news, **options)
    assert contents() == before
