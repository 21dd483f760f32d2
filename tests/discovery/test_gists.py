"""Short claims cut from invented sentences, and their ratings, with the shipped models."""

import pytest

from claimscope.discovery.clarity import faults
from claimscope.discovery.rating import rate
from claimscope.discovery.statements import Sentence, Tidier, with_gists


def cut(post):
    return [each.text for each in with_gists(Tidier([]).sentences([post]))[0][1:]]


@pytest.mark.parametrize(
    ("post", "gist"),
    [
        ("Today we march to protect our oceans from drilling.", "Protect our oceans."),
        ("A new study confirms that pesticides harm bees.", "Pesticides harm bees."),
        (
            "Wind farms don't raise bills, whatever the papers print.",
            "Wind farms do not raise bills.",
        ),
    ],
)
def test_a_clause_is_cut_out_with_its_side(post, gist):
    assert gist in cut(post)


@pytest.mark.parametrize(
    ("post", "unsaid"),
    [
        ("Ministers denied that pesticides harm bees.", "Pesticides harm bees."),
        ("If pesticides harm bees, farmers will suffer.", "Pesticides harm bees."),
        ("The firm bought the land to destroy the forest.", "Destroy the forest."),
        ("We must not close libraries in any town.", "Close libraries."),
        ("We must keep global warming below two degrees.", "Keep global warming."),
    ],
)
def test_what_a_post_does_not_assert_or_demand_is_left(post, unsaid):
    assert unsaid not in cut(post)


def test_claims_are_rated_above_what_is_vague_broken_or_only_news():
    claims = ["Raise the minimum wage.", "Diesel fumes harm children.", "Ban fox hunting."]
    others = ["Address the issues.", "The museum has treated.", "The committee met on Tuesday."]
    good, bad = (rate([Sentence(faults(text), text) for text in each]) for each in (claims, others))
    assert good.min() > bad.max()


def test_a_headline_takes_the_corpus_usual_case():
    tidier = Tidier(["diesel fumes harm children in Leeds"] * 2)
    assert tidier.polished("Diesel Fumes HARM Children In Leeds .") == (
        "Diesel fumes harm children in Leeds."
    )
    assert tidier.polished("Fumes harm Leeds.") == "Fumes harm Leeds."
