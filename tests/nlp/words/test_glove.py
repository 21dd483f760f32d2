from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.words import cooccurrence
from claimscope.nlp.words.cooccurrence import counted_tiles
from claimscope.nlp.words.corpus import index_words
from claimscope.nlp.words.glove import Glove
from claimscope.nlp.words.options import GloveOptions, WindowOptions, WordOptions


def random_texts(seed, count=60, words=50):
    random = np.random.default_rng(seed)
    draws = (random.zipf(1.3, random.integers(0, 30)) % words for _ in range(count))
    return [" ".join(f"w{number}" for number in numbers) for numbers in draws]


def plain_counts(texts, window, min_count):
    uses = Counter(" ".join(texts).split())
    counts = Counter()
    for text in texts:
        kept = [word for word in text.split() if uses[word] >= min_count]
        for (i, a), (j, b) in combinations(enumerate(kept), 2):
            if j - i <= window:
                counts[a, b] += 1 / (j - i)
                counts[b, a] += 1 / (j - i)
    return counts


def indexed(texts, min_count=3):
    rules = TermRules(WordOptions())
    return index_words(pl.Series(texts), rules, WindowOptions(min_count=min_count))


def cells_of(tiles, rounds):
    for a, b in (tile for number in rounds for tile in tiles.round(number)):
        for cells in tiles.cells((a, b)):
            for row, column, target, weight in cells.tolist():
                yield row * tiles.blocks + a, column * tiles.blocks + b, target, weight


@pytest.mark.parametrize(
    ("blocks", "window", "budget"), [(1, 1, 10**6), (3, 10, 2000), (7, 4, 0), (63, 25, 10**6)]
)
def test_tiles_hold_each_pair_once_with_its_plain_count(monkeypatch, blocks, window, budget):
    monkeypatch.setattr(cooccurrence, "_BLOCKS_FROM", {blocks: 0})
    texts = random_texts(blocks)
    corpus, expected = indexed(texts), plain_counts(texts, window, 3)
    with counted_tiles(corpus, window, 10.0, budget) as tiles:
        cells = list(cells_of(tiles, range(blocks)))
        assert len(cells) * cooccurrence.CELL.itemsize - tiles.spilled_bytes <= budget
        for number in range(blocks):
            used = [block for tile in tiles.round(number) for block in set(tile)]
            assert sorted(used) == list(range(blocks))
    pairs = [(corpus.words[i], corpus.words[j]) for i, j, *_ in cells]
    assert sorted(map(sorted, pairs)) == sorted([a, b] for a, b in expected if a <= b)
    counts = np.array([expected[pair] for pair in pairs])
    np.testing.assert_allclose([cell[2] for cell in cells], np.log(counts), atol=1e-5)
    np.testing.assert_allclose([c[3] for c in cells], np.minimum((counts / 10) ** 0.75, 1), 1e-5)


@pytest.mark.parametrize("size", [3, 14, 15])
def test_an_epoch_is_adagrad_on_the_weighted_squared_error(size):
    corpus, rate = indexed(random_texts(0, 25, 12)), 0.1
    with counted_tiles(corpus, 3, 20.0, 10**6) as tiles, ThreadPoolExecutor(1) as pool:
        first = np.linspace(1, -1, len(corpus.words), dtype=np.float32)
        model = Glove(tiles, first, GloveOptions(dimensions=size, learning_rate=rate))

        def parameters():
            return np.array([model.part(0)[:, :-1], np.delete(model.part(1), size, 1)], float)

        before, plain = parameters(), parameters()
        squares = np.ones_like(plain)
        squares[:, :, size] = rate**2
        loss = model.train_epoch(pool)
        errors = []
        for i, j, target, weight in cells_of(tiles, [0]):
            for word, context in ((i, j), (j, i))[: 1 + (i != j)]:
                w, c = plain[0, word].copy(), plain[1, context].copy()
                error = w[:-1] @ c[:-1] + w[-1] + c[-1] - target
                errors += [weight * error**2] * (1 + (i == j))
                for place, other in (((0, word), c), ((1, context), w)):
                    step = rate * weight * error * np.append(other[:-1], 1)
                    squares[place] += step**2
                    plain[place] -= step / np.sqrt(squares[place])
    # The kernel's square root is within 3.5%, and so are its steps.
    assert np.linalg.norm(parameters() - plain) < 0.05 * np.linalg.norm(plain - before)
    assert loss == pytest.approx(np.mean(errors), rel=0.05)
    assert (model.part(0)[:, -1] == 1).all() and (model.part(1)[:, -2] == 1).all()


