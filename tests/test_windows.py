"""claimscope lets go of each of its files before it moves, replaces or deletes it."""

import gzip
import shutil
import sys

import numpy as np
import polars as pl
import pytest

import claimscope
from claimscope.study.folder import updating
from tests.planted import WordEncoder, planted_posts
from tests.study.faults import run
from tests.windows import windows_locks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks into Linux's /proc")


def test_the_emulation_refuses_open_and_mapped_files(tmp_path):
    np.save(file := tmp_path / "rows.npy", np.ones(3))
    with windows_locks():
        with file.open(), pytest.raises(PermissionError):
            tmp_path.rename(tmp_path.with_name("moved"))
        mapped = np.load(file, mmap_mode="r")
        with pytest.raises(PermissionError):
            shutil.rmtree(tmp_path)
        del mapped
        file.unlink()


def test_a_study_is_changed_while_its_results_are_held(tmp_path):
    path, sheet = tmp_path / "study", tmp_path / "sheet.csv"
    with windows_locks() as refused:
        first = run(path, [1, 2])
        held = first.matches, first.articles, first.assignments, first.trends
        claimscope.sample(path, 4, sheet)
        claimscope.validate(path, [pl.read_csv(sheet).with_columns(code=pl.lit("agree"))])
        for shard in path.rglob("*.rows.npy"):
            shard.write_bytes(shard.read_bytes()[:-40] + b"\x55" * 40)
        assert len(run(path, [1, 2, 3]).matches) > len(held[0])
        shutil.rmtree(path)
    assert refused == []


def test_a_new_study_that_fails_leaves_no_folder(tmp_path):
    with windows_locks(), pytest.raises(KeyError), updating(tmp_path / "study", create=True):
        raise KeyError
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize("name", ["posts.csv.gz", "posts.parquet", "posts.xlsx", "posts.jsonl"])
def test_inputs_and_outputs_are_let_go(tmp_path, name):
    posts, source = planted_posts(), tmp_path / name
    if name.endswith(".gz"):
        source.write_bytes(gzip.compress(posts.write_csv().encode()))
    else:
        claimscope.write_table(posts, source)
    with windows_locks() as refused:
        corpus = claimscope.read(source)
        for output in ("vectors.npy", "vectors.npy", "vectors.parquet"):
            vectors = claimscope.embed(source, tmp_path / output, encoder=WordEncoder())
        shutil.rmtree(tmp_path)
    assert (refused, len(vectors)) == ([], len(corpus.table))
