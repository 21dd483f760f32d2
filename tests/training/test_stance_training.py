import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from benchmarks.stance_quality import argkp_figures, calibration_error
from training.stance.passages import FOLDER, Claim, Example, worded_pairs, written_examples


def test_argkp_figures_follow_their_definition():
    # Each argument's own side scores 0.9 to 0.4; the better half is a miss, a match, uncoded.
    own = pl.DataFrame(
        {"arg_id": range(6), "score": np.linspace(0.9, 0.4, 6), "label": [0, 1, None, 1, 1, 1]}
    ).with_columns(same_side=True)
    other = own.with_columns(score=0.45, same_side=False)
    pairs = pl.concat([own, other]).with_columns(topic=pl.lit("zoos"), stance_of_text=1)
    strict, relaxed, wrong_side = argkp_figures(pairs, "score").values()
    assert strict == pytest.approx(1 / 2 * 1 / 3)
    assert relaxed == pytest.approx((1 / 2 + 2 / 3) / 2 * 2 / 3)
    assert wrong_side == pytest.approx(1 / 6)


def test_calibration_error_is_the_gap_between_probability_and_frequency():
    outcomes = np.array([1, 0, 0, 0])
    assert calibration_error(np.full(4, 0.25), outcomes) == 0
    assert calibration_error(np.full(4, 1.0), outcomes) == pytest.approx(0.75)


def test_the_opposite_wording_swaps_the_sides():
    claim = Claim("Ban cars", "Cars must go", "Keep cars")
    pairs = worded_pairs([Example(claim, "No more cars!", "agree", False)] * 40, random.Random(0))
    sides = {wording: np.argmax(target) for wording, _, target in pairs.iter_rows()}
    assert sides == {"Ban cars": 0, "Cars must go": 0, "Keep cars": 1}


def test_written_passages_are_paired_with_their_group_and_held_out_whole():
    examples = written_examples()
    labels = {e.claim.statement: e.label for e in examples if e.text.startswith("without captive")}
    assert labels["Zoos protect endangered species"] == "agree"
    assert labels["Zoos are educational"] == "neither"
    assert labels["Zoos are cruel to animals"] == "partly disagree"
    held_out, trained = ({e.text for e in examples if e.held_out == kept} for kept in (True, False))
    assert held_out
    assert not held_out & trained


def test_no_benchmark_claim_was_trained_or_calibrated_on():
    benchmark = pl.read_csv(Path(__file__).parents[2] / "benchmarks" / "environmental_claims.csv")
    seen = " ".join(path.read_text("utf-8") for path in FOLDER.rglob("*.*")).lower()
    assert "ban fracking" in seen
    assert [claim for claim in benchmark["statement"] if claim.lower() in seen] == []


@pytest.mark.torch
def test_the_saved_adapter_runs_in_the_product_as_it_did_in_training(tmp_path, monkeypatch):
    import torch

    from claimscope.matching.stance_model import load_stance_model
    from training.stance.adapter import save_adapter
    from training.stance.network import Network

    torch.manual_seed(0)
    network = Network(torch.float32)
    claims = ["Wind farms lower bills", "Ban coal"]
    texts = ["Wind farms do not lower anyone's bills, he said.", "Coal must go."]
    untuned = network.predict(claims, texts)
    for name, tensor in network.learned.items():
        if name.endswith("lora_b"):
            tensor.data.normal_(std=0.02)
    tuned = network.predict(claims, texts)
    assert np.abs(tuned - untuned).max() > 0.1

    save_adapter(
        network, np.eye(3, 6, dtype=np.float32), (0.5, 0.5), tmp_path / "adapter.safetensors"
    )
    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    model = load_stance_model(tmp_path / "adapter.safetensors")
    features = np.column_stack([model.logits(claims, texts), np.ones((2, 2))])
    np.testing.assert_allclose(model.calibration(features), tuned, atol=0.01)
