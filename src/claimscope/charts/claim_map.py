"""A map on which claims with similar meanings lie close together."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from claimscope.charts.canvas import Drawing, Scale, text_width, wrap
from claimscope.charts.labels import Box, LabelPlacer

Array = NDArray[np.float32]

_SIDES = (0, math.pi, -math.pi / 2, math.pi / 2)  # Where a label goes: right, left, above, below.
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
    """Two coordinates for each unit vector, by t-SNE from its principal components.

    Equal vectors share a place. Up to three lie in a plane already, and keep their distances.
    """
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    distinct, places = np.unique(vectors.round(5), axis=0, return_inverse=True)
    size = len(distinct)
    if size == 1:
        return np.zeros((len(vectors), 2), np.float32)
    tsne = TSNE(
        perplexity=min(size / 3, 20),
        early_exaggeration=4,
        learning_rate=size / 4,  # The default's floor of 50 scatters a few points at random.
        max_iter=500,
        random_state=0,
    )
    with threadpool_limits(1):  # The same map on any number of cores.
        points: Array = (PCA(2) if size <= 3 else tsne).fit_transform(distinct)
    return points[places]


def claim_map(places: Sequence[Place], key: Sequence[tuple[str, str]], width: int) -> Drawing:
    """A circle per claim, its area by weight, with labels where there is room."""
    drawing = Drawing(width)
    top = drawing.key(0, 12, key) + 10 if key else 0
    drawing.height = top + (400 if len(places) <= _FEW or width < 560 else 580)
    drawing.bar(0, width, top, drawing.height - top, _PAPER)
    xs, ys = [place.x for place in places], [place.y for place in places]
    across = Scale(min(xs), max(xs), width * 0.1, width * 0.9)
    down = Scale(min(ys), max(ys), top + 60, drawing.height - 60)  # Room for a label.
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
    halo = {
        "stroke": _PAPER,
        "stroke_width": 3.5,
        "stroke_linejoin": "round",
        "paint_order": "stroke",
    }
    marks = (Box.around((x, y), 2 * radius, 2 * radius) for x, y, radius, *_ in circles)
    placer = LabelPlacer(Box(2, top, drawing.width - 2, drawing.height), marks)
    for circle in labelled:
        lines = wrap(circle.label, 190 if drawing.width > 560 else 120, 3, 11)
        size = max((text_width(line, 11) for line in lines), default=0), 13.0 * len(lines)
        box = placer.best_box((circle.x, circle.y), size, _SIDES, [circle.radius + 3])
        if placer.covers_a_label(box):
            continue
        placer.take(box)
        at, anchor = box.centre[0], "middle"
        if not box.left < circle.x < box.right:
            at, anchor = (box.left, "start") if circle.x < box.left else (box.right, "end")
        text = Drawing(drawing.width)
        text.lines(at, box.top + 10, lines, 13, text_anchor=anchor, font_size=11)
        drawing.place(text, pointer_events="none", **halo, **look)
