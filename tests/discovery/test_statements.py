import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimscope.discovery.clarity import faults
from claimscope.discovery.statements import Tidier, bare

TIDIER = Tidier(["air pollution and children's health"] * 2)


def best(post):
    return min(TIDIER.sentences([post])[0])


@pytest.mark.parametrize(
    ("post", "statement"),
    [
        ("RT @a: End coal subsidies! https://t.co/x #coal #cop", "End coal subsidies."),
        ("🚨 NEW STUDY: diesel harms lungs via @paper", "Diesel harms lungs."),
        (".@mayor @council We must cut #airpollution.", "We must cut air pollution."),
        (
            "Fumes harm #ChildrensHealth and #airpollution kills",
            "Fumes harm children's health and air pollution kills.",
        ),
        ("Look at this\nRents rise faster than wages\n#housing", "Rents rise faster than wages."),
        ("“Coal is finished &amp; gas is next.” - @someone", "Coal is finished & gas is next."),
        ("But no, the @EPA is not doing enough.", "The EPA is not doing enough."),
        ("No new coal mines should open.", "No new coal mines should open."),
        ("A new study finds that noise harms whales.", "Noise harms whales."),
        ("MYTH: wind farms raise bills.", "MYTH: wind farms raise bills."),
    ],
)
def test_litter_goes_and_meaning_stays(post, statement):
    assert best(post).text == statement


@pytest.mark.parametrize(
    "post",
    [
        "This is why we march.",
        "Will wind farms lower bills?",
        "Cutting waste across the city.",
        "Five reasons that diesel is bad.",
        "Thanks to @someone the river is clean.",
        "Heat is destroying #Reefs #Kelp",
        "The agency is so poor that it\n- is unable to protect rare species",
    ],
)
def test_what_cannot_stand_alone_is_marked(post):
    assert TIDIER.sentences([post])[0][-1].flaws >= 0.3


def test_clear_claims_have_no_faults():
    assert faults("Diesel fumes damage children's lungs.") == faults("End subsidies for coal.") == 0


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text(alphabet='ab #@:.,!"“-\n😀é中1(', max_size=30))
def test_any_post_gives_sentences_with_words(post):
    for sentence in TIDIER.sentences([post])[0]:
        assert any(character.isalpha() for character in bare(sentence.text))
