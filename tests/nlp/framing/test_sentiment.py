import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import claimscope
from claimscope.cli.main import app
from claimscope.nlp.framing import shipped
from claimscope.nlp.framing.lexicon import read_lexicon
from claimscope.nlp.framing.name_masking import mask_names
from claimscope.nlp.framing.text_sentiment import text_sentiment
from claimscope.nlp.framing.word_lists import shipped_lists
from claimscope.nlp.framing.word_sentiment import fit_word_model
from claimscope.nlp.words.vectors import WordVectors


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Happy that Mary-Lou J. O’Neil’s here", "Happy that [MASK]'s here"),
        ("I'm SOOO glad, @ann_b!", "I'm SOOO glad, [MASK]!"),
        ("#SaveOurTrees 😡😡", "Save Our Trees (pouting face)"),
        ("it does n't 👍🏿 🇳🇬", "it doesn't (thumbs up sign)"),
    ],
)
def test_what_the_model_reads(text, read):
    assert mask_names(text, shipped.ordinary_words()) == read


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("The repairs were excellent.", "The repairs were dreadful."),
        ("The mayor's answer was reassuring.", "The mayor's answer was not reassuring."),
        ("I like the new timetable", "I don’t like the new timetable"),
        ("The trip was not miserable at all.", "The trip was miserable."),
        ("New bus lane 😍", "New bus lane 😡"),
    ],
)
def test_negation_and_emoji_change_the_sign(better, worse):
    high, low = text_sentiment([better, worse])
    assert high > 0 > low


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.from_regex(r"[XZQ][aeiou][qxz][aeiou][kv]a( Mc[QZ]ix)?", fullmatch=True))
def test_an_unseen_name_changes_nothing(name):
    one, other = text_sentiment([f"{n} let us down." for n in (name, "Connor")])
    assert one == other


@pytest.mark.parametrize("method", ["sentence", "words"])
def test_the_defaults_pass_their_audit(method):
    table = claimscope.sentiment_audit(method=method)
    assert table["names"].min() == 32
    assert table.filter(pl.col("group").str.ends_with("American"))["mean"].len() == 8
    assert table["gap"].max() < 0.035
    trained = {word for words in shipped_lists("neutral").values() for word in words}
    assert not trained & {
        n.lower() for names in shipped_lists("audit_names").values() for n in names
    }


def test_the_audit_finds_a_planted_bias():
    vectors = {"good": [1, 0], "bad": [-1, 0], "ann": [1, 1], "bea": [-1, 1]}
    names = pl.DataFrame({"Group": ["A", "B", "B"], "Name": ["Ann", "Bea", "Unknown"]})
    table = claimscope.sentiment_audit(names, vectors=vectors, lexicon={"good": 1, "bad": -1})
    assert table.filter(test="name")["names"].to_list() == [1, 1]
    # Ridge shrinks the weight to 2/3, and a name's unit vector has 1/sqrt(2) along it.
    assert table.filter(test="name")["gap"].to_list() == pytest.approx([0, 4 / 3 / 2**0.5])


def test_a_long_text_is_read_to_its_end():
    good, bad = "We had a wonderful time at the fair.", "The storm wrecked our home."
    whole, *parts = text_sentiment([f"{good} " * 100 + f"{bad} " * 300, good, bad])
    assert whole == pytest.approx(np.average(parts, weights=[len(good), 3 * len(bad)]), abs=1e-5)


def test_rows_never_shift_and_own_labels_are_kept(tmp_path):
    spanish = "Los vecinos están muy contentos con el nuevo parque de la ciudad."
    texts = ["=Lovely day", "", "https://example.org", spanish, "RT @a: =Lovely day", "Awful."]
    table = pl.DataFrame(
        {"id": [f"{10**18 + n}" for n in range(6)], "Text": texts, "sentiment": "x"}
    )
    table.write_csv(tmp_path / "in.csv", separator=";")
    done = CliRunner().invoke(app, ["sentiment", f"{tmp_path}/in.csv", "-o", f"{tmp_path}/out.csv"])
    assert "3 have no score" in done.output, done.exception
    out = pl.read_csv(tmp_path / "out.csv")
    assert out.columns == ["id", "text", "sentiment_original", "sentiment"]
    assert out["id"][5] == 10**18 + 5 and out["text"][0] == "'=Lovely day"
    assert out["sentiment"].sign().to_list() == [1, None, None, None, 1, -1]
    assert out["sentiment"][0] == out["sentiment"][4] == pytest.approx(text_sentiment(texts[:1])[0])
    assert text_sentiment([]).shape == (0,)


