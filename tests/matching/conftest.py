import pytest

from tests.planted import WordStance


@pytest.fixture
def word_stance(monkeypatch):
    monkeypatch.setattr("claimscope.matching.stance.load_stance_model", lambda _: WordStance())
