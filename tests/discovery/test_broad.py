"""Two levels of claims in a planted corpus, with a stance model whose verdicts are known."""

import numpy as np
import polars as pl
import pytest

import claimscope
from tests.planted import WordEncoder, WordStance

NARROWER = {
    "Protect all wild rivers": ["from sewage", "against slurry"],
    "Cut local bus fares": ["for students", "after dark"],
    "Ban toxic farm pesticides": ["near schools", "on verges"],
}
SAID = [(broad, end) for broad, ends in NARROWER.items() for end in ("", *ends)]


def planted(each=120, said=SAID):
    rows = [
        (f"{broad} {end}".strip() + f".\nw{number}x{n}", broad)
        for number, (broad, end) in enumerate(said)
        for n in range(each)
    ]
    return pl.DataFrame(rows, ["text", "broad"], orient="row")


def discover(path, posts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("claimscope.matching.stance.load_stance_model", lambda _: WordStance())
        return claimscope.discover(posts, path, encoder=WordEncoder())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return discover(tmp_path_factory.mktemp("study"), planted())


def test_each_broad_claim_holds_its_subjects_posts_and_narrower_claims(study):
    broad = study.claims.filter(pl.col("parent_id").is_null())
    sizes = dict(broad.select("label", "size").rows())
    assert [sizes[label] for label in NARROWER] == pytest.approx([360] * 3, abs=15)
    nested = study.claims.join(broad, left_on="parent_id", right_on="claim_id")
    assert nested.height >= 2
    assert all(label.startswith(above) for label, above in nested["label", "label_right"].rows())
    assert nested["theme_id"].equals(nested["theme_id_right"])


def test_row_order_changes_nothing(study, tmp_path):
    shuffled = planted()[np.random.default_rng(0).permutation(len(SAID) * 120)]
    assert discover(tmp_path, shuffled).claims.equals(study.claims)


def test_more_posts_add_a_new_family_and_leave_the_others(tmp_path):
    before = discover(tmp_path, planted(180, SAID[:6])).claims
    after = discover(tmp_path, planted(180)).claims
    columns = "claim_id", "statement", "parent_id", "size"
    assert after.head(before.height)[columns].equals(before[columns])
    new = after.tail(-before.height)
    assert "Ban toxic farm pesticides" in new["label"]
    assert new["statement"].str.starts_with("Ban toxic").all()
    assert set(new["parent_id"]) <= {None, *new["claim_id"]}


def test_a_found_label_is_never_shared_and_goes_with_its_words(tmp_path):
    study = discover(tmp_path, planted(3))
    page = claimscope.report(study, source_text=False).path.read_text("utf-8")
    assert not any(label in page for label in study.claims["label"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("claimscope.matching.stance.load_stance_model", lambda _: WordStance())
        with claimscope.edit_codebook(study) as codebook:
            codebook.label(2, "My label")
            for claim_id in (1, 2):
                codebook.reword(claim_id, f"Other words {claim_id}")
    assert study.claims["label"][:2].to_list() == [None, "My label"]
