"""The bundled font inside a PDF, with the characters that each of its codes stands for."""

import hashlib
from itertools import batched
from typing import NamedTuple

import pydyf
import uharfbuzz as hb

from claimscope.charts.typesetting import Cluster, bundled_font

_CMAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <ffff> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end"""


class _Code(NamedTuple):
    glyph: int
    text: str
    width: int


class EmbeddedFont:
    """Types what it can. For other clusters it types blanks that select and copy as their text.

    The page draws those clusters' outlines, which works whatever the format of their font.
    """

    def __init__(self, bold: bool) -> None:
        self._bold, self._font = bold, bundled_font(bold)
        self._codes = {_Code(0, "\ufffd", self._font.get_glyph_h_advance(0)): 0}

    def types(self, cluster: Cluster) -> bool:
        first, *others = cluster.glyphs
        return cluster.font is self._font and first.id != 0 and not (others or first.x or first.y)

    def encode(self, cluster: Cluster) -> str:
        """The cluster as part of the array that PDF's ``TJ`` operator shows."""
        if self.types(cluster):
            glyph = cluster.glyphs[0].id
            codes = [_Code(glyph, cluster.text, self._font.get_glyph_h_advance(glyph))]
        else:
            blank, width = (
                self._font.get_nominal_glyph(ord(" ")),
                cluster.width // len(cluster.text),
            )
            codes = [_Code(blank, character, width) for character in cluster.text]
        numbers = "".join(f"{self._codes.setdefault(code, len(self._codes)):04x}" for code in codes)
        kerning = sum(code.width for code in codes) - cluster.width
        return f"<{numbers}>{kerning or ''}"

    def add_to(self, document: pydyf.PDF) -> bytes:
        """Embed the glyphs that were used. Returns the reference to the font."""
        program = self._subset()
        tag = "".join(chr(ord("A") + byte % 26) for byte in hashlib.sha256(program).digest()[:6])
        name = f"/{tag}+{self._font.face.get_name(hb.OTNameIdPredefined.POSTSCRIPT_NAME)}"
        extents = self._font.get_font_extents("ltr")
        descriptor = {
            "Type": "/FontDescriptor",
            "FontName": name,
            "Flags": 4,
            "FontBBox": "[-544 -377 1305 1033]",
            "ItalicAngle": 0,
            "Ascent": extents.ascender,
            "Descent": extents.descender,
            "CapHeight": self._font.get_metric_position(hb.OTMetricsTag.CAP_HEIGHT),
            "StemV": 140 if self._bold else 80,
            "FontFile2": add_stream(document, program, Length1=len(program)),
        }
        glyphs = {
            "Type": "/Font",
            "Subtype": "/CIDFontType2",
            "BaseFont": name,
            "CIDSystemInfo": "<</Registry (Adobe) /Ordering (Identity) /Supplement 0>>",
            "FontDescriptor": _add_dictionary(document, descriptor),
            "W": pydyf.Array([0, pydyf.Array([code.width for code in self._codes])]),
            "CIDToGIDMap": add_stream(document, b"".join(c.glyph.to_bytes(2) for c in self._codes)),
        }
        font = {
            "Type": "/Font",
            "Subtype": "/Type0",
            "BaseFont": name,
            "Encoding": "/Identity-H",
            "DescendantFonts": pydyf.Array([_add_dictionary(document, glyphs)]),
            "ToUnicode": add_stream(document, self._character_map().encode()),
        }
        return _add_dictionary(document, font)

    def _subset(self) -> bytes:
        wanted = hb.SubsetInput()
        wanted.glyph_set.update(hb.Set({code.glyph for code in self._codes}))
        wanted.flags = hb.SubsetFlags.RETAIN_GIDS | hb.SubsetFlags.NO_HINTING
        return bytes(wanted.subset(self._font.face).blob.data)

    def _character_map(self) -> str:
        pairs = (f"<{n:04x}> <{c.text.encode('utf-16-be').hex()}>" for c, n in self._codes.items())
        blocks = (
            "\n".join([f"{len(block)} beginbfchar", *block, "endbfchar"])
            for block in batched(pairs, 100, strict=False)  # The most that a block may hold.
        )
        return _CMAP.format("\n".join(blocks))


def add_stream(document: pydyf.PDF, data: bytes, **entries: object) -> bytes:
    """Add the data, compressed unless it has a filter already. Returns its reference."""
    document.add_object(stream := pydyf.Stream([data], entries, "Filter" not in entries))
    return bytes(stream.reference)


def _add_dictionary(document: pydyf.PDF, entries: object) -> bytes:
    document.add_object(dictionary := pydyf.Dictionary(entries))
    return bytes(dictionary.reference)
