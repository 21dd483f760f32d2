"""Posts through the matcher, with a stance model whose every verdict is known."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from claimscope.matching import posts as post_texts
from claimscope.matching.applying_edits import place_posts_again
from claimscope.matching.prediction import pairs_to_fit
from claimscope.matching.unjudged import unjudged_rows
from claimscope.study.folder import updating
from tests.planted import SUBJECTS, WordEncoder, planted_posts

pytestmark = pytest.mark.usefixtures("word_stance")

COAL, BEES, BUSES, RIVER = SUBJECTS.values()
CODEBOOK = pl.DataFrame(
    {"claim_id": [7, 3, 20], "statement": [COAL, BEES, BUSES], "source": ["a", "b", None]}
)
SPECIAL = {
    "both": f"{COAL} and {BEES}",
    "copy": f"{COAL} and {BEES} https://example.org/a",
    "mixed": f"not {COAL}",
    "unsure": f"maybe {BUSES}",
    "close": "free buses fares",
    "blank": "🌍",
}
POSTS = pl.concat(
    [
        pl.DataFrame({"id": list(SPECIAL), "text": list(SPECIAL.values())}),
        planted_posts(5).drop("subject"),
    ]
)


def code(path, posts=POSTS, codebook=CODEBOOK, **options):
    return claimscope.discover(posts, path, codebook=codebook, encoder=WordEncoder(), **options)


@pytest.fixture
def study(tmp_path, word_stance):
    return code(tmp_path / "study")


def said(study, post):
    return study.post_matches.filter(id=post).select("claim_id", "stance").rows()


def reason(study, post):
    return study.assignments.filter(id=post)["reason"].item()


def sizes(study):
    """Also checks that the codebook and the two tables tell one story."""
    matches, assignments = study.post_matches, study.assignments
    assert matches["id"].equals(study.posts["id"].gather(matches["row"]))
    assert not matches.select("row", "claim_id").is_duplicated().any()
    made = matches.filter(stance="agree")
    placed = assignments.drop_nulls("claim_id").select("id", "claim_id")
    assert set(placed.rows()) <= set(made.select("id", "claim_id").rows())
    assert set(placed["id"]) == set(made["id"])
    assert assignments["reason"].is_null().equals(assignments["claim_id"].is_not_null())
    counted = dict(made.group_by("claim_id").len().rows())
    assert counted == {k: n for k, n in study.claims.select("claim_id", "size").rows() if n}
    return counted


def test_a_post_makes_several_claims_or_denies_one(study):
    assert said(study, "both") == said(study, "copy") == [(3, "agree"), (7, "agree")]
    assert said(study, "mixed") == [(7, "disagree")]
    assert said(study, "close") == said(study, "blank") == []
    assert sizes(study) == {7: 7, 3: 7, 20: 6}
    agreement = dict(study.post_matches.filter(claim_id=20)["id", "agreement"].rows())
    assert 0.6 < agreement.pop("unsure") < min(agreement.values())  # The prior raises it.
    assert [reason(study, post) for post in ("mixed", "close", "river0", "blank")] == [
        "denies the nearest claim",
        "does not state the nearest claim",
        "far from every claim",
        "only emoji or symbols",
    ]


def test_the_prior_never_turns_a_denial_into_a_repeat(study):
    placed = claimscope.assign(study, [f"maybe not {claim}" for claim in (COAL, BEES, BUSES)])
    assert placed["reason"].to_list() == ["denies the nearest claim"] * 3


def test_an_own_codebook_keeps_its_ids_and_columns_and_gains_evidence(study):
    assert study.claims.select(CODEBOOK.columns).rows() == CODEBOOK.rows()
    for claim in study.claims.iter_rows(named=True):
        assert claim["statement"] in claim["example_1"]
        assert set(claim["statement"].split()) & set(claim["keywords"].split(", "))
    assert "own codebook" in study.manifest["discover"]["methods"]
    again = code(study.path, codebook=[BEES, RIVER])
    assert sizes(again) == {3: 7, 21: 5}


def test_chatter_and_language_explain_only_a_post_with_no_claim(tmp_path):
    advert = "We are hiring an energy campaigner. Apply by Monday!"
    french = "Les pesticides tuent les abeilles dans les ruches, selon les chercheurs du pays."
    posts = [advert, "Thanks to everyone who came along last night", french, BEES]
    study = claimscope.discover(posts, tmp_path, codebook=["Hiring an energy campaigner", BEES])
    assert study.assignments.select("claim_id", "reason").rows() == [
        (1, None),
        (None, "chatter: thanks or greetings"),
        (None, "in a language that the stance model does not know"),
        (2, None),
    ]


def test_a_corpus_full_of_chatter_doubts_more_and_a_new_month_leaves_that_alone(tmp_path):
    def doubted_below(posts, name, **options):
        study = claimscope.discover(posts, tmp_path / name, codebook=[BEES], **options)
        return study.scan("matcher/posts.parquet").collect()["doubted_below"].item()

    claims = [f"Pesticides must be banned because they kill {n} kinds of bee." for n in range(6)]
    thanks = [f"Thanks to all {n} of you who came along last night" for n in range(6)]
    assert doubted_below(claims + thanks, "mixed") == 0.6
    assert doubted_below(claims, "plain") == doubted_below(thanks, "plain", add=True) == 0.45


def test_the_estimate_counts_the_fit_and_then_the_shortlists(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("claimscope.encoders.forecast.LONG", 40)
    caplog.set_level("INFO", "claimscope")
    code(tmp_path, planted_posts(500))
    fitting, placing = (line for line in caplog.messages if line.startswith("Estimate"))
    assert f"judge about {round(3 * pairs_to_fit('posts', 2000), -1):,} pairs" in fitting
    assert "to judge about" in placing


def test_the_cutoff_is_kept_for_edits_and_new_posts(tmp_path):
    study = code(tmp_path, cutoff=0.9)
    assert study.manifest["discover"]["settings"]["cutoff"] == 0.9
    assert said(study, "unsure") == []
    with claimscope.edit_codebook(study) as codebook:
        codebook.add(RIVER)
    assert sizes(study) == {7: 7, 3: 7, 20: 5, 21: 5}
    assert claimscope.assign(study, [f"maybe {COAL}", COAL])["claim_id"].to_list() == [None, 7]


def test_merged_claims_count_a_post_once_and_come_back(study):
    before = study.post_matches
    with claimscope.edit_codebook(study) as codebook:
        codebook.merge(3, 7)
        codebook.drop(20)
    assert sizes(study) == {3: 12}
    assert said(study, "mixed") == [(3, "disagree")]
    assert reason(study, "buses0") == "its claim was dropped"
    with claimscope.edit_codebook(study) as codebook:
        codebook.drop(3)
    assert sizes(study) == {}
    with claimscope.edit_codebook(study) as codebook:
        for claim_id in (3, 7, 20):
            codebook.restore(claim_id)
    assert_frame_equal(study.post_matches, before)


def test_a_split_claims_posts_are_judged_against_its_parts(study):
    with claimscope.edit_codebook(study) as codebook:
        assert codebook.split(7, ["end coal subsidies mines and", "coal wcoal1"]) == [21, 22]
    assert sizes(study) == {3: 7, 20: 6, 21: 2, 22: 1}


def test_keep_all_gives_the_nearest_claim_to_a_post_that_does_not_deny_it(tmp_path):
    study = code(tmp_path, keep_all=True)
    assert study.assignments.drop_nulls("reason")["id"].to_list() == ["mixed", "blank"]
    assert study.post_matches.filter(id="close").drop("row", "id").rows() == [
        (20, None, None, "agree")
    ]
    assert sum(sizes(study).values()) == len(POSTS)  # Two have none, and two make two.


def test_with_keep_all_only_a_dropped_claims_own_posts_lose_it(tmp_path):
    study = code(tmp_path, keep_all=True)
    held = study.assignments.filter(claim_id=7)["id"]
    with claimscope.edit_codebook(study) as codebook:
        codebook.drop(7)
    assert set(study.assignments.filter(reason="its claim was dropped")["id"]) <= set(held)
    assert study.assignments.filter(id="mixed")["claim_id"].item() is None


def test_plain_clustering_has_a_match_for_each_assigned_post(study):
    plain = claimscope.discover(POSTS, study, method="kmeans", claims=4, encoder=WordEncoder())
    assert sum(sizes(plain).values()) == len(POSTS) - 1
    assert plain.post_matches["agreement"].is_null().all()
    assert not plain.has("matcher/posts.parquet")


@pytest.mark.parametrize("seed", range(3))
def test_a_verdict_depends_on_no_order_batch_or_company(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    parts = [COAL, BEES, BUSES, RIVER, "not", "maybe", "coal", "free buses", "tea"]
    texts = [f"{' '.join(random.choice(parts, 3))} w{n % 250}" for n in range(300)]
    posts = pl.DataFrame({"id": [f"p{n}" for n in range(300)], "text": texts})
    first = code(tmp_path / "a", posts, keep_all=seed == 2)
    assert len(sizes(first)) == 3
    monkeypatch.setattr(post_texts, "_TEXTS_AT_ONCE", 37)
    second = code(tmp_path / "b", posts[random.permutation(300)], keep_all=seed == 2)
    assert_frame_equal(first.claims, second.claims)
    assert_frame_equal(
        first.post_matches.drop("row"), second.post_matches.drop("row"), check_row_order=False
    )
    some = np.sort(random.choice(300, 9, replace=False))
    placed = claimscope.assign(first, posts[some]).drop("text", "statement")
    assert_frame_equal(placed, first.assignments[some])


def test_every_later_step_works_on_an_own_codebook(tmp_path):
    news = [f"{BEES}. Tea followed.", f"Not {COAL}."]
    study = claimscope.run(
        POSTS, news, tmp_path / "study", codebook=CODEBOOK, encoder=WordEncoder(), cutoff=0.55
    )
    assert [study.manifest[step]["settings"]["cutoff"] for step in ("discover", "trace")] == [
        0.55,
        0.55,
    ]
    assert study.matches.filter(stance="agree")["claim_id"].to_list() == [3]
    assert "own codebook" in study.file("report.html").read_text("utf-8")
    levels = claimscope.claim_levels(study)
    assert levels["claim_id"].equals(study.assignments["claim_id"])
    assert levels["variant_id"].is_null().equals(levels["claim_id"].is_null())
    (sheet,) = claimscope.intrusion_test(study, 2, tmp_path / "test.csv")
    assert sheet.exists()


def test_the_command_line_codes_posts(tmp_path):
    POSTS.write_csv(tmp_path / "posts.csv")
    CODEBOOK.write_csv(tmp_path / "own.csv")
    files = [tmp_path / "posts.csv", "-o", tmp_path / "study", "--codebook", tmp_path / "own.csv"]
    result = CliRunner().invoke(app, ["discover", *map(str, files), "--encoder", "tfidf"])
    assert "3 claims; 18 of 26 posts make one." in result.output, result.exception


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kmeans"}, "`method` is for finding claims"),
        ({"claims": 3}, "`claims` is for finding claims"),
        ({"cutoff": 1.5}, "`cutoff` is a probability"),
        ({"codebook": []}, "holds no statements"),
        ({"codebook": "missing.csv"}, "missing.csv"),
        ({"codebook": ["Die Abgase schädigen die Lungen unserer Kinder sehr."]}, "language"),
    ],
)
def test_a_mistake_makes_no_study(tmp_path, options, message):
    with pytest.raises(ClaimscopeError, match=message):
        code(tmp_path / "study", **options)
    assert not (tmp_path / "study").exists()


def test_a_released_study_moves_to_the_matcher_when_its_posts_are_next_placed(tmp_path):
    released = Path(__file__).parents[1] / "released/0.1.0/study"
    study = claimscope.Study(shutil.copytree(released, tmp_path / "study"))
    before, statement = study.assignments, study.claims["statement"][0]
    assert claimscope.assign(study, [statement])["claim_id"].to_list() == [1]
    assert_frame_equal(claimscope.Study(study).assignments, before)
    with claimscope.edit_codebook(study) as codebook:
        codebook.drop(2)
    moved = claimscope.Study(study)
    assert sizes(moved)[1]
    record = moved.manifest["discover"]
    assert record["stance_model"]["fingerprint"] == "words"
    assert "shortlist" in record["methods"]
    assert "judged against" not in record["methods"]


def test_a_released_studys_unreadable_posts_leave_its_totals_when_they_are_placed_again(
    tmp_path, monkeypatch
):
    released = Path(__file__).parents[1] / "released/0.1.0/study"
    study = shutil.copytree(released, tmp_path / "study")
    monkeypatch.setattr(
        "claimscope.matching.languages.detect_languages",
        lambda texts: ["de" if "river" in text.lower() else "en" for text in texts],
    )
    with updating(study) as draft:
        place_posts_again(draft)
    texts = claimscope.Study(study).posts["text"][unjudged_rows(claimscope.Study(study), "posts")]
    assert len(texts) and texts.str.contains("(?i)river").all()
