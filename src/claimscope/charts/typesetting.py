"""A line of text as glyphs: in Liberation Sans, and in the machine's fonts beyond it."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import uharfbuzz as hb

BUNDLED_FONTS = Path(__file__).with_name("fonts")
EM = 1000  # Lengths are in thousandths of the font's size.

_OUTLINES, _PICTURES = {"glyf", "CFF ", "CFF2"}, {"CBDT", "COLR", "sbix", "SVG "}  # Font tables.

# Unicode's bidirectional classes, a letter each: left, right, number, separator, terminator.
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "CS": "S", "ES": "S", "ET": "T"}
_RIGHT_TO_LEFT = re.compile(r"(R(?:[^L]*(?:R|NT*))?)")
_NUMBER = re.compile(r"(T*N+(?:SN+)*T*)")


class Glyph(NamedTuple):
    id: int
    x: int  # From the start of its cluster.
    y: int


class Cluster(NamedTuple):
    """The fewest characters and glyphs that stand for each other. Both run from left to right."""

    text: str
    font: hb.Font
    glyphs: list[Glyph]
    width: int


def typeset(line: str, bold: bool) -> list[Cluster]:
    """The line's clusters from left to right."""
    clusters = []
    for graphemes, leftwards in _directed_runs(line):
        runs = groupby(graphemes, lambda grapheme: _font_for(grapheme, bold))
        shaped = [_shape("".join(run), font, leftwards) for font, run in runs]
        clusters += [cluster for run in (shaped[::-1] if leftwards else shaped) for cluster in run]
    return clusters


@cache
def bundled_font(bold: bool) -> hb.Font:
    path = BUNDLED_FONTS / f"LiberationSans-{'Bold' if bold else 'Regular'}.ttf"
    return _font(hb.Face(path.read_bytes()))


def family(font: hb.Font) -> str:
    return font.face.get_name(hb.OTNameIdPredefined.FONT_FAMILY) or ""


def is_coloured(font: hb.Font) -> bool:
    """Whether the glyphs are pictures, as emoji are, and not plain outlines."""
    return not _PICTURES.isdisjoint(font.face.table_tags)


def _directed_runs(line: str) -> Iterator[tuple[list[str], bool]]:
    """Runs of graphemes from left to right, and whether each reads leftwards.

    This is the implicit part of Unicode's bidirectional algorithm for a line that starts on the
    left, as the SVG's do. Brackets are not paired, and explicit embeddings are ignored.
    """
    graphemes = [str(grapheme) for grapheme in unicodedata.iter_graphemes(line)]
    classes = "".join(_CLASSES.get(unicodedata.bidirectional(g[0]), " ") for g in graphemes)
    rest = iter(graphemes)
    for number, stretch in enumerate(_RIGHT_TO_LEFT.split(classes)):
        if number % 2:
            runs = [[next(rest) for _ in run] for run in _NUMBER.split(stretch)]
            yield from reversed([(run, place % 2 == 0) for place, run in enumerate(runs)])
        else:
            yield [next(rest) for _ in stretch], False


def _shape(text: str, font: hb.Font, leftwards: bool) -> list[Cluster]:
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(character) for character in text])
    buffer.direction = "rtl" if leftwards else "ltr"
    buffer.guess_segment_properties()
    hb.shape(font, buffer)
    ends = dict(pairwise([*sorted({info.cluster for info in buffer.glyph_infos}), len(text)]))
    placed = zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
    clusters = []
    for start, members in groupby(placed, lambda member: member[0].cluster):
        glyphs, width = [], 0
        for info, position in members:
            glyphs.append(Glyph(info.codepoint, width + position.x_offset, position.y_offset))
            width += position.x_advance
        characters = text[start : ends[start]]
        clusters.append(Cluster(characters[:: -1 if leftwards else 1], font, glyphs, width))
    return clusters


@cache
def _font_for(grapheme: str, bold: bool) -> hb.Font:
    """The first font that can draw it. With none, the bundled font draws an empty box."""

    def draws(font: hb.Font) -> bool:
        return all(glyph.id for part in _shape(grapheme, font, False) for glyph in part.glyphs)

    if draws(bundled := bundled_font(bold)):
        return bundled
    likely = (font for font in _machine_fonts(bold) if font.get_nominal_glyph(ord(grapheme[0])))
    return next(filter(draws, likely), bundled)


@cache
def _machine_fonts(bold: bool) -> list[hb.Font]:
    """Every installed font, those most like the bundled one first."""

    def unlikeness(font: hb.Font) -> tuple[float, ...]:
        return (
            is_coloured(font),
            font.get_style_value(hb.StyleTag.ITALIC),
            abs(font.get_style_value(hb.StyleTag.WEIGHT) - (700 if bold else 400)),
            abs(font.get_style_value(hb.StyleTag.WIDTH) - 100),
            not re.search(r"Sans(?! Mono)|Arial|Gothic|Hei| UI", family(font)),
        )

    fonts = []
    for folder in _font_folders():
        for path in sorted(folder.rglob("*.[ot]t[fc]", case_sensitive=False)):
            try:
                blob = hb.Blob.from_file_path(path)
            except hb.HarfBuzzError:  # Such as a dangling link.
                continue
            fonts += [_font(hb.Face(blob, index)) for index in range(hb.Face(blob).count)]
    # macOS starts its private fonts' names with a dot. One of them has a box for every character.
    public = (font for font in fonts if not family(font).startswith("."))
    drawable = (f for f in public if not (_OUTLINES | _PICTURES).isdisjoint(f.face.table_tags))
    return sorted(drawable, key=unlikeness)


def _font_folders() -> list[Path]:
    home = Path.home()
    if sys.platform == "win32":
        windows = Path(os.environ.get("SYSTEMROOT", "C:/Windows"))
        return [windows / "Fonts", home / "AppData/Local/Microsoft/Windows/Fonts"]
    if sys.platform == "darwin":
        return [root / "Library/Fonts" for root in (Path("/System"), Path("/"), home)]
    shared = Path("/usr/share"), Path("/usr/local/share"), home / ".local/share"
    return [*(root / "fonts" for root in shared), home / ".fonts"]


def _font(face: hb.Face) -> hb.Font:
    font = hb.Font(face)
    font.scale = EM, EM
    return font
