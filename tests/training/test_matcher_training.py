import re

import numpy as np
import polars as pl
import pytest

from benchmarks.repeats import score
from benchmarks.stance_quality import argkp_figures, calibration_error
from training.matcher.corpora import TEST_SUBJECTS
from training.matcher.examples import FOLDER, HELD_OUT, Family, labels_of, written_examples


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


def test_a_loose_label_counts_neither_for_nor_against():
    labels = pl.DataFrame(
        [
            (0, 1, "agree", "clear"),
            (1, 1, "agree", "loose"),
            (2, 2, "agree", "clear"),
            (3, None, None, None),
        ],
        ["row", "claim_id", "label", "strength"],
        orient="row",
    )
    found = pl.DataFrame(
        {"row": [0, 0, 1, 3, 3, 9], "claim_id": [1, 1, 1, 1, 2, 1], "stance": "agree"}
    )
    expected = [1 / 3, 1 / 2, 2 / 5, (2 / 3 + 0) / 2, 3 / 2]
    assert list(score(labels, found).values()) == pytest.approx(expected)


def test_the_opposite_swaps_the_sides_and_a_near_miss_takes_neither():
    family = Family.of(("Ban cars", "Cars must go"), "Keep cars", "Ban bicycles")
    sides = {
        example.claim.wordings[0]: np.argmax([*example.target, 1 - sum(example.target)])
        for example in family.examples("No more cars!", "agree", 1)
    }
    assert sides == {"Ban cars": 0, "Keep cars": 1, "Ban bicycles": 2}


def test_written_passages_are_paired_with_their_whole_group():
    examples = [e for e in written_examples() if e.text.startswith("without captive")]
    agreement = {example.claim.wordings[0]: example.target[0] for example in examples}
    assert agreement["Zoos protect endangered species"] > 0.9
    assert agreement["Zoos are educational"] < 0.1


def test_every_code_names_a_claim_of_its_subject():
    claims = set(pl.read_csv(FOLDER / "codebooks.csv")["subject", "claim_id"].rows())
    for name in ("coded.csv", "invented.csv"):
        texts = pl.read_csv(FOLDER / name)["subject", "codes"].rows()
        assert {(subject, n) for subject, codes in texts for n in labels_of(codes)} <= claims
    assert set(HELD_OUT) <= {subject for subject, _ in claims}
    assert not any(re.search(TEST_SUBJECTS, subject) for subject, _ in claims)


@pytest.mark.torch
def test_the_saved_adapter_runs_in_the_product_as_it_did_in_training(tmp_path, monkeypatch):
    import torch

    from claimscope.matching.stance_model import load_stance_model
    from claimscope.transformer.hub import ModelFiles
    from training.matcher.fitting import Tokens, read
    from training.matcher.network import Network
    from training.matcher.prepared import BASES, save

    base = ModelFiles(BASES["stance"])
    assert base.find("model.safetensors") and base.find("tokenizer.json")
    claims = ["wind farms lower bills", "ban coal"]
    texts = ["wind farms do not lower anyone's bills, he said. " * 14, "coal must go."]
    tokens = Tokens(base.folder, texts, 256), Tokens(base.folder, claims, 32)
    network, pairs = Network(base.folder), (np.arange(2), np.arange(2))
    untuned = read(network, *tokens, *pairs).numpy()
    torch.manual_seed(0)
    for weight in network.weights.values():
        if weight.requires_grad:
            weight.data += 0.003 * torch.randn_like(weight)
    arrays = network.round_to_adapter()
    tuned = read(network, *tokens, *pairs).numpy()
    assert np.abs(tuned - untuned).max() > 0.1

    save(arrays, "stance", tmp_path / "adapter.safetensors")
    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    model = load_stance_model(tmp_path / "adapter.safetensors")
    np.testing.assert_allclose(model.calibration(model.logits(claims, texts)), tuned, atol=0.01)
