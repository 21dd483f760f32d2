"""The same texts' similarity matrices under several encoders, side by side."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from claimscope.charts.canvas import BLUE, INK, MUTED, ORANGE, RULE, Drawing, wrap
from claimscope.charts.figure import Figure
from claimscope.encoders.protocol import Vectors

_GUTTER, _AXIS, _HEADING = 24, 18, 52
_SMALLEST_WITH_FIGURES = 24  # The side of a cell that still holds its number.


def similarity_figure(
    texts: Sequence[str], matrices: Mapping[str, Vectors], anisotropy: Mapping[str, float | None]
) -> Figure:
    note = (
        "Cosines between the numbered texts. Anisotropy is an encoder's mean cosine between "
        "unrelated texts. Shading starts there: blue is more alike than unrelated texts are, and "
        "orange less. A dash marks a text in which the encoder finds no word that it knows."
    )
    if not any(np.isnan(matrix).any() for matrix in matrices.values()):
        note = note.rpartition(" A dash")[0]
    draw = partial(_draw, texts, matrices, anisotropy)
    return Figure("compare", "How alike each encoder finds the texts", note, draw)


def _draw(
    texts: Sequence[str],
    matrices: Mapping[str, Vectors],
    anisotropy: Mapping[str, float | None],
    width: int,
) -> Drawing:
    drawing = Drawing(width)
    for number, text in enumerate(texts, 1):
        drawing.height += 17
        drawing.text(_AXIS - 4, drawing.height - 4, str(number), "end", font_weight=700)
        drawing.text(_AXIS + 4, drawing.height - 4, "".join(wrap(text, width - _AXIS - 4, 1)))
    across = min(3 if len(texts) <= 10 else 2 if len(texts) <= 30 else 1, len(matrices))
    across = math.ceil(len(matrices) / math.ceil(len(matrices) / across))
    room = (width - _GUTTER * (across - 1)) / across
    cell = min((room - _AXIS) / len(texts), 48)
    top, step = drawing.height + 20, _HEADING + cell * len(texts) + 22
    for number, (name, matrix) in enumerate(matrices.items()):
        down, right = divmod(number, across)
        panel = _panel(name, matrix, anisotropy[name], cell, room)
        drawing.place(
            panel, transform=f"translate({right * (room + _GUTTER):.1f} {top + down * step:.1f})"
        )
        drawing.height = top + (down + 1) * step - 18
    return drawing


def _panel(name: str, matrix: Vectors, base: float | None, cell: float, room: float) -> Drawing:
    panel = Drawing(math.ceil(room))
    heading = "".join(wrap(name, (room - _AXIS) * 0.94, 1, 13))
    panel.text(_AXIS, 13, heading, font_size=13, font_weight=700)
    panel.text(
        _AXIS, 29, f"Anisotropy {'unknown' if base is None else _short(base, '0')}", fill=MUTED
    )
    base = min(base or 0, 0.999)
    small = {"font_size": min(11, cell * 0.75), "fill": MUTED}
    for row, cosines in enumerate(matrix.tolist()):
        middle = (row + 0.5) * cell
        panel.text(_AXIS + middle, _HEADING - 5, str(row + 1), "middle", **small)
        panel.text(_AXIS - 4, _HEADING + middle + 4, str(row + 1), "end", **small)
        for column, cosine in enumerate(cosines):
            x, y = _AXIS + column * cell, _HEADING + row * cell
            lean = 0 if math.isnan(cosine) else (cosine - base) / (1 - base)
            colour = RULE if row == column else BLUE if lean >= 0 else ORANGE
            opacity = 0.03 + 0.97 * min(abs(lean), 1)
            box = {"x": x, "y": y, "width": cell - 1, "height": cell - 1}
            panel.shape("rect", **box, fill=colour, fill_opacity=opacity)
            if cell >= _SMALLEST_WITH_FIGURES and row != column:
                look = {"font_size": 10.5, "fill": "#fff" if lean > 0.78 else INK}
                panel.text(x + cell / 2 - 0.5, y + cell / 2 + 3.5, _short(cosine), "middle", **look)
    return panel


def _short(cosine: float, zero: str = "") -> str:
    if math.isnan(cosine):
        return "–"
    written = f"{cosine:z.2f}".replace("0.", f"{zero}.").replace("-", "−")
    return {"1.00": "1", ".00": "0"}.get(written, written)
