"""The paragraphs of HTML, Word, OpenDocument and RTF files."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from lxml import etree

from claimscope.corpus.decoding import check_whole
from claimscope.corpus.inputs import InputFile, reading

_BLOCKS = {"p", "div", "li", "tr", "blockquote", "pre", "ul", "ol", "table", "figure", "footer"}
_BLOCKS |= {"figcaption", *(f"h{level}" for level in range(1, 7))}
_NOT_TEXT = {"script", "style", "head", "template", "aside", "nav", "noscript"}
FURNITURE = {*_NOT_TEXT, "figure", "footer"}  # Of a page. In a cell, these two may hold a quote.
_WORD_SIGNS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_OPEN_SIGNS = {"tab": " ", "s": " ", "line-break": "\n"}


def parse_html(text: str) -> Any:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring(text.encode(errors="replace"), parser) if text.strip() else None
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise ValueError(f"the HTML cannot be read to its end ({parser.error_log[-1].message})")
    return etree.Element("html") if root is None else root


def parse_xml(data: bytes) -> Any:
    """Entities are never fetched or expanded."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(data, parser)


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def as_record(element: Any, is_listed: bool = False) -> Any:
    """XML as JSON would have it: attributes and children by name, and a list if a name recurs."""
    text = "".join(element.itertext()).strip()
    children = [child for child in element if isinstance(child.tag, str)]
    is_mixed = (element.text or "").strip() or any((c.tail or "").strip() for c in children)
    fields = {name.rpartition("}")[2]: [value] for name, value in element.items()}
    if is_prose := children and all(local_name(child) in ("p", "paragraph") for child in children):
        text = "\n\n".join(trimmed(["".join(child.itertext()) for child in children]))
    if is_prose or is_mixed or not (children or fields):
        if not (is_listed and fields):
            return text or None
        fields[local_name(element)], children = [text], []
    rivals = Counter(tag.rpartition("}")[2] for tag in {child.tag for child in children})
    counts = Counter(child.tag for child in children)
    for child in children:
        name = local_name(child)
        # A feed's content:encoded is its content, and its media:title is not its title.
        if child.prefix and (name == "encoded" or rivals[name] > 1):
            name = f"{child.prefix}.{name}".removesuffix(".encoded")
        fields.setdefault(name, []).append(as_record(child, counts[child.tag] > 1))
    return {name: values if values[1:] else values[0] for name, values in fields.items()}


def html_paragraphs(root: Any, unread: set[str] = FURNITURE) -> list[str]:
    pieces = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS:
            pieces.append("\0")
        if event == "end":
            gap = {"br": "\n", "td": " ", "th": " "}.get(element.tag, "")
            pieces.append(gap + ("" if element is root else _on_one_line(element.tail)))
        elif element.tag in unread:
            walk.skip_subtree()
        else:
            pieces.append(_on_one_line(element.text))
    return trimmed("".join(pieces).split("\0"))


def html_text(fragment: str, unread: set[str] = _NOT_TEXT) -> str:
    """A parser would drop <NAME>, and all that follows x<y, so such signs are escaped first."""
    tags = {"br", "hr", "wbr", "p", "li", *re.findall(r"</(\w+)>", fragment.lower())}

    def escaped(found: re.Match[str]) -> str:
        is_tag = found[3] and (found[1].lower() in tags or re.search(r"\w=|/$", found[2]))
        return found[0] if is_tag else "&lt;" + found[0][1:]

    fragment = re.sub(r"</?([a-zA-Z]\w*)([^<>]*)(>?)", escaped, fragment)
    return "\n\n".join(html_paragraphs(parse_html(fragment), unread))


def _on_one_line(text: str | None) -> str:
    return (text or "").replace("\n", " ")


def trimmed(paragraphs: Iterator[str] | list[str]) -> list[str]:
    """Without blank paragraphs, blank lines and runs of spaces."""
    lines = ((" ".join(line.split()) for line in text.split("\n")) for text in paragraphs)
    return [text for text in ("\n".join(filter(None, some)) for some in lines) if text]


def office_paragraphs(file: InputFile) -> list[str]:
    """The body only: page headers and footers are kept elsewhere in the file."""
    is_word = file.suffix == ".docx"
    member = "word/document.xml" if is_word else "content.xml"
    with reading(file), ZipFile(file.path) as archive:
        check_whole(file, archive.getinfo(member).file_size)
        root = parse_xml(archive.read(member))
    # Text boxes come twice, and tracked deletions and notes are not part of the text.
    unread = ("Fallback", "del", "moveFrom", "pPr", "note", "annotation", "tracked-changes")
    etree.strip_elements(root, *(f"{{*}}{name}" for name in unread), with_tail=False)
    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        name = local_name(element)
        if name in ("p", "h"):
            pieces.append("\0")
        if event == "start":
            pieces.append((_WORD_SIGNS if is_word else _OPEN_SIGNS).get(name, ""))
            pieces.append((element.text or "") if name == "t" or not is_word else "")
        elif not is_word:
            pieces.append(element.tail or "")
    return trimmed("".join(pieces).split("\0"))


def rtf_paragraphs(file: InputFile) -> list[str]:
    from striprtf.striprtf import rtf_to_text

    check_whole(file, file.path.stat().st_size)
    source = file.path.read_bytes().decode("latin-1")
    braces = re.sub(r"\\.", "", source)
    if "\\bin" not in source and braces.count("{") > braces.count("}"):
        raise file.damaged("it ends inside the document", f"byte {len(source):,}")
    with reading(file):
        # The library would write each link's address after its words.
        text = rtf_to_text(source.replace("HYPERLINK", ""))
        return trimmed(text.encode(errors="replace").decode().split("\n"))
