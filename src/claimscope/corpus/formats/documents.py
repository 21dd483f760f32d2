"""Text, Word, RTF, HTML and XML files: exports if they are laid out so, else plain texts."""

import re
from itertools import islice, pairwise
from typing import Any

import polars as pl

from claimscope.corpus import limits
from claimscope.corpus.contents import DATE
from claimscope.corpus.decoding import as_utf8, check_whole, glimpse, whole_text
from claimscope.corpus.formats import chats, factiva, labelled, nexis
from claimscope.corpus.inputs import Article, Batches, InputFile, NotTextsError, Request, reading
from claimscope.corpus.own_outputs import is_own_page
from claimscope.corpus.vocabulary import ONE_TEXT
from claimscope.errors import ClaimscopeError

# What stands between articles, and seldom comes twice within one.
_FURNITURE = (
    f"^{labelled.RULE}$",
    r"(?i)^\W*(copyright|©|\(c\)|all rights reserved|alle rechte vorbehalten|tous droits)",
    r"(?i)^(do[ck]ument|record|accession) ?(number|nummer|id) ?: ",
    r"(?i)^(\w+ ?: )?\d[\d,.]* (words|mots|wörter|woorden|palabras)$|^word count",
    r"(?i)^(by|byline|author|source|title|headline|publication) ?: |^By \p{Lu}\S* \p{Lu}",
)
_CHAPTER = r"(?i)^\W*(chapter|kapitel|chapitre|cap[ií]tulo|capitolo|hoofdstuk) \w+"
_CAPTION = r"(?i)^(fig(ure|\.)|table|chart|abbildung|tabelle|tableau) \d"
_HEADING = r"^.{0,200}[^.,:。\"”]$"
_DIGITS = re.compile(r"\d\D{1,16}\d{4}|\d[-./年]\d+[-./月]\d")  # Spares most files the rest.
_ONLY_DATE = rf"^(\p{{L}}+ ?: )?{DATE[1:]}(,? \p{{L}}+)?(,? \d\d?:\d\d.{{0,12}})?$"
_OUTLET = r"\p{Lu}[\w.'’]*( \(?\p{Lu}[\w.'’]*\)?){0,4}"
_SOURCED = rf"^({_OUTLET} ?[-–,|] {DATE[1:]}|{DATE[1:]} ?[-–,|] {_OUTLET})$"
_DATELINE = rf"^(.{{0,60}}([-–,:;|(] *| (vom|du|del|van) ))?{DATE[1:]}(\W.{{0,30}}[^.!?])?\)?$"


def export_in(text: str) -> str | None:
    """Which database wrote a text. ProQuest numbers its articles as Nexis does, so it is first."""
    if known := [name for name, layout in labelled.LAYOUTS.items() if layout.is_in(text)]:
        return known[0]
    if nexis.is_nexis(text) or nexis.has_cover(text[:5000]):
        return "Nexis"
    return "Factiva" if factiva.is_factiva(text) else None


def read_text(file: InputFile, request: Request) -> Batches:
    start = glimpse(file, request)
    name, first_lines = export_in(start), _lines_of(start)
    is_open = not request.options.text_per
    if name or (is_open and (chats.is_chat(first_lines) or labelled.unnamed_layout(first_lines))):
        text = whole_text(file, request)
        lines = nexis.wrapped_paragraphs(text) if name == "Nexis" else _lines_of(text)
        if (table := _export(file, name, lines, request)) is not None:
            yield table
            return
    _refuse_many(file, first_lines, request)
    if (request.options.text_per or ("file" if file.collected else "line")) == "file":
        yield _alone(file, _document(file, whole_text(file, request).strip()), request)
    else:
        file.format = "lines of text"
        yield from _lines(file, request)


def _lines_of(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines()]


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
    from claimscope.corpus.formats import markup, pages

    source = whole_text(file, request)
    with reading(file):
        root = markup.parse_html(source)
    name, found = pages.articles(root)
    if is_own_page(file):  # A report quotes many dated articles, and is no export.
        table = _document(file, "\n\n".join(markup.html_paragraphs(root)))
    elif found:
        file.format, table = name, _table(found)
    else:
        table = _from_paragraphs(file, markup.html_paragraphs(root), request)
    # An HTML parser forgives a missing end, and the articles after it would be lost unseen.
    is_whole_page = file.format != "HTML" and re.search(r"(?i)<html", source)
    if is_whole_page and not re.search(r"(?i)</(html|body)>", source[-5000:]):
        raise file.damaged("the page has no end", f"article {table.height}")
    yield table


