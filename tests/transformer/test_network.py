import json

import numpy as np
import pytest
from scipy.special import erf

from claimscope.encoders.loading import load_encoder
from claimscope.errors import ClaimscopeError
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.rowwise import activate
from claimscope.transformer.tokenizer import ModelTokenizer
from tests.transformer.reference import bert_states, write_bert


def random_texts(seed, count):
    random = np.random.default_rng(seed)
    letters = list("abcdefghijklmnopqrstuvwxyz     ")
    return ["".join(random.choice(letters, size)) for size in random.integers(0, 70, count)]


@pytest.mark.parametrize(("width", "heads"), [(64, 4), (40, 2), (72, 3)])
def test_float_vectors_equal_a_plain_numpy_bert(tmp_path, monkeypatch, width, heads):
    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    weights = write_bert(tmp_path, width=width, heads=heads)
    texts = random_texts(width, 60)
    pieces = ModelTokenizer(ModelFiles(tmp_path), 48)(texts)
    expected = np.array([bert_states(weights, text.ids, heads).mean(axis=0) for text in pieces])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(load_encoder(tmp_path).encode(texts), expected, atol=2e-5)


def test_gelu_is_accurate_far_into_both_tails():
    x = np.concatenate([np.linspace(-30, 30, 20_001), [-1e4, 1e4]]).astype("f")
    exact = x * (1 + erf(x.astype(float) / np.sqrt(2))) / 2
    np.testing.assert_allclose(activate(x.copy(), "gelu"), exact, atol=1e-5, rtol=1e-6)


def test_default_model_stays_faithful_and_ignores_batch_and_threads(monkeypatch):
    texts = [
        "Tenants want the boiler mended before winter",
        "",
        "🦔🦔🦔",
        "ᚠᚢᚦ ± ∞ ¶¶¶",
        "The harbour board met on Monday. It agreed to dredge the channel, at a cost of £4m.",
        "no " * 400,
        *random_texts(1, 30),
    ]
    fast = load_encoder()
    together = fast.encode(texts)
    np.testing.assert_allclose(np.vstack([fast.encode([t]) for t in texts]), together, atol=1e-6)
    monkeypatch.setenv("CLAIMSCOPE_THREADS", "3")
    np.testing.assert_array_equal(fast.encode(texts), together)
    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    exact = load_encoder()
    assert exact.precision == "float32"
    assert (exact.encode(texts) * together).sum(axis=1).min() > 0.99


def test_a_text_just_over_the_limit_is_cut_and_counted():
    vectors, cut = load_encoder().encode_noting_cuts(["cat " * 254, "cat " * 254 + "dog"])
    assert cut.tolist() == [False, True]
    np.testing.assert_allclose(vectors[0], vectors[1], atol=1e-6)


def test_a_damaged_prepared_model_is_made_again(tmp_path, monkeypatch):
    from claimscope.encoders.sentence import SentenceEncoder

    monkeypatch.setenv("CLAIMSCOPE_CACHE", str(tmp_path / "cache"))
    write_bert(tmp_path / "model")
    before = SentenceEncoder(ModelFiles(tmp_path / "model")).encode(["some words"])
    for prepared in (tmp_path / "cache").rglob("*.npz"):
        content = bytearray(prepared.read_bytes())
        content[2000:2100] = bytes(100)
        prepared.write_bytes(content)
    after = SentenceEncoder(ModelFiles(tmp_path / "model")).encode(["some words"])
    np.testing.assert_array_equal(before, after)


def test_a_changed_folder_is_a_different_model(tmp_path):
    write_bert(tmp_path, seed=1)
    first = load_encoder(tmp_path).fingerprint
    (tmp_path / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": 9}))
    assert load_encoder(tmp_path).fingerprint != first
    assert load_encoder(tmp_path).max_tokens == 9


@pytest.mark.parametrize("name", ["./models/minilm", "/no/such/folder", "a/b/c", "", "two words"])
def test_a_mistyped_path_is_not_tried_on_the_hub(name):
    with pytest.raises(ClaimscopeError, match="no model folder"):
        load_encoder(name)


@pytest.mark.parametrize("damaged", ["model.safetensors", "config.json"])
def test_a_cut_off_model_file_is_named(tmp_path, damaged):
    write_bert(tmp_path)
    content = (tmp_path / damaged).read_bytes()
    (tmp_path / damaged).write_bytes(content[: len(content) // 2])
    with pytest.raises(ClaimscopeError, match=f"{damaged} is damaged"):
        load_encoder(tmp_path)
