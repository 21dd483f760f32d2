"""Pairs of words as arrows on a plane."""

import math
from functools import partial

import numpy as np
import polars as pl

from claimscope.charts.canvas import BLUE, GREY, INK, SLATE, Drawing, Point, text_width, wrap
from claimscope.charts.figure import Figure

MOST_PAIRS = 40

_TALLEST, _MARGIN_X, _MARGIN_Y, _SIZE, _HEAD = 520, 110, 32, 13, 9
Box = tuple[float, float, float, float]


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
    taken: list[Box] = [(x - 4, y - 4, x + 4, y + 4) for x, y in points]
    for start, end in zip(points[::2], points[1::2], strict=True):
        _arrow(drawing, start, end)
        taken += [(x, y, x + 1, y + 1) for x, y in np.linspace(start, end, 30).tolist()]
    words = [word for pair in pairs.select("a", "b").iter_rows() for word in pair]
    for number, word in enumerate(words):
        if word not in words[:number]:
            (x, y), other = points[number], points[number ^ 1]
            away = math.atan2(y - other[1], x - other[0])
            _label(drawing, word, (x, y), away, taken, BLUE if number % 2 else INK)
    return drawing


def _arrow(drawing: Drawing, start: Point, end: Point) -> None:
    angle = math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
    drawing.rule(start, end, BLUE, stroke_width=1.3, stroke_opacity=0.7)
    turned = f"translate({end[0]:.0f} {end[1]:.0f}) rotate({angle:.0f})"
    drawing.shape("path", d=f"M2 0l-{_HEAD} -4v8z", fill=BLUE, transform=turned)
    drawing.dot(start, 3, SLATE)


def _label(
    drawing: Drawing, word: str, at: Point, away: float, taken: list[Box], colour: str
) -> None:
    """Write the word beyond the end of its arrow, or in the nearest free place."""
    text = "".join(wrap(word, _MARGIN_X - 12, 1, _SIZE))
    half_width, half_height = text_width(text, _SIZE) / 2, _SIZE / 2 + 1
    boxes = []
    for gap in (7, 16, 26):
        for turn in (0, 1, -1, 2, -2, 3, -3, 4):
            across, down = math.cos(away + turn * math.pi / 4), math.sin(away + turn * math.pi / 4)
            reach = max(abs(across), abs(down))
            x = at[0] + across / reach * (half_width + gap)
            y = at[1] + down / reach * (half_height + gap - 2)
            boxes.append((x - half_width, y - half_height, x + half_width, y + half_height))
    left, top, right, bottom = box = min(boxes, key=lambda box: _overlap(box, taken))
    taken.append(box)
    if box not in boxes[:3]:
        nearest = min(max(at[0], left), right), min(max(at[1], top), bottom)
        drawing.rule(at, nearest, GREY, stroke_dasharray="2 2")
    drawing.text(
        (left + right) / 2, (top + bottom) / 2 + 4.5, text, "middle", font_size=_SIZE, fill=colour
    )


def _overlap(box: Box, others: list[Box]) -> float:
    corners = np.array(others)
    sides = np.minimum(corners[:, 2:], box[2:]) - np.maximum(corners[:, :2], box[:2])
    return float(sides.clip(0).prod(axis=1).sum())
