"""Search gives the study's own verdicts."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from tests.planted import SUBJECTS, WordEncoder

pytestmark = pytest.mark.usefixtures("word_stance")

COAL, BEES, *_ = SUBJECTS.values()
VERDICT = ["agreement", "disagreement", "stance"]


def invented(seed, count, sentences):
    """No two sentences are the same."""
    random = np.random.default_rng(seed)
    parts = [*SUBJECTS.values(), "not", "maybe", "coal", "tea", "choirs", "rain"]
    return [
        " ".join(f"So {' '.join(random.choice(parts, 2))} w{n}x{k}." for k in range(sentences))
        for n in range(count)
    ]


@pytest.mark.parametrize(
    ("seed", "options"), [(0, {}), (1, {"cutoff": 0.7}), (2, {"threshold": 0.45})]
)
def test_the_news_gets_the_verdicts_of_trace(tmp_path, seed, options):
    encoder = WordEncoder()
    claimscope.discover(invented(9, 40, 1), tmp_path, method="kmeans", claims=4, encoder=encoder)
    with claimscope.edit_codebook(tmp_path) as codebook:
        codebook.merge(1, 2)
    study = claimscope.trace(tmp_path, invented(seed, 60, 5), **options)
    searched = {
        wording: claimscope.search(study, wording, top=999, encoder=encoder)
        for wording in (study.claims["statement"][0], COAL)
    }
    with claimscope.edit_codebook(study) as codebook:
        added = codebook.add(COAL)
    matches = claimscope.trace(study, **options).matches
    assert {"agree", "disagree"} <= set(searched[COAL]["stance"])
    columns = ["id", "start", "passage", "similarity", *VERDICT]
    for claim_id, found in zip((1, added), searched.values(), strict=True):
        assert found["similarity"].is_sorted(descending=True)
        traced = matches.filter(claim_id=claim_id).select(columns)
        both = found.select(columns).join(traced, on=["id", "start"], how="semi")
        assert_frame_equal(both, traced, check_row_order=False)
        assert set(found.join(traced, on=["id", "start"], how="anti")["stance"]) <= {"neither"}


def test_posts_are_searched_until_there_is_news(tmp_path):
    posts = invented(0, 200, 1)
    study = claimscope.discover(
        [*posts, *posts], tmp_path, codebook=[COAL, BEES], encoder=WordEncoder(), cutoff=0.7
    )
    found = claimscope.search(study, BEES, top=999)
    assert found["passage"].to_list() == [posts[int(number) - 1] for number in found["id"]]
    assert len(found) == 200
    placed = study.post_matches.filter(pl.col("row") < 200, claim_id=2)
    assert_frame_equal(
        found.filter(pl.col("stance") != "neither").select("id", *VERDICT),
        placed.select("id", *VERDICT),
        check_row_order=False,
    )
    with pytest.raises(ClaimscopeError, match="no articles yet"):
        claimscope.search(study, BEES, corpus="news")
    claimscope.trace(study, [f"The paper says {BEES}."])
    assert claimscope.search(study, BEES)["passage"].to_list() == [f"The paper says {BEES}."]
    assert_frame_equal(claimscope.search(study, BEES, corpus="posts", top=3), found.head(3))
    other = claimscope.search(study, BEES, corpus="posts", top=3, encoder="tfidf", stance=False)
    assert other["passage"].str.contains(BEES).all()
    assert other["stance"].is_null().all()
    shown = CliRunner().invoke(app, ["search", str(tmp_path), BEES, "--corpus", "posts", "-n", "1"])
    assert found["passage"][0] in shown.output, shown.exception


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"corpus": "posts"}, "Run `claimscope discover` first"),
        ({"corpus": "tweets"}, "`corpus` is one of posts, news"),
        ({"corpus": "posts", "news": [COAL]}, "Leave out `news`"),
    ],
)
def test_a_corpus_that_cannot_be_searched(tmp_path, options, message):
    study = claimscope.trace(tmp_path, [COAL], codebook=[COAL], encoder=WordEncoder())
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.search(study, COAL, **options)
