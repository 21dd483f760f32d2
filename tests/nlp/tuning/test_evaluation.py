"""The split, the scores and the batches."""

from collections import Counter
from functools import partial
from itertools import chain

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from claimscope.nlp.tuning.batches import by_length, repeated, without_repeats
from claimscope.nlp.tuning.examples import read_examples
from claimscope.nlp.tuning.options import ExampleOptions
from claimscope.nlp.tuning.passages import passages_of
from claimscope.nlp.tuning.scores import compare, row_values
from claimscope.nlp.tuning.split import hold_apart, hold_out


def table_of(rows, **options):
    names = ["text1", "text2", "topic"][: len(rows[0])]
    frame = pl.DataFrame(rows, names, orient="row")
    return read_examples(frame, ExampleOptions(**options)).table


def bare(table, columns=("first", "second")):
    return {text.lower().strip("!") for name in columns for text in table[name]}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("texts", "unseen"), [(2000, 2), (120, 1)])
def test_held_out_texts_are_new_in_any_column_or_spelling(seed, texts, unseen):
    random = np.random.default_rng(seed)
    spellings = ["text {}", "Text {}", "TEXT {}!"]
    numbers = random.integers(texts, size=(300, 2))
    table = table_of([[random.choice(spellings).format(n) for n in pair] for pair in numbers])
    split = hold_out(table, 0.2, seed)
    assert len(split.unseen) == unseen
    assert bare(split.held, split.unseen).isdisjoint(bare(split.train))
    assert 30 <= split.held.height <= 90
    assert split.train.height >= (table.height - split.held.height if unseen == 2 else 100)


def test_one_claim_is_split_by_its_passages_and_a_group_stays_whole():
    rows = [("the claim", f"passage {n}", f"Topic {n % 10} ") for n in range(100)]
    train, held, unseen = hold_out(table_of(rows, split_by="topic"), 0.2, 0)
    assert (unseen, train.height, held.height) == (["second"], 80, 20)
    assert held["groups"].explode().n_unique() == 2


def test_training_leaves_out_what_the_dev_set_holds():
    table = table_of([(f"a {n}", f"b {n}") for n in range(10)])
    split = hold_apart(table, table_of([("B 3.", "new"), ("other", "a 7")]))
    assert set(table["first"]) - set(split.train["first"]) == {"a 3", "a 7"}


def test_masked_word_passages_hold_no_held_out_sentence():
    corpus = pl.Series([f"Rivers rose in week {n}. Nobody came. It rained." for n in range(12)])
    held = table_of([("a claim", "Rivers rose in week 3! Then they fell.")])
    passages = passages_of(corpus, held)
    assert set(passages) == set(corpus) - {corpus[3]} | {"Nobody came. It rained."}


def test_scores_agree_with_scipy_and_scikit_learn_and_the_limits_with_theory():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=400).astype(float)
    before, after = (labels * signal + random.normal(size=400).round(1) for signal in (0, 1))
    held = table_of([(f"a {n}", f"b {n}") for n in range(400)]).with_columns(label=labels)
    rho = compare("scored pairs", held, before, after)["spearman"]
    assert rho["after"] == pytest.approx(spearmanr(after, labels).statistic, abs=1e-4)
    auc = compare("labelled pairs", held, before, after)["auc"]
    assert auc["before"] == pytest.approx(roc_auc_score(labels, before), abs=1e-4)
    right = compare("triplets", held, before, after)["accuracy"]
    error = np.std((after > 0).astype(int) - (before > 0)) / 20
    assert right["gain_high"] - right["gain_low"] == pytest.approx(2 * 1.96 * error, rel=0.15)
    assert compare("triplets", held[:5], before[:5], after[:5])["accuracy"]["gain_low"] is None


def test_a_text_s_other_partners_do_not_outrank_the_one_scored():
    angles = {"p": 0, "p1": 0.1, "p2": 0.5, "q": 1.5, "q1": 0.3}
    held = table_of([("p", "p1"), ("p", "p2"), ("q", "q1")])

    def encode(texts):
        return np.array([[np.cos(angles[text]), np.sin(angles[text])] for text in texts])

    assert row_values("matching pairs", held, encode).tolist() == [1, 2, 2]


@pytest.mark.parametrize("seed", range(3))
def test_batches_cover_the_rows_with_little_padding_and_no_shared_text(seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(5, 100, 640)
    batches = repeated(partial(by_length, lengths.tolist(), 8), 2.5, seed)
    assert Counter(Counter(chain(*batches)).values()) == {2: 320, 3: 320}
    assert sum(8 * lengths[b].max() for b in batches) < 1.1 * lengths[list(chain(*batches))].sum()

    texts = [(f"claim {n % 10}", f"text {n}") for n in random.permutation(500)]
    batches = without_repeats(texts, 8, random)
    assert all(1 < len({texts[row][0] for row in batch}) == len(batch) <= 8 for batch in batches)
    assert len(set(chain(*batches))) == len(list(chain(*batches))) > 480
