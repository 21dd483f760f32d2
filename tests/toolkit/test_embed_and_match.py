import numpy as np
import pandas as pd
import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError
from tests.planted import WordEncoder

TEXTS = [
    "Mend the sea wall",
    "",
    "RT @pier: Mend the sea wall https://example.org",
    "Mend the sea wall",
]


def test_embed_gives_a_unit_vector_for_every_row_as_given(tmp_path):
    vectors = claimscope.embed(TEXTS, tmp_path / "v.npy")
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    np.testing.assert_array_equal(np.load(tmp_path / "v.npy"), vectors)
    np.testing.assert_array_equal(vectors[0], vectors[3])
    assert vectors[0] @ vectors[2] < 0.95
    claimscope.embed(pd.DataFrame({"Text": TEXTS}), tmp_path / "v.csv")
    np.testing.assert_allclose(pl.read_csv(tmp_path / "v.csv").drop("id"), vectors, atol=1e-7)
    claimscope.embed(TEXTS, tmp_path / "v.parquet")
    np.testing.assert_array_equal(pl.read_parquet(tmp_path / "v.parquet")["vector"], vectors)


def test_embed_refuses_a_bad_output_before_any_work(tmp_path):
    encoder = WordEncoder()
    with pytest.raises(ClaimscopeError, match=r"\.npy"):
        claimscope.embed(TEXTS, tmp_path / "v.pkl", encoder=encoder)
    assert not encoder.seen


def test_an_interrupted_embed_resumes_and_tidies_up(tmp_path):
    class Stops(WordEncoder):
        fingerprint, limit = "words", 1

        def encode(self, texts):
            if len(self.seen) >= self.limit:
                raise KeyboardInterrupt
            return super().encode(texts)

    texts, encoder = [f"t{n}" for n in range(2100)], Stops()
    with pytest.raises(KeyboardInterrupt):
        claimscope.embed(texts, tmp_path / "v.npy", encoder=encoder)
    encoder.limit = 9999
    claimscope.embed(texts, tmp_path / "v.npy", encoder=encoder)
    assert encoder.seen == texts
    assert [path.name for path in tmp_path.iterdir()] == ["v.npy"]


def test_a_sentence_and_its_negation_get_opposite_stances():
    fact, demand = "Tidal barrages protect the coast", "Ban cars from the old town"
    cases = [
        (fact, "Tidal barrages protect the coast.", "agree"),
        (fact, "Tidal barrages do not protect the coast.", "disagree"),
        (fact, "The barrage's visitor centre reopens in May.", "neither"),
        (
            demand,
            'Shopkeepers met on Monday. "Cars must be kept out of the old town," one said.',
            "agree",
        ),
        (
            demand,
            "It would be a mistake to ban cars from the old town, the mayor said.",
            "disagree",
        ),
    ]
    scored = claimscope.match(pl.DataFrame(cases, ["Claim", "TEXT", "stance"], orient="row"))
    assert scored["stance"].to_list() == scored["stance_original"].to_list()
    assert scored["similarity"][1] > 0.7
    assert (scored["agreement"] + scored["disagreement"]).is_between(0, 1.0001).all()


def test_match_keeps_rows_that_it_cannot_judge_and_says_so(caplog):
    german = "Die Gemeinde will den alten Hafen nicht für Kreuzfahrtschiffe ausbauen lassen."
    pairs = pl.DataFrame({"claim": "Expand the harbour", "text": [german, None, "Expand it now"]})
    assert claimscope.match(pairs)["stance"].is_null().to_list() == [True, True, False]
    assert "1 of 3 pairs are in a language" in caplog.text
    with pytest.raises(ClaimscopeError, match="`stance_model`"):
        claimscope.match(pairs.head(1), encoder="tfidf", stance_model="claimscope-stance")


def test_a_model_without_entailment_labels_is_refused():
    pairs = pl.DataFrame({"claim": ["a"], "text": ["b"]})
    with pytest.raises(ClaimscopeError, match="cannot tell agreement from denial"):
        claimscope.match(pairs, stance_model="sentence-transformers/all-MiniLM-L6-v2")
