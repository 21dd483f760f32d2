"""Parsing with a context-free grammar that the user writes.

The chart counts the trees of every part of a sentence, so any one tree can be built from its
number. NLTK's parsers build all of them first, which an ambiguous grammar makes millions.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path

from claimscope.errors import ClaimscopeError
from claimscope.nlp.syntax.phrases import Phrase

MOST_WORDS = 100

Symbols = tuple[str, ...]  # A word is written in lower case after a quotation mark.

_ARROW = re.compile(r"->|→|::=")
_SYMBOL = re.compile(r"""'[^'\s]+'|"[^"\s]+"|#.*|\||[^\s|]+""")
_PENN_TAG = re.compile(
    r"CC|CD|DT|EX|FW|IN|JJ[RS]?|LS|MD|NNP?S?|PDT|POS|PRP\$?|RB[RS]?|RP|SYM|TO|UH|VB[DGNPZ]?"
    r"|WDT|WP\$?|WRB|ADD|AFX|GW|HYPH|NFP|-[LR]RB-|[$,.:]|``|''"
)


class Grammar:
    """Rules such as ``NP -> DT NN | 'we'``. The first rule's left side is the start symbol.

    A word in quotes matches in any case, and a Penn Treebank tag that has no rule of its own
    matches any word with that tag.
    """

    def __init__(self, rules: str) -> None:
        self.rules: dict[str, list[Symbols]] = {}
        for left, right in dict.fromkeys(_read_rules(rules)):
            self.rules.setdefault(left, []).append(right)
        if not self.rules:
            raise ClaimscopeError("The grammar has no rules. Write one a line, as in S -> NP VP.")
        self.start = next(iter(self.rules))
        sides = [side for options in self.rules.values() for side in options]
        for symbol in (symbol for side in sides for symbol in side):
            if symbol not in self.rules and symbol[0] != '"' and not _PENN_TAG.fullmatch(symbol):
                raise ClaimscopeError(
                    f"The grammar has no rule for {symbol}, and it is no Penn Treebank tag. "
                    f"Add a rule, or write '{symbol}' in quotes if it is a word."
                )
        self.next_symbols: dict[Symbols, set[str]] = {}
        for side in sides:
            for length in range(1, len(side)):
                self.next_symbols.setdefault(side[:length], set()).add(side[length])
        renamed = {
            left: [side[0] for side in options if len(side) == 1 and side[0] in self.rules]
            for left, options in self.rules.items()
        }
        try:
            self.parts_first = list(TopologicalSorter(renamed).static_order())
        except CycleError as error:
            raise ClaimscopeError(
                f"The rules {' -> '.join(reversed(error.args[1]))} go round in a circle, which "
                "gives endless trees. Take one of them out."
            ) from None

    def parse(self, words: str | Sequence[str], tags: Sequence[str] = ()) -> Parses:
        """All the trees of a sentence. A string is split at spaces."""
        words = words.split() if isinstance(words, str) else words
        if len(words) > MOST_WORDS:
            raise ClaimscopeError(
                f"A grammar parses at most {MOST_WORDS} words at once, not {len(words):,}."
            )
        if tags and len(tags) != len(words):
            raise ClaimscopeError(f"There are {len(words)} words but {len(tags)} tags.")
        return Parses(self, words, tags or [""] * len(words))


