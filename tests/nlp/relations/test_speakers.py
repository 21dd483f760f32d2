import pytest

from claimscope.nlp.relations.quotations import quotation_spans
from claimscope.nlp.relations.speakers import Article, credits
from claimscope.nlp.syntax.model import load_syntax_model
from claimscope.nlp.syntax.splitting import split_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He said “Go. Now,” and “stay”.", ["“Go. Now,”", "“stay”"]),
        ('A 6" pipe. "It leaks," she said. "Badly."', ['"It leaks,"', '"Badly."']),
        ("“One.\n\n“Two.” Three.", ["“One.\n\n“Two.”"]),
        ("‘It’s the farmers’ land,’ Lee’s son said.", ["‘It’s the farmers’ land,’"]),
        ("In the '90s they said “we ‘won’ it”.", ["“we ‘won’ it”"]),
        ("A “slip that never closes, and “a word”.", ["“a word”"]),
    ],
)
def test_quotations_are_found_however_they_are_marked(text, expected):
    assert [text[start:end] for start, end in quotation_spans(text)] == expected


def voices(text, only=None):
    article, parsed = Article(text), []

    def parse(sentences):
        parsed.extend(sentences)
        return load_syntax_model().annotate(split_words(sentences))

    found = credits([(article, n) for n in only or range(len(article.sentences))], parse)
    assert len(parsed) == len(set(parsed))
    return [(voice, speaker and text[slice(*speaker)]) for voice, speaker, _ in found], parsed


STORY = """The river is full of sewage. The mayor, Ann Whitlock, said that the pipes were too old.

“They leak every week. We cannot afford new ones,” she said. “Nobody will pay.

“It is a scandal.”

Whitlock warned that bills would rise. The work will take years, according to Thames Water.
I think that this is far too slow."""


def test_quotations_pronouns_and_surnames_lead_back_to_a_name():
    assert voices(STORY)[0] == [
        ("own", None),
        ("reported", "Ann Whitlock"),
        *[("quoted", "Ann Whitlock")] * 4,
        ("reported", "Ann Whitlock"),
        ("reported", "Thames Water"),
        ("own", None),
    ]


def test_a_sentence_with_no_word_of_speech_is_not_parsed():
    assert voices(STORY, only=[0]) == ([("own", None)], [])


def test_a_pronoun_that_could_be_two_people_names_neither():
    text = (
        "Tom Marsh said that he was angry. The farm belongs to Sarah Jones. “It stinks,” she said."
    )
    assert voices(text, only=[2])[0] == [("quoted", None)]


def test_a_quotation_with_no_speaker_is_still_not_the_papers_voice():
    assert voices("“The river is dying.” The signs are everywhere.")[0][0] == ("quoted", None)
