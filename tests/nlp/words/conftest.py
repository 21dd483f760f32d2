import numpy as np
import pytest

from claimscope.nlp.words.vectors import WordVectors


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Loaded vectors are kept here, and not in the user's cache."""
    monkeypatch.setattr("claimscope.nlp.words.disk_cache.user_cache", lambda: tmp_path / "cache")


@pytest.fixture
def royals():
    """Invented vectors, with axes for rank, sex and age."""
    table = {
        "man": [1, 0, 1, 0],
        "woman": [1, 0, -1, 0],
        "king": [1, 2, 1, 0],
        "King": [1, 2, 1, 0.1],
        "queen": [1, 2, -1, 0],
        "boy": [1, 0, 1, 2],
        "girl": [1, 0, -1, 2],
        "New_York": [-1, 0.5, 0, 0],
    }
    return WordVectors(table, np.array(list(table.values())))
