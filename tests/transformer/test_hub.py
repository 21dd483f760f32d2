"""A file that cannot be fetched is never taken for one that a model lacks."""

import json
from importlib import import_module

import numpy as np
import pytest
from huggingface_hub import constants, hf_api, snapshot_download
from safetensors import safe_open
from safetensors.numpy import save_file

from claimscope import ClaimscopeError, load_word_vectors
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.names import DEFAULT_ENCODER
from claimscope.encoders.sentence import CLAIM_ADAPTER, SentenceEncoder
from claimscope.encoders.torch_encoder import TorchEncoder
from claimscope.transformer.checkpoint import adapter_base
from claimscope.transformer.hub import DownloadError, ModelFiles, download, hash_files
from tests.transformer.hub_server import COMMIT, refusal, serving
from tests.transformer.reference import write_bert
from tests.transformer.test_parity import write_tiny

TEXTS = ["save the lido", "the ferry was late again"]
SETTINGS = {
    "modules.json": [
        {"name": "0", "type": "sentence_transformers.models.Transformer", "path": ""},
        {"name": "1", "type": "sentence_transformers.models.Pooling", "path": "1_Pooling"},
    ],
    "1_Pooling/config.json": {
        "word_embedding_dimension": 64,
        "pooling_mode_cls_token": True,
        "pooling_mode_mean_tokens": False,
    },
    "sentence_bert_config.json": {"max_seq_length": 12},
    "config_sentence_transformers.json": {"prompts": {"a": "so "}, "default_prompt_name": "a"},
}


