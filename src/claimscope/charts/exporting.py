"""Figures as files of their own."""

from claimscope.charts.canvas import MUTED, Drawing, wrap
from claimscope.charts.figure import Figure
lazy from claimscope.charts.pdf import to_pdf
lazy from claimscope.charts.png import to_png

_WIDTH, _MARGIN = 860, 20
_PNG_SCALE = 2.5  # Over 300 dots per inch across a journal's page.


def export(figure: Figure, formats: list[str]) -> dict[str, bytes]:
    """The figure with its title and note, by file name."""
    svg = _standalone(figure)
    return {f"{figure.name}.{kind}": _convert(svg, kind) for kind in formats}


def _standalone(figure: Figure) -> str:
    chart = figure.draw(_WIDTH)
    title, note = wrap(figure.title, _WIDTH * 0.94, 3, 17), wrap(figure.note, _WIDTH, 3)
    top = _MARGIN + 22 * len(title) + 10
    sheet = Drawing(_WIDTH + 2 * _MARGIN, round(top + chart.height + 17 * len(note) + 8 + _MARGIN))
    sheet.bar(0, sheet.width, 0, sheet.height, "#fff")
    sheet.lines(_MARGIN, _MARGIN + 15, title, 22, font_size=17, font_weight=700)
    sheet.place(chart, transform=f"translate({_MARGIN} {top})")
    sheet.lines(_MARGIN, top + chart.height + 20, note, 17, fill=MUTED)
    size = {"width": sheet.width, "height": sheet.height}
    return str(sheet.svg(figure.title, xmlns="http://www.w3.org/2000/svg", **size))


def _convert(svg: str, kind: str) -> bytes:
    if kind == "svg":
        return svg.encode()
    return to_pdf(svg) if kind == "pdf" else to_png(svg, _PNG_SCALE)
