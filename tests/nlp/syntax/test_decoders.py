"""The dynamic programs, against every possible answer."""

from functools import cache
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from scipy.special import logsumexp

from claimscope.nlp.syntax.chain import decode, forward_backward, gradients, iob2_penalties
from claimscope.nlp.syntax.charts import best_heads, best_spans
from claimscope.nlp.syntax.sentence import ROOT, entities_of, iob2_tags


def every_path(scores, transitions):
    edge = scores.shape[1]
    paths = np.array(list(product(range(edge), repeat=len(scores))))
    walked = np.pad(paths, ((0, 0), (1, 1)), constant_values=edge)
    steps = transitions.astype(float)[walked[:, :-1], walked[:, 1:]].sum(axis=1)
    return paths, walked, scores.astype(float)[np.arange(len(scores)), paths].sum(axis=1) + steps


@pytest.mark.parametrize("seed", range(12))
def test_the_chain_agrees_with_brute_force(seed):
    chance = np.random.default_rng(seed)
    starts = np.cumsum([0, 1, *chance.integers(1, 6, 3)])
    scores = chance.normal(0, 3, (starts[-1], 3)).astype(np.float32)
    transitions = chance.normal(0, 2, (4, 4)).astype(np.float32)
    transitions += iob2_penalties(["O", "B-x", "I-x"]) * (seed % 2)
    found = decode(scores, starts, transitions)
    shares, pairs, log_total = forward_backward(scores, starts, transitions, True)
    true_pairs, true_total = np.zeros((4, 4)), 0.0
    for start, end in pairwise(starts):
        paths, walked, totals = every_path(scores[start:end], transitions)
        chances, best = np.exp(totals - logsumexp(totals)), paths[totals.argmax()]
        assert found.tags[start:end].tolist() == best.tolist()
        assert found.confidence[start:end] == pytest.approx(chances @ (paths == best), abs=1e-5)
        by_tag = np.tensordot(chances, np.eye(3)[paths], 1)
        assert shares[start:end] == pytest.approx(by_tag, abs=1e-5)
        np.add.at(true_pairs, (walked[:, :-1], walked[:, 1:]), chances[:, None])
        true_total += logsumexp(totals)
    assert pairs == pytest.approx(true_pairs, abs=1e-5)
    assert log_total == pytest.approx(true_total, abs=1e-4)


def test_the_loss_of_partly_known_tags_and_its_slope():
    chance = np.random.default_rng(0)
    scores, transitions = (chance.normal(size=(4, n)).astype(np.float32) for n in (3, 4))
    allowed = np.array([[1, 0, 0], [1, 1, 1], [0, 1, 1], [0, 0, 1]], bool)

    def loss(scores, transitions):
        paths, _, totals = every_path(scores, transitions)
        return logsumexp(totals) - logsumexp(totals[allowed[np.arange(4), paths].all(axis=1)])

    value, by_score, by_step = gradients(scores, allowed, np.array([0, 4]), transitions)
    nudge, step_nudge = (1e-5 * chance.normal(size=a.shape) for a in (scores, transitions))
    change = loss(scores + nudge, transitions + step_nudge) - loss(scores, transitions)
    assert value == pytest.approx(loss(scores, transitions), abs=1e-5)
    assert (by_score * nudge).sum() + (by_step * step_nudge).sum() == pytest.approx(change, 1e-3)


def test_names_are_legal_however_much_the_classifier_wants_otherwise():
    tags = ["O", "B-per", "I-per", "B-org", "I-org"]
    scores = np.random.default_rng(0).normal(0, 500, (5000, 5)).astype(np.float32)
    scores[:, [2, 4]] += 1000
    found = decode(scores, np.array([0, 5000]), iob2_penalties(tags))
    chosen = [tags[number] for number in found.tags]
    assert iob2_tags(entities_of(chosen), 5000) == chosen
    assert ((found.confidence >= 0) & (found.confidence < 1 + 1e-9)).all()


@cache
def projective_trees(size):
    def is_one(heads):
        arcs = [sorted(arc) for arc in enumerate(heads)]
        tops = list(range(size))
        for _ in range(size):
            tops = [top if top == ROOT else heads[top] for top in tops]
        crossing = any(a < c < b < d for (a, b), (c, d) in product(arcs, arcs))
        return set(tops) == {ROOT} and not crossing

    return [h for h in product(range(ROOT, size), repeat=size) if h.count(ROOT) == 1 and is_one(h)]


@pytest.mark.parametrize("size", range(1, 6))
def test_the_dependency_tree_is_the_best_of_all(size):
    for scores in np.random.default_rng(size).normal(size=(8, size, size)).astype(np.float32):
        trees, words = np.array(projective_trees(size)), np.arange(size)
        totals = scores[words, np.where(trees == ROOT, words, trees)].sum(axis=1)
        assert best_heads(scores).tolist() == trees[totals.argmax()].tolist()


@pytest.mark.parametrize("size", range(1, 6))
def test_the_phrases_are_the_best_that_nest(size):
    for gains in np.random.default_rng(size).normal(size=(8, size, size)).astype(np.float32):
        useful = [(a, b) for a in range(size) for b in range(a, size) if gains[a, b] > 0]
        nesting = [
            chosen
            for count in range(len(useful) + 1)
            for chosen in combinations(useful, count)
            if not any(a < c <= b < d for (a, b), (c, d) in combinations(chosen, 2))
        ]
        best = max(nesting, key=lambda chosen: sum(gains[span] for span in chosen))
        assert best_spans(gains) == sorted(best, key=lambda span: (span[0], -span[1]))