def write_settings(folder, settings=SETTINGS):
    for name, content in settings.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """With empty caches, no token and no waits between retries."""
    write_bert(tmp_path / "served" / "model")
    with serving(tmp_path / "served") as server:
        server.model = server.root / "model"
        server.snapshot = tmp_path / "hub" / "models--lab--model" / "snapshots" / COMMIT
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        monkeypatch.setattr(constants, "HF_HOME", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(import_module("huggingface_hub.utils._http").time, "sleep", lambda _: 0)
        monkeypatch.setattr("claimscope.transformer.hub.user_cache", lambda: tmp_path / "cache")
        monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
        server.go_offline = lambda: monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        yield server


def vectors(name="lab/model"):
    return SentenceEncoder(ModelFiles(name)).encode(TEXTS)


@pytest.mark.parametrize("lost", SETTINGS)
@pytest.mark.parametrize("trouble", ["offline", 429, 503])
def test_a_partly_cached_model_is_completed_or_refused(hub, lost, trouble):
    write_settings(hub.model)
    whole = vectors()
    np.testing.assert_array_equal(whole, vectors(hub.model))
    (hub.snapshot / lost).unlink()
    np.testing.assert_array_equal(vectors(), whole)
    (hub.snapshot / lost).unlink()
    if trouble == "offline":
        hub.go_offline()
    hub.fault = lambda _: refusal(trouble)
    with pytest.raises(DownloadError, match=f"{lost} is not cached|{trouble}"):
        vectors()


@pytest.mark.parametrize("how", ["hub", "mirror", "hf download"])
def test_what_a_model_lacks_is_known_offline_after_one_download(hub, how):
    hub.mirror = how == "mirror"
    if how == "hf download":
        snapshot_download("lab/model", revision=COMMIT)
    else:
        vectors()
    hub.go_offline()
    np.testing.assert_array_equal(vectors(f"lab/model@{COMMIT}"), vectors(hub.model))


def test_a_branch_may_have_gained_a_file_that_its_commit_lacks(hub):
    assert download("lab/model", "notes.txt", None) is None
    hub.go_offline()
    assert download("lab/model", "notes.txt", COMMIT) is None
    with pytest.raises(DownloadError, match="HF_HUB_OFFLINE is set"):
        download("lab/model", "notes.txt", None)


def test_a_limit_on_requests_is_waited_out(hub):
    write_settings(hub.model)
    asked = []

    def three_times(path):
        asked.append(path)
        return refusal(429) if asked.count(path) <= 3 else None

    hub.fault = three_times
    np.testing.assert_array_equal(vectors(), vectors(hub.model))


@pytest.mark.parametrize("load", [load_encoder, load_word_vectors])
@pytest.mark.parametrize(
    ("name", "answer", "cause"),
    [
        ("lab/model", refusal(401, "GatedRepo"), "gated. Accept its terms"),
        ("lab/model", refusal(429), "limiting requests"),
        ("model", refusal(429), "'sentence-transformers/model'.*limiting"),
        ("lab/model", refusal(502), "status 502. Try again"),
        ("lab/model@v9", None, "no such revision"),
        ("lab/modle", None, "Check its spelling"),
    ],
)
def test_the_true_cause_is_named(hub, load, name, answer, cause):
    hub.fault = lambda _: answer
    with pytest.raises(ClaimscopeError, match=cause) as raised:
        load(name)
    assert "\n" not in str(raised.value)


def test_a_hub_that_cannot_be_reached_is_not_tried_again(hub, caplog):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(DownloadError, match="cannot be reached"):
        ModelFiles("lab/model")
    assert "Retrying" not in caplog.text


def test_a_repository_with_no_model_may_hold_word_vectors(hub):
    (hub.root / "glove").mkdir()
    (hub.root / "glove" / "small.txt").write_text("a 1 2\nb 3 4\n")
    assert load_word_vectors("lab/glove").name == f"lab/glove@{COMMIT}/small.txt"
    with pytest.raises(ClaimscopeError, match="no file here or on the hub"):
        load_word_vectors("lab/glove/big.txt")


def test_pooling_limit_and_prompt_are_in_the_fingerprint(tmp_path):
    write_bert(tmp_path, max_tokens=300)
    mean = {"pooling_mode_mean_tokens": True}
    usual = SETTINGS | {"1_Pooling/config.json": mean, "config_sentence_transformers.json": {}}
    usual["sentence_bert_config.json"] = {"max_seq_length": 256}
    found = set()
    for changed in SETTINGS:  # The first leaves them as they are.
        write_settings(tmp_path, usual | {changed: SETTINGS[changed]})
        files = ModelFiles(tmp_path)
        files.identity = COMMIT
        found.add(SentenceEncoder(files).fingerprint)
    assert len(found) == len(SETTINGS)


def test_the_default_encoder_needs_no_download_but_that_of_the_tuned_one(hub):
    with safe_open(CLAIM_ADAPTER, "np") as file:
        commit = file.metadata()["base_revision"]
    cached = hub.snapshot.parents[2] / f"models--{DEFAULT_ENCODER.replace('/', '--')}"
    write_bert(cached / "snapshots" / commit)
    hub.go_offline()
    assert ModelFiles(DEFAULT_ENCODER) == adapter_base(CLAIM_ADAPTER)


@pytest.mark.parametrize("lost", ["modules.json", "1_Pooling/config.json", "model.safetensors"])
def test_a_partly_copied_folder_is_refused(tmp_path, lost):
    write_bert(tmp_path)
    write_settings(tmp_path)
    (tmp_path / lost).unlink()
    with pytest.raises(ClaimscopeError, match=f"lacks its {lost}"):
        load_encoder(tmp_path)


def test_a_missing_shard_or_tensor_is_not_left_for_pytorch_to_invent(tmp_path):
    weights = write_bert(tmp_path)
    del weights["encoder.layer.1.output.dense.weight"]
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(ClaimscopeError, match=r"has no tensor '[\w.]+'\.$"):
        load_encoder(tmp_path).encode(TEXTS)
    write_bert(sharded := tmp_path / "sharded")
    (sharded / "model.safetensors").rename(sharded / "first")
    index = {"weight_map": {"a": "first", "b": "second"}}
    write_settings(sharded, {"model.safetensors.index.json": index})
    with pytest.raises(ClaimscopeError, match="lacks its second"):
        load_encoder(sharded)


def test_a_folder_is_the_same_model_on_any_system(tmp_path):
    for name in ("config.json", "LICENSE.txt", "._config.json"):
        (tmp_path / name).write_text(name)
    in_order = [tmp_path / "LICENSE.txt", tmp_path / "config.json"]
    assert ModelFiles(tmp_path).identity == hash_files(in_order)


def test_the_default_encoder_keeps_its_released_fingerprint():
    assert load_encoder().fingerprint == "3fe93155d57561a3"


@pytest.mark.torch
@pytest.mark.parametrize("lost", [*SETTINGS, "tokenizer.json", "tokenizer_config.json"])
def test_pytorch_too_completes_or_refuses_a_partly_cached_model(hub, lost):
    (hub.model / "model.safetensors").unlink()
    (hub.model / "vocab.txt").unlink()
    write_tiny(hub.model, "electra")
    write_settings(hub.model)
    whole = TorchEncoder(ModelFiles("lab/model"), "")
    expected = TorchEncoder(ModelFiles(hub.model), "").encode(TEXTS)
    np.testing.assert_allclose(whole.encode(TEXTS), expected, atol=1e-6)
    (hub.snapshot / lost).unlink()
    assert TorchEncoder(ModelFiles("lab/model"), "").fingerprint == whole.fingerprint
    hub.go_offline()
    np.testing.assert_array_equal(load_encoder("lab/model").encode(TEXTS), whole.encode(TEXTS))
    (hub.snapshot / lost).unlink()
    with pytest.raises(DownloadError, match=f"{lost} is not cached"):
        TorchEncoder(ModelFiles("lab/model"), "")


@pytest.mark.torch
def test_a_folder_with_no_vocabulary_is_refused(tmp_path):
    write_tiny(tmp_path, "bert")
    (tmp_path / "tokenizer.json").unlink()
    with pytest.raises(ClaimscopeError, match="vocabulary"):
        load_encoder(tmp_path)