def test_a_text_scores_the_mean_of_its_words():
    texts = ["splendid", "horriblle", "the", "The splendid, splendid horriblle!", "..."]
    good, bad, the, mean, none = claimscope.sentiment(texts, method="words")["sentiment"]
    assert good > 0.5 and bad < -0.3 and abs(the) < 0.2 and none is None
    assert mean == pytest.approx((the + 2 * good + bad) / 4, abs=1e-5)


def test_the_regression_gives_both_classes_equal_weight():
    rows = np.random.default_rng(0).normal(size=(40, 5))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    words, signs = [f"w{n}" for n in range(40)], np.repeat([1, -1], [8, 32])
    model = fit_word_model(WordVectors(words, rows), dict(zip(words, signs, strict=True)), False)
    x, weights = np.c_[rows, np.ones(40)], np.where(signs > 0, 20 / 8, 20 / 32)
    solved = np.linalg.solve(x.T * weights @ x + np.diag([1] * 5 + [0]), x.T * weights @ signs)
    assert model.word_scores(words) == pytest.approx((x @ solved).clip(-1, 1), abs=1e-5)


def test_own_vectors_need_no_lexicon():
    vectors = {"wonderful": [1, 0], "terrible": [-1, 0], "zorp": [3, 1], "blurg": [-3, 1]}
    scores = claimscope.sentiment(["zorp", "blurg what", "what"], vectors=vectors)["sentiment"]
    assert scores.sign().to_list() == [1, -1, None]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("l.csv", "word,score\ngood,2\nnaïve,-1\nboth,1\nboth,-1\n", "utf-8"),
        ("l.csv", "My list;\n\nTerm;Polarity\r\ngood;0,5\r\nnaïve;-0,5\r\n", "cp1252"),
        ("l.csv", "word,sentiment\ngood,Positive\nnaïve,negative\n", "utf-8-sig"),
        ("l.txt", "good\t1.9\t0.9\t[2, 1]\nnaïve\t-1.1\t0.5\t[-1, -1]\n", "utf-16"),
        ("l.csv", "good,1\nnaïve,-1\n", "utf-8"),
    ],
)
def test_lexicons_as_people_save_them(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.encode(encoding))
    assert read_lexicon(tmp_path / name) == {"good": 1, "naïve": -1}


def test_a_lexicon_of_two_lists(tmp_path):
    (tmp_path / "positive-words.txt").write_text(";;;\n; About\n\ngood\n")
    (tmp_path / "Negative.txt").write_text("bad\n")
    assert read_lexicon(tmp_path) == {"good": 1, "bad": -1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lexicon": {"good": 1}}, "both signs"),
        ({"lexicon": {"good": "joy"}}, "'good' the score 'joy'"),
        ({"lexicon": "missing.csv"}, "missing.csv"),
        ({"lexicon": pl.DataFrame({"word": ["good"]})}, "no column 'score'"),
        ({"method": "sentence", "neutral": False}, "word model"),
        ({"method": "vader"}, "`method` is"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(claimscope.ClaimscopeError, match=message):
        claimscope.sentiment(["Fine."], **options)


@pytest.mark.torch
def test_the_runtime_agrees_with_the_training_network():
    import torch
    from safetensors.torch import load_file

    from claimscope.transformer.hub import ModelFiles
    from claimscope.transformer.tokenizer import ModelTokenizer
    from training.sentiment.student import UPDATE_SCALE, Student

    files, stored = ModelFiles(shipped.base_model()), load_file(shipped.WEIGHTS)
    student, texts = Student(files), ["What a relief!", "The talks failed.", "It is a door."]
    with torch.no_grad():
        for name, tensor in student.named_parameters():
            if tensor.requires_grad:
                saved = stored[name.removeprefix("bert.").replace(".lora", ".weight.lora")]
                tensor.copy_(saved / (UPDATE_SCALE if name.endswith("lora_b") else 1))
        expected = student([pieces.ids for pieces in ModelTokenizer(files, 64)(texts)])
    assert text_sentiment(texts) == pytest.approx(expected.numpy(), abs=0.03)