def planted_texts():
    """A subject stands beside the marks of its row and column more often than beside others."""
    random = np.random.default_rng(0)
    subjects, others = random.integers(5, size=(2, 15_000, 2))
    marks = np.where(random.random(subjects.shape) < 0.6, subjects, others)
    return [f"r{r} s{a}{b} c{c}" for (a, b), (r, c) in zip(subjects, marks, strict=True)]


def test_training_recovers_planted_analogies(tmp_path):
    claimscope.train_word_vectors(planted_texts(), tmp_path / "v.txt", dimensions=10, epochs=100)
    questions = [(a, b, c, d) for a, b in combinations(range(5), 2) for c, d in ((0, 1), (4, 2))]
    lines = (f"s{a}{c} s{a}{d} s{b}{c} s{b}{d}\n" for a, b, c, d in questions)
    (tmp_path / "questions.txt").write_text("".join(lines))
    scores = claimscope.evaluate_word_vectors(
        tmp_path / "questions.txt", vectors=tmp_path / "v.txt"
    )
    assert scores["covered"][0] == 20
    assert scores["score"][0] >= 0.9


def test_only_the_seed_changes_the_vectors(monkeypatch):
    texts = random_texts(1, 3000, 3000)

    def train(threads, **options):
        monkeypatch.setenv("CLAIMSCOPE_THREADS", threads)
        return claimscope.train_word_vectors(texts, epochs=2, min_count=1, **options).revision

    assert train("1") == train("3") == train("2", memory=1) != train("1", seed=1)


def test_the_highest_learning_rate_on_one_repeated_slogan_stays_finite():
    vectors = claimscope.train_word_vectors(["no no no coal"] * 5000, learning_rate=1, epochs=200)
    assert vectors.words == ["no", "coal"]
    assert np.abs(vectors.vectors).max() < 10


def test_ratios_are_those_of_the_plain_counts():
    texts = random_texts(2)
    counts = plain_counts(texts, 4, 5)
    totals = {a: sum(count for (b, _), count in counts.items() if a == b) for a in ("w1", "w2")}
    table = claimscope.cooccurrence_ratios(texts, "W1", "w2", probes="w3,w1,w4", window=4)
    expected = [
        counts["w1", k] / totals["w1"] / counts["w2", k] * totals["w2"] for k in table["word"]
    ]
    assert table["word"].to_list() == ["w3", "w1", "w4"]
    np.testing.assert_allclose(table["ratio"], expected)


def test_ratios_find_the_words_that_tell_two_apart():
    texts = ["ice is solid water"] * 20 + ["steam is gas water"] * 30 + ["ice gas", "hats"] * 5
    table = claimscope.cooccurrence_ratios(texts, "ice", "steam", top=1)
    assert table["word"].to_list() == ["solid", "gas"]
    assert table["ratio"][0] is None


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["one two", ""], {}, "lower `min_count`"),
        (["", " "], {}, "0 different words"),
        (["one", "two"] * 5, {}, "No text has two words"),
        (["a b"] * 5, {"window": 0}, "`window` must be a whole number from 1"),
        (["a b"] * 5, {"x_max": float("nan")}, "`x_max` must be a number"),
        (["a b"] * 5, {"epoch": 3}, "Did you mean 'epochs'"),
        (["a b"] * 5, {"output": "v.pkl"}, "Cannot write"),
    ],
)
def test_a_mistake_is_named(texts, options, message):
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.train_word_vectors(texts, **options)


def test_the_corpus_is_never_overwritten(tmp_path):
    (tmp_path / "texts.txt").write_text("a b\n" * 9)
    with pytest.raises(ClaimscopeError, match="also an input"):
        claimscope.train_word_vectors(tmp_path / "texts.txt", tmp_path / "texts.txt")
