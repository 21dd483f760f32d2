"""Charts with a labelled row for each claim or measure: bars, intervals and shaded cells."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from claimscope.charts.canvas import (
    BLUE,
    GREY,
    INK,
    MUTED,
    ORANGE,
    SLATE,
    Drawing,
    Scale,
    round_ticks,
    text_width,
    wrap,
)
from claimscope.wording import count, percent

_LABEL_SIZE, _LEADING = 13, 16
_NARROW = 560  # Below this width a label goes above its marks, not beside them.


class Label(NamedTuple):
    text: str
    claim_id: int | None = None


class Counts(NamedTuple):
    label: Label
    posts: int | None
    agree: int | None
    disagree: int | None


class Interval(NamedTuple):
    label: Label
    estimate: float
    low: float | None
    high: float | None
    shown: str
    colour: str = BLUE


def count_bars(rows: Sequence[Counts], headings: tuple[str, str, str], width: int) -> Drawing:
    """Posts on one scale; repeats and denials on another, either side of a shared baseline.

    A column with no numbers is left out.
    """
    drawing, left = Drawing(width), _marks_start(width)
    _, posts, agree, disagree = map(list, zip(*rows, strict=True))
    split = left + (width - left) * _known(posts) * (
        0.3 if _known(agree) or _known(disagree) else 1
    )
    # The baseline leaves each side room for its heading, and for its longest bar and number.
    start, end = split + _number_room(disagree) + 8, width - _number_room(agree)
    margin = 150 if left else 60
    zero = split
    if _known(disagree):
        zero = start + (end - start) * _most(disagree) / (_most(agree) + _most(disagree) or 1)
        zero = min(max(zero, split + margin - 20), width - margin)
    sides = ((zero - start, _most(disagree)), (end - zero, _most(agree)))
    step = min((room / most for room, most in sides if most), default=1)
    columns = [
        (posts, Scale(0, _most(posts), left, split - _number_room(posts)), SLATE, headings[0]),
        (disagree, Scale(0, 1, zero - 1, zero - 1 - step), ORANGE, headings[2]),
        (agree, Scale(0, 1, zero + 1, zero + 1 + step), BLUE, headings[1]),
    ]
    series = [column for column in columns if _known(column[0])]
    if left:
        drawing.height = 20
        for values, scale, _, heading in series:
            x, anchor = (zero - 6, "end") if values is disagree else (scale.start, "start")
            drawing.text(x + 5 * (values is agree), 12, heading, anchor, font_weight=700)
    else:
        drawing.height = drawing.key(0, 12, [(colour, name) for *_, colour, name in series]) + 10
    for number, y in enumerate(_rows(drawing, [row.label for row in rows])):
        for values, scale, colour, _ in series:
            value = values[number]
            tip = scale(value) if value else scale.start
            drawing.bar(scale.start, tip, y - 7, 14, colour)
            x, anchor = (tip - 5, "end") if values is disagree else (tip + 5, "start")
            drawing.text(x, y + 4, count(value), anchor, fill=INK if value else MUTED)
        if _known(disagree):
            drawing.rule((zero, y - 10), (zero, y + 10), GREY)
    return drawing


def intervals(
    rows: Sequence[Interval],
    axis: str,
    tick: Callable[[float], str],
    width: int,
    *,
    span: tuple[float, float] = (0, 0),
) -> Drawing:
    """A dot for each estimate and a line for its interval, on an axis that includes ``span``."""
    drawing, left = Drawing(width), _marks_start(width)
    values = [value for row in rows for value in row[1:4] if isinstance(value, int | float)]
    ticks = round_ticks(min(*span, *values), max(*span, *values), 5 if left else 4)
    right = width - max(text_width(row.shown) for row in rows) - 24
    scale = Scale(ticks[0], ticks[-1], left + 14, right)
    drawing.text(left, 12, axis, fill=MUTED)
    for value in ticks:
        drawing.text(scale(value), 30, tick(value), "middle", fill=MUTED)
    drawing.height = 37
    for row, y in zip(rows, _rows(drawing, [row.label for row in rows]), strict=True):
        drawing.path([((scale(t), y - 9), (scale(t), y + 9)) for t in ticks])
        drawing.rule((scale(0), y - 11), (scale(0), y + 11), GREY)
        if row.low is not None and row.high is not None:
            drawing.rule((scale(row.low), y), (scale(row.high), y), row.colour, stroke_width=2)
        drawing.dot((scale(row.estimate), y), 4.5, row.colour)
        drawing.text(width, y + 4, row.shown, "end")
    return drawing


def shaded_shares(
    labels: Sequence[Label],
    columns: Sequence[str],
    shares: Sequence[Sequence[float | None]],
    colour: str,
    width: int,
    shown: Callable[[float | None], str] = percent,
) -> Drawing:
    """A table of numbers, each cell shaded by its size. Those below zero are orange."""
    drawing, left = Drawing(width), _marks_start(width)
    cell = min((width - left) / len(columns), 130)
    size = 12 if left else 10
    names = [wrap(name, cell - 2, 3, size * 0.92) for name in columns]
    drawing.height = 14 * max(map(len, names)) + 6
    for number, lines in enumerate(names):
        x, top = left + (number + 0.5) * cell, drawing.height + 6 - 14 * len(lines)
        drawing.lines(x, top, lines, 14, text_anchor="middle", font_size=size)
    darkest = max((abs(share or 0) for row in shares for share in row), default=0) or 1
    for row, y in zip(shares, _rows(drawing, labels), strict=True):
        for number, share in enumerate(row):
            x = left + number * cell
            if share:
                box = {"x": x + 1, "y": y - 11, "width": cell - 2, "height": 22}
                opacity = 0.04 + 0.58 * abs(share) / darkest  # Light enough to read the figures.
                hue = colour if share > 0 else ORANGE
                drawing.shape("rect", **box, fill=hue, fill_opacity=opacity)
            drawing.text(x + cell / 2, y + 4, shown(share), "middle", fill=INK if share else MUTED)
    return drawing


def _marks_start(width: int) -> float:
    return 0 if width < _NARROW else round(width * 0.47)


def _rows(drawing: Drawing, labels: Sequence[Label]) -> Iterator[float]:
    """Add each label below what is drawn, and yield the height at which its marks go."""
    left = _marks_start(drawing.width)
    for label in labels:
        top = drawing.height
        drawing.rule((0, top), (drawing.width, top))
        lines = wrap(label.text, left - 12 if left else drawing.width, 2, _LABEL_SIZE)
        written = Drawing(drawing.width)
        written.lines(0, top + 20, lines, _LEADING, font_size=_LABEL_SIZE)
        if label.claim_id is None:
            drawing.place(written)
        else:
            drawing.link(f"#claim-{label.claim_id}", label.text, written)
        drawing.height += 15 + _LEADING * len(lines) + (0 if left else 22)
        yield (top + drawing.height) / 2 if left else drawing.height - 17


def _known(values: Sequence[int | None]) -> bool:
    return any(value is not None for value in values)


def _most(values: Sequence[int | None]) -> int:
    return max(value or 0 for value in values)


def _number_room(values: Sequence[int | None]) -> float:
    return text_width(count(_most(values))) + 8
