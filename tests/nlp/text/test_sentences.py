import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimscope import ClaimscopeError
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.sentences import sentence_spans
from claimscope.nlp.text.windows import LONGEST_SENTENCE_BYTES, windows

# A bar marks each place where a reader would end a sentence.
MARKED = [
    "The dam held.| Did the bridge?| It did not!",
    "The vote failed.| (Two members were away.)| It returns in May.",
    "The vote failed (two members were away.) and returns in May.",
    "Dr. Okafor met Tom Reyes Jr. at 9 a.m. on the quay.",
    "They met at 9 a.m. Tuesday.| They left at 4 p.m.| The tide was out.",
    "The U.S. Senate and Gov. Hale agree.| So does the U.N.| But nobody acts.",
    "“The river is dying.| We have proof,” she said.| “Look.”| Nobody did.",
    '"Stop!" he said.| "Why?"| They had no answer.',
    "See fig. 3 and No. 12.| She said no.| Then she left.",
    "It rose 1.5 degrees, says example.org.| J. R. Bell disagrees.",
    "Prices fell.|Then they rose.",
    "Nobody asked.| iPhones were banned.",
    "we tried.| it broke.| we tried again",
    "1. Ban peat| 2. Plant trees| 3. Wait",
    "Letters below| • First letter.| Second point.",
    "It was found in 1990.[4]| Others followed.",
    "Well... maybe not.| It faded…| The end came.",
    "河水很脏。|我们必须行动！|好吗？",
    "नदी सूख रही है।| हमें कुछ करना होगा।",
    "Лёд тает.| Море растёт.",
    "Council bans peat|\nThe ban starts in June.|\r\n\r\nand a new paragraph",
    "The council met on Monday and voted to end the burning of\npeat on all the moors that it "
    "owns, as was long urged by\nFriends of the Moor and by several local farmers.|\n\nNext.",
]
AWKWARD_TEXT = st.lists(
    st.sampled_from([*'.!?…•。“”"()[] \n\r\t\x1c', "Dr.", "1. ", "a", "The", "😀", "é" * 350])
).map("".join)


@pytest.mark.parametrize("marked", MARKED)
def test_sentences_end_where_a_reader_ends_them(marked):
    text = marked.replace("|", "")
    found = [text[start:end] for start, end in sentence_spans(text)]
    assert found == [sentence.strip() for sentence in marked.split("|")]


@settings(derandomize=True, deadline=None)
@given(AWKWARD_TEXT | st.text())
def test_single_sentence_windows_hold_every_character_once(text):
    passages = windows([text], 1)
    assert all(text[a:b] == p == p.strip() != "" for a, b, p in passages[:, -3:].iter_rows())
    assert "".join("".join(passages["passage"]).split()) == "".join(text.split())


def test_windows_slide_one_sentence_at_a_time():
    found = windows(["😀 One. Two. Three.", " ", "Alone."], 2)
    assert found.rows() == [
        (0, 0, 1, 0, 11, "😀 One. Two."),
        (0, 1, 2, 7, 18, "Two. Three."),
        (2, 0, 0, 0, 6, "Alone."),
    ]
    assert windows([], 2).columns == found.columns


@pytest.mark.parametrize("text", ["and so on " * 500, "水" * 2000])
def test_an_unpunctuated_text_is_cut_into_pieces_that_an_encoder_sees_whole(text):
    sizes = windows([text], 1)["passage"].str.len_bytes()
    assert LONGEST_SENTENCE_BYTES / 2 < sizes.min() <= sizes.max() <= LONGEST_SENTENCE_BYTES


def test_a_window_needs_a_sentence():
    with pytest.raises(ClaimscopeError, match="at least 1"):
        windows(["One."], 0)


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("RT @ann: RT @bo_2: Ban it https://t.co/a1", "Ban it"),
        ("Oil &amp;amp; gas &gt; wind&#8217;s <U+0001F30D>", "Oil & gas > wind’s 🌍"),
        ("One\\n\\nTwo\u00a0\t three\n", "One Two three"),
        ("See www.example.org/a?b=1, then act", "See , then act"),
        ("Cut short https://t.c…", "Cut short"),
        ("https://t.co/a1🌍", "🌍"),
        ("ART @ann: R&D &copy stays", "ART @ann: R&D &copy stays"),
        ("https://t.co/a1", ""),
        (None, ""),
    ],
)
def test_cleaning(text, cleaned):
    assert clean(pl.Series([text])).to_list() == [cleaned]
