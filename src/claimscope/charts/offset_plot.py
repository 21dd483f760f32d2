"""Pairs of words as arrows on a plane."""

import math
from functools import partial

import numpy as np
import polars as pl

from claimscope.charts.canvas import BLUE, GREY, INK, SLATE, Drawing, Point, text_width, wrap
from claimscope.charts.figure import Figure
from claimscope.charts.labels import Box, LabelPlacer

MOST_PAIRS = 40

_TALLEST, _MARGIN_X, _MARGIN_Y, _SIZE, _HEAD = 520, 110, 32, 13, 9
_GAPS = (6, 15, 25)
_TURNS = (0, 1, -1, 2, -2, 3, -3, 4)  # Eighths of a circle from an arrow's own direction.


def offset_figure(pairs: pl.DataFrame, name: str, variance_shown: float) -> Figure:
    note = (
        f"The words' first two principal components in {name}, which hold {variance_shown:.0%} of "
        "their variance. In all dimensions, an offset's cosine with the mean of the others is "
        f"{pairs['agreement'].to_numpy().mean():.2f} on average; unrelated pairs give about 0."
    )
    return Figure("offsets", "Offsets between pairs of words", note, partial(_draw, pairs))


def _draw(pairs: pl.DataFrame, width: int) -> Drawing:
    places = pairs.select("a_x", "a_y", "b_x", "b_y").to_numpy().reshape(-1, 2) * [1, -1]
    places -= places.min(axis=0)
    extent = np.maximum(places.max(axis=0), 1e-9)
    # One scale for both axes, so that angles are true.
    scale = min((width - 2 * _MARGIN_X) / extent[0], _TALLEST / extent[1])
    places = places * scale + [(width - extent[0] * scale) / 2, _MARGIN_Y]
    drawing = Drawing(width, extent[1] * scale + 2 * _MARGIN_Y)
    points: list[Point] = [(x, y) for x, y in places.tolist()]
    marks = [Box.around(point, 8, 8) for point in points]
    for start, end in zip(points[::2], points[1::2], strict=True):
        _arrow(drawing, start, end)
        marks += [Box.around((x, y), 1, 1) for x, y in np.linspace(start, end, 30).tolist()]
    placer = LabelPlacer(Box(0, 0, width, drawing.height), marks)
    words = [word for pair in pairs.select("a", "b").iter_rows() for word in pair]
    for number, word in enumerate(words):
        if word not in words[:number]:
            (x, y), other = points[number], points[number ^ 1]
            away = math.atan2(y - other[1], x - other[0])
            _label(drawing, word, (x, y), away, placer, BLUE if number % 2 else INK)
    return drawing


def _arrow(drawing: Drawing, start: Point, end: Point) -> None:
    angle = math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
    drawing.rule(start, end, BLUE, stroke_width=1.3, stroke_opacity=0.7)
    turned = f"translate({end[0]:.0f} {end[1]:.0f}) rotate({angle:.0f})"
    drawing.shape("path", d=f"M2 0l-{_HEAD} -4v8z", fill=BLUE, transform=turned)
    drawing.dot(start, 3, SLATE)


def _label(
    drawing: Drawing, word: str, at: Point, away: float, placer: LabelPlacer, colour: str
) -> None:
    """Write the word beyond the end of its arrow, or in the nearest free place."""
    text = "".join(wrap(word, _MARGIN_X - 12, 1, _SIZE))
    angles = [away + turn * math.pi / 4 for turn in _TURNS]
    size = text_width(text, _SIZE), _SIZE + 2
    box = placer.best_box(at, size, angles, _GAPS)
    placer.take(box)
    if math.dist(at, box.nearest(at)) > 1.5 * _GAPS[0]:
        drawing.rule(at, box.nearest(at), GREY, stroke_dasharray="2 2")
    x, y = box.centre
    drawing.text(x, y + 4.5, text, "middle", font_size=_SIZE, fill=colour)
