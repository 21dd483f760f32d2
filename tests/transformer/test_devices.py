"""The GPU path, run on the processor."""

import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest

from claimscope import ClaimscopeError
from claimscope.encoders.names import DEFAULT_ENCODER
from claimscope.encoders.sentence import SentenceEncoder
from claimscope.encoders.torch_encoder import TorchEncoder
from claimscope.matching import stance_model
from claimscope.transformer import devices
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.classifier_head import ClassifierHead, softmax
from claimscope.transformer.devices import cached_models
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.runtime import Runtime
from claimscope.transformer.tokenizer import ModelTokenizer
from claimscope.transformer.word_states import WordStates
from tests.transformer.reference import write_bert
from tests.transformer.test_network import random_texts
from tests.transformer.test_parity import FAMILIES, TEXTS, write_tiny

HALF = "float16 on cpu"


@pytest.fixture
def use(monkeypatch):
    def use(device, precision="auto"):
        monkeypatch.setenv("CLAIMSCOPE_DEVICE", device)
        monkeypatch.setenv("CLAIMSCOPE_PRECISION", precision)

    return use


@pytest.fixture
def few_checks(monkeypatch):
    """Half precision is slow on most processors, so large models are checked on less."""
    monkeypatch.setattr("claimscope.transformer.runtime.calibration_texts", lambda: TEXTS[:3])


def test_a_mistyped_device_is_refused(use):
    use("gpu")
    with pytest.raises(ClaimscopeError, match="It can be auto, cpu, cuda"):
        devices.torch_device()


def test_a_gpu_without_the_extra_gives_the_install_command(use, monkeypatch):
    use("cuda")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ClaimscopeError, match=r"pip install .*\[torch\]"):
        devices.torch_device()


@pytest.mark.torch
def test_a_machine_with_no_gpu_never_imports_pytorch():
    if devices._may_have_gpu():
        pytest.skip("This machine may have a GPU.")
    script = "import sys, claimscope; claimscope.embed(['a']); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.torch
@pytest.mark.parametrize(("cuda", "mps", "found"), [(2, 0, "cuda"), (0, 1, "mps"), (0, 0, None)])
def test_a_gpu_is_chosen_when_there_is_one(use, monkeypatch, cuda, mps, found):
    monkeypatch.setattr(devices, "_may_have_gpu", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: cuda)
    monkeypatch.setattr("torch.cuda.is_available", lambda: bool(cuda))
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: bool(mps))
    use("auto")
    assert devices.torch_device() == found
    use("cpu")
    assert devices.torch_device() is None
    use("cuda:2")
    with pytest.raises(ClaimscopeError, match="no such GPU"):
        devices.torch_device()


@pytest.mark.torch
@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_classifies_as_transformers_does(tmp_path, use, few_checks, family):
    model, tokenizer = write_tiny(tmp_path, family, classifier=True)
    claims = TEXTS[:1] * len(TEXTS)
    inputs = tokenizer(TEXTS, claims, padding=True, truncation=True, return_tensors="pt")
    files = ModelFiles(tmp_path)
    for asked, precision, tolerance in [("float32", "float32", 2e-4), ("auto", HALF, 2e-2)]:
        use("torch-cpu", asked)
        checkpoint = Checkpoint(files)
        ours = Runtime(checkpoint, ModelTokenizer(files, 200), ClassifierHead(checkpoint))
        assert ours.precision == precision
        logits = ours.run(list(zip(TEXTS, claims, strict=True)))[0]
        np.testing.assert_allclose(logits, model(**inputs).logits.detach(), atol=tolerance)


@pytest.mark.torch
def test_rows_keep_their_order_across_batches_for_texts_and_words(tmp_path, use, monkeypatch):
    monkeypatch.setattr("claimscope.transformer.torch_network._BATCH_TOKENS", 100)
    write_bert(tmp_path)
    files, texts, found = ModelFiles(tmp_path), random_texts(0, 50), []
    for device in ("cpu", "torch-cpu"):
        use(device, "float32")
        encoder = SentenceEncoder(files)
        words = WordStates(Checkpoint(files))([text.split() for text in texts])
        found.append(np.vstack([encoder.encode(texts), encoder.encode([]), words]))
    np.testing.assert_allclose(*found, atol=2e-4)


