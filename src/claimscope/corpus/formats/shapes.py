"""How a platform's JSON record is declared, and turned into a row."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from claimscope.corpus.inputs import PROBLEM

Record = dict[str, Any]


@cache
def _steps(paths: str) -> list[list[str]]:
    return [path.split(".") for path in paths.split("|")]


def at(record: Any, paths: str) -> Any:
    """The value at the first of some paths that has one.

    >>> at({"a": None, "b": [{"c": 7}]}, "a.c|b.0.c")
    7
    """
    for steps in _steps(paths):
        value = record
        for step in steps:
            if type(value) is dict:
                value = value.get(step)
            else:
                value = value[0] if step == "0" and type(value) is list and value else None
            if value is None:
                break
        else:
            return value
    return None


@dataclass(frozen=True)
class Shape:
    """A record is known by ``marks``: paths that have a value, which may have to start ``=so``."""

    name: str
    marks: str  # With the rarest first, since only records with that key are looked at.
    columns: Mapping[str, str | Callable[[Record], Any]]
    # The posts in a page or thread, and any rows that are set aside among them.
    posts: Callable[[Record], Iterable[Record]] = lambda record: (record,)
    hidden: Callable[[Record], str | None] = lambda _: None  # Why nothing of a post is kept.
    without_text: str | None = None  # Why a post with no text is set aside.
    # If given, the post's other plain fields are kept, which may be a researcher's own.
    rest_except: Collection[str] | None = None

    @cached_property
    def _marks(self) -> list[tuple[str, str, str]]:
        return [mark.partition("=") for mark in self.marks.split()]

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(steps[0] for steps in _steps(self._marks[0][0]))

    def matches(self, record: Record) -> bool:
        for paths, _, start in self._marks:
            value = at(record, paths)
            if value is None or (start and not str(value).startswith(start)):
                return False
        return True

    def rows(self, record: Record) -> Iterator[Record]:
        for post in self.posts(record):
            if PROBLEM in post:
                yield post
            elif reason := self.hidden(post):
                yield {PROBLEM: reason}
            else:
                yield self._row(post)

    def _row(self, post: Record) -> Record:
        row = {
            name: at(post, source) if isinstance(source, str) else source(post)
            for name, source in self.columns.items()
        }
        if not isinstance(row["text"], str | None):
            raise TypeError("its text is not text")
        if row["text"] is None and self.without_text:
            row[PROBLEM] = self.without_text
        for name, value in post.items() if self.rest_except is not None else ():
            is_plain = isinstance(value, str | int | float) and not name.endswith("_str")
            if is_plain and row.get(name) is None and name not in (self.rest_except or ()):
                row[name] = value
        return row
