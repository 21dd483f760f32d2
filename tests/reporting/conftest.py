"""One small study, made by the real models from part of the example and some awkward rows."""

import shutil
from importlib.resources import files

import polars as pl
import pytest

import claimscope
from tests.reporting.reading import MARKUP


def _example(name, words):
    table = pl.read_csv((files("claimscope") / "example" / name).read_bytes())
    return table.filter(pl.col("text").str.contains(f"(?i){words}"))


@pytest.fixture(scope="session")
def posts():
    table = _example("posts.csv", "sewage|bees|peat|thank")
    # Every post about bees, and so that claim's statement and quotes, holds markup and a formula.
    bees = pl.col("text").str.contains("(?i)bees")
    return table.with_columns(
        text=pl.when(bees).then(pl.format("={} {}", "text", pl.lit(MARKUP))).otherwise("text"),
        group=pl.col("group").replace("Friends of the Ottle", MARKUP),
    )


@pytest.fixture(scope="session")
def news():
    table = _example("news.csv", "sewage|bees|ferry|library")
    return table.with_columns(
        headline=pl.format("{} {}", pl.lit(MARKUP), "headline"),
        text=pl.format("Café 🌊 <b>bold</b>. {}", "text"),
    )


@pytest.fixture(scope="session")
def original(tmp_path_factory, posts, news):
    """For tests that change nothing."""
    folder = tmp_path_factory.mktemp("reported") / "study"
    return claimscope.run(posts, news, folder, method="kmeans", claims=4, event="2024-05-14")


@pytest.fixture
def study(original, tmp_path):
    return shutil.copytree(original.path, tmp_path / "study")
