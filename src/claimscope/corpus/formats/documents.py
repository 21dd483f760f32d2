"""Text, Word, RTF, HTML and XML files: news exports if they are laid out so, else plain texts."""

import re
from itertools import islice

import polars as pl

from claimscope.corpus import limits
from claimscope.corpus.decoding import as_utf8, check_whole, whole_text
from claimscope.corpus.formats import nexis
from claimscope.corpus.inputs import Batches, InputFile, NotTextsError, Request, reading

Rows = list[dict[str, str | None]]


def read_text(file: InputFile, request: Request) -> Batches:
    if file.format == "Nexis text":
        paragraphs = nexis.wrapped_paragraphs(whole_text(file, request))
        yield _table(nexis.articles(file, paragraphs))
    elif (request.options.text_per or ("file" if file.collected else "line")) == "file":
        yield _alone(file, _document(file, whole_text(file, request).strip()), request)
    else:
        file.format = "lines of text"
        yield from _lines(file, request)


def _lines(file: InputFile, request: Request) -> Batches:
    """Blank lines inside the file are rows too, so that a text's id is its line number."""
    path = as_utf8(file, request)
    newline = "\n" if b"\n" in file.head() else None
    blanks = 0
    with path.open(encoding="utf-8-sig", newline=newline) as text:
        lines = iter(lambda: text.readline(limits.TEXT_BYTES + 2), "")
        while some := [line.rstrip("\r\n") for line in islice(lines, 20_000)]:
            end = next((i for i in range(len(some), 0, -1) if some[i - 1].strip()), 0)
            if end:
                yield pl.DataFrame({"text": [""] * blanks + some[:end]})
                blanks = 0
            blanks += len(some) - end


def read_rich(file: InputFile, request: Request) -> Batches:
    from claimscope.corpus.formats import markup

    read = markup.rtf_paragraphs if file.format == "RTF" else markup.office_paragraphs
    yield _alone(file, _from_paragraphs(file, read(file), request), request)


def read_html(file: InputFile, request: Request) -> Batches:
    from claimscope.corpus.formats import factiva, markup

    source = whole_text(file, request)
    with reading(file):
        root = markup.parse_html(source)
    if found := factiva.html_articles(root):
        file.format, table = "Factiva HTML", _table(found)
    else:
        table = _from_paragraphs(file, markup.html_paragraphs(root), request)
    # An HTML parser forgives a missing end, and the articles after it would be lost unseen.
    is_export = file.format != "HTML" and re.search(r"(?i)<html", source)
    if is_export and not re.search(r"(?i)</(html|body)>", source[-5000:]):
        raise file.damaged("the page has no end", f"article {table.height}")
    yield table


def read_xml(file: InputFile, request: Request) -> Batches:
    from claimscope.corpus.formats import factiva, markup

    check_whole(file, file.path.stat().st_size)
    with reading(file):
        found = factiva.xml_articles(markup.parse_xml(file.path.read_bytes()))
    if not found:
        raise NotTextsError(f"{file.name} is XML with no Factiva articles. Convert it to CSV.")
    file.format = "Factiva XML"
    yield _table(found)


def _from_paragraphs(file: InputFile, paragraphs: list[str], request: Request) -> pl.DataFrame:
    text = "\n".join(paragraphs)
    if file.collected and "_doclist" in file.name and nexis.has_cover(text):
        raise NotTextsError(f"{file.name} is only the cover of a Nexis export.")
    if nexis.is_nexis(text) or nexis.has_cover(text[:2000]):
        file.format = f"Nexis {file.format}"
        return _table(nexis.articles(file, paragraphs))
    if request.options.text_per == "line":
        return pl.DataFrame({"text": paragraphs}, {"text": pl.String})
    return _document(file, "\n\n".join(paragraphs))


def _document(file: InputFile, text: str) -> pl.DataFrame:
    """A date that starts the name, and the folder, are often all that is known of a file."""
    folder, _, name = file.name.rpartition("/")
    day = re.match(r"[12]\d{3}-[01]\d-[0-3]\d(?!\d)", name)
    row = {"id": file.name, "text": text, "date": day and day[0], "folder": folder}
    return pl.DataFrame({key: [value] for key, value in row.items() if value or key == "text"})


def _alone(file: InputFile, table: pl.DataFrame, request: Request) -> pl.DataFrame:
    # With group="file", each file's rows must be told from the next file's.
    file.is_one_text = file.collected and table.height == 1 and request.options.group != "file"
    return table


def _table(rows: Rows) -> pl.DataFrame:
    names = dict.fromkeys((name for row in rows for name in row), pl.String)
    return pl.DataFrame(rows, names)
