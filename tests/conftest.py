import os
import shutil

import pytest

from benchmarks.simulated_study import build_study, ranking_by
from benchmarks.simulated_world import Plan
from claimscope.transformer.hub import LONGEST_WAIT
from tests.planted import WordStance

# The reference libraries download for themselves, and so need the limit that claimscope sets.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 0) > LONGEST_WAIT:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(LONGEST_WAIT)

# Undemanding in size, because every change to a study estimates it again.
TINY = Plan(claims=4, posts=600, articles=1500, days=60, accounts=3, outlets=2)


@pytest.fixture(scope="session")
def _built(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulated") / "study"
    return path, build_study(path, TINY, event=None)


@pytest.fixture
def truth(_built):
    return _built[1]


@pytest.fixture
def simulated(_built, tmp_path):
    with ranking_by(_built[1]):
        yield shutil.copytree(_built[0], tmp_path / "study")


@pytest.fixture
def word_stance(monkeypatch):
    monkeypatch.setattr("claimscope.matching.stance.load_stance_model", lambda _: WordStance())


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
