"""The default method, with the real encoder and stance model, on invented posts."""

import shutil

import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.names import DEFAULT_ENCODER
from claimscope.matching.languages import MULTILINGUAL_ENCODER, MULTILINGUAL_STANCE_MODEL
from claimscope.matching.stance_model import DEFAULT_NAME
from tests.planted import WordStance

SAID = {
    "cheaper": [
        "Wind farms lower energy bills.",
        "Wind power is cutting household electricity bills. #wind",
        "More wind turbines mean cheaper energy for families",
        "@council wind farms make electricity cheaper https://example.org/w",
    ],
    "dearer": [
        "Wind farms raise energy bills.",
        "Wind power is pushing household electricity bills up. #wind",
        "More wind turbines mean more expensive energy for families",
        "Wind farms make electricity more expensive!",
    ],
    "lungs": [
        "Diesel fumes damage children's lungs.",
        "NEW: Diesel exhaust harms the lungs of children. Read more https://example.org/d",
        "Our kids' lungs are being damaged by diesel pollution",
    ],
    "chatter": [
        "We are hiring an energy campaigner. Apply by Monday!",
        "Thanks to everyone who came along last night",
        "Join our wind power webinar on Tuesday at 6pm",
    ],
}
GERMAN = "Die Dieselabgase schädigen die Lungen unserer Kinder sehr schwer."
POSTS = pl.DataFrame(
    [(text, said) for said, texts in SAID.items() for text in texts], ["text", "said"], orient="row"
)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return claimscope.discover(POSTS, tmp_path_factory.mktemp("study"))


@pytest.fixture
def folder(study, tmp_path):
    """An empty study that has the first one's vectors and judgements."""
    shutil.copytree(study.cache, tmp_path / "cache")
    return tmp_path


def claim_of(study, said):
    return study.assignments.filter(POSTS["said"] == said)["claim_id"].unique().item()


def test_opposite_sides_part_and_rewordings_join(study):
    assert {claim_of(study, said) for said in ("cheaper", "dearer", "lungs")} == {1, 2, 3}
    assert len(study.claims) == 3
    assert not study.claims["statement"].str.contains("[@#:]").any()
    themes = dict(study.claims.select("claim_id", "theme_id").iter_rows())
    cheaper, dearer, lungs = (themes[claim_of(study, said)] for said in list(SAID)[:3])
    assert cheaper == dearer != lungs


def test_chatter_has_a_reason_and_a_nearest_claim(study):
    chatter = study.assignments.tail(3)
    kinds = ["job advert", "thanks or greetings", "event notice"]
    assert chatter["reason"].to_list() == [f"chatter: {kind}" for kind in kinds]
    assert (chatter["claim_id"].null_count(), chatter["nearest_claim_id"].null_count()) == (3, 0)


def test_one_rule_serves_new_posts(study):
    new = [
        "Children's lungs suffer from diesel fumes.",
        "Diesel fumes do not damage children's lungs.",
        "The museum should stay free.",
    ]
    placed = claimscope.assign(study, [*new, *POSTS["text"]])
    assert placed["claim_id"][:3].to_list() == [claim_of(study, "lungs"), None, None]
    assert placed["reason"][1:3].to_list() == ["denies the nearest claim", "far from every claim"]
    columns = study.assignments.columns[1:]
    assert placed[3:].select(columns).equals(study.assignments.select(columns))


def test_shuffled_rows_give_the_same_codebook(study, folder):
    assert claimscope.discover(POSTS.reverse(), folder).claims.equals(study.claims)


def test_a_claim_turned_round_loses_its_posts(folder):
    study = claimscope.discover(POSTS, folder)
    with claimscope.edit_codebook(study) as codebook:
        codebook.reword(claim_of(study, "lungs"), "Diesel fumes are harmless to children.")
    assert set(study.assignments.filter(POSTS["said"] == "lungs")["reason"]) == {
        "denies the nearest claim"
    }


@pytest.mark.parametrize("count", [1, 5])
def test_the_number_of_claims_can_be_fixed(folder, count):
    claims = claimscope.discover(POSTS, folder, claims=count).claims
    assert claims["statement"].n_unique() == len(claims) == count


def test_keep_all_gives_every_post_a_theme(folder):
    study = claimscope.discover(POSTS, folder, keep_all=True)
    assert study.assignments["theme_id"].null_count() == 0
    assert claim_of(study, "cheaper") != claim_of(study, "dearer")


def test_a_slogan_is_one_claim_counted_each_time(folder):
    study = claimscope.discover(["No new coal mines!"] * 100_000 + SAID["lungs"], folder)
    assert sorted(study.claims["size"]) == [3, 100_000]
    assert study.manifest["discover"]["distinct_texts"] == 4


def test_new_posts_are_not_overwritten_by_their_places(study, tmp_path):
    posts = tmp_path / "new.csv"
    posts.write_text("text\nDiesel fumes harm lungs\n")
    with pytest.raises(claimscope.ClaimscopeError, match="also an input"):
        claimscope.assign(study, posts, posts)
    assert posts.read_text() == "text\nDiesel fumes harm lungs\n"


def test_a_sentence_and_its_negation_are_two_claims(folder):
    texts = ["Wind farms lower bills.", "Wind farms do not lower bills."]
    study = claimscope.discover(texts, folder)
    assert claimscope.assign(study, texts)["statement"].to_list() == texts


def test_chatter_alone_gives_no_claims(folder):
    with pytest.raises(ClaimscopeError, match=r"None of the 3 distinct posts .* keep_all=True"):
        claimscope.discover(SAID["chatter"], folder)


def test_a_named_stance_model_must_know_the_language(folder):
    with pytest.raises(ClaimscopeError, match="`stance_model`"):
        claimscope.discover([GERMAN], folder, encoder=DEFAULT_ENCODER, stance_model=DEFAULT_NAME)


def test_posts_in_another_language_get_multilingual_models(tmp_path, monkeypatch, caplog):
    asked, model, encoder = [], WordStance(), load_encoder(None)
    model.languages = frozenset(["multilingual"])
    for loader, stand_in in {
        "stance.load_stance_model": model,
        "models.load_encoder": encoder,
    }.items():
        monkeypatch.setattr(
            f"claimscope.matching.{loader}", lambda name, *_, it=stand_in: asked.append(name) or it
        )
    study = claimscope.discover([GERMAN], tmp_path)
    assert set(asked) == {MULTILINGUAL_ENCODER, MULTILINGUAL_STANCE_MODEL}
    assert study.claims["size"].to_list() == [1]
    assert "not in English but in 'de'" in caplog.text


def test_more_posts_add_only_what_is_new(folder):
    said = pl.col("said")
    later = ["Wind farms lower energy bills.", "Diesel fumes damage children's lungs."]
    early = POSTS.filter(said != "dearer", ~pl.col("text").is_in(later))
    first = claimscope.discover(early, folder)
    ids = dict(zip(early["said"], first.assignments["claim_id"], strict=True))
    with claimscope.edit_codebook(first) as codebook:
        codebook.drop(ids["lungs"])
        codebook.reword(ids["cheaper"], "Wind power makes electricity cheaper.")
    again = claimscope.discover(POSTS, folder)
    assert again.claims["claim_id"].to_list() == [ids["cheaper"], claim_of(again, "dearer")]
    assert (claim_of(again, "cheaper"), claim_of(again, "lungs")) == (ids["cheaper"], None)
