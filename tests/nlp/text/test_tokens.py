import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimscope import ClaimscopeError, count, stem, tokens
from claimscope.nlp.text.cleaning import clean

# A bar marks a cut that no space shows.
MARKED = [
    "Dr. Ng left the U.S.A. at 5:30 p.m.|, e.g. by 9a.m. or 10:15pm|.",
    "John F. Okoro|, Ph.D.|, vs. AT&T etc.",
    "I can't|, won’t and O'Neill's dogs|' bowls",
    "state-of-the-art COVID-19 tests|--|all 1,200.50 of them|, at 1.5C",
    "$|40 is 3|% of it|...",
    "It ended|.|Then|,|oddly|,|it began|!|Why|?",
    "#ActNow|🌍 🌍|#act_now|#2030goals @ann_2|: #|1",
    "(|https://example.org/a_(b)|)|, www.example.org/x?y=1|. Or example.com|; a.b@example.org|.",
    "fine|:) sad :-( ;) <3 :D note|:|Do",
    "🇮🇳|🇧🇷|👍🏽|👩‍👩‍👧|❤️|1️⃣|🏴󠁧󠁢󠁳󠁣󠁴󠁿|ok",
    "café cafe\u0301 Straße климат|, جَمِيل می‌خواهم 기후",
    "जलवायु परिवर्तन|। காலநிலை மாற்றம் #जलवायु",
    "气|候|，|コーヒー|です|。",
]


@pytest.mark.parametrize("marked", MARKED)
def test_tokens_are_cut_where_a_reader_cuts_them(marked):
    found = tokens([marked.replace("|", "")])
    assert found["token"].to_list() == marked.replace("|", " ").split()


@settings(derandomize=True, deadline=None, max_examples=15)
@given(
    st.lists(st.text(st.sampled_from("an't.@#:)1- \n\té水🌍\u200d\u0301")), min_size=8),
    st.booleans(),
)
def test_offsets_are_exact_and_no_character_is_lost(texts, split):
    texts = [*texts, "end"]
    found = tokens(texts, split_contractions=split)
    for row, text in enumerate(texts, 1):
        own = found.filter(id=str(row))
        assert all(text[a:b] == token for token, a, b in own["token", "start", "end"].iter_rows())
        assert "".join(own["token"]) == "".join(text.split())
        assert own["position"].to_list() == list(range(1, len(own) + 1))


def test_ascii_text_is_cut_the_same_beside_other_scripts():
    runs = [run for marked in MARKED for run in marked.replace("|", "").split() if run.isascii()]
    beside = tokens([" ".join("水" + run for run in runs)])["token"]
    assert beside.filter(beside != "水").to_list() == tokens([" ".join(runs)])["token"].to_list()


def test_a_very_long_run_keeps_its_offsets():
    text = "x " + "a+" * 6_000 + "é end"
    found = tokens([text])
    assert all(text[a:b] == token for token, a, b in found["token", "start", "end"].iter_rows())
    assert found["token"][-2:].to_list() == ["é", "end"]


def test_kinds():
    found = tokens(["Go 5pm #a @b https://example.org a@example.org 🌍 :) !"])
    assert (
        " ".join(found["kind"])
        == "word number hashtag mention link email emoji emoticon punctuation"
    )


def test_an_escape_is_one_token_whose_term_is_its_character():
    assert tokens(["a&amp;b"])["token", "term"].row(1) == ("&amp;", "&")


def test_contractions_split_on_request():
    found = tokens(
        ["Don’t take Ann's, we'll ask O'Dowd"], split_contractions=True, punctuation=False
    )
    assert " ".join(found["term"]) == "do n't take ann 's we 'll ask o'dowd"


def test_the_stop_list_keeps_what_a_slogan_depends_on():
    found = tokens(
        ["We must not be against it, no, don't"], stop_words="english", punctuation=False
    )
    assert found["term"].to_list() == ["must", "not", "against", "no", "don't"]


def test_stop_words_from_a_file(tmp_path):
    (tmp_path / "stop.txt").write_text("\ufeffCoal\r\n\r\nit’s, gas\n", encoding="utf-8")
    found = tokens(["It's coal or GAS"], stop_words=tmp_path / "stop.txt", lowercase=False)
    assert found["term"].to_list() == ["or"]


def test_ngrams_reach_over_stop_words_but_not_punctuation():
    options = {"ngrams": "2-2", "stop_words": "english", "punctuation": False}
    texts = ["Ban the Cars, plant trees", "now"]
    found = tokens(texts, **options)
    assert found["token", "term"].rows() == [("Ban the Cars", "ban cars"), ("plant trees",) * 2]
    assert count(texts, **options).terms == found["term"].to_list()


def test_stems_leave_the_word_and_other_kinds_alone():
    found = tokens(["Generously #running ponies"], stem="porter")
    assert found["token", "term"].rows() == [
        ("Generously", "gener"),
        ("#running", "#running"),
        ("ponies", "poni"),
    ]
    assert stem(["generously"], "english") == ["generous"]
    assert stem(["chevaux"], "french") == ["cheval"]


def test_exceptions_come_before_the_stemmer_and_can_be_extended(tmp_path):
    (tmp_path / "own.csv").write_text("Word;Stem\nNews;news\nwent;wend\n")
    words = ["mice", "mouse", "went", "news"]
    assert stem(words) == ["mice", "mous", "went", "new"]
    assert stem(words, exceptions="irregular") == ["mous", "mous", "go", "new"]
    assert stem(words, exceptions=f"irregular,{tmp_path}/own.csv") == [
        "mous",
        "mous",
        "wend",
        "news",
    ]


def test_own_tokenizer():
    found = tokens(["A/b c"], tokenizer=lambda text: [*text.split("/"), "made up"])
    assert found["term", "start"].rows() == [("a", 0), ("b c", 2), ("made up", None)]


def test_subword_pieces_point_into_the_text():
    found = tokens(["", "🌍 Decarbonising"], pieces=True)
    assert set(found["id"]) == {"2"}
    assert "".join(found["token"]) == "🌍Decarbonising"
    assert found["piece"][0] == "[UNK]" and found["piece"][2].startswith("##")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stem": "klingon"}, "porter"),
        ({"ngrams": "3-2"}, "range"),
        ({"drop": "verbs"}, "hashtag"),
        ({"stop_words": "spanish"}, "english, none or a file"),
        ({"stem_exceptions": "irregular"}, "stem='porter'"),
        ({"tokenizer": "no.such:thing"}, "module:function"),
        ({"pieces": True, "stem": "porter"}, "own pieces"),
        ({"stemm": "porter"}, "Did you mean 'stem'"),
    ],
)
def test_bad_options_name_the_choices(options, message):
    with pytest.raises(ClaimscopeError, match=message):
        tokens(["text"], **options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_stop_list_as_windows_or_snowball_writes_it(tmp_path, encoding):
    (tmp_path / "stop.txt").write_text("für  | for\nüber | over\n", encoding=encoding)
    found = tokens(["Für über for Kohle"], stop_words=tmp_path / "stop.txt")
    assert found["term"].to_list() == ["for", "kohle"]


def test_styled_letters_count_as_plain_ones_and_no_stem_is_empty():
    table = tokens(["𝗦𝗮𝘃𝗲 𝒻ℯ𝓇𝓇𝒾ℯ𝓈 s"], stem="porter")
    assert table["term"].to_list() == ["save", "ferri", "s"]
    assert table["token"][0] == "𝗦𝗮𝘃𝗲"
    assert clean(pl.Series(["𝗦𝗮𝘃𝗲 ½ ™"]))[0] == "Save ½ ™"
