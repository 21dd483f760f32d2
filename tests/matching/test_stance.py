from pathlib import Path

import numpy as np
import polars as pl
import pytest

import claimscope
from claimscope.matching.languages import (
    MULTILINGUAL_ENCODER,
    MULTILINGUAL_STANCE_MODEL,
    for_language,
)
from claimscope.matching.options import ModelOptions
from claimscope.matching.stance import from_log_odds, load_judge, stance_table, with_priors

GERMAN = "Die Regierung muss die Grenzen jetzt schließen, sagte der Minister am Montag."
ENGLISH = "The minister said on Monday that the borders must be closed."


def test_the_shipped_model_gives_its_pinned_probabilities():
    """The pairs are invented, and ``expected`` is model-labelled by the coding rule."""
    pinned = pl.read_csv(Path(__file__).parent / "pinned_pairs.csv")
    found = claimscope.match(pinned.select("claim", "text"))
    sides = ["agreement", "disagreement"]
    # Each processor quantises the model in its own way.
    shifts = np.abs(found[sides].to_numpy() - pinned[sides].to_numpy())
    assert shifts.mean() < 0.02
    assert shifts.max() < 0.2
    assert (found["stance"] == pinned["expected"]).mean() > 0.85
    framed = found.filter(pl.col("text").str.contains(r"^FALSE:|\? Rubbish"))
    assert framed["stance"].to_list() == ["disagree"] * 2


def test_a_verdict_before_a_claim_denies_it_and_capitals_change_nothing():
    claim = "Wind farms raise energy bills."
    texts = [claim, claim.upper(), *(f"{label}: {claim}" for label in ("FALSE", "MYTH", "FACT"))]
    found = claimscope.match(pl.DataFrame({"claim": claim, "text": texts}))
    assert found["stance"].to_list() == ["agree", "agree", "disagree", "disagree", "agree"]
    assert found["agreement"][0] == pytest.approx(found["agreement"][1])


def test_the_likelier_side_is_named_from_the_cutoff():
    scores = [[0.61, 0.31, 0.08], [0.25, 0.05, 0.7], [0.32, 0.35, 0.33], [np.nan] * 3]
    found = stance_table(np.array(scores, np.float32), 0.3)
    assert found["stance"].to_list() == ["agree", "neither", "disagree", None]
    assert found["agreement"].to_list() == pytest.approx([0.61, 0.25, 0.32, None])


def test_nearness_makes_a_doubtful_denial_count_and_cannot_overrule_a_plain_one():
    doubtful, plain = [0.05, 0.2, 0.75], [0.1, 0.6, 0.3]
    readings = np.array([doubtful, doubtful, plain], np.float32)
    decided = with_priors(readings, np.array([-1.0, -1.0, 5.0]), np.array([-1.0, 1.5, 0.0]))
    assert stance_table(from_log_odds(decided), 0.3)["stance"].to_list() == [
        "neither",
        "disagree",
        "disagree",
    ]


def test_capitals_and_a_claims_final_full_stop_change_nothing_that_the_model_reads():
    claims = ["Glaciers are melting", "GLACIERS ARE MELTING.", "Glaciers Are Melting!"]
    texts = ["The ice is retreating.", "the ice is retreating.", "THE ICE IS RETREATING."]
    model = load_judge().model
    # One at a time, since a matrix library rounds a row by its place in the batch.
    logits = np.vstack([model.logits([c], [t]) for c, t in zip(claims, texts, strict=True)])
    assert (logits == logits[0]).all()


def test_a_corpus_in_another_language_gets_the_models_that_were_left_open(caplog):
    german = [f"{GERMAN} {n}" for n in range(6)] + [ENGLISH]
    both = ModelOptions(encoder=MULTILINGUAL_ENCODER, stance_model=MULTILINGUAL_STANCE_MODEL)
    assert for_language(ModelOptions(), german) == both
    assert "downloaded" in caplog.text
    named = for_language(ModelOptions(encoder="tfidf"), german, stance=False)
    assert named == ModelOptions(encoder="tfidf")
    assert for_language(ModelOptions(), [GERMAN, ENGLISH, f"{ENGLISH}!"]) == ModelOptions()