def read_xml(file: InputFile, request: Request) -> Batches:
    from claimscope.corpus.formats import markup, pages, records, rows

    check_whole(file, file.path.stat().st_size)
    with reading(file):
        root = markup.parse_xml(file.path.read_bytes())
    name, found = pages.articles(root)
    if found:
        file.format = name
        yield _alone(file, _table(found), request)
        return
    with reading(file):
        value: Any = markup.as_record(root)
        batches = list(rows.batched(records.Records(file.name, request).rows([value])))
    # One record is seldom data: it is a description of the files, or of a text that lies deeper.
    if sum(batch.height for batch in batches) < 2:
        has_text = any(name.lower() in ONE_TEXT for batch in batches for name in batch.columns)
        if not has_text:
            raise NotTextsError(f"{file.name} is XML with no list of texts. Convert it to CSV.")
    file.untyped = True
    yield from batches


def _export(
    file: InputFile, name: str | None, lines: list[str], request: Request
) -> pl.DataFrame | None:
    """The articles or messages in a document that is laid out as records."""
    if name == "Nexis":
        found = nexis.articles(file, lines)
    elif name == "Factiva":
        found = factiva.articles(lines)
    elif name:
        found = labelled.LAYOUTS[name].articles(lines)
    elif request.options.text_per:
        return None
    elif chats.is_chat(lines):
        name, found = "chat", chats.messages(lines)
    elif layout := labelled.unnamed_layout(lines):
        name, found = "labelled", layout.articles(lines)
    else:
        return None
    # One article to a file may be the one that is withheld.
    is_expected = request.options.text or (file.collected and len(found) == 1)
    if not (found and (is_expected or any(article["text"] for article in found))):
        raise ClaimscopeError(
            f"{file.name} is a {name} export in which no full text was found. Export it again "
            "as text only, with the full text and with the site in English."
        )
    file.format = f"{name} {file.format}"
    return _table(found)


def _from_paragraphs(file: InputFile, paragraphs: list[str], request: Request) -> pl.DataFrame:
    name = export_in("\n".join(paragraphs))
    if name == "Nexis" and file.collected and "_doclist" in file.name:
        raise NotTextsError(f"{file.name} is only the cover of a Nexis export.")
    if (table := _export(file, name, paragraphs, request)) is not None:
        return table
    _refuse_many(file, paragraphs, request)
    if request.options.text_per == "line":
        return pl.DataFrame({"text": paragraphs}, {"text": pl.String})
    return _document(file, "\n\n".join(paragraphs))


def _refuse_many(file: InputFile, paragraphs: list[str], request: Request) -> None:
    """Datelines that cut a document into comparable parts show that it is many articles."""
    if request.options.text_per or sum(bool(_DIGITS.search(text[:120])) for text in paragraphs) < 2:
        return
    lines = pl.Series([line for text in paragraphs for line in text.split("\n") if line])
    is_date = (lines.str.len_chars() < 120) & lines.str.contains(_DATELINE)
    is_date &= ~lines.str.contains(_CAPTION)
    is_near = is_date.cast(pl.Int8).rolling_max(13, min_samples=1, center=True) > 0
    repeats = max(int(lines.filter(is_near).str.contains(sign).sum()) for sign in _FURNITURE)
    # An article's date may stand both above it and below.
    if not (has_furniture := repeats >= max(2, 0.45 * int(is_date.sum()))):
        # A diary or a book has dates too, but no headlines beside them.
        is_heading = lines.str.contains(_HEADING) & ~is_date
        is_date &= lines.str.contains(_ONLY_DATE) | (
            lines.str.contains(_SOURCED) & is_heading.shift(1, fill_value=False)
        )
        is_headed = is_date & (is_heading.shift(1) | is_heading.shift(-1))
        if (
            int(is_headed.sum()) < 0.6 * int(is_date.sum())
            or lines.str.contains(_CHAPTER).sum() > 1
        ):
            return
    sizes = (lines.str.len_chars() * (lines.str.contains(r"\S+( \S+){4}|。") & ~is_date)).cum_sum()
    ends = [*sizes.filter(is_date), sizes[-1]]
    parts = [end - start for start, end in pairwise(ends) if end > start]
    is_many = len(parts) > 2 or (len(parts) == 2 and (has_furniture or repeats == 1))
    if is_many and max(parts) < 0.85 * sizes[-1] and sum(parts) > 0.7 * sizes[-1]:
        raise ClaimscopeError(
            f"{file.name} seems to hold many articles, each with a date such as "
            f"{lines.filter(is_date)[0]!r}, in a layout that claimscope does not know. Export them "
            f"as a table or a file each, or give {request.option('text_per', 'file')} or line."
        )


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


def _table(rows: list[Article]) -> pl.DataFrame:
    names = dict.fromkeys((name for row in rows for name in row), pl.String)
    return pl.DataFrame(rows, names)
