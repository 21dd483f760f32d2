import pickle
import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from claimscope.encoders.loading import load_encoder, load_word_average
from claimscope.matching.models import open_encoder, reopen_encoder
from claimscope.nlp.words.vectors import WordVectors
from claimscope.progress import log
from claimscope.study.folder import updating
from claimscope.transformer.runtime import calibration_texts
from tests.transformer.reference import VOCABULARY, bert_states, write_bert

TEXTS = ["King, queen and king", "man woman", "woman boy girl", "unheard of"]


@pytest.fixture
def file(tmp_path, royals):
    royals.save(tmp_path / "v.txt")
    return tmp_path / "v.txt"


def test_sums_and_means_add_the_known_words(file, royals, caplog):
    sums = claimscope.embed(TEXTS, encoder=f"sum:{file}", raw=True)
    first = royals["King"] + royals["queen"] + royals["king"]
    np.testing.assert_allclose(sums[[0, 3]], [first, 0 * first], atol=1e-6)
    assert "1 of the texts have no word" in caplog.text
    for encoder in (f"mean:{file}", str(file), file, royals):
        means = claimscope.embed(TEXTS, encoder=encoder, raw=True)
        np.testing.assert_allclose(means, sums / [[3], [2], [3], [1]], atol=1e-6)
    units = claimscope.embed(TEXTS, encoder=f"sum:{file}")
    np.testing.assert_allclose(units[0], first / np.linalg.norm(first), atol=1e-4)
    assert not claimscope.embed(["", "?"], encoder=file).any()


def test_the_vectors_are_never_overwritten(tmp_path, royals):
    royals.save(path := tmp_path / "v.csv")
    for function in (claimscope.embed, claimscope.compare):
        with pytest.raises(ClaimscopeError, match="also an input"):
            function(TEXTS, path, encoder=f"sum:{path}")


def test_an_unknown_token_counts_as_its_parts(file):
    whole, parts = claimscope.embed(
        ["The boy-king's #queen", "boy king queen"], encoder=f"sum:{file}", raw=True
    )
    np.testing.assert_array_equal(whole, parts)


def test_weights_follow_their_formulas(file, royals):
    texts = [text.lower() for text in TEXTS]
    fitted = TfidfVectorizer(norm=None).fit(texts)
    table = royals.lookup(fitted.get_feature_names_out())
    idf = claimscope.embed(texts, encoder=f"idf-sum:{file}", raw=True)
    np.testing.assert_allclose(idf, fitted.transform(texts) @ table, atol=1e-5)
    weights = 0.001 / (0.001 + 1 / (np.array([1, 7]) * (np.log(8) + np.euler_gamma)))
    sif = claimscope.embed(["man girl"], encoder=f"sif-mean:{file}", raw=True)[0]
    np.testing.assert_allclose(sif, np.average(royals.lookup(["man", "girl"]), 0, weights), 1e-5)


def test_a_texts_vector_does_not_depend_on_its_batch():
    texts = calibration_texts()[:8]
    words = sorted(set(re.findall(r"\w+", " ".join(texts))))
    table = WordVectors(words, np.random.default_rng(0).normal(size=(len(words), 16)))
    # A table's sums are exact. A model's word vectors are rounded by their place in a batch.
    for vectors, tolerance in [(table, 0), (None, 1e-6)]:
        together = load_word_average(vectors, "idf-mean", texts).encode(texts)
        alone = load_word_average(vectors, "idf-mean", texts).encode(texts[5:6])
        np.testing.assert_allclose(together[5:6], alone, rtol=0, atol=tolerance)


@pytest.fixture
def bert(tmp_path, monkeypatch):
    """A folder with a small random model, and that model's states for letters with spaces."""
    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    weights = write_bert(tmp_path / "bert")

    def states(text):
        return bert_states(weights, [VOCABULARY.index(p) for p in f"[CLS] {text} [SEP]".split()])

    return tmp_path / "bert", states


def test_pooled_bert_is_the_mean_or_the_first_state(bert):
    folder, states = bert
    expected = states("a ##b c")
    for name, vector in {
        "bert:": expected.mean(0),
        "bert-cls:": expected[0],
        "": expected.mean(0),
    }.items():
        found = claimscope.embed(["ab c"], encoder=f"{name}{folder}", raw=True)[0]
        np.testing.assert_allclose(found, vector, atol=1e-4)
    sent = pickle.loads(pickle.dumps(load_encoder(f"bert-cls:{folder}")))
    np.testing.assert_allclose(sent.raw_noting_cuts(["ab c"])[0][0], expected[0], atol=1e-4)


def test_a_folder_named_like_a_method_is_still_a_model(bert, monkeypatch):
    monkeypatch.chdir(bert[0].parent)
    assert load_encoder("bert").encode(["a"]).shape == (1, 64)


