from types import SimpleNamespace

import numpy as np
import pytest

import claimscope
from claimscope.encoders import protocol
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.loading import load_encoder

TEXTS = ["boats need harbours", "harbours need walls"]


class OnlyEncode:
    def encode(self, texts):
        return [[3, 4]] * len(texts)


class Proxy(OnlyEncode):
    def __getattr__(self, name):
        return getattr(SimpleNamespace(fingerprint="mine"), name)


def test_encode_is_all_that_an_encoder_needs():
    encoder, unit = OnlyEncode(), [[0.6, 0.8]] * 2
    np.testing.assert_allclose(claimscope.embed(TEXTS, encoder=encoder), unit, atol=1e-4)
    np.testing.assert_array_equal(claimscope.embed(TEXTS, encoder=encoder, raw=True), [[3, 4]] * 2)
    np.testing.assert_allclose(protocol.encode_questions(encoder, TEXTS), unit, atol=1e-6)
    assert not protocol.is_fitted(encoder)


def test_questions_and_fingerprints_are_used_where_there_are_any():
    encoder = SimpleNamespace(encode=OnlyEncode().encode, encode_query=lambda _: [[0, 2]])
    assert protocol.encode_questions(encoder, ["Why?"]).tolist() == [[0, 1]]
    assert VectorCache(None, Proxy()).fingerprint == "mine"


@pytest.mark.parametrize(
    ("name", "kinds", "fitted"),
    [
        (None, "NamedModel TruncatingEncoder QueryEncoder", False),
        ("tfidf", "FittedEncoder CheapEncoder", True),
        ("mean", "NamedModel RawEncoder FittedEncoder CheapEncoder", False),
        ("idf-mean", "NamedModel RawEncoder FittedEncoder CheapEncoder", True),
    ],
)
def test_the_built_in_encoders_meet_their_protocols(name, kinds, fitted):
    encoder = load_encoder(name, TEXTS)
    for kind in kinds.split():
        assert isinstance(encoder, getattr(protocol, kind)), kind
    assert protocol.is_fitted(encoder) == fitted
