import pytest

from training.relations.carb import curve, overlap


def test_the_score_of_a_case_worked_by_hand():
    gold = [("the mine", "leaks", "oil"), ("the mine", "leaks", "gas")]
    predicted = [("mine", "leaks", "oil and gas"), ("the mine", "smells", "oil")]
    # The first shares 3 of its 5 tokens with either tuple, and 3 of each tuple's 4.
    scores = curve([overlap(predicted, gold)], [[0.9, 0.4]])
    assert scores[:, :3].ravel().tolist() == pytest.approx([0.9, 0.6, 0.75, 0.4, 0.3, 0.75])
