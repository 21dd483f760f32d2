"""Models saved by an earlier release give what they gave then. Public names only."""

import json

import numpy as np
import polars as pl
import pytest

import claimscope
from tests.released.tables import assert_holds


def test_a_topic_model_opens_with_every_table(copy, original):
    model, before = claimscope.load_topics(copy / "topics"), original / "topics"
    for name in ("topics", "words", "shares", "trace"):
        assert_holds(getattr(model, name), before / f"{name}.csv")
    assert_holds(model.documents, before / "documents.parquet")
    assert json.loads((before / "topics.json").read_text("utf-8")).items() <= model.record.items()
    top = model.words.filter(topic=1).row(0, named=True)
    assert model.topic_terms[0, model.terms.index(top["term"])] == pytest.approx(
        top["weight"], abs=1e-4
    )


def test_a_topic_model_describes_new_texts_as_it_did(copy, original, outputs):
    model, expected = claimscope.load_topics(copy / "topics"), outputs["topics"]
    shares = model.infer(expected["texts"]).document_topics
    np.testing.assert_allclose(shares, expected["shares"], atol=1e-4)
    articles = pl.read_parquet(original / "study" / "articles.parquet", columns=["text"])
    assert model.perplexity(articles) == pytest.approx(
        expected["perplexity_of_the_articles"], rel=1e-3
    )


def test_a_tagger_tags_as_it_did(copy, outputs):
    tagger = claimscope.load_tagger(copy / "tagger.safetensors")
    found = claimscope.annotate(outputs["tagger"]["texts"], tagger=tagger).table()
    expected = pl.DataFrame(outputs["tagger"]["words"])
    labels, confidences = ["word", "tag", "entity"], ["tag_confidence", "entity_confidence"]
    assert found.select(labels).rows() == expected.select(labels).rows()
    # The words' vectors are quantised, and so differ a little between processors.
    np.testing.assert_allclose(found.select(confidences), expected.select(confidences), atol=0.02)
