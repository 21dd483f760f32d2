"""Ranking every text for a draw."""

import polars as pl
import pytest

import claimscope
from claimscope.validation import ranking


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("background", [1, 20])
def test_a_bag_of_words_with_no_spread_is_ranked(tmp_path, monkeypatch, background):
    monkeypatch.setattr(ranking, "_BACKGROUND_TEXTS", background)
    news = ["Bees die.", "Bees die!", "bees die", *["Coal burns."] * (background == 1)]
    study = claimscope.trace(
        tmp_path / "study", news, codebook=["Bees die"], encoder="counts", stance=False
    )
    (sheet,) = claimscope.sample(study, 3, tmp_path / "sheet.csv")
    assert pl.read_csv(sheet).height > 0
