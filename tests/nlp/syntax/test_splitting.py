import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimscope.nlp.syntax.splitting import split_texts, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("We can't, won’t and cannot.", "We ca n't , wo n’t and can not ."),
        ("coal-fired anti-war e-mail COVID-19", "coal - fired anti-war e-mail COVID-19"),
        ("the U.S.'s and @EPA's plan", "the U.S. 's and @EPA 's plan"),
        ("US$5bn by 9pm, 1990-2005", "US$ 5 bn by 9 pm , 1990 - 2005"),
        ("`` No '' he said?!", "`` No '' he said ?!"),
        ("Dr. Ng: #Act🌍 https://a.org/b-c", "Dr. Ng : #Act 🌍 https://a.org/b-c"),
        ("i dont wanna call 555-0100\u200b", "i do nt wan na call 555-0100"),
    ],
)
def test_words_are_cut_as_in_the_treebank(text, words):
    assert split_words([text])[0].words == words.split()


def test_an_endless_sentence_is_cut_between_words():
    (sentences,) = split_texts(["rising " * 20_000])
    assert len(sentences) == 2
    assert [word for sentence in sentences for word in sentence.words] == ["rising"] * 20_000


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("aAis5nt'’`-.!?$@#_<\n é🌍字", max_size=40), max_size=4))
def test_every_character_is_in_one_word_at_its_offset(texts):
    for text, sentences in zip(texts, split_texts(texts), strict=True):
        assert "".join(w for s in sentences for w in s.words) == "".join(text.split())
        for s in sentences:
            assert [text[s.start + a : s.start + b] for a, b in s.spans] == s.words
