"""A map on which claims with similar meanings lie close together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimscope.reporting.drawing import INK, Drawing, Scale, text_width, wrap

Array = NDArray[np.float32]
Box = tuple[float, float, float, float]

_STEPS, _EARLY_STEPS = 250, 60
_LABELS = 30


class Place(NamedTuple):
    claim_id: int
    statement: str
    x: float
    y: float
    weight: int
    colour: str


def lay_out(vectors: Array) -> Array:
    """Two coordinates for each unit vector, by exact t-SNE from its principal components.

    Neighbours are weighted by rank. For a few hundred claims this takes less time than
    importing scikit-learn does, and it has no random start.
    """
    size = len(vectors)
    ranks = np.argsort(np.argsort(-(vectors @ vectors.T), axis=1, kind="stable"), axis=1)
    wanted = np.exp(-np.minimum(ranks / np.clip(size / 6, 2, 8), 30)).astype(np.float32)
    np.fill_diagonal(wanted, 0)
    wanted = (wanted + wanted.T) / (2 * wanted.sum())
    axes = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)[0][:, :2]
    points = (axes * np.sign(axes[0] + 1e-9) * 1e-2).astype(np.float32)
    velocity = np.zeros_like(points)
    ones = np.ones(size, np.float32)
    for step in range(_STEPS):
        squares = (points**2).sum(axis=1)
        near = np.c_[-2 * points, 1 + squares, ones] @ np.c_[points, ones, squares].T
        np.reciprocal(near, out=near)  # 1 / (1 + squared distance)
        np.fill_diagonal(near, 0)
        exaggeration = 4 if step < _EARLY_STEPS else 1
        pull = near * (-1 / (exaggeration * near.sum()))
        pull += wanted
        pull *= near
        gradient = (pull @ ones)[:, None] * points - pull @ points
        velocity = 0.8 * velocity - size * gradient
        points += velocity
    return points


def claim_map(places: Sequence[Place], key: Sequence[tuple[str, str]], width: int) -> Drawing:
    """A circle per claim, its area by weight. The heaviest are labelled where there is room."""
    drawing = Drawing(width)
    top = drawing.key(0, 12, key) + 10 if key else 0
    drawing.height = top + (400 if len(places) < 40 or width < 560 else 580)
    frame = {"x": 0, "y": top, "width": width, "height": drawing.height - top}
    drawing.shape("rect", "", **frame, fill="#f7f8f9")
    xs, ys = [place.x for place in places], [place.y for place in places]
    across = Scale(min(xs), max(xs), width * 0.1, width * 0.9)
    down = Scale(min(ys), max(ys), top + 44, drawing.height - 44)
    heaviest = max(place.weight for place in places) or 1
    largest = float(np.clip(0.13 * width / len(places) ** 0.5, 11, 17))
    circles = [
        (
            place,
            across(place.x),
            down(place.y),
            max(2.5, largest * (place.weight / heaviest) ** 0.5),
        )
        for place in sorted(places, key=lambda place: -place.weight)
    ]
    for place, x, y, radius in circles:
        mark = Drawing(width)
        mark.dot((round(x), round(y)), radius, place.colour, fill_opacity=0.8, stroke="#fff")
        drawing.link(f"#claim-{place.claim_id}", place.statement, mark)
    taken = [(x - r, y - r, x + r, y + r) for _, x, y, r in circles[:_LABELS]]
    for place, x, y, radius in circles[: _LABELS if len(places) <= _LABELS else width // 45]:
        lines = wrap(
            place.statement, 190 if width > 560 else 120, 3 if len(places) < _LABELS else 2, 11
        )
        size = max(text_width(line, 11) for line in lines), 13.0 * len(lines)
        if spot := _free_spot(x, y, radius + 3, size, taken, (0, top, width, drawing.height)):
            taken.append(spot)
            drawing.dot((round(x), round(y)), radius, "none", stroke=INK)
            _label(drawing, lines, spot, x)
    return drawing


def _free_spot(
    x: float, y: float, gap: float, size: tuple[float, float], taken: list[Box], frame: Box
) -> Box | None:
    wide, tall = size
    beside = [(x + gap, y - tall / 2), (x - gap - wide, y - tall / 2)]
    centred = min(max(x - wide / 2, frame[0] + 2), frame[2] - wide - 2)
    for left, top in (*beside, (centred, y - gap - tall), (centred, y + gap)):
        right, bottom = left + wide, top + tall
        inside = left > frame[0] and top > frame[1] and right < frame[2] and bottom < frame[3]
        if inside and not any(
            left < c and a < right and top < d and b < bottom for a, b, c, d in taken
        ):
            return left, top, right, bottom
    return None


def _label(drawing: Drawing, lines: list[str], box: Box, circle_x: float) -> None:
    left, top, right, _ = box
    x, anchor = (left + right) / 2, "middle"
    if not left < circle_x < right:
        x, anchor = (left, "start") if circle_x < left else (right, "end")
    halo = {"stroke": "#f7f8f9", "stroke_width": 3, "stroke_linejoin": "round"}
    look = {"paint_order": "stroke", "pointer_events": "none", "font_size": 11}
    drawing.lines(x, top + 10, lines, 13, text_anchor=anchor, **halo, **look)
