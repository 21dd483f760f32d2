import json
import shutil

import polars as pl
import pytest
from scipy import stats

import claimscope
from claimscope import ClaimscopeError
from claimscope.enrichment.tables import framing_means
from tests.nlp.framing.tiny import tiny_masked_model
from tests.reporting.reading import sections, source, text

NEWS = pl.DataFrame(
    [
        ("own", "Post", "Tidal barrages protect the coast. They are a wonderful thing."),
        ("said", "Post", "It rained all day. Tidal barrages protect the coast, Ann Whitlock said."),
        ("quote", "Sun", "“Tidal barrages do not protect the coast. They fail,” Tom Marsh said."),
        ("other", "Sun", "The choir sang twice on Sunday. Tea followed."),
    ],
    ["id", "outlet", "text"],
    orient="row",
)


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("enriched") / "study"
    return claimscope.trace(folder, NEWS, codebook=["Tidal barrages protect the coast"])


@pytest.fixture
def study(traced, tmp_path):
    return shutil.copytree(traced.path, tmp_path / "study")


def test_tracing_credits_each_passage_to_the_sentence_that_takes_the_side(traced):
    sided = traced.matches.filter(pl.col("stance") != "neither")
    assert sided.select("id", "stance", "voice", "speaker").rows() == [
        ("own", "agree", "own", None),
        ("said", "agree", "reported", "Ann Whitlock"),
        ("quote", "disagree", "quoted", "Tom Marsh"),
    ]
    counts = pl.read_csv(traced.file("estimates/speakers.csv"))
    assert counts.filter(speaker="Tom Marsh").select("stance", "articles").rows() == [
        ("disagree", 1)
    ]


def test_tracing_again_parses_nothing(study, traced, monkeypatch):
    monkeypatch.setattr("claimscope.actors.speakers._parse", None)
    assert claimscope.trace(study).matches.equals(traced.matches)


def test_the_report_names_speakers_unless_it_is_for_sharing(study):
    page = text(source(claimscope.report(study, figures="none")))
    assert "Own voice 1 of 2 repeating articles" in page
    assert "Said by Ann Whitlock (1)" in page and "Denied by Tom Marsh (1)" in page
    shared = claimscope.report(study, source_text=False)
    assert "Own voice 1 of 2" in text(source(shared))
    for file in (shared.path, *shared.figures):
        assert "Whitlock" not in source(file) and "Marsh" not in source(file)


def test_scores_are_added_shown_remembered_and_taken_away(study, tmp_path, monkeypatch):
    (tmp_path / "masked").mkdir()
    model = tiny_masked_model(tmp_path / "masked")
    options = {"mentions": "barrage*", "metaphor_model": model}
    matches = claimscope.enrich(study, sentiment=True, **options).matches
    alone = claimscope.sentiment(matches["passage"].to_list())["sentiment"]
    assert matches["sentiment"].to_list() == pytest.approx(alone.to_list(), abs=1e-3)
    assert matches["mentions"].to_list() == [1, 1, 1] and (matches["metaphor_flood"] > 0).all()
    report = claimscope.report(study)
    assert "tone" in sections(report)
    assert {"sentiment-outlets", "metaphors-claims"} <= {file.stem for file in report.figures}
    assert str(tmp_path) not in json.dumps(claimscope.Study(study).manifest)

    assert claimscope.trace(study).matches.equals(matches)
    with (
        monkeypatch.context() as elsewhere,
        pytest.raises(ClaimscopeError, match="`metaphor_model`"),
    ):
        elsewhere.setenv("CLAIMSCOPE_CACHE", str(tmp_path / "another machine"))
        claimscope.trace(study)
    assert claimscope.trace(study, metaphor_model=model).matches.equals(matches)
    plain = claimscope.enrich(study, sentiment=False, speakers=False, mentions="none")
    assert plain.matches.columns[-1] == "row" and not plain.has("estimates/framing.csv")


def test_a_study_with_no_matches_can_be_enriched(study):
    empty = claimscope.trace(study, NEWS[3:], replace=True, sentiment=True, threshold=0.9)
    assert empty.matches.is_empty() and "speaker" in empty.matches.columns
    assert not {"voices", "tone"} & set(sections(claimscope.report(study, figures="none")))


def test_a_step_removes_a_report_that_it_outdates(study, caplog):
    claimscope.report(study, figures="none")
    claimscope.trace(study)
    assert "earlier results" not in caplog.text
    claimscope.trace(study, NEWS[1:])
    assert "showed earlier results" in caplog.text and not (study / "report.html").exists()


def test_each_article_counts_once_and_so_does_a_passage_with_two_claims():
    matches = pl.DataFrame(
        [(1, 0, 0, 0.1), (1, 0, 9, 0.3), (2, 0, 9, 0.3), (1, 1, 0, -0.1), (1, 2, 0, 0.0)],
        ["claim_id", "row", "start", "sentiment"],
        orient="row",
    ).with_columns(group=pl.lit("Post"))
    whole = framing_means(matches).filter(pl.col("claim_id").is_null(), group="Post")
    low, high = stats.ttest_1samp([0.2, -0.1, 0.0], 0).confidence_interval()
    found = whole.select("articles", "mean", "mean_low", "mean_high").row(0)
    assert found == pytest.approx((3, 0.1 / 3, low, high))
