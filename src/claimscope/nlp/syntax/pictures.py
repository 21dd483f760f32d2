"""Dependency trees, phrase trees and entities as SVG."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise
from os import PathLike
from pathlib import Path

from claimscope.charts.canvas import BLUE, GREY, MUTED, SLATE, Drawing, text_width
from claimscope.errors import ClaimscopeError
from claimscope.files import replacing
from claimscope.nlp.syntax.phrases import Phrase
from claimscope.nlp.syntax.sentence import ROOT, Sentence

MOST_SENTENCES = 200

_WORD, _LABEL = 14, 11  # Type sizes.
_GAP, _MARGIN = 14, 16
_ARC_STEP, _TREE_STEP, _LINE_STEP = 20, 36, 30
_LINE_WIDTH = 720
# Tints of Okabe and Ito's palette. Each name also has its type written beside it.
_TINTS = {
    "per": "#cce3f0",
    "org": "#fae3b3",
    "gpe": "#c2e8dd",
    "loc": "#f7f2b0",
    "fac": "#f6d5bd",
    "tim": "#f0d7e5",
}


@dataclass(frozen=True, repr=False)
class Picture:
    """An SVG document. A notebook shows it."""

    svg: str

    def save(self, path: str | PathLike[str]) -> None:
        path = Path(path).expanduser()
        if path.suffix.lower() != ".svg":
            raise ClaimscopeError(f"The picture is SVG, so {path.name} must end with .svg.")
        with replacing(path) as temporary:
            temporary.write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


def draw(sentences: Phrase | Sentence | Iterable[Sentence], kind: str = "dependencies") -> Picture:
    """Draw annotated sentences one below another, or one phrase tree.

    ``kind`` is ``dependencies``, ``phrases`` or ``entities``.
    """
    if kind not in _DRAWERS:
        raise ClaimscopeError(f"Cannot draw '{kind}'. Choose from {', '.join(KINDS)}.")
    if isinstance(sentences, Phrase):
        return _stacked([_tree(sentences)], "A phrase tree")
    one_or_more = [sentences] if isinstance(sentences, Sentence) else sentences
    chosen = list(islice(one_or_more, MOST_SENTENCES + 1))
    if not all(isinstance(sentence, Sentence) for sentence in chosen):
        raise ClaimscopeError("draw takes annotated sentences. Give the text to annotate first.")
    if len(chosen) > MOST_SENTENCES:
        raise ClaimscopeError(f"One picture holds at most {MOST_SENTENCES} sentences. Give fewer.")
    parts = [_DRAWERS[kind](sentence) for sentence in chosen if sentence.words]
    return _stacked(parts, f"The {kind} of {len(parts)} sentence{'s' * (len(parts) != 1)}")


def _stacked(parts: list[Drawing], description: str) -> Picture:
    *tops, height = accumulate((math.ceil(p.height) + _MARGIN for p in parts), initial=_MARGIN)
    page = Drawing(max((part.width for part in parts), default=0) + 2 * _MARGIN, height)
    page.shape("rect", width=page.width, height=height, fill="#fff")
    for part, top in zip(parts, tops, strict=True):
        page.place(part, transform=f"translate({_MARGIN} {top})")
    size = {"width": page.width, "height": height}
    return Picture(str(page.svg(description, xmlns="http://www.w3.org/2000/svg", **size)))


def _dependencies(sentence: Sentence) -> Drawing:
    """Arrows from heads to dependents, each one level above the highest that it encloses."""
    if not sentence.heads:
        return _without_tree(sentence)
    tags = sentence.tags or [""] * len(sentence.words)
    arcs = [(min(w, h), max(w, h), w) for w, h in enumerate(sentence.heads) if h != ROOT]
    arcs.sort(key=lambda arc: arc[1] - arc[0])
    widths = [_column(word, tag) for word, tag in zip(sentence.words, tags, strict=True)]
    steps = [(left + right) / 2 for left, right in pairwise(widths)]
    highest, levels = [0] * len(steps), []
    for left, right, word in arcs:
        lacking = text_width(sentence.labels[word], _LABEL) + 26 - sum(steps[left:right])
        steps[right - 1] += max(lacking, 0)
        levels.append(max(highest[left:right]) + 1)
        highest[left:right] = [levels[-1]] * (right - left)
    centres = list(accumulate(steps, initial=max(widths[0] / 2, 14)))
    base = (max(levels, default=0) + 1) * _ARC_STEP + 10
    drawing = Drawing(math.ceil(centres[-1] + max(widths[-1] / 2, 14)), base + 38)
    for (_, _, word), level in zip(arcs, levels, strict=True):
        head, tip, top = centres[sentence.heads[word]], centres[word], base - level * _ARC_STEP
        side = 1 if tip > head else -1
        foot = head + 6 * side
        course = f"M{foot:.0f} {base}V{top + 6}q0 -6 {6 * side} -6H{tip - 6 * side:.0f}"
        course += f"q{6 * side} 0 {6 * side} 6V{base - 4}"
        drawing.shape("path", d=course, fill="none", stroke=GREY)
        _label(drawing, (foot + tip) / 2, top - 3, sentence.labels[word])
    for word, x in enumerate(centres):
        if sentence.heads[word] == ROOT:
            drawing.rule((x, 14), (x, base - 4), GREY)
            _label(drawing, x, 10, sentence.labels[word])
        drawing.shape("path", d=f"M{x:.0f} {base + 1}l-3.5 -7h7z", fill=SLATE)
        drawing.text(x, base + 17, sentence.words[word], "middle", font_size=_WORD)
        drawing.text(x, base + 33, tags[word], "middle", font_size=_LABEL, fill=MUTED)
    return drawing


def _phrases(sentence: Sentence) -> Drawing:
    return _without_tree(sentence) if sentence.tree is None else _tree(sentence.tree)


def _tree(tree: Phrase) -> Drawing:
    """Words on one line, and each phrase one level above its tallest part."""
    nodes = list(tree.walk())
    widths = [0.0] * (tree.end - tree.start)
    for node in nodes:
        if node.end - node.start == 1:
            place = node.start - tree.start
            widths[place] = max(widths[place], _column(node.word or "", node.label))
    edges = list(accumulate(widths, initial=0.0))
    places: dict[int, tuple[float, int]] = {}  # By identity: hashing a deep tree would recurse.
    for node in reversed(nodes):
        below = [places[id(child)] for child in node.children]
        if below:
            places[id(node)] = (below[0][0] + below[-1][0]) / 2, max(up for _, up in below) + 1
        else:
            places[id(node)] = (
                (edges[node.start - tree.start] + edges[node.end - tree.start]) / 2,
                0,
            )
    base = places[id(tree)][1] * _TREE_STEP + 12
    drawing = Drawing(math.ceil(edges[-1]), base + 24)
    for node in nodes:
        x, level = places[id(node)]
        y = base - level * _TREE_STEP
        if node.word is not None:
            drawing.text(x, y, node.label, "middle", font_size=_LABEL, fill=MUTED)
            drawing.text(x, y + 18, node.word, "middle", font_size=_WORD)
            continue
        _label(drawing, x, y, node.label, font_weight=700)
        below = [places[id(child)] for child in node.children]
        # Each branch bends to the vertical, so that none runs through a taller neighbour.
        bend = y + _TREE_STEP - 13
        branches = [[(x, y + 4), (to, bend), (to, base - up * _TREE_STEP - 12)] for to, up in below]
        drawing.path(branches, GREY)
    return drawing


def _entities(sentence: Sentence) -> Drawing:
    """Running text, with each name on a tint and its type after it."""
    drawing, x, y = Drawing(0), 0.0, 16
    for text, kind in _pieces(sentence):
        mark = (kind or "").upper()
        length = text_width(text, _WORD) * 0.9
        width = length + (text_width(mark, 9) + 16 if kind else 0)
        if x and x + width > _LINE_WIDTH:
            x, y = 0, y + _LINE_STEP
        if kind:
            box = {"x": x, "y": y - 16, "width": width, "height": 22, "rx": 4}
            drawing.shape("rect", **box, fill=_TINTS.get(kind, "#e4e6e9"))
            drawing.text(x + width - 5, y - 1, mark, "end", font_size=9, font_weight=700)
        # The reader's font is unknown, so the text is fitted to the room that was left for it.
        fitted = {"textLength": length, "lengthAdjust": "spacingAndGlyphs"}
        drawing.text(x + 5 * bool(kind), y, text, None, font_size=_WORD, **fitted)
        drawing.width = max(drawing.width, math.ceil(x + width))
        x += width + 4.5
    drawing.height = y + 6
    return drawing


def _pieces(sentence: Sentence) -> Iterator[tuple[str, str | None]]:
    """Each name with its type, and each unspaced run of the text between names."""
    done = 0
    for start, end, kind in sentence.entities:
        yield from ((run, None) for run in sentence.text[done : sentence.spans[start][0]].split())
        yield " ".join(sentence.quote(start, end).split()), kind
        done = sentence.spans[end - 1][1]
    yield from ((run, None) for run in sentence.text[done:].split())


def _without_tree(sentence: Sentence) -> Drawing:
    text = " ".join(sentence.text.split())
    drawing = Drawing(math.ceil(max(text_width(text, _WORD), 50)), 34)
    drawing.text(0, 11, "No tree", font_size=_LABEL, fill=MUTED)
    drawing.text(0, 29, text, font_size=_WORD)
    return drawing


def _column(word: str, label: str) -> float:
    return max(text_width(word, _WORD), text_width(label, _LABEL)) + _GAP


def _label(drawing: Drawing, x: float, y: float, text: str, **look: object) -> None:
    drawing.text(x, y, text, "middle", font_size=_LABEL, fill=BLUE, **look)


_DRAWERS: dict[str, Callable[[Sentence], Drawing]] = {
    "dependencies": _dependencies,
    "phrases": _phrases,
    "entities": _entities,
}
KINDS = tuple(_DRAWERS)
