"""A drawing as a vector PDF. It reads the part of SVG that the charts use, and no more."""

import io
import math
import re
import struct
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

import pydyf

from claimscope.charts.canvas import Drawing, Point
from claimscope.charts.pdf_font import EmbeddedFont, add_stream
from claimscope.charts.png import to_png
from claimscope.charts.typesetting import EM, Cluster, family, is_coloured, typeset

type Look = Mapping[str, str]  # An element's attributes, over those of its ancestors.

_NUMBER = re.compile(r"-?[\d.]+(?:e[-+]?\d+)?")
_ANCHORS = {"start": 0, "middle": 0.5, "end": 1}
_KAPPA = 0.5523  # The reach of the control points that make a curve a quarter of a circle.
_EMOJI_TOP, _EMOJI_HEIGHT, _EMOJI_PIXELS = 1000, 1300, 160


def to_pdf(svg: str) -> bytes:
    """One page, with a point for each of the SVG's pixels."""
    root = ElementTree.fromstring(svg)
    width, height = _numbers(root.attrib["viewBox"])[2:]
    page = _Page()
    page.stream.set_matrix(1, 0, 0, -1, 0, height)
    page.stream.set_miter_limit(4)
    page.draw(root, {})
    return page.written(width, height, root.attrib["aria-label"])


class _Page:
    def __init__(self) -> None:
        self.stream = pydyf.Stream(compress=True)
        self._document = pydyf.PDF()
        self._fonts: dict[str, EmbeddedFont] = {}
        self._states: dict[str, str] = {"Multiply": "<</BM /Multiply>>"}
        self._pictures: dict[str, bytes] = {}

    def draw(self, element: ElementTree.Element, inherited: Look) -> None:
        look, tag = {**inherited, **element.attrib}, element.tag.rpartition("}")[2]
        self.stream.push_state()
        self._transform(element.get("transform", ""))
        match tag:
            case "svg" | "g" | "a" | "title":
                for child in element:
                    self.draw(child, look)
            case "text":
                self._text(" ".join((element.text or "").split()), look)
            case _:
                self._shape(tag, look)
        self.stream.pop_state()

    def written(self, width: float, height: float, title: str) -> bytes:
        document = self._document
        document.add_object(self.stream)
        resources = {
            "Font": pydyf.Dictionary({name: f.add_to(document) for name, f in self._fonts.items()}),
            "ExtGState": pydyf.Dictionary(self._states),
            "XObject": pydyf.Dictionary(self._pictures),
        }
        page = {
            "Type": "/Page",
            "Parent": document.pages.reference,
            "MediaBox": pydyf.Array([0, 0, width, height]),
            "Contents": self.stream.reference,
            "Resources": pydyf.Dictionary(resources),
        }
        document.add_page(pydyf.Dictionary(page))
        document.info["Title"] = pydyf.String(title)
        document.write(file := io.BytesIO())
        return file.getvalue()

    def _transform(self, steps: str) -> None:
        for name, arguments in re.findall(r"(\w+)\((.*?)\)", steps):
            match name, _numbers(arguments):
                case "translate", [x, y]:
                    self.stream.set_matrix(1, 0, 0, 1, x, y)
                case "rotate", [degrees]:
                    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
                    self.stream.set_matrix(cos, sin, -sin, cos, 0, 0)
                case _:
                    raise ValueError(f"A PDF figure cannot have the transform {steps}.")

    def _set_paint(self, look: Look, pixel: float = 1) -> tuple[bool, bool]:
        """Returns whether there is a fill, and whether there is a stroke."""
        fill, stroke = (look.get(paint, "none") for paint in ("fill", "stroke"))
        if fill != "none":
            self.stream.set_color_rgb(*_rgb(fill))
        if stroke != "none":
            self.stream.set_color_rgb(*_rgb(stroke), stroke=True)
            self.stream.set_line_width(float(look.get("stroke-width", 1)) * pixel)
            self.stream.set_line_join(int(look.get("stroke-linejoin") == "round"))
            self.stream.set_dash(_numbers(look.get("stroke-dasharray", "")), 0)
        opacities = look.get("fill-opacity", "1"), look.get("stroke-opacity", "1")
        if opacities != ("1", "1"):
            name = "Opacity{}-{}".format(*opacities)
            self._states[name] = "<</ca {} /CA {}>>".format(*opacities)
            self.stream.set_state(name)
        return fill != "none", stroke != "none"

    def _shape(self, tag: str, look: Look) -> None:
        filled, stroked = self._set_paint(look)
        match tag:
            case "rect":
                box = [float(look[name]) for name in ("x", "y", "width", "height")]
                if min(box[2:]) <= 0:  # SVG shows nothing, where PDF would show a hairline.
                    return
                self.stream.rectangle(*box)
            case "circle":
                self._circle(complex(float(look["cx"]), float(look["cy"])), float(look["r"]))
            case "path":
                self._path(look["d"])
            case _:
                raise ValueError(f"A PDF figure cannot have a <{tag}>.")
        if stroked:
            (self.stream.fill_and_stroke if filled else self.stream.stroke)()
        else:
            (self.stream.fill if filled else self.stream.end)()

    def _circle(self, centre: complex, radius: float) -> None:
        self.stream.move_to(centre.real + radius, centre.imag)
        for turn in (1, 1j, -1, -1j):
            points = (centre + radius * turn * to for to in (1 + _KAPPA * 1j, _KAPPA + 1j, 1j))
            self.stream.curve_to(*(part for point in points for part in (point.real, point.imag)))
        self.stream.close()

    def _path(self, data: str) -> None:
        x = y = 0.0
        for command, arguments in re.findall(r"([A-Za-z])([^A-Za-z]*)", data):
            match command, _numbers(arguments):
                case "z", []:
                    self.stream.close()
                    continue
                case (("M" | "L"), [x, y, *rest]):
                    (self.stream.move_to if command == "M" else self.stream.line_to)(x, y)
                    for point in zip(rest[::2], rest[1::2], strict=True):
                        self.stream.line_to(*point)
                        x, y = point
                    continue
                case "l", [across, down]:
                    x, y = x + across, y + down
                case "h", [across]:
                    x += across
                case "v", [down]:
                    y += down
                case _:
                    raise ValueError(f"A PDF figure cannot have the path {command}{arguments}.")
            self.stream.line_to(x, y)

    def _text(self, line: str, look: Look) -> None:
        """A stroke is a halo behind the letters. It is drawn, not typed, so text copies once."""
        bold, scale = look.get("font-weight") == "700", float(look["font-size"]) / EM
        name = "Bold" if bold else "Regular"
        font = self._fonts.setdefault(name, EmbeddedFont(bold))
        clusters = typeset(line, bold)
        before = _ANCHORS[look.get("text-anchor", "start")] * sum(c.width for c in clusters)
        left, baseline = float(look["x"]) - before * scale, float(look["y"])
        self.stream.set_matrix(scale, 0, 0, -scale, left, baseline)
        _, halo = self._set_paint(look, 1 / scale)
        if halo and self._outline(list(_placed(clusters))):
            self.stream.stroke()
        drawn = [(x, cluster) for x, cluster in _placed(clusters) if not font.types(cluster)]
        if self._outline(drawn):
            self.stream.fill()
        for x, cluster in drawn:
            if is_coloured(cluster.font) and cluster.width:
                self._emoji(x, cluster)
        self.stream.begin_text()
        self.stream.set_font_size(name, EM)
        self.stream.show_text("".join(map(font.encode, clusters)).replace("><", ""))
        self.stream.end_text()

    def _outline(self, clusters: list[tuple[int, Cluster]]) -> bool:
        """Returns whether that began a path."""
        length = len(self.stream.stream)
        for x, cluster in clusters:
            for glyph in () if is_coloured(cluster.font) else cluster.glyphs:
                pen = _Pen(self.stream, x + glyph.x, glyph.y)
                cluster.font.draw_glyph_with_pen(glyph.id, pen)
        return len(self.stream.stream) > length

    def _emoji(self, x: int, cluster: Cluster) -> None:
        """A picture on white, multiplied into the page, since PDF cannot read a PNG's alpha."""
        tile = Drawing(cluster.width, _EMOJI_HEIGHT)
        tile.bar(0, tile.width, 0, tile.height, "#fff")
        tile.text(0, _EMOJI_TOP, cluster.text, font_size=EM, font_family=repr(family(cluster.font)))
        svg = tile.svg("", xmlns="http://www.w3.org/2000/svg")
        name = f"Emoji{cluster.text.encode().hex()[:100]}"
        if name not in self._pictures:
            self._pictures[name] = _add_png(self._document, to_png(svg, _EMOJI_PIXELS / EM))
        self.stream.push_state()
        self.stream.set_state("Multiply")
        self.stream.set_matrix(tile.width, 0, 0, tile.height, x, _EMOJI_TOP - _EMOJI_HEIGHT)
        self.stream.draw_x_object(name)
        self.stream.pop_state()


