"""Which statement may lie under which, with a stance model that goes by shared words."""

import numpy as np

from claimscope.discovery.candidates import Candidate
from claimscope.discovery.nesting import Nesting
from claimscope.discovery.selection import Selector
from claimscope.matching.stance import Judge
from tests.planted import WordEncoder, WordStance

POSTS = []


def candidate(statement, *names, post=None):
    """It has one post, which by default is its own words."""
    POSTS.append(post or statement)
    vector, posts, one = (
        WordEncoder().encode([statement])[0],
        np.array([len(POSTS) - 1]),
        np.ones(1),
    )
    vector = (vector / np.linalg.norm(vector)).astype(np.float32)
    return Candidate(
        statement, vector, vector, 1, 1, 0, posts, one, one, posts * 0, names=frozenset(names)
    )


def nesting():
    judge = Judge(WordStance())
    return Nesting(
        judge, Selector(judge, 0.5, 0.9), lambda each: np.array([c.vector for c in each]), POSTS
    )


def test_a_claim_lies_under_the_closest_that_it_makes_and_never_under_a_narrower_one():
    rivers, wild, fares = map(candidate, ["clean rivers", "clean wild rivers", "cut bus fares"])
    narrow = candidate("clean wild rivers near towns")
    under = nesting().families([narrow, rivers], [rivers, wild, fares])
    assert {top: list(children) for top, children in under.items()} == {
        wild: [narrow],
        rivers: [narrow],
    }
    levels = nesting().nest([rivers, wild, fares], [narrow], under, 150)
    assert levels.claims == [rivers, wild, narrow, fares]


def test_a_claim_lies_only_under_one_that_its_posts_make():
    rivers, wild = candidate("clean rivers"), candidate("clean wild rivers")
    slogan = candidate("clean rivers bill", post="pass the tax bill")
    assert list(nesting().families([wild, slogan], [rivers])[rivers]) == [wild]


def test_a_claim_about_a_name_holds_only_claims_about_that_name():
    named, other = candidate("dirty trucks", "acme"), candidate("dirty trucks smoke", "zenith")
    same = candidate("dirty trucks rattle", "acme")
    assert list(nesting().families([other, same], [named])[named]) == [same]
