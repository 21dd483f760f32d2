"""Short claims cut from invented sentences, and their ratings, with the shipped models."""

import pytest

from claimscope.discovery.rating import rate
from claimscope.discovery.statements import Tidier, with_gists


def cut(post):
    return [each.text for each in with_gists(Tidier([]).sentences([post]))[0][1:]]


@pytest.mark.parametrize(
    ("post", "gist"),
    [
        ("Today we march to protect our oceans from drilling.", "Protect our oceans."),
        ("It is time to ban plastic bags.", "Ban plastic bags."),
        ("Tell Congress to protect public lands.", "Protect public lands."),
        ("We must act now to end child poverty.", "End child poverty."),
        ("Everyone knows that Monsanto pesticides harm bees.", "Pesticides harm bees."),
        ("Farmers say that pesticides don ' t harm bees.", "Pesticides do not harm bees."),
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
        ("The US agency moved to regulate emissions and raise taxes.", "Regulate emissions."),
        ("The US agency moved to regulate emissions and raise taxes.", "Raise taxes."),
        ("Stop trying to destroy the forest.", "Destroy the forest."),
        ("Reject the bill to gut environmental protections.", "Gut environmental protections."),
        ("Lobbyists helped to kill the bill.", "Kill the bill."),
        ("Ministers are fighting to repeal health care.", "Repeal health care."),
        ("We must fight attempts to cut pensions.", "Cut pensions."),
        ("We refuse to close libraries in any town.", "Close libraries."),
        ("It is no time to raise taxes.", "Raise taxes."),
        ("No one should lose health care.", "Lose health care."),
        ("We must not close libraries in any town.", "Close libraries."),
        ("We must keep global warming below two degrees.", "Keep global warming."),
    ],
)
def test_what_a_post_does_not_assert_or_demand_is_left(post, unsaid):
    assert unsaid not in cut(post)


def test_claims_are_rated_above_what_is_vague_broken_or_only_news():
    claims = ["Raise the minimum wage.", "Diesel fumes harm children.", "Ban fox hunting."]
    others = ["Address the issues.", "The museum has treated.", "The committee met on Tuesday."]
    assert rate(claims).sum(axis=1).min() > 0.5 > rate(others).sum(axis=1).max()


def test_a_claim_about_one_case_is_rated_as_narrow():
    ratings = rate(["Landlords are greedy.", "The Millbrook bypass will ruin Elm Street's shops."])
    assert ratings.argmax(axis=1).tolist() == [0, 1]


def test_names_are_the_words_that_the_corpus_capitalises_inside_sentences():
    tidier = Tidier(["Stop the trucks from Acme", "Stop what Acme does", "We must stop trucks"])
    assert tidier.names("Acme trucks must stop.") == {"acme"}


def test_a_headline_takes_the_corpus_usual_case():
    tidier = Tidier(["diesel fumes harm children in Leeds"] * 2)
    assert tidier.polished("Diesel Fumes HARM Children In Leeds .") == (
        "Diesel fumes harm children in Leeds."
    )
    assert tidier.polished("Fumes harm Leeds.") == "Fumes harm Leeds."
