import json
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.decomposition import PCA

import claimscope
from benchmarks.harness import PEER_PYTHON, run_process
from claimscope import ClaimscopeError, WordVectors


def random_vectors(count, size=8):
    values = np.random.default_rng(0).normal(size=(count, size))
    return WordVectors([f"w{number}" for number in range(count)], values)


def test_neighbours_are_those_of_a_plain_search():
    vectors = random_vectors(20_000)
    cosines = 1 - cdist(vectors.vectors[[7]], vectors.vectors, "cosine")[0]
    for among in (None, 100):
        best = np.argsort(-cosines[:among])[1:6]
        found = claimscope.nearest_words("W7", vectors=vectors, top=5, among=among)
        assert found["word"].to_list() == [f"w{row}" for row in best]
        np.testing.assert_allclose(found["similarity"], cosines[best], atol=1e-6)


def test_a_question_is_never_its_own_answer_in_any_case(royals):
    assert claimscope.analogy("man", "king", "woman", vectors=royals)["word"][0] == "queen"
    found = claimscope.nearest_words(["king", "new york"], vectors=royals, top=99, together=True)
    assert sorted(found["word"]) == ["boy", "girl", "man", "queen", "woman"]


def test_an_unknown_word_is_an_error_with_a_hint(royals):
    assert royals.knows(["KING", "kings"]).tolist() == [True, False]
    assert not royals.lookup(["kings"]).any()
    assert "Cafe\u0301" in WordVectors(["café"], [[1]])
    with pytest.raises(ClaimscopeError, match=r"no vector for 'kings'.*Did you mean 'king'"):
        claimscope.nearest_words("kings", vectors=royals)


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("", "{}\t{}\t{}"),
        ("# A comment\n", "{} {} {}"),
        ("Word 1,Word 2,Human (mean)\n", '"{}",{},{}'),
        ("My pairs;;\na;b;score\n", "{};{};{}"),
        ("word1\tword2\tPOS\tSimLex999\tconc\n", "{}\t{}\tN\t{}\t4.1"),
    ],
)
def test_rated_pairs_get_spearmans_correlation(tmp_path, header, line):
    vectors, ratings = random_vectors(40), np.random.default_rng(1).integers(9, size=21) / 2
    written = [str(rating).replace(".", "," if ";" in line else ".") for rating in ratings]
    lines = [line.format(f"W{n}", f"w{n + 20}", rating) for n, rating in enumerate(written)]
    (tmp_path / "pairs.txt").write_text(header + "\r\n".join(lines), "utf-8-sig")
    cosines = 1 - cdist(vectors.vectors[:20], vectors.vectors[20:], "cosine").diagonal()
    (row,) = claimscope.evaluate_word_vectors(tmp_path, vectors=vectors).iter_rows(named=True)
    assert row["score"] == pytest.approx(spearmanr(cosines, ratings[:20]).statistic)
    assert (row["covered"], row["items"]) == (20, 21)


def test_a_missing_rating_is_not_taken_for_a_header(tmp_path, royals):
    (tmp_path / "p.csv").write_text("a,b,score\nman,boy,n/a\nman,king,3\nboy,girl,4\n")
    with pytest.raises(ClaimscopeError, match=r"Line 2 of p\.csv"):
        claimscope.evaluate_word_vectors(tmp_path / "p.csv", vectors=royals)


def test_analogies_are_scored_by_section_among_the_first_words(tmp_path, royals):
    path = tmp_path / "questions.txt"
    path.write_text(": rank\nMan King Woman Queen\nman king woman man\n: age\nman boy woman girl\n")
    scores = claimscope.evaluate_word_vectors(path, vectors=royals, among=5)
    assert scores.select("section", "score", "covered", "items").rows() == [
        ("all", 0.5, 2, 3),
        ("rank", 0.5, 2, 2),
        ("age", None, 0, 1),
    ]
    path.write_text("man king woman queen\nman king woman\n")
    with pytest.raises(ClaimscopeError, match=r"Line 2 of questions\.txt"):
        claimscope.evaluate_word_vectors(path, vectors=royals)


