import shutil

import pytest

import claimscope
from tests.planted import WordEncoder, WordStance
from tests.teaching.world import BEES, COAL, texts


@pytest.fixture(scope="session")
def _untaught(tmp_path_factory):
    path = tmp_path_factory.mktemp("untaught") / "study"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("claimscope.matching.stance.load_stance_model", lambda _: WordStance())
        claimscope.discover(texts(40, 0), path, codebook=[COAL, BEES], encoder=WordEncoder())
        claimscope.trace(path, texts(30, 1), speakers=False)
    return path


@pytest.fixture
def study(_untaught, tmp_path, monkeypatch):
    monkeypatch.setattr("claimscope.matching.stance.load_stance_model", lambda _: WordStance())
    return claimscope.Study(shutil.copytree(_untaught, tmp_path / "study"))
