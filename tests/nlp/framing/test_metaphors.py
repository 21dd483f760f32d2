import itertools
import logging
import re
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file
from scipy import stats
from scipy.special import erf, softmax
from typer.testing import CliRunner

import claimscope
from claimscope.cli.main import app
from claimscope.nlp.framing.mentions import find_mentions, mention_pattern
from claimscope.nlp.framing.metaphor_scores import MetaphorScorer, mention_metaphors
from claimscope.nlp.framing.permutation import compare_groups, trend
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.masked_words import GapTokenizer
from tests.nlp.framing.tiny import WORDS, tiny_masked_model
from tests.transformer.reference import bert_states, write_bert


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLAIMSCOPE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield tiny_masked_model(tmp_path_factory.mktemp("model"))


def gaps(text, mentions):
    found = find_mentions([text], mention_pattern(mentions))
    return found.select("before", "mention", "after").rows()


@pytest.mark.parametrize(
    ("text", "mentions", "expected"),
    [
        (
            "Hi. The Asylum-seekers came. Bye.",
            "asylum seekers",
            [("The", "Asylum-seekers", " came.")],
        ),
        ("New tenants' rights", "tenant*,new tenants", [("", "New tenants", "' rights")]),
        ("Lieutenants, @tenants, https://a.org/tenants", "tenants", []),
        ("RT @a: Us &amp; #tenants https://a.org", "tenants", [("Us &", "tenants", " ")]),
        ("🙂 é\0 tenants", ["tenants"], [("🙂 é", "tenants", "")]),
        ("a x b x", "x", [("a", "x", " b x"), ("a x b", "x", "")]),
        ("Ask St. Mary. Next.", "st. mary", [("Ask", "St. Mary", ".")]),
    ],
)
def test_a_mention_is_one_gap_in_its_sentence(text, mentions, expected):
    assert gaps(text, mentions) == expected


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["ab", "AB", "abc", "é", "😀", ". ", " ", "\n", "A"]), max_size=14))
def test_offsets_are_those_of_pythons_own_search(parts):
    text = "".join(parts)
    found = find_mentions([None, text], mention_pattern("ab"))
    expected = [(1, *match.span()) for match in re.finditer(r"(?i)\bab\b", text)]
    assert found.select("row", "start", "end").rows() == expected


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("m.txt", "émigrés\r\n\r\nnew arrivals\r\n", "utf-16"),
        ("m.csv", "My list;\n\nWord;note\némigrés;a\nnew arrivals;b\n", "utf-8-sig"),
        (
            "m.csv",
            "kind,group,word\ndirect,,émigrés\ngroup_adjective,n,new\n"
            "after_group_adjective,,arrivals\ngeneric_comparison,,men\n",
            "utf-8",
        ),
    ],
)
def test_mentions_come_from_files(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.encode(encoding))
    found = gaps("Émigrés, men, late arrivals and new arrivals", [str(tmp_path / name)])
    assert [mention for _, mention, _ in found] == ["Émigrés", "new arrivals"]


def test_probabilities_match_a_plain_reference(model):
    weights = load_file(model / "model.safetensors")
    tokens = ["[CLS]", "a", "dog", "[MASK]", "b", ".", "[SEP]"]
    state = bert_states(weights, [WORDS.index(token) for token in tokens])[3]
    head = {n.removeprefix("cls.predictions."): w for n, w in weights.items()}
    x = head["transform.dense.weight"] @ state + head["transform.dense.bias"]
    x = stats.zscore(x * (1 + erf(x / 2**0.5)) / 2)
    x = x * head["transform.LayerNorm.weight"] + head["transform.LayerNorm.bias"]
    chances = softmax(weights["embeddings.word_embeddings.weight"] @ x + head["bias"])
    lists = {"first": WORDS[70:150], "second": ["rat", "Rat", "rats"]}
    found = mention_metaphors(
        ["", "A dog new tenants b."], "new tenants", categories=lists, model=model
    )
    assert found.columns == ["row", "start", "end", "mention", "passage", "first", "second"]
    rats = chances[WORDS.index("rat")] + chances[WORDS.index("rats")]
    assert found.row(0)[5:] == pytest.approx((chances[70:150].sum(), rats), rel=1e-2)
    assert mention_metaphors(["nobody"], "tenants", model=model).shape == (0, 11)


