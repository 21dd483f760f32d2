"""PDF and PNG files show the SVG's picture, and a PDF's text can be copied."""

import io
from datetime import date
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl
import pypdfium2
import pytest
from PIL import Image

from claimscope.charts import typesetting
from claimscope.charts.canvas import BLUE, ORANGE, Drawing, percent_tick
from claimscope.charts.claim_map import Place, claim_map
from claimscope.charts.exporting import export
from claimscope.charts.figure import Figure
from claimscope.charts.offset_plot import offset_figure
from claimscope.charts.pdf import to_pdf
from claimscope.charts.row_charts import Counts, Interval, Label, count_bars, intervals
from claimscope.charts.similarity_grid import similarity_figure
from claimscope.charts.trend_chart import Line, Panel, trend_chart
from claimscope.charts.typesetting import bundled_font, typeset

MONTHS = list(pairwise(date(2024, month, 1).toordinal() for month in range(1, 5)))
TREND = Line("Posts", BLUE, [0.1, 0.3, 0.2], [0, 0.2, 0.1], [0.2, 0.4, 0.3])
PAIRS = pl.DataFrame(
    [("man", "king", 0, 0, 2, 1, 0.9), ("woman", "queen", 1, -1, 3, 0.2, 0.9)],
    ["a", "b", "a_x", "a_y", "b_x", "b_y", "agreement"],
    orient="row",
)
CHARTS = {
    "bars": partial(count_bars, [Counts(Label("Save the bees", 1), 9, 4, 0)], ("P", "R", "D")),
    "intervals": partial(
        intervals, [Interval(Label("Rivers"), 0.4, 0.2, 0.7, "40%")], "Share", percent_tick
    ),
    "trend": partial(
        trend_chart, [Panel("Share", MONTHS, [False, False, True], [TREND])], [date(2024, 2, 9)]
    ),
    "map": partial(
        claim_map, [Place(n, "Ban it", n, n % 2, n, ORANGE, None) for n in range(4)], [(BLUE, "A")]
    ),
    "offsets": offset_figure(PAIRS, "GloVe", 0.5).draw,
    "grid": similarity_figure(["a", "b"], {"E": np.array([[1, 0.6], [0.6, 1]])}, {"E": 0.1}).draw,
}


def page_of(line):
    drawing = Drawing(600, 40)
    drawing.text(5, 25, line)
    return pypdfium2.PdfDocument(to_pdf(str(drawing.svg(line))))[0]


@pytest.fixture
def no_machine_fonts(tmp_path, monkeypatch):
    (tmp_path / "damaged.ttf").write_bytes(b"not a font")
    (tmp_path / "folder.otf").mkdir()
    monkeypatch.setattr(typesetting, "_font_folders", lambda: [tmp_path, tmp_path / "absent"])
    caches = typesetting._machine_fonts, typesetting._font_for
    for cached in caches:
        cached.cache_clear()
    yield
    for cached in caches:
        cached.cache_clear()


@pytest.mark.parametrize("name", CHARTS)
def test_a_pdf_is_the_pngs_picture_in_vectors(name):
    figure = Figure(name, "A title", "A note", CHARTS[name])
    pdf, png = export(figure, ["pdf", "png"]).values()
    page, pixels = pypdfium2.PdfDocument(pdf)[0], Image.open(io.BytesIO(png)).convert("RGB")
    drawn = page.render(2.5).to_pil().convert("RGB")
    blurred = [np.asarray(image.resize((150, 60), Image.BOX), int) for image in (pixels, drawn)]
    assert np.abs(blurred[0] - blurred[1]).max() < 35
    assert not list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    assert page.get_textpage().get_text_bounded().startswith("A title")
    assert export(figure, ["pdf"]) == {f"{name}.pdf": pdf}


@pytest.mark.parametrize(
    "line",
    [
        "AVATAR’s office – “naïve” Tiếng Việt −5%",
        "Спасите реки, σώστε τα ποτάμια",
        "停止排放污水 नदियों को बचाओ 🐝",
        r') Tj ET \ <image href="secret.png"/> &amp;',
    ],
)
def test_text_copies_from_a_pdf_even_with_no_font_for_it(line, no_machine_fonts):
    page = page_of(line)
    assert page.get_textpage().get_text_range() == line
    assert page.render().to_numpy().min() < 128


def test_a_halo_does_not_repeat_its_text():
    (pdf,) = export(Figure("map", "", "", CHARTS["map"]), ["pdf"]).values()
    assert pypdfium2.PdfDocument(pdf)[0].get_textpage().get_text_range().count("Ban it") == 4


def test_hebrew_runs_leftwards_round_its_numbers():
    shown = "".join(cluster.text for cluster in typeset("Say אב 3.5% גד now", bold=False))
    assert shown == "Say " + "דג" + " 3.5% " + "בא" + " now"


@pytest.mark.external
def test_arabic_is_joined_in_one_of_the_machines_fonts():
    clusters = typeset("ببب", bold=False)
    assert all(cluster.font is not bundled_font(False) for cluster in clusters)
    assert len({cluster.glyphs[0].id for cluster in clusters}) == 3
    assert page_of("ببب").render().to_numpy().min() < 128


@pytest.mark.parametrize(
    ("tag", "attributes"),
    [("ellipse", {}), ("path", {"d": "M0 0q1 1 2 0"}), ("g", {"transform": "scale(2)"})],
)
def test_a_shape_that_pdf_lacks_is_refused_and_not_dropped(tag, attributes):
    drawing = Drawing(10, 10)
    drawing.shape(tag, **attributes)
    with pytest.raises(ValueError, match="cannot have"):
        to_pdf(str(drawing.svg("A chart")))
