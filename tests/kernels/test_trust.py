"""Kernels that are wrong, crash, change or cannot be cached."""

import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import claimscope
from claimscope.encoders.sentence import SentenceEncoder
from claimscope.kernels import compiling, simd, trust
from claimscope.transformer import attention, int8, kernel_check, plain, rowwise
from claimscope.transformer.hub import ModelFiles
from tests.transformer.reference import write_bert
from tests.transformer.test_network import random_texts

CHECKS = """
import faulthandler, os, pathlib, signal, time
with (pathlib.Path(__file__).parent / "runs").open("a") as runs:
    runs.write("x")
def right(): pass
def wrong(): raise ArithmeticError("it differs")
def crash(): faulthandler._sigsegv()
def leave(): os._exit(0)
def killed(): os.kill(os.getpid(), signal.SIGTERM)
def starved(): raise MemoryError
def hang(): time.sleep(60)
"""


@pytest.fixture
def starting(tmp_path, monkeypatch):
    """Asks as a new process would, and gives the verdict and how many checks have run."""
    (tmp_path / "some").mkdir()
    (tmp_path / "some" / "checks.py").write_text(CHECKS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("CLAIMSCOPE_CACHE", str(tmp_path / "cache"))

    def start(name):
        verdict = trust._passes.__wrapped__(f"some.checks:{name}")
        return verdict, len((tmp_path / "some" / "runs").read_text())

    return start


@pytest.mark.parametrize("name", ["right", "wrong", "crash"])
def test_a_verdict_is_reached_apart_and_remembered(starting, caplog, name):
    assert starting(name) == starting(name) == (name == "right", 1)
    assert ("have not passed" in caplog.text) == (name != "right")


@pytest.mark.parametrize("name", ["killed", "starved", "leave"])
def test_a_check_that_ends_through_no_fault_of_the_kernels_runs_again(starting, name):
    assert [starting(name), starting(name)] == [(False, 1), (False, 2)]


def test_a_check_that_hangs_is_stopped(starting, monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(trust, "_MOST_SECONDS", 0.5)
    assert not trust._passes.__wrapped__("some.checks:hang")
    assert "did not finish" in caplog.text
    assert not (tmp_path / "cache").exists()


def test_a_verdict_holds_for_one_processor_version_and_source(starting, monkeypatch):
    starting("right")
    changes = {"FEATURES": {"new"}, "COMPILERS": "9", "sources_digest": lambda _: ""}
    for runs, (name, value) in enumerate(changes.items(), 2):
        monkeypatch.setattr(f"claimscope.kernels.trust.{name}", value)
        assert starting("right") == (True, runs)


def test_this_processor_passes():
    assert trust.passes(plain.FLOAT_KERNELS)
    assert not int8.NATIVE or trust.passes(plain.INT8_KERNELS)
    assert simd.padded_zeros(1, 1).shape == (1, simd.LANES)


def test_the_check_sees_a_fault_in_debertas_attention_alone(monkeypatch):
    def swapped(qkv, starts, scale, tables, first_token_only, right=attention._attend):
        return right(qkv, starts, scale, tables[::-1].copy(), first_token_only)

    monkeypatch.setattr(attention, "_attend", swapped)
    with pytest.raises(ArithmeticError, match="DeBERTa"):
        kernel_check.float_kernels()


@pytest.mark.parametrize("failing", [plain.FLOAT_KERNELS, plain.INT8_KERNELS])
def test_failed_kernels_are_never_called_and_the_vectors_stay(tmp_path, monkeypatch, failing):
    write_bert(tmp_path)
    texts = random_texts(0, 20)
    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    expected = SentenceEncoder(ModelFiles(tmp_path)).encode(texts)
    monkeypatch.delenv("CLAIMSCOPE_PRECISION")
    monkeypatch.setattr(trust, "_passes", lambda check: check != failing)
    monkeypatch.setattr(int8, "_multiply", None)
    if failing == plain.FLOAT_KERNELS:
        monkeypatch.setattr(attention, "_attend", None)
        monkeypatch.setattr(rowwise, "_gelu", None)
        monkeypatch.setattr(rowwise, "normalise_kernel", None)
    encoder = SentenceEncoder(ModelFiles(tmp_path))
    assert encoder.precision == "float32"
    np.testing.assert_allclose(encoder.encode(texts), expected, atol=2e-5)


def test_failed_vector_operations_refuse_a_topic_model(monkeypatch):
    monkeypatch.setattr(trust, "_passes", lambda _: False)
    with pytest.raises(claimscope.ClaimscopeError, match="have not passed their check"):
        claimscope.fit_topics(["buses trams fares", "rivers sewage fares"] * 9, 2)


def test_a_change_to_what_a_kernel_imports_compiles_it_again(tmp_path):
    (tmp_path / "kernel.py").write_text(
        "from claimscope.kernels.compiling import compiled\nfrom other import SIZE\n"
        "@compiled()\ndef size(): return SIZE\nprint(size(), len(size.stats.cache_hits))"
    )
    found, command = [], [sys.executable, "-B", tmp_path / "kernel.py"]
    for size in (1, 1, 2):
        (tmp_path / "other.py").write_text(f"SIZE = {size}")
        found.append(subprocess.check_output(command, text=True).strip())
    assert found == ["1 0", "1 1", "2 0"]


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Each call gives the same kernel, as a new process would have it."""
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path))
    return lambda: compiling.compiled()(lambda x: x + 1)


def test_damaged_code_is_never_run_and_is_replaced(new_kernel, tmp_path):
    new_kernel()(1)
    [file] = tmp_path.rglob("*.nb?")
    content = file.read_bytes()
    for damaged in (b"", content[:-50], content[:300] + bytes(9) + content[309:]):
        file.write_bytes(damaged)
        for hits in (0, 1):
            kernel = new_kernel()
            assert (kernel(1), len(kernel.stats.cache_hits)) == (2, hits)


def test_processes_that_compile_at_once_write_no_file_in_common(new_kernel, tmp_path):
    names = []
    for argument in (1, 1.5):
        new_kernel()(argument)
        names += [file.name for file in tmp_path.rglob("*.nb?")]
        for file in tmp_path.rglob("*.nb?"):
            file.unlink()
    assert len(set(names)) == len(names) == 2


@pytest.mark.parametrize("step", ["numba.core.caching._CacheLocator.ensure_cache_path", "os.fsync"])
def test_a_kernel_runs_where_nothing_can_be_written(new_kernel, monkeypatch, step):
    monkeypatch.setattr(step, Mock(side_effect=PermissionError))
    assert new_kernel()(1) == 2


def test_no_kernel_is_cached_by_its_own_file_alone():
    files = Path(claimscope.__file__).parent.rglob("*.py")
    cached = [file.name for file in files if re.search(r"cache=True", file.read_text("utf-8"))]
    assert cached == ["compiling.py"]