class _Pen:
    """Takes a glyph's outline, by the protocol of fontTools that HarfBuzz follows."""

    def __init__(self, stream: pydyf.Stream, x: float, y: float) -> None:
        self._stream, self._x, self._y = stream, x, y
        self._last: Point = (0, 0)

    def moveTo(self, point: Point) -> None:
        self._stream.move_to(*self._shifted(point))

    def lineTo(self, point: Point) -> None:
        self._stream.line_to(*self._shifted(point))

    def curveTo(self, *points: Point) -> None:
        self._stream.curve_to(*self._shifted(*points))

    def qCurveTo(self, control: Point, end: Point) -> None:
        near = (((x + 2 * control[0]) / 3, (y + 2 * control[1]) / 3) for x, y in (self._last, end))
        self.curveTo(*near, end)

    def closePath(self) -> None:
        self._stream.close()

    def _shifted(self, *points: Point) -> list[int]:
        self._last = points[-1]
        return [round(part) for x, y in points for part in (x + self._x, y + self._y)]


def _placed(clusters: list[Cluster]) -> Iterator[tuple[int, Cluster]]:
    x = 0
    for cluster in clusters:
        yield x, cluster
        x += cluster.width


def _add_png(document: pydyf.PDF, png: bytes) -> bytes:
    """Add an 8-bit RGBA image as it is, in a colour space that drops the fourth channel."""
    pixels, at = b"", 8
    while at < len(png):
        length, kind = struct.unpack_from(">I4s", png, at)
        pixels += png[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    width, height = struct.unpack_from(">II", png, 16)
    ranges = {"Domain": "[0 1 0 1 0 1 0 1]", "Range": "[0 1 0 1 0 1]"}
    drop_alpha = add_stream(document, b"{pop}", FunctionType=4, **ranges)
    return add_stream(
        document,
        pixels,
        Subtype="/Image",
        Width=width,
        Height=height,
        BitsPerComponent=8,
        ColorSpace=pydyf.Array(["/DeviceN", "[/R /G /B /A]", "/DeviceRGB", drop_alpha]),
        Filter="/FlateDecode",
        DecodeParms=f"<</Predictor 15 /Colors 4 /Columns {width}>>",
    )


def _numbers(text: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(text)]


def _rgb(colour: str) -> list[float]:
    digits = colour[1:] if len(colour) == 7 else "".join(2 * digit for digit in colour[1:])
    return [channel / 255 for channel in bytes.fromhex(digits)]