def test_a_long_text_keeps_its_one_mask(model):
    split, mask = GapTokenizer(ModelFiles(model), 12), WORDS.index("[MASK]")
    for before, after in itertools.product(["", "a [MASK]", "a " * 50], ["", " b" * 50]):
        (pieces,) = split([(before, after)])
        assert len(pieces.ids) <= 12
        assert [n for n, token in enumerate(pieces.ids) if token == mask] == pieces.kept
    assert pieces.kept == [5]


def test_words_that_cannot_be_scored_are_named(model, tmp_path, caplog):
    (tmp_path / "c.csv").write_text("Category;Word\npets;dog\nPETS;hamster\npets;guinea pig\n")
    with caplog.at_level(logging.WARNING, "claimscope"):
        scorer = MetaphorScorer(tmp_path / "c.csv", model)
    assert scorer.unscored == {"pets": ["hamster", "guinea pig"]}
    assert "hamster" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mentions": "landlords"}, "None of the 1 texts"),
        ({"mentions": " , "}, "Name the group"),
        ({"mentions": "*"}, "Name the group"),
        ({"mentions": "missing.txt"}, "no file missing.txt"),
        ({"categories": {"pets": ["hamster"]}}, "No word for pets"),
        ({"categories": {"passage": ["dog"]}}, "cannot be called"),
        ({"categories": {}}, "at least one category"),
        ({"unit": "author"}, "no column 'author'"),
        ({"permutations": 0}, "permutations"),
    ],
)
def test_mistakes_are_named(model, options, message):
    with pytest.raises(claimscope.ClaimscopeError, match=message):
        claimscope.metaphors(
            ["The tenants left."], **{"mentions": "tenants", "model": model} | options
        )


def test_a_model_without_the_head_is_refused(tmp_path):
    write_bert(tmp_path)
    with pytest.raises(claimscope.ClaimscopeError, match="cannot predict masked words"):
        mention_metaphors(["tenants"], "tenants", model=tmp_path)


def test_group_p_values_match_an_exact_test():
    values = np.random.default_rng(0).lognormal(0, 1, 11) + np.repeat([1.5, 0], [4, 7])
    table = pl.DataFrame({"v": values, "g": ["a"] * 4 + ["b"] * 7, "u": range(11)})
    exact = stats.permutation_test((values[:4], values[4:]), lambda a, b: a.mean() - b.mean())
    found = compare_groups(table, ["v"], "g", "u", 20_000)
    assert found["p"].to_list() == pytest.approx([exact.pvalue] * 2, abs=0.01)
    assert found["ratio"][0] == pytest.approx(values[:4].mean() / values[4:].mean())
    # Repeating a unit's rows adds no evidence, and the order of rows changes nothing.
    again = compare_groups(pl.concat([table] * 5).reverse(), ["v"], "g", "u", 20_000)
    assert again["p"].equals(found["p"])


def test_trend_matches_least_squares_and_an_exact_test():
    times, values = np.array([0, 1, 1, 2, 4, 5.0]), np.array([1, 3, 2, 2.5, 9, 4])
    found = trend(pl.DataFrame({"v": values, "t": times, "u": range(6)}), ["v"], "t", "u", 20_000)
    exact = stats.permutation_test((values,), lambda v: v @ times, permutation_type="pairings")
    assert found["slope"][0] == pytest.approx(stats.linregress(times, values).slope)
    assert found["p"][0] == pytest.approx(exact.pvalue, abs=0.01)


