import numpy as np
import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError
from claimscope.matching.passages import scan_pairs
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


@pytest.fixture
def study(tmp_path):
    return claimscope.trace(tmp_path / "study", NEWS, codebook=CLAIMS)


def test_a_written_codebook_is_traced_with_stances_and_offsets(study):
    found = study.matches
    expected = [("yes", 1, "agree"), ("no", 1, "disagree"), ("cars", 2, "agree")]
    assert found.select("id", "claim_id", "stance").rows() == expected
    for row, start, end, passage in found.select("row", "start", "end", "passage").rows():
        assert NEWS["text"][row][start:end] == passage
    whole = study.trends.filter(claim_id=1, corpus="news", group="(all)", period="(all)")
    assert whole.select("total", "agree", "disagree").rows() == [(4, 1, 1)]
    pairs = pl.DataFrame(
        {"claim": [CLAIMS[n - 1] for n in found["claim_id"]], "text": found["passage"]}
    )
    np.testing.assert_allclose(claimscope.match(pairs)["agreement"], found["agreement"], atol=1e-5)


def test_another_threshold_embeds_nothing_and_an_edit_rejudges_one_claim(study, caplog):
    caplog.set_level("INFO", "claimscope")
    claimscope.trace(study, NEWS, threshold=0.6)
    assert "Embedded 0 new passages and judged 0 new pairs" in caplog.text
    sheet = study.file("claims.csv")
    sheet.write_text(sheet.read_text("utf-8").replace("Ban cars from", "Keep cars out of"), "utf-8")
    claimscope.trace(study)
    assert "Embedded 0 new passages and judged 1 new pairs" in caplog.text


def test_without_stance_a_denial_matches_too(study):
    plain = claimscope.trace(study, stance=False).matches
    assert "no" in plain["id"]
    assert plain["stance"].is_null().all()


def test_near_misses_are_what_a_lower_threshold_adds(study):
    before, near = study.matches, pl.concat(scan_pairs(study, 0.02))
    lower = claimscope.trace(study, threshold=0.02, stance=False).matches
    key = ["row", "start", "claim_id"]
    assert len(near)
    assert sorted(before[key].rows() + near[key].rows()) == sorted(lower[key].rows())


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
    assert len(claimscope.trace(tmp_path, codebook=CLAIMS).matches) == 3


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
