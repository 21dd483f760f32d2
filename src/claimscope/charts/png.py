"""Drawings as pixels."""

import resvg_py

from claimscope.charts.typesetting import BUNDLED_FONTS


def to_png(svg: str, zoom: float) -> bytes:
    return resvg_py.svg_to_bytes(svg, zoom=zoom, font_dirs=[str(BUNDLED_FONTS)])
