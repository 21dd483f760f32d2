"""Taggers for an invented language, in which a word's kind shows only in its vector."""

import numpy as np
import pytest
from typer.testing import CliRunner

import claimscope
from claimscope.cli.main import app
from claimscope.errors import ClaimscopeError
from claimscope.nlp.syntax.sentence import Sentence
from claimscope.nlp.words.vectors import WordVectors

KINDS = ["N", "V", "NAME"]


@pytest.fixture
def language(tmp_path):
    """Training uses the first 20 words of each kind, and the test the other 20."""
    chance = np.random.default_rng(0)
    words = np.array(["".join(chance.choice(list("abdeiklmo"), 8)) for _ in range(120)])
    vectors = np.repeat(np.eye(3, 6), 40, axis=0) + chance.normal(0, 0.1, (120, 6))
    WordVectors(words.tolist(), vectors).save(tmp_path / "vectors.txt")
    for name, first in (("train", 0), ("test", 20)):
        lines = []
        for _ in range(60):
            kinds = chance.integers(3, size=6)
            for place, kind in enumerate(kinds):
                word = words[40 * kind + first + chance.integers(20)]
                entity = "I-clan" if kind == 2 else "O"  # IOB1, which must be mended.
                lines.append(f"{place + 1}\t{word}\t_\t{KINDS[kind]}\t_\t_\t_\t_\t_\tNER={entity}")
            lines.append("")
        (tmp_path / f"{name}.conllu").write_text("\n".join(lines))
    return tmp_path


def test_unseen_words_are_tagged_by_their_vectors_after_saving(language, monkeypatch):
    monkeypatch.chdir(language)
    command = "train-tagger train.conllu --vectors vectors.txt --test test.conllu"
    done = CliRunner().invoke(app, [*command.split(), "-o", "models/t.safetensors"])
    scores = dict(line.split(": ") for line in done.output.splitlines()[1:])
    assert float(scores["tag_accuracy"]) > 95
    assert float(scores["entity_f1"]) > 85
    monkeypatch.chdir(language / "models")
    found = claimscope.annotate(language / "test.conllu", tagger="t.safetensors", phrases=True)
    given = [line.split("\t") for line in (language / "test.conllu").read_text().splitlines()]
    same = found.table()["tag"].to_numpy() == [row[3] for row in given if row[0]]
    assert 100 * same.mean() == pytest.approx(float(scores["tag_accuracy"]), abs=0.06)
    assert set(found.table("entities")["type"]) == {"clan"}
    assert {leaf.label for leaf in found.sentences[0].tree.leaves()} <= set(KINDS)


def test_a_tagger_refuses_other_vectors(language):
    model = language / "t.safetensors"
    claimscope.train_tagger(language / "train.conllu", model, vectors=language / "vectors.txt")
    moved = (language / "vectors.txt").rename(language / "moved.txt")
    with pytest.raises(ClaimscopeError, match=r"needs its word vectors \(vectors.txt\)"):
        claimscope.load_tagger(model)
    with pytest.raises(ClaimscopeError, match="other word vectors"):
        claimscope.load_tagger(model, {"a": [1.0] * 6})
    assert "3 tags" in repr(claimscope.load_tagger(model, moved))


def test_the_default_vectors_tell_a_word_by_its_context(tmp_path):
    rows = [("We", "P"), ("sell", "V"), ("the", "D"), ("boat", "N")]
    lines = [f"{n}\t{word}\t_\t_\t{tag}" + "\t_" * 5 for n, (word, tag) in enumerate(rows, 1)]
    (tmp_path / "t.conllu").write_text("\n".join(lines))
    tagger = claimscope.train_tagger(tmp_path / "t.conllu")
    (found,) = tagger.tag([Sentence.of_words(["They", "fish", "a", "fish"])])
    assert found.tags == ["P", "V", "D", "N"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# only a comment\n", "no sentences"),
        ("1\ta" + "\t_" * 8, "no tags"),
        ("1\ta\t_\tX" + "\t_" * 5 + "\tNER=PERSON", "no IOB tag"),
    ],
)
def test_a_treebank_that_cannot_teach_is_refused(tmp_path, content, message):
    (tmp_path / "t.conllu").write_text(content)
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.train_tagger(tmp_path / "t.conllu")
