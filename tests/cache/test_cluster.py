"""A real scheduler and real worker processes, on loopback."""

import json
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cache.cluster import on_cluster
from claimscope.cache.store import RowStore
from claimscope.cli.main import app
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.sentence import SentenceEncoder
from claimscope.transformer import runtime
from claimscope.transformer.hub import ModelFiles
from tests.planted import WordEncoder
from tests.transformer.reference import write_bert
from tests.transformer.test_network import random_texts

pytestmark = pytest.mark.external

EXAMPLE = Path(claimscope.__file__).parent / "example"
ROOT = Path(__file__).parents[2]
PRECISION = "CLAIMSCOPE_PRECISION"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",  # Even with no dashboard, Dask serves its health here.
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path_factory.mktemp("workers"),
        silence_logs=logging.INFO,
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


def nothing_is_left_on(client):
    def held(dask_worker):
        names = [*dask_worker.plugins, *os.listdir(dask_worker.local_directory)]  # noqa: PTH208
        return [name for name in names if name.startswith("claimscope")]

    return not any(client.run(held).values())


class Fatal(WordEncoder):
    """Kills the worker that first meets the text "fatal"."""

    fingerprint = "fatal"

    def __init__(self, note):
        super().__init__()
        self.note, self.home = note, os.getpid()

    def encode(self, texts):
        if "fatal" in texts and os.getpid() != self.home and not self.note.exists():
            self.note.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().encode(texts)


def test_a_study_equals_the_local_one_though_a_worker_is_killed(client, tmp_path, monkeypatch):
    posts = claimscope.read(EXAMPLE / "posts.csv").table.select("id", "date", "text").head(60)
    news = claimscope.read(EXAMPLE / "news.csv").table.select("id", "date", "text").head(30)
    local = claimscope.discover(posts, tmp_path / "local", method="kmeans", claims=8)
    local = claimscope.trace(local, news, speakers=False)

    study = claimscope.discover(posts, tmp_path / "far", method="kmeans", claims=8, cluster=client)
    assert_frame_equal(study.assignments, local.assignments)
    workers, write = client.run(os.getpid), RowStore._write

    def write_then_kill(self, keys, rows, precision):
        write(self, keys, rows, precision)
        if len(workers) == 2 and len(keys) >= 64:
            os.kill(workers.popitem()[1], signal.SIGKILL)

    monkeypatch.setattr(RowStore, "_write", write_then_kill)
    monkeypatch.setattr(runtime.Runtime, "run_tokens", None)  # Nothing may run here.
    study = claimscope.trace(study, news, speakers=False, cluster=client.scheduler.address)
    assert len(workers) == 1
    assert len(study.matches) > 5
    assert_frame_equal(study.matches, local.matches)
    assert study.manifest["encoder"] == local.manifest["encoder"]
    assert "127.0.0.1" not in study.file("study.json").read_text("utf-8")
    client.wait_for_workers(2, timeout=60)
    assert nothing_is_left_on(client)


def test_the_shard_of_a_worker_that_dies_is_run_again(client, tmp_path):
    texts = [*(f"text {n}" for n in range(300)), "fatal"]
    found = claimscope.embed(texts, encoder=Fatal(tmp_path / "died"), cluster=client)
    assert (tmp_path / "died").exists()
    np.testing.assert_array_equal(found, claimscope.embed(texts, encoder=WordEncoder()))
    client.wait_for_workers(2, timeout=60)


def test_workers_need_no_shared_disk(client, tmp_path):
    write_bert(tmp_path / "model")
    encoder, texts = SentenceEncoder(ModelFiles(tmp_path / "model")), random_texts(0, 300)
    expected = VectorCache(None, encoder).encode(texts)
    with on_cluster(client):
        with pytest.MonkeyPatch.context() as patch:
            send = client.register_plugin

            def send_without_original(parcel):
                shutil.rmtree(tmp_path / "model")
                send(parcel)

            patch.setattr(client, "register_plugin", send_without_original)
            found = VectorCache(None, encoder).encode(texts)
        assert not nothing_is_left_on(client)
    np.testing.assert_array_equal(found, expected)


