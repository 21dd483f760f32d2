"""A small SVG canvas. Pages, figure files and notebooks show the very same drawings."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from html import escape
from itertools import starmap

from markupsafe import Markup

INK, MUTED, RULE, GREY = "#1d2126", "#5a626c", "#dcdfe3", "#9aa1aa"
# Okabe and Ito's blue and vermilion stay apart under every common kind of colour blindness.
BLUE, ORANGE, SLATE = "#0072b2", "#d55e00", "#454c56"
FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"
SIZE = 12

Point = tuple[float, float]
_LAST_JOINT = re.compile(r".+[a-z_-](?=[A-Z])|.+[_-](?=.)")  # Inside a name such as CleanAirNow.
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Scale:
    """Maps values from ``low`` to ``high`` onto pixels from ``start`` to ``end``."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        part = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return self.start + part * (self.end - self.start)


class Drawing:
    """Shapes take SVG's presentation attributes as keywords, with ``_`` for ``-``."""

    def __init__(self, width: int, height: float = 0) -> None:
        self.width, self.height = width, height
        self._shapes: list[str] = []

    def shape(self, tag: str, inside: str = "", /, **attributes: object) -> None:
        self._shapes.append(_element(tag, inside, attributes))

    def text(
        self, x: float, y: float, text: str, anchor: str | None = None, **look: object
    ) -> None:
        self.shape("text", _escaped(text), x=x, y=y, text_anchor=anchor, **look)

    def lines(self, x: float, y: float, lines: Sequence[str], step: float, **look: object) -> None:
        for number, line in enumerate(lines):
            self.shape("text", _escaped(line), x=x, y=y + number * step, **look)

    def rule(self, start: Point, end: Point, stroke: str = RULE, **look: object) -> None:
        self.path([(start, end)], stroke, **look)

    def path(self, runs: Sequence[Sequence[Point]], stroke: str = RULE, **look: object) -> None:
        """A line through each run of points."""
        data = "".join("M" + " ".join(f"{x:.0f} {y:.0f}" for x, y in run) for run in runs)
        self.shape("path", d=data, fill="none", stroke=stroke, **look)

    def bar(self, x: float, to: float, y: float, height: float, fill: str) -> None:
        self.shape("rect", x=min(x, to), y=y, width=abs(to - x), height=height, fill=fill)

    def dot(self, at: Point, radius: float, fill: str, **look: object) -> None:
        self.shape("circle", cx=at[0], cy=at[1], r=radius, fill=fill, **look)

    def link(self, address: str, tip: str, inner: Drawing) -> None:
        """Make ``inner`` clickable. The claim list offers the same links to the keyboard."""
        inside = f"<title>{_escaped(tip)}</title>{''.join(inner._shapes)}"
        self.shape("a", inside, href=address, tabindex=-1)

    def place(self, inner: Drawing, **look: object) -> None:
        self.shape("g", "".join(inner._shapes), **look)

    def key(self, x: float, y: float, entries: Sequence[tuple[str, str]]) -> float:
        """A legend of (colour, meaning) that wraps as needed. Returns its last baseline."""
        left = x
        for colour, meaning in entries:
            if x > left and x + 14 + text_width(meaning) > self.width:
                x, y = left, y + 17
            self.bar(x, x + 10, y - 9, 10, colour)
            self.text(x + 14, y, meaning)
            x += 28 + text_width(meaning)
        return y

    def svg(self, description: str, **attributes: object) -> Markup:
        frame = {
            "viewBox": f"0 0 {self.width} {math.ceil(self.height)}",
            "role": "img",
            "aria_label": description,
            "font_family": FONT,
            "font_size": SIZE,
            "fill": INK,
        }
        return Markup(_element("svg", "".join(self._shapes), frame | attributes))


def text_width(text: str, size: float = SIZE) -> float:
    """A generous estimate, since the reader's machine chooses the font."""
    return size * sum(map(_character_width, text))


@cache
def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw%@…":
        return 1.0
    if character in " .,:;'’!|iljtfI()":
        return 0.31
    return 0.7 if character.isupper() else 0.58


def wrap(text: str, width: float, most_lines: int, size: float = SIZE) -> list[str]:
    """Break between words, or inside one that is too long; end with … if anything is left."""
    rest, lines = " ".join(text.split()), list[str]()
    while rest and len(lines) < most_lines:
        used, fits = 0.0, 0
        while fits < len(rest) and (used := used + size * _character_width(rest[fits])) <= width:
            fits += 1
        cut = max(fits, 1)
        if fits < len(rest):
            space, joint = rest.rfind(" ", 0, fits + 1), _LAST_JOINT.match(rest[: fits + 1])
            cut = space if space > 0 else joint.end() if joint else cut
        lines.append(rest[:cut])
        rest = rest[cut:].lstrip()
    if rest:
        crowded = text_width(lines[-1] + "…", size) > width
        lines[-1] = (re.sub(r" \S*$|.$", "", lines[-1]) if crowded else lines[-1]) + "…"
    return lines


def round_ticks(low: float, high: float, most: int) -> list[float]:
    """Round values, about ``most`` steps of them, that enclose ``low`` and ``high``."""
    rough = (high - low or 0.01) / most
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [round(step * number, 12) for number in range(first, max(last, first + 1) + 1)]


def percent_tick(share: float) -> str:
    return f"{100 * share:g}%"


def signed_tick(value: float) -> str:
    return f"{value:+g}".replace("-", "−") if value else "0"


def _escaped(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))


def _element(tag: str, inside: str, attributes: dict[str, object]) -> str:
    written = "".join(starmap(_attribute, attributes.items()))
    return f"<{tag}{written}>{inside}</{tag}>" if inside else f"<{tag}{written}/>"


@lru_cache(maxsize=4096)
def _attribute(name: str, value: object) -> str:
    if value is None:
        return ""
    text = f"{round(value, 2):g}" if isinstance(value, float) else _escaped(str(value))
    return f' {name.replace("_", "-")}="{text}"'