class Parses:
    """The trees of one sentence, of which there are exactly ``count``."""

    def __init__(self, grammar: Grammar, words: Sequence[str], tags: Sequence[str]) -> None:
        self._grammar, self._words, self._tags = grammar, words, tags
        # For each stretch of words, the number of ways to read it as a rule's first symbols.
        self._ways: defaultdict[tuple[int, int], Counter[Symbols]] = defaultdict(Counter)
        for length in range(1, len(words) + 1):
            for start in range(len(words) - length + 1):
                self._fill(start, start + length)
        top, self._end = (grammar.start,), len(words)
        while self._end and not self._ways[0, self._end][top] and _is_stop(words[self._end - 1]):
            self._end -= 1
        self.count = self._ways[0, self._end][top]

    def trees(self, most: int = 10) -> list[Phrase]:
        """Earlier rules come first. A final stop that no rule covers hangs from the top node."""
        stops = tuple(self._leaf(place) for place in range(self._end, len(self._words)))
        numbers = range(min(most, self.count))
        found = [self._tree(self._grammar.start, 0, self._end, number) for number in numbers]
        if not stops:
            return found
        end = len(self._words)
        return [Phrase(top.label, 0, end, (*(top.children or [top]), *stops)) for top in found]

    def __repr__(self) -> str:
        return f"Parses(count={self.count:,})"

    def _fill(self, start: int, end: int) -> None:
        grammar, here = self._grammar, self._ways[start, end]
        if end - start == 1:
            here[(_as_word(self._words[start]),)] = 1
            if self._tags[start] not in grammar.rules:
                here[(self._tags[start],)] = 1
        for middle in range(start + 1, end):
            if rest := self._ways[middle, end]:
                for first, ways in self._ways[start, middle].items():
                    for symbol in grammar.next_symbols.get(first, ()):
                        if more := rest.get((symbol,)):
                            here[(*first, symbol)] += ways * more
        for left in grammar.parts_first if here else ():
            if ways := sum(here.get(side, 0) for side in grammar.rules[left]):
                here[(left,)] = ways

    def _tree(self, symbol: str, start: int, end: int, number: int) -> Phrase:
        if symbol not in self._grammar.rules:
            return self._leaf(start)
        for side in self._grammar.rules[symbol]:
            if number < self._ways[start, end][side]:
                break
            number -= self._ways[start, end][side]
        if len(side) == 1 and side[0][0] == '"':
            return replace(self._leaf(start), label=symbol)
        parts, limit = [], end
        while len(side) > 1:
            for middle in range(start + 1, limit):
                last = self._ways[middle, limit][side[-1:]]
                if number < (ways := self._ways[start, middle][side[:-1]] * last):
                    break
                number -= ways
            parts.append(self._tree(side[-1], middle, limit, number % last))
            side, limit, number = side[:-1], middle, number // last
        parts.append(self._tree(side[0], start, limit, number))
        return Phrase(symbol, start, end, tuple(reversed(parts)))

    def _leaf(self, place: int) -> Phrase:
        return Phrase(self._tags[place] or "X", place, place + 1, word=self._words[place])


def load_grammar(rules: str | PathLike[str]) -> Grammar:
    """The grammar in a text file, or in the string itself.

    >>> load_grammar("S -> S S | 'la'").parse("la la la la").count
    5
    """
    if isinstance(rules, str) and _ARROW.search(rules):
        return Grammar(rules)
    path = Path(rules).expanduser()
    if not path.is_file():
        raise ClaimscopeError(f"{path} is neither a file nor a rule such as S -> NP VP.")
    try:
        return Grammar(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ClaimscopeError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _read_rules(text: str) -> Iterator[tuple[str, Symbols]]:
    left = ""
    straight = text.translate(str.maketrans("‘’“”", "''\"\""))
    for number, line in enumerate(straight.splitlines(), 1):
        pieces = [p for p in _SYMBOL.findall(_ARROW.sub(" -> ", line, 1)) if p[0] != "#"]
        if not pieces:
            continue
        if pieces[1:2] == ["->"] and pieces[0][0] not in "'\"|":
            left, pieces = pieces[0], ["|", *pieces[2:]]
        if pieces[0] != "|" or not left:
            raise ClaimscopeError(
                f"Line {number} of the grammar is not a rule such as NP -> DT NN | 'we'."
            )
        bars = [place for place, piece in enumerate(pieces) if piece == "|"]
        for start, end in zip(bars, [*bars[1:], len(pieces)], strict=True):
            if end == start + 1:
                raise ClaimscopeError(
                    f"Line {number} of the grammar has an empty choice. For an optional part, "
                    "write the rule with it and without it."
                )
            yield left, tuple(_symbol(piece, number) for piece in pieces[start + 1 : end])


def _symbol(piece: str, line: int) -> str:
    if piece[0] not in "'\"" or piece == "''":
        return piece
    if len(piece) < 3 or piece[-1] != piece[0]:
        raise ClaimscopeError(
            f"Line {line} of the grammar has an open quote at {piece}. Quote each word by itself."
        )
    return _as_word(piece[1:-1])


def _as_word(word: str) -> str:
    return '"' + word.casefold().replace("’", "'")


def _is_stop(word: str) -> bool:
    return not word.strip(".!?…")
