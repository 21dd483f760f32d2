import numpy as np
import pytest

from claimscope.cache.store import RowStore
from claimscope.encoders.cached import VectorCache
from claimscope.errors import ClaimscopeError
from tests.planted import WordEncoder


def rows_for(keys):
    return np.stack([keys % 97, keys % 89, keys % 83], axis=1).astype(np.int16)


def fetch(store, keys):
    return store.get(keys, lambda positions: rows_for(keys[positions]))


def open_store(folder):
    return RowStore(folder, 16, "Testing", "rows")


@pytest.mark.parametrize("seed", range(5))
def test_any_series_of_requests_computes_each_key_once(tmp_path, seed):
    random = np.random.default_rng(seed)
    universe = random.integers(0, 2**64, 200, dtype=np.uint64)
    stores, asked = [open_store(tmp_path), open_store(tmp_path)], set()
    for turn in range(12):
        keys = random.choice(universe, random.integers(1, 60))
        np.testing.assert_array_equal(fetch(stores[turn % 2], keys), rows_for(keys))
        asked |= set(keys.tolist())
    assert sum(store.computed for store in stores) == len(asked)


@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_shard_is_never_believed(tmp_path, seed):
    random = np.random.default_rng(seed)
    keys = random.integers(0, 2**64, 48, dtype=np.uint64)
    fetch(open_store(tmp_path), keys)
    victim = sorted(tmp_path.rglob("*.npy"))[seed % 6]
    content = bytearray(victim.read_bytes())
    place = random.integers(len(content))
    content[place] ^= 1 << random.integers(8)
    victim.write_bytes(content[:place] if seed % 4 == 0 else content)
    if seed % 10 == 9:
        victim.unlink()
    store = open_store(tmp_path)
    np.testing.assert_array_equal(fetch(store, keys), rows_for(keys))
    assert store.computed <= 16
    healed = open_store(tmp_path)
    fetch(healed, keys)
    assert healed.computed == 0


def test_vectors_are_kept_by_fingerprint_and_read_back_unchanged(tmp_path):
    texts = ["free buses"] * 1000 + ["clean rivers"]
    first, again, other = WordEncoder(), WordEncoder(), WordEncoder()
    made = VectorCache(tmp_path, first, "a").encode(texts)
    np.testing.assert_array_equal(VectorCache(tmp_path, again, "a").encode(texts), made)
    VectorCache(tmp_path, other, "b").encode(texts)
    assert (first.seen, again.seen, len(other.seen)) == (["free buses", "clean rivers"], [], 2)
    np.testing.assert_allclose(np.linalg.norm(made, axis=1), 1, atol=1e-4)


@pytest.mark.parametrize("result", [np.ones(2), np.ones((3, 4)), np.full((2, 4), np.nan)])
def test_an_encoder_that_gives_the_wrong_thing_is_refused(tmp_path, result):
    class Broken:
        def encode(self, texts):
            return result

    with pytest.raises(ClaimscopeError, match="one row of finite numbers per text"):
        VectorCache(tmp_path, Broken(), "x").encode(["a", "b"])
    assert not list(tmp_path.iterdir())


def test_rows_of_another_precision_serve_unless_float32_is_asked_for(tmp_path, monkeypatch):
    def cache(precision, value):
        encoder = WordEncoder()
        encoder.precision, encoder.encode = precision, lambda texts: [[1, value]] * len(texts)
        return VectorCache(tmp_path, encoder, "one model")

    rounded = cache("int8 (AVX2)", 1).encode(["a"])
    elsewhere = cache("float16 on cuda", 2)
    np.testing.assert_array_equal(elsewhere.encode(["a", "b"])[:1], rounded)
    assert elsewhere.store.precisions == {"int8 (AVX2)", "float16 on cuda"}
    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    np.testing.assert_array_equal(cache("float32", 0).encode(["a", "b"]), [[1, 0], [1, 0]])
    monkeypatch.delenv("CLAIMSCOPE_PRECISION")
    np.testing.assert_array_equal(cache("int8 (AVX2)", 1).encode(["a"]), rounded)