def test_each_shard_of_a_mixed_cluster_is_filed_under_its_own_precision(
    client, tmp_path, monkeypatch
):
    def set_precision(value):
        os.environ[PRECISION] = value

    write_bert(tmp_path / "model")
    texts = sorted(set(random_texts(1, 1500)))
    rounded = load_encoder(tmp_path / "model")
    if rounded.precision == "float32":
        pytest.skip("This processor has only one precision.")
    client.run(set_precision, "float32", workers=list(client.nthreads())[:1])
    try:
        with on_cluster(client):
            cache = VectorCache(tmp_path / "cache", rounded)
            mixed = cache.encode(texts)
    finally:
        client.run(set_precision, "auto")
    assert cache.store.precisions == {"float32", rounded.precision}
    again = VectorCache(tmp_path / "cache", rounded)
    np.testing.assert_array_equal(again.encode(texts), mixed)
    assert again.embedded == 0

    in_int8 = (mixed == VectorCache(None, rounded).encode(texts)).all(axis=1)
    monkeypatch.setenv(PRECISION, "float32")
    exact = load_encoder(tmp_path / "model")
    strict = VectorCache(tmp_path / "cache", exact)
    with on_cluster(client):
        found = strict.encode(texts)
    np.testing.assert_allclose(found, exact.encode(texts), atol=3e-5)
    assert strict.embedded == in_int8.sum() > 0
    assert strict.store.precisions == {"float32"}


def test_work_waits_for_a_late_worker_and_outlives_its_scheduler(tmp_path, monkeypatch, caplog):
    import dask.distributed

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        started.append(subprocess.Popen([*command, "--scheduler-file", note], cwd=ROOT))

    def start_worker(client, parcel):
        register(client, parcel)
        start("worker", "--no-nanny", "--nthreads", "2", "--local-directory", tmp_path)

    def write_then_kill(*arguments):
        write(*arguments)
        started[0].kill()

    started, note = [], tmp_path / "scheduler.json"
    register, write = dask.distributed.Client.register_plugin, RowStore._write
    monkeypatch.setattr(dask.distributed.Client, "register_plugin", start_worker)
    monkeypatch.setattr(RowStore, "_write", write_then_kill)
    monkeypatch.setattr("claimscope.encoders.cached.SHARD_TEXTS", 10)
    caplog.set_level("INFO", "claimscope")
    texts = [f"text {n}" for n in range(500)]
    try:
        start("scheduler", "--port", "0")
        while started[0].poll() is None and not (note.exists() and "}" in note.read_text()):
            time.sleep(0.05)
        with (
            dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
            pytest.raises(ClaimscopeError, match="Finished shards are kept"),
            on_cluster(json.loads(note.read_text())["address"]),
        ):
            VectorCache(tmp_path / "cache", WordEncoder(), "words").encode(texts)
    finally:
        for process in started:
            process.kill()
            process.wait()
    assert "no workers yet" in caplog.text
    again = VectorCache(tmp_path / "cache", WordEncoder(), "words")
    np.testing.assert_array_equal(
        again.encode(texts), VectorCache(None, WordEncoder()).encode(texts)
    )
    assert 0 < again.embedded < len(texts)


def test_a_worker_of_another_version_is_refused(client, tmp_path, monkeypatch):
    write_bert(tmp_path)
    monkeypatch.setenv(PRECISION, "float32")
    monkeypatch.setattr(runtime, "_ARITHMETIC_VERSION", -1)
    with pytest.raises(ClaimscopeError, match="same version"):
        claimscope.embed(["a"], encoder=SentenceEncoder(ModelFiles(tmp_path)), cluster=client)


@pytest.mark.parametrize("command", ["embed", "match", "discover", "trace", "run"])
def test_an_address_with_no_scheduler_is_named_and_nothing_is_written(command, tmp_path):
    import dask

    posts, out = str(EXAMPLE / "posts.csv"), str(tmp_path / "out.csv")
    arguments = {
        "match": [posts, "--claim", "text", "-o", out],
        "trace": [out, posts],
        "run": ["--posts", posts, "--news", posts, "-o", out],
    }.get(command, [posts, "-o", out])
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.1s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = CliRunner().invoke(app, [command, *arguments, "--cluster", address])
    assert f"Could not reach a Dask scheduler at '{address}'" in str(result.exception)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("cluster", ["", " ", True, 8786])
def test_what_is_no_address_starts_no_cluster(cluster):
    with pytest.raises(ClaimscopeError, match="address of a Dask scheduler"):
        claimscope.embed(["a"], cluster=cluster)