@pytest.mark.parametrize("name", ["v.txt", "idf-mean:v.txt", "bert-cls:bert", "sum", "object"])
def test_a_study_finds_its_encoder_again(tmp_path, file, bert, royals, monkeypatch, name):
    monkeypatch.setattr("claimscope.matching.models.user_cache", lambda: tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    with updating(tmp_path / "study", create=True) as draft:
        first = open_encoder(draft, royals if name == "object" else name, TEXTS).encoder
    monkeypatch.chdir(tmp_path / "study")
    with updating(tmp_path / "study") as draft:
        again = reopen_encoder(draft).encoder
    np.testing.assert_array_equal(again.encode(["boy woman"]), first.encode(["boy woman"]))
    assert str(tmp_path) not in (tmp_path / "study/study.json").read_text("utf-8")


def test_contextual_vectors_are_each_words_states_at_its_offsets(bert):
    folder, states = bert
    texts = ["", "  Ab, c ab", "c"]
    table = claimscope.contextual_vectors(texts, encoder=folder)
    assert [texts[int(n) - 1][a:b] for n, a, b in table["id", "start", "end"].rows()] == [
        *("Ab", "c", "ab", "c")
    ]
    found = states("a ##b , c a ##b")
    expected = np.array([found[1:3].mean(0), found[4], found[5:7].mean(0), states("c")[1]])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(table["vector"], expected, atol=1e-4)
    only = claimscope.contextual_vectors(texts, words="AB", encoder=folder)
    assert only.drop("vector").equals(table[[0, 2]].drop("vector"))
    # A matrix library rounds a row by its place in the batch, and this batch is smaller.
    np.testing.assert_allclose(only["vector"], table["vector"][[0, 2]], atol=1e-6)


def test_a_long_text_is_read_by_sentences_and_loses_no_word(bert):
    texts = ["Ab c de. " * 30 + "E fg.", "E fg.", "h " * 250]
    table = claimscope.contextual_vectors(texts, encoder=bert[0])
    assert table["id"].rle().struct.field("len").to_list() == [92, 2, 250]
    np.testing.assert_array_equal(table["vector"][91], table["vector"][93])


FACTORIES = [
    "The coal plant will close and its workers will lose their jobs.",
    "Two nuclear plants supply a fifth of the electricity.",
    "The company opened a new car plant with 900 staff.",
    "Smoke rose from the chemical plant after the explosion.",
    "Old gas plants burn fuel to feed the grid.",
]
FLOWERS = [
    "This plant has yellow flowers and thick leaves.",
    "Water the tomato plants when the soil is dry.",
    "The roots of the plant grow deep in spring.",
    "Bees carry pollen between flowering plants.",
]


def test_senses_part_factories_from_flowers_and_not_singular_from_plural():
    texts = [*FACTORIES, *FLOWERS, "A planter.", FACTORIES[0]]
    table = claimscope.word_senses(texts, "plant,plants")
    assert table["sense"].to_list() == [1] * 5 + [2] * 4 + [1]
    assert table.select(pl.concat_str("before", "word", "after"))["before"][1] == texts[1]
    assert "coal" in table["keywords"][0] or "burn" in table["keywords"][0]
    assert claimscope.word_senses(texts[::-1], "plant,plants")["sense"].equals(table["sense"][::-1])
    assert claimscope.word_senses(FLOWERS[:1] * 9, "plant")["sense"].to_list() == [1] * 9


@pytest.mark.parametrize(
    ("word", "options", "message"),
    [
        ("bank", {}, "None of the 4 texts has 'bank'"),
        ("tomato plants", {}, "single words"),
        ("plant", {"senses": 3}, "3 senses were asked for, and the word has 2"),
        ("plant", {"encoder": "tfidf"}, "ignores a word's context"),
    ],
)
def test_a_mistake_about_senses_is_named(word, options, message):
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.word_senses(FLOWERS, word, **options)


def test_compare_shows_what_each_encoder_is_blind_to(tmp_path):
    texts = [
        "Dogs bite postmen <b>",
        "Postmen bite dogs <b>",
        "Cars halt",
        "Automobiles stop",
        "the",
    ]
    result = claimscope.compare(texts, tmp_path / "c.svg", encoder=["tfidf", "mean", None])
    counted, averaged, sentence = result.matrices.values()
    assert counted[0, 1] == pytest.approx(1) == averaged[0, 1]
    assert sentence[0, 1] < 0.99
    assert counted[2, 3] == 0 and sentence[2, 3] > 0.6
    assert np.isnan(counted[4]).all()
    assert result.table()["similarity"].null_count() == 9
    unrelated = claimscope.embed(calibration_texts())
    cosines = (unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)]
    assert result.anisotropy["Sentence-BERT"] == pytest.approx(cosines.mean(), abs=1e-4)
    assert result.anisotropy["mean"] > 0.5
    drawn = [node.text for node in ElementTree.parse(tmp_path / "c.svg").iterfind(".//{*}text")]
    assert {*texts, "tfidf", "mean", "Sentence-BERT"} < set(drawn)


def test_a_background_teaches_lsa_and_sets_the_anisotropy(royals):
    result = claimscope.compare(["man", "boy"], encoder="sum", vectors=royals, background=TEXTS[1:])
    a, b = royals["man"] + royals["woman"], royals["woman"] + royals["boy"] + royals["girl"]
    assert result.anisotropy["sum"] == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b))
    for count in (1, 51):
        with pytest.raises(ClaimscopeError, match=f"from 2 to 50 texts.*has {count}"):
            claimscope.compare(["a"] * count)


def test_the_commands_print_their_answers_as_plain_text(tmp_path, file, monkeypatch):
    monkeypatch.setattr(log, "handlers", [])  # The command sets its own.

    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    (tmp_path / "t.txt").write_text("man \x1b[2J king\nwoman queen\n")
    assert run("words", "analogy", "man", "king", "woman", "--vectors", file).split()[2] == "queen"
    shown = run("compare", tmp_path / "t.txt", "--encoder", f"sum:{file}", "--encoder", "counts")
    assert "sum:v.txt: anisotropy" in shown and "\x1b" not in shown
    run("words", "train", tmp_path / "t.txt", "-o", tmp_path / "own.bin", "--min-count", 1)
    run("words", "convert", "--vectors", tmp_path / "own.bin", "-o", tmp_path / "own.vec")
    assert "queen" in run("words", "near", "woman", "--vectors", tmp_path / "own.vec")