@pytest.mark.torch
def test_the_default_models_are_faithful_in_half_precision(use, few_checks):
    claims, found = ["The fence keeps deer out"] * 3, []
    for setting in [("cpu", "float32"), ("torch-cpu", "auto")]:
        use(*setting)
        encoder = SentenceEncoder(ModelFiles(DEFAULT_ENCODER))
        judge = stance_model.load_stance_model(None)
        found.append((encoder.encode(TEXTS), softmax(judge.logits(claims, TEXTS[:3]))))
    assert encoder.precision == judge.precision == HALF
    assert (found[0][0] * found[1][0]).sum(axis=1).min() > 0.9999
    np.testing.assert_allclose(found[0][1], found[1][1], atol=0.01)


@pytest.mark.torch
@pytest.mark.parametrize("size", [1, 1e6])
def test_a_model_that_overflows_stays_in_float32(tmp_path, use, size):
    from safetensors.numpy import save_file

    model, _ = write_tiny(tmp_path / "tiny", "bert")
    weights = {name: values.numpy() for name, values in model.state_dict().items()}
    weights["encoder.layer.0.intermediate.dense.weight"] *= size
    for part in (tmp_path / "tiny").glob("model*.safetensors*"):
        part.unlink()
    save_file(weights, tmp_path / "tiny" / "model.safetensors", {"format": "pt"})
    files = ModelFiles(tmp_path / "tiny")
    use("cpu", "float32")
    exact = SentenceEncoder(files).encode(TEXTS)
    use("torch-cpu")
    for encoder in (SentenceEncoder(files), TorchEncoder(files, "")):
        assert encoder.precision == (HALF if size == 1 else "float32")
        assert (encoder.encode(TEXTS) * exact).sum(axis=1).min() > 0.9999


@pytest.mark.torch
@pytest.mark.parametrize("moment", ["loading", "running"])
@pytest.mark.parametrize("fault", ["full", "garbage"])
def test_the_processor_takes_over_from_a_failing_gpu(tmp_path, use, monkeypatch, moment, fault):
    def fail(_, states, padding):
        if fault == "full":
            raise RuntimeError("MPS backend out of memory")
        return states if moment == "loading" else states * np.nan

    write_bert(tmp_path)
    use("cpu")
    expected = SentenceEncoder(ModelFiles(tmp_path))
    use("torch-cpu")
    encoder = SentenceEncoder(ModelFiles(tmp_path))
    assert encoder.precision == HALF
    monkeypatch.setattr("claimscope.transformer.torch_network.TorchNetwork._forward", fail)
    if moment == "loading":
        encoder = SentenceEncoder(ModelFiles(tmp_path))
    np.testing.assert_array_equal(encoder.encode(TEXTS), expected.encode(TEXTS))
    assert encoder.precision == expected.precision


@pytest.mark.torch
def test_other_architectures_leave_a_failing_gpu_too(tmp_path, use, monkeypatch, caplog):
    write_tiny(tmp_path, "electra")
    use("cpu")
    expected = TorchEncoder(ModelFiles(tmp_path), "").encode(TEXTS)
    use("torch-cpu")
    filled = TorchEncoder(ModelFiles(tmp_path), "")
    filled._model.forward = Mock(side_effect=RuntimeError("CUDA out of memory"))
    monkeypatch.setattr("claimscope.encoders.torch_encoder.torch_device", lambda: "cuda:99")
    for encoder in (filled, TorchEncoder(ModelFiles(tmp_path), "")):
        np.testing.assert_array_equal(encoder.encode(TEXTS), expected)
        assert encoder.precision == "float32"
    assert caplog.text.count("the processor takes over") == 2


def test_a_broken_pytorch_is_passed_over(use, monkeypatch):
    use("auto")
    monkeypatch.setattr(devices, "_may_have_gpu", lambda: True)
    monkeypatch.setattr(devices, "find_spec", lambda _: True)
    monkeypatch.setattr(devices, "import_module", Mock(side_effect=OSError("c10.dll failed")))
    assert devices.torch_device() is None


def test_a_model_is_loaded_once_for_each_precision_and_device(use):
    load = cached_models(1)(lambda name: object())
    use("cpu", "auto")
    assert load("a") is load("a")
    for setting in [("cpu", "float32"), ("torch-cpu", "float32")]:
        before = load("a")
        use(*setting)
        assert load("a") is not before
