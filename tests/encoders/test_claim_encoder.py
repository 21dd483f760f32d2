import pickle

import numpy as np
import pytest

import claimscope
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.names import CLAIM_ENCODER, DEFAULT_ENCODER

# Invented: a claim, a text that makes it in other words, and one that only shares its subject.
TRIPLES = [
    (
        "Save the ferry",
        "Sign our petition: islanders cannot lose their only boat to the mainland.",
        "The ferry leaves at nine, and the café on board opens at ten.",
    ),
    (
        "Night flights harm health",
        "Residents woken by planes at 4am have higher blood pressure, doctors found.",
        "The health minister took a night flight to Lisbon.",
    ),
    (
        "The bypass is too expensive",
        "£400m for three miles of road is a scandalous waste of our money.",
        "The bypass is closed on Sunday for the marathon.",
    ),
]
TEXTS = [text for triple in TRIPLES for text in triple]


def margins(encoder):
    claim, making, sharing = (
        claimscope.embed(TEXTS, encoder=encoder).reshape(3, 3, -1).swapaxes(0, 1)
    )
    return (claim * (making - sharing)).sum(axis=1)


def test_making_a_claim_counts_for_more_than_sharing_its_words():
    assert (margins(CLAIM_ENCODER) > margins(DEFAULT_ENCODER) + 0.03).all()


def test_a_worker_that_is_sent_the_encoder_builds_the_tuned_one():
    encoder = load_encoder(CLAIM_ENCODER)
    sent = pickle.loads(pickle.dumps(encoder))
    assert sent.fingerprint == encoder.fingerprint != load_encoder().fingerprint


def test_a_study_takes_it_by_default_unless_it_was_made_with_the_untuned_one(tmp_path):
    for named in (None, DEFAULT_ENCODER):
        folder = tmp_path / str(bool(named))
        claimscope.discover(TEXTS, folder, codebook=TEXTS[:1], encoder=named)
        study = claimscope.discover(TEXTS, folder, codebook=TEXTS[:1])
        assert study.manifest["encoder"]["name"] == (named or CLAIM_ENCODER)


@pytest.mark.torch
def test_fine_tuning_starts_from_the_vectors_that_the_runtime_gives():
    from claimscope.encoders.sentence import CLAIM_ADAPTER
    from claimscope.nlp.tuning.model import open_model
    from claimscope.transformer.checkpoint import adapter_base

    reference = open_model(adapter_base(CLAIM_ADAPTER), CLAIM_ADAPTER).encode(TEXTS)
    cosines = np.sum(reference * claimscope.embed(TEXTS, encoder=CLAIM_ENCODER), axis=1)
    assert cosines.min() > 0.997
