import numpy as np
import pytest

from claimscope.encoders.loading import load_encoder
from claimscope.matching.stance import likeness, load_judge


def test_coverage_is_the_share_of_the_claims_content_words_in_the_text():
    claims = ["The bats of Australia eat figs", "It is so"]
    texts = ["An Australian bat flew past.", "It is so"]
    assert likeness(load_encoder(), claims, texts)[:, 1].tolist() == [0.5, 0]


def test_a_stance_is_named_only_from_its_cutoff(monkeypatch):
    judge = load_judge()
    monkeypatch.setattr(judge.model, "cutoffs", np.array([0.6, 0.3]))
    scores = np.array([[0.61, 0.31, 0.08], [0.55, 0.05, 0.4], [0.1, 0.35, 0.55]], np.float32)
    monkeypatch.setattr(judge, "judge", lambda claims, texts: scores)
    found = judge.stance_columns(["Ban cars"] * 3, ["Cars must go."] * 3)
    assert found["stance"].to_list() == ["agree", "neither", "disagree"]
    assert found["agreement"].to_list() == pytest.approx([0.61, 0.55, 0.1])


def test_a_claims_final_full_stop_changes_nothing_that_the_adapter_reads():
    claims = ["Glaciers are melting", "Glaciers are melting.", "Glaciers are melting!"]
    model = load_judge().model
    # One at a time, since a matrix library rounds a row by its place in the batch.
    logits = np.vstack([model.logits([claim], ["The ice is retreating fast."]) for claim in claims])
    assert (logits == logits[0]).all()