def test_offsets_lie_on_the_principal_components_and_words_stay_text(tmp_path):
    values = random_vectors(6).vectors
    words = ["</text><script>", *"bcdef"]
    pairs = list(zip(words[::2], words[1::2], strict=True))
    table = claimscope.word_offsets(pairs, tmp_path / "o.svg", vectors=WordVectors(words, values))
    units = values / np.linalg.norm(values, axis=1, keepdims=True)
    places = table.select("a_x", "a_y", "b_x", "b_y").to_numpy().reshape(6, 2)
    np.testing.assert_allclose(abs(places), abs(PCA(2).fit_transform(units)), atol=1e-5)
    labels = [node.text for node in ElementTree.parse(tmp_path / "o.svg").iterfind(".//{*}text")]
    assert set(words[1:]) < set(labels)
    assert any(label.startswith("</text>") for label in labels)


def test_parallel_offsets_agree_and_a_reversed_one_does_not(royals):
    pairs = ["man:woman", "king:queen", "boy:girl", "queen:king"]
    table = claimscope.word_offsets(pairs, vectors=royals)
    np.testing.assert_allclose(table["agreement"], [1, 1, 1, -1], atol=1e-6)
    with pytest.raises(ClaimscopeError, match="as in man:woman, not 'man'"):
        claimscope.word_offsets(["man", "woman"], vectors=royals)


def test_the_default_vectors_know_misspelt_words():
    vectors = claimscope.load_word_vectors()
    misspelt, right, other, blank = vectors.lookup(["enviroment", "environment", "trombone", ""])
    assert misspelt @ right > 0.7 > 0.4 > misspelt @ other
    assert not blank.any()


@pytest.mark.external
def test_the_default_vectors_answer_with_whole_words():
    assert claimscope.nearest_words("enviroment")["word"][0] == "environment"
    assert claimscope.analogy("man", "king", "woman")["word"][0] == "queen"


# gensim has no build for this Python, so another interpreter answers.
GENSIM = """
import json, os, sys
from pathlib import Path
from gensim.models import KeyedVectors

os.chdir(sys.argv[1])
for name in ("v.txt", "v.vec", "v.bin"):
    binary = name == "v.bin"
    vectors = KeyedVectors.load_word2vec_format(name, binary=binary, no_header=name == "v.txt")
    vectors.save_word2vec_format(f"back-{name[2:]}", binary=binary)
lines = [": all"]
for number in range(100):
    a, b, c = (f"w{number + step}" for step in (0, 1, 2))
    lines.append(f"{a} {b} {c} {vectors.most_similar([b, c], [a])[number % 2][0]}")
Path("questions.txt").write_text("\\n".join(lines))
answers = {
    "keyed_vectors": {"index_to_key": vectors.index_to_key, "vectors": vectors.vectors.tolist()},
    "analogy": vectors.most_similar(["w2", "w3"], ["w1"]),
    "score": vectors.evaluate_word_analogies("questions.txt", restrict_vocab=200)[0],
}
Path("answers.json").write_text(json.dumps(answers))
"""


@pytest.mark.external
def test_files_and_answers_agree_with_gensim(tmp_path):
    ours, formats = random_vectors(300), ("txt", "vec", "bin")
    for suffix in formats:
        ours.save(tmp_path / f"v.{suffix}")
    run_process([PEER_PYTHON, "-I", "-c", GENSIM, tmp_path])
    theirs = json.loads((tmp_path / "answers.json").read_text())
    for suffix in formats:
        assert claimscope.load_word_vectors(tmp_path / f"back-{suffix}").revision == ours.revision
    words, cosines = zip(*theirs["analogy"], strict=True)
    keyed_vectors = SimpleNamespace(**theirs["keyed_vectors"])
    answers = claimscope.analogy("w1", "w2", "w3", vectors=keyed_vectors)
    assert tuple(answers["word"]) == words
    np.testing.assert_allclose(answers["similarity"], cosines, atol=1e-6)
    scores = claimscope.evaluate_word_vectors(tmp_path / "questions.txt", vectors=ours, among=200)
    assert scores["score"][0] == theirs["score"]
