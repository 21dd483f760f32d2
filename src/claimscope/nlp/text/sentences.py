"""Where sentences start and end."""

import re
from collections.abc import Iterator
from itertools import pairwise

from claimscope.nlp.text.abbreviations import BEFORE_NUMBER, LEADING, TRAILING
from claimscope.nlp.text.stop_words import word_set

Span = tuple[int, int]

_LINE_BREAK = re.compile(r"[\n\r\f\v\x85\u2028\u2029]\s*")
_BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)[^\r\n]*[\r\n]|[\f\u2029]")
_LIST_MARKER = re.compile(r"\s*(?P<bullet>[•⁃*-]? ?)(?P<label>\d{1,2}|[a-z])(?P<mark>\.\)|[.)]) ")
_UNSPACED_STOPS = "。！？।॥؟۔።։"
_STOP = re.compile(
    rf"""(?P<stop>[.!?…•{_UNSPACED_STOPS}](?:[.!?…{_UNSPACED_STOPS}]|\ \.(?!\w))*)
    (?P<closers>(?:["'”’)\]»」』）]|\[\d{{1,3}}\])*)
    (?=(?P<gap>\s*)["'“‘(\[«¿¡]{{0,3}}(?P<next>\w{{1,20}}\.?|\S))""",
    re.VERBOSE,
)
_INITIALS = re.compile(r"(?:[^\W\d]\.)*[^\W\d]")
# After an abbreviation a capital proves little ("the U.S. Senate"), unless it starts one of these.
_OPENERS = word_set("""
    A An The This That These Those There Here I We You He She It They My Our Your His Her Its
    Their Who What When Where Why How Which Is Are Was Were Did Does Has Have Had Can Could
    Would Should And But Or So Yet If As Because Although Though While Since After Before
    However Meanwhile Then Now Still Also Instead In On At For From With By To Some Many Most
    Both Each All One Not Let
""")


def sentence_spans(text: str) -> list[Span]:
    """The start and end of each sentence, in characters, without the white space around it."""
    cuts = [0]
    for paragraph in _paragraphs(text):
        for start, end in _list_items(text, *paragraph):
            cuts += _sentence_ends(text, start, end)
    spans = []
    for start, end in pairwise(cuts):
        sentence = text[start:end].lstrip()
        if sentence:
            spans.append((end - len(sentence), end - len(sentence) + len(sentence.rstrip())))
    return spans


def _paragraphs(text: str) -> Iterator[Span]:
    """A line break ends a headline or paragraph, unless it only wraps a line."""
    breaks = list(_LINE_BREAK.finditer(text))
    runs_on = [
        text[gap.end() : gap.end() + 1].islower() and not _BLANK_LINE.search(gap[0])
        for gap in breaks
    ]
    line_starts = [0, *(gap.end() for gap in breaks)]
    widths = [gap.start() - start for gap, start in zip(breaks, line_starts, strict=False)]
    # In text wrapped to a fixed width, a nearly full line runs on even into a capital letter.
    wrapped = sorted(width for width, on in zip(widths, runs_on, strict=True) if on)
    wrap_width = wrapped[len(wrapped) // 2] if 4 * len(wrapped) > len(breaks) else 0
    start = 0
    for gap, width, on in zip(breaks, widths, runs_on, strict=True):
        full = 40 <= wrap_width <= 130 and width > 0.8 * wrap_width
        if not on and (not full or _BLANK_LINE.search(gap[0])):
            yield start, gap.start()
            start = gap.end()
    yield start, len(text)


def _list_items(text: str, start: int, end: int) -> Iterator[Span]:
    """The items of "1. One 2. Two", each without its marker; or else the whole paragraph."""
    if marker := _LIST_MARKER.match(text, start, end):
        start, label = marker.end(), marker["label"]
        while True:
            label = str(int(label) + 1) if label.isdigit() else chr(ord(label) + 1)
            following = f" {marker['bullet']}{label}{marker['mark']} "
            found = text.find(following, start, end)
            if found < 0:
                break
            yield start, found
            start = found + len(following)
    yield start, end


def _sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    uses_capitals = not text[start:end].islower()
    for stop in _STOP.finditer(text, start, end):
        if stop["stop"] == "•":
            start = stop.start()
            yield start
        elif _ends_sentence(
            stop, text[max(start, stop.start() - 24) : stop.start()], uses_capitals
        ):
            start = stop.end()
            yield start
    yield end


def _ends_sentence(match: re.Match[str], before: str, uses_capitals: bool) -> bool:
    stop, closers, gap, following = match.groups()
    if stop[0] in _UNSPACED_STOPS:
        return True
    if not gap:  # "It ended.Then", but not "3.5" or "example.com".
        return following in _OPENERS and before[-2:].isalpha() and before[-2:].islower()
    if following in ",;:)]" or (uses_capitals and following[0].islower() and following.islower()):
        return False
    if stop in ("...", "…", ". . ."):
        return following in _OPENERS and following != "I" and not before.endswith(("[", "(", " "))
    if stop != "." or (closers and closers[0] in '"”'):
        return True
    words = before.split()
    if not words:
        return False
    if len(words) == 1 and len(before.strip()) <= 2 and words[0].isdigit():
        return False  # The number of a list's item.
    word = words[-1].lstrip("\"'“‘([").lower().rpartition("-")[2]
    if word in LEADING or (word in BEFORE_NUMBER and following[0].isdigit()):
        return False
    if word in TRAILING or _INITIALS.fullmatch(word):
        return following in _OPENERS or (following in ("Mr.", "Mrs.", "Ms.") and len(words) > 3)
    return True
