"""Who is speaking in a sentence of an article: someone quoted, someone reported, or the paper."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from claimscope.nlp.relations.quotations import quotation_spans
from claimscope.nlp.relations.reports import (
    Report,
    fits,
    main_report,
    name_span,
    named_subject,
    names_a_person,
)
from claimscope.nlp.relations.tree import Tree
from claimscope.nlp.relations.verbs import REPORTING, stem
from claimscope.nlp.syntax.sentence import Sentence
from claimscope.nlp.text.sentences import Span, sentence_spans

VOICES = OWN, REPORTED, QUOTED = "own", "reported", "quoted"

_REACH = 12  # Sentences to look back for a pronoun's name, or a quotation's speaker.
_NAME_REACH = 20_000  # Characters to look back for a first name.
_WORD = re.compile(r"[a-z]+")


class Credit(NamedTuple):
    """Spans are characters of the article."""

    voice: str
    speaker: Span | None = None
    verb: Span | None = None


class _UnparsedError(Exception):
    """The answer depends on the tree of the sentence with this number."""


class Article:
    def __init__(self, text: str, sentences: list[Span] | None = None) -> None:
        self.text = text
        self.sentences = sentence_spans(text) if sentences is None else sentences
        self.trees: dict[int, Tree] = {}
        self._reports: dict[int, Report | None] = {}
        self._starts = [start for start, _ in self.sentences]
        self._quotations = quotation_spans(text)
        self._quotation_ends = [end for _, end in self._quotations]

    @classmethod
    def of_sentences(cls, sentences: Sequence[Sentence]) -> Article:
        """The article that parsed sentences make, with a space between them."""
        starts = accumulate((len(sentence.text) + 1 for sentence in sentences), initial=0)
        spans = [(start, end - 1) for start, end in pairwise(starts)]
        article = cls(" ".join(sentence.text for sentence in sentences), spans)
        article.trees = dict(enumerate(map(Tree, sentences)))
        return article

    def sentence_at(self, character: int) -> int:
        return max(bisect_right(self._starts, character) - 1, 0)

    def credit(self, number: int) -> Credit:
        quotation = self._quotation_of(number)
        if report := self._report(number):
            return self._credited(QUOTED if quotation else REPORTED, number, report)
        return Credit(OWN) if quotation is None else self._speaker_of(quotation)

    def quotation_credit(self, number: int, word: int) -> Credit:
        """That of the quotation which holds this word of the sentence."""
        return self._speaker_of(self._overlapping(*self._span(number, (word, word + 1)))[0])

    def _speaker_of(self, quotation: Span) -> Credit:
        first, last = self.sentence_at(quotation[0]), self.sentence_at(quotation[1] - 1)
        for other in (first, last):
            if report := self._report(other):
                return self._credited(QUOTED, other, report)
        # With no "said" of its own, a quotation carries on from the last speaker.
        for other in _back_from(first + 1):
            if report := self._report(other):
                return self._credited(QUOTED, other, report)
            is_led_in = other == first and self._starts[first] < quotation[0]
            if is_led_in or self._quotation_of(other) is None:
                person = named_subject(self._tree(other), self.is_quoted(other))
                return Credit(QUOTED, None if person is None else self._name(other, person))
        return Credit(QUOTED)

    def _credited(self, voice: str, number: int, report: Report) -> Credit:
        speaker = None if report.source is None else self._name(number, report.source)
        return Credit(voice, speaker, self._span(number, report.verb))

    def _report(self, number: int) -> Report | None:
        if number not in self._reports:
            self._reports[number] = self._read_report(number)
        return self._reports[number]

    def _read_report(self, number: int) -> Report | None:
        """Only a sentence with a word of speech outside quotation marks is ever parsed."""
        start, end = self.sentences[number]
        words = _WORD.finditer(self.text[start:end].lower())
        cues = (start + w.start() for w in words if w[0] == "according" or stem(w[0]) in REPORTING)
        if all(self._overlapping(cue, cue + 1) for cue in cues):
            return None
        return main_report(self._tree(number), self.is_quoted(number))

    def _name(self, number: int, word: int) -> Span | None:
        tree = self._tree(number)
        if tree.tags[word] == "PRP":
            found = self._antecedent(number, word)
            return None if found is None else self._name(*found)
        span = self._span(number, name_span(tree, word))
        return self._in_full(span) or span

    def _antecedent(self, number: int, word: int) -> tuple[int, int] | None:
        """The last speaker, or person made a subject, that the pronoun can stand for."""
        pronoun = self._tree(number).lower[word]
        personal = pronoun in ("he", "she")
        for other in (number, *_back_from(number)):
            report = self._report(other) if other < number else None
            if report is None and other < number and self._quotation_of(other):
                continue
            tree, source = self._tree(other), report and report.source
            if source is not None and tree.tags[source] == "PRP":
                if tree.lower[source] == pronoun:
                    continue
                if personal == (tree.lower[source] in ("he", "she")):
                    return None  # Two people are in play, and names do not tell which is "she".
            elif source is not None and fits(tree, source, pronoun):
                return other, source
            subject = named_subject(tree, self.is_quoted(other), "per" if personal else "org")
            if subject is None and other < number and tree.top_down:
                subject = tree.subject(tree.top_down[0])
            is_before = subject is not None and (other < number or subject < word)
            if subject is not None and is_before and fits(tree, subject, pronoun):
                return other, subject
            if other < number and (not personal or names_a_person(tree, self.is_quoted(other))):
                return None
        return None

    def _in_full(self, name: Span) -> Span | None:
        """The "Ann Lee" that an earlier sentence gave, for a bare "Lee"."""
        surname = self.text[slice(*name)]
        if " " in surname or not surname[:1].isupper():
            return None
        earlier = re.compile(rf"\b[^\W\da-z][\w'’.-]{{0,30}} ({re.escape(surname)})\b")
        for found, _ in zip(
            earlier.finditer(self.text, max(name[0] - _NAME_REACH, 0), name[0]),
            range(3),
            strict=False,
        ):
            number = self.sentence_at(found.start(1))
            for start, end, kind in self._tree(number).sentence.entities:
                span = self._span(number, (start, end))
                if kind == "per" and span[0] < found.start(1) and span[1] == found.end():
                    return span
        return None

    def _tree(self, number: int) -> Tree:
        if number not in self.trees:
            raise _UnparsedError(number)
        return self.trees[number]

    def _span(self, number: int, words: Span) -> Span:
        spans, start = self._tree(number).sentence.spans, self._starts[number]
        return start + spans[words[0]][0], start + spans[words[1] - 1][1]

    def is_quoted(self, number: int) -> Callable[[int], bool]:
        return lambda word: bool(self._overlapping(*self._span(number, (word, word + 1))))

    def _overlapping(self, start: int, end: int) -> list[Span]:
        first = last = bisect_right(self._quotation_ends, start)
        while last < len(self._quotations) and self._quotations[last][0] < end:
            last += 1
        return self._quotations[first:last]

    def _quotation_of(self, number: int) -> Span | None:
        """The sentence's longest quotation, if quotations make up over half of it."""
        start, end = self.sentences[number]
        shared = {q: min(q[1], end) - max(q[0], start) for q in self._overlapping(start, end)}
        return (
            max(shared, key=shared.__getitem__) if 2 * sum(shared.values()) > end - start else None
        )


def _back_from(number: int) -> Iterator[int]:
    return reversed(range(max(number - _REACH, 0), number))


def credits(
    wanted: Sequence[tuple[Article, int]], parse: Callable[[list[str]], Sequence[Sentence]]
) -> list[Credit]:
    """The credit of each article's numbered sentence.

    Which trees are needed shows only as pronouns are followed back, so the work goes in rounds,
    each of which parses in one batch what the last one lacked.
    """
    found: dict[int, Credit] = {}
    while True:
        lacking: dict[tuple[Article, int], None] = {}
        for place, (article, number) in enumerate(wanted):
            try:
                found[place] = found.get(place) or article.credit(number)
            except _UnparsedError as unparsed:
                lacking[article, unparsed.args[0]] = None
        if not lacking:
            return [found[place] for place in range(len(wanted))]
        texts = [article.text[slice(*article.sentences[number])] for article, number in lacking]
        for (article, number), sentence in zip(lacking, parse(texts), strict=True):
            article.trees[number] = Tree(sentence)
