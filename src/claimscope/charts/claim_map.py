"""A map on which claims with similar meanings lie close together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimscope.charts.canvas import Drawing, Scale, text_width, wrap

Array = NDArray[np.float32]
Box = tuple[float, float, float, float]

_STEPS, _EARLY_STEPS = 250, 60
_FEW = 30  # With more claims than this, the labels name themes.
_PAPER = "#f7f8f9"


class Place(NamedTuple):
    claim_id: int
    statement: str
    x: float
    y: float
    weight: int
    colour: str
    theme: str | None


class _Circle(NamedTuple):
    x: int
    y: int
    radius: float
    label: str
    theme: str | None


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
    points: Array = (axes * np.sign(axes[0] + 1e-9) * 1e-2).astype(np.float32)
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
    """A circle per claim, its area by weight, with labels where there is room."""
    drawing = Drawing(width)
    top = drawing.key(0, 12, key) + 10 if key else 0
    drawing.height = top + (400 if len(places) <= _FEW or width < 560 else 580)
    drawing.bar(0, width, top, drawing.height - top, _PAPER)
    xs, ys = [place.x for place in places], [place.y for place in places]
    across = Scale(min(xs), max(xs), width * 0.1, width * 0.9)
    down = Scale(min(ys), max(ys), top + 44, drawing.height - 44)
    heaviest = max(place.weight for place in places) or 1
    largest = float(np.clip(0.2 * width / len(places) ** 0.5, 10, 17))
    circles = []
    for place in sorted(places, key=lambda place: -place.weight):
        x, y = round(across(place.x)), round(down(place.y))
        radius = max(2.5, largest * (place.weight / heaviest) ** 0.5)
        mark = Drawing(width)
        mark.dot((x, y), radius, place.colour, fill_opacity=0.8, stroke="#fff")
        drawing.link(f"#claim-{place.claim_id}", place.statement, mark)
        circles.append(_Circle(x, y, radius, place.statement, place.theme))
    themes = _theme_centres(circles) if len(circles) > _FEW else []
    if len(themes) >= 3:
        _label_all(drawing, themes[: width // 55], circles, top, font_weight=700)
    else:
        _label_all(drawing, circles[: _FEW if len(circles) <= _FEW else width // 55], circles, top)
    return drawing


def _theme_centres(circles: Sequence[_Circle]) -> list[_Circle]:
    """Each theme's name at its most central claim, the theme with most claims first."""
    members: dict[str, list[_Circle]] = {}
    for circle in circles:
        if circle.theme:
            members.setdefault(circle.theme, []).append(circle)
    centres = []
    for theme, own in sorted(members.items(), key=lambda item: -len(item[1])):
        at = np.array([complex(circle.x, circle.y) for circle in own])
        centres.append(own[np.abs(at[:, None] - at).sum(axis=1).argmin()]._replace(label=theme))
    return centres


def _label_all(
    drawing: Drawing,
    labelled: Sequence[_Circle],
    circles: Sequence[_Circle],
    top: float,
    **look: object,
) -> None:
    frame = (0, top, drawing.width, drawing.height)
    halo = {
        "stroke": _PAPER,
        "stroke_width": 3.5,
        "stroke_linejoin": "round",
        "paint_order": "stroke",
    }
    marks = [(x - r, y - r, x + r, y + r) for x, y, r, *_ in circles]
    taken: list[Box] = []
    for circle in labelled:
        lines = wrap(circle.label, 190 if drawing.width > 560 else 120, 3, 11)
        size = max(text_width(line, 11) for line in lines), 13.0 * len(lines)
        if spots := _free_spots(circle, size, taken, frame):
            box = min(spots, key=lambda spot: sum(_overlap(spot, mark) for mark in marks))
            taken.append(box)
            left, right = box[0], box[2]
            at, anchor = (left + right) / 2, "middle"
            if not left < circle.x < right:
                at, anchor = (left, "start") if circle.x < left else (right, "end")
            text = Drawing(drawing.width)
            text.lines(at, box[1] + 10, lines, 13, text_anchor=anchor, font_size=11)
            drawing.place(text, pointer_events="none", **halo, **look)


def _free_spots(at: _Circle, size: tuple[float, float], taken: list[Box], frame: Box) -> list[Box]:
    """Those boxes beside, above and below the circle that touch no other label."""
    (wide, tall), gap = size, at.radius + 3
    beside = [(at.x + gap, at.y - tall / 2), (at.x - gap - wide, at.y - tall / 2)]
    centred = min(max(at.x - wide / 2, frame[0] + 2), frame[2] - wide - 2)
    corners = [*beside, (centred, at.y - gap - tall), (centred, at.y + gap)]
    boxes = [(left, top, left + wide, top + tall) for left, top in corners]
    return [
        box
        for box in boxes
        if _overlap(box, frame) > 0.99 * wide * tall
        and not any(_overlap(box, other) for other in taken)
    ]


def _overlap(one: Box, other: Box) -> float:
    wide = min(one[2], other[2]) - max(one[0], other[0])
    return wide * max(0, min(one[3], other[3]) - max(one[1], other[1])) if wide > 0 else 0
