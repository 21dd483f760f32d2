import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def original():
    """The release's files, only to be read."""
    return Path(__file__).parent / "0.1.0"


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


@pytest.fixture
def outputs(original):
    return json.loads((original / "outputs.json").read_text("utf-8"))