def test_authors_with_habits_do_not_make_false_findings():
    random = np.random.default_rng(1)
    author = np.repeat(np.arange(30), 20)
    scores = np.exp(random.normal(size=(30, 200))[author] + random.normal(size=(600, 200)))
    table = pl.DataFrame(scores).with_columns(g=author < 10, author=author)
    p = compare_groups(table, table.columns[:200], "g", "author", 199)["p"]
    assert 0.01 < (p <= 0.05).mean() < 0.1


def test_the_command_writes_mentions_top_passages_and_tests(model, tmp_path):
    posts = pl.DataFrame(
        {
            "author": [f"a{n % 12}" for n in range(48)],
            "party": ["L", "R"] * 24,
            "date": [date(2020, 1, 1) + timedelta(30 * n) for n in range(48)],
            "text": [f"={'ab'[n % 2]} tenants {WORDS[70 + n]}." for n in range(47)] + [""],
            "flood": "own",
        }
    )
    posts.write_csv(tmp_path / "in.csv")
    arguments = (
        f"metaphors {tmp_path}/in.csv --mentions tenants --group party --top 2 --model {model}"
    )
    done = CliRunner().invoke(app, [*arguments.split(), "-o", str(tmp_path / "m.csv")])
    assert "shuffle by author" in done.output, done.exception
    mentions, top, groups, periods, trends = (
        pl.read_csv(tmp_path / f"m{name}.csv")
        for name in ("", ".top", ".groups", ".periods", ".trends")
    )
    assert mentions["id"].to_list() == list(range(1, 48))
    assert mentions["passage"][0].startswith("'=") and mentions["flood_original"][0] == "own"
    assert (
        top.filter(category="flood")["probability"].to_list()
        == mentions["flood"].top_k(2).sort(descending=True).to_list()
    )
    left = mentions.filter(group="L")["control"].mean()
    assert groups.filter(category="control", group="L")["mean"].item() == pytest.approx(left)
    flood, control = (groups.filter(category=c, group="R") for c in ("flood", "control"))
    assert flood["over_control"].item() == pytest.approx((flood["ratio"] / control["ratio"]).item())
    assert periods.filter(category="cargo", period=2021)["mentions"].to_list() == [12, 6, 6]
    assert trends.filter(category="cargo")["group"].to_list() == [None, "L", "R"]


def test_one_undated_text_gives_scores_and_no_tests(model):
    found = claimscope.metaphors(["Tenants pay."], mentions="tenants", model=model)
    assert found.mentions.height == 1 and found.top.height == 7
    assert (found.groups.height, found.periods.height, found.trends.height) == (0, 0, 0)


@pytest.mark.torch
def test_bert_agrees_with_transformers():
    from transformers import pipeline

    texts = [
        "The new tenants were herded into pens and fed once a day.",
        "The ship was loaded with new tenants and sailed at dawn.",
        "A vaccine would stop the spread of new tenants.",
        "New tenants gnawed through the walls and nested in the cellar.",
        "We welcome the new tenants, who have signed their lease.",
    ]
    lists = {"animals": ["cattle", "animals", "pigs"], "others": ["cargo", "disease", "rats"]}
    found = mention_metaphors(texts, "new tenants", categories=lists)
    fill = pipeline("fill-mask", "google-bert/bert-base-uncased")
    masked = [re.sub("(?i)new tenants", "[MASK]", text) for text in texts]
    for name, words in lists.items():
        expected = [sum(word["score"] for word in row) for row in fill(masked, targets=words)]
        assert found[name].to_list() == pytest.approx(expected, abs=0.01)
        assert max(expected) > 0.1
    assert MetaphorScorer(control=True).unscored == {}
    with pytest.raises(claimscope.ClaimscopeError, match="not in English"):
        mention_metaphors(["Los inquilinos no pueden pagar el alquiler de la casa."], "inquilinos")
