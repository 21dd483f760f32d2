"""A drawing with the words that go round it, and the kinds of file that it can become."""

from collections.abc import Callable
from dataclasses import dataclass

from claimscope.charts.canvas import Drawing

FORMATS = ("svg", "pdf", "png")


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    note: str
    draw: Callable[[int], Drawing]  # At any width.
