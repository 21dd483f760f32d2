"""Choose the reader for a file. A format's libraries are imported only when it is met."""

import re
from importlib import import_module

from claimscope.corpus.columns import plain_name
from claimscope.corpus.decoding import glimpse
from claimscope.corpus.inputs import CUT, Batches, InputFile, NotTextsError, Request
from claimscope.corpus.vocabulary import usual_names
from claimscope.errors import ClaimscopeError

_READERS = {
    "CSV": "delimited.read",
    "Parquet": "columnar.read",
    "Arrow": "columnar.read",
    "Excel": "workbooks.read",
    "ODS": "workbooks.read",
    "Stata": "statistical.read",
    "SPSS": "statistical.read",
    "JSON": "json_files.read",
    "X archive": "json_files.read",
    "text": "documents.read_text",
    "Word": "documents.read_rich",
    "OpenDocument text": "documents.read_rich",
    "RTF": "documents.read_rich",
    "HTML": "documents.read_html",
    "XML": "documents.read_xml",
    "CoNLL-U": "conllu.read",
}
_BY_START = {
    b"PAR1": "Parquet",
    b"ARROW1": "Arrow",
    b"<stata_dta>": "Stata",
    b"$FL2@": "SPSS",
    b"$FL3@": "SPSS",
    b"{\\rtf": "RTF",
}
# These go by the extension, so that a damaged file gets its own format's complaint.
_BINARY = {
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".arrow", ".feather"), "Arrow"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb"), "Excel"),
    **dict.fromkeys((".sav", ".zsav"), "SPSS"),
    ".ods": "ODS",
    ".dta": "Stata",
    ".docx": "Word",
    ".odt": "OpenDocument text",
}
_TEXTUAL = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "CSV"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "JSON"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "HTML"),
    **dict.fromkeys((".xml", ".rss", ".atom"), "XML"),
    ".conllu": "CoNLL-U",
}
_PLAIN = (".txt", ".text", ".md", ".ris", "")
_CONVERT = {
    ".pdf": "Export the articles as Word or text, or convert it with pdftotext.",
    ".doc": "Save it as .docx.",
    ".rds": "In R, save the table with arrow::write_parquet or write.csv.",
    ".rdata": "In R, save the table with arrow::write_parquet or write.csv.",
    ".pkl": "Load it yourself and pass the table, or save it as Parquet.",
}
_ABOUT_THE_DATA = re.compile(r"(?i)(^|/)(read_?me|licen[cs]e)(\.(txt|md))?$")


def read_file(file: InputFile, request: Request) -> Batches:
    file.format = _format_of(file, request)
    if file.is_cut and (request.any_table or file.format not in ("CSV", "JSON")):
        raise file.damaged(CUT)
    module, function = _READERS[file.format].split(".")
    reader = getattr(import_module(f"claimscope.corpus.formats.{module}"), function)
    batches: Batches = reader(file, request)
    return batches


def _format_of(file: InputFile, request: Request) -> str:
    head = file.head(1024)
    if file.is_cut and b"\n" not in file.head() and not head.startswith((b"[", b"{")):
        raise file.damaged(CUT)
    if not head and not (file.collected and file.suffix == ".txt"):
        raise NotTextsError(f"{file.name} is empty.")
    if file.collected and _ABOUT_THE_DATA.search(file.name):
        raise NotTextsError(f"{file.name} describes the data. Name it by itself to read it.")
    if known := next((name for start, name in _BY_START.items() if head.startswith(start)), None):
        return known
    if file.suffix in _BINARY:
        return _BINARY[file.suffix]
    if head.startswith(b"\xd0\xcf\x11\xe0") and file.suffix != ".doc":
        return "Excel"
    start = glimpse(file, request)
    controls = len(re.findall(r"[\x00-\x08\x0e-\x1a]", start[:1000]))
    if file.suffix not in _CONVERT and controls <= 2 + len(start[:1000]) // 100:
        if found := _text_format(file, start, request):
            return found
    elif file.suffix in _TEXTUAL:
        raise file.damaged("it is not text", "at its start")
    advice = _CONVERT.get(file.suffix, "Save it as CSV, Excel, Parquet, JSON or text.")
    raise NotTextsError(f"{file.name} is not in a format that claimscope reads. {advice}")


def _text_format(file: InputFile, start: str, request: Request) -> str | None:
    if not start.strip() and file.suffix != ".txt":
        raise NotTextsError(f"{file.name} is empty.")
    if re.match(r"\s*(window\.YTD|Grailbird\.data)\.", start):
        return "X archive"
    if re.match(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', start):
        return "JSON"
    if file.suffix in _TEXTUAL:
        return _TEXTUAL[file.suffix]
    if re.match(r"(?i)\s*<(!doctype html|html)", start):
        return "HTML"
    if file.collected and file.suffix not in _PLAIN:
        return None
    from claimscope.corpus.formats.documents import export_in

    if re.match(r'("[\w.]+" )+"[\w.]+"\r?\n', start) and not request.options.text_per:
        raise ClaimscopeError(
            f"{file.name} is a table with spaces between its cells. In R, save it with write.csv."
        )
    if export_in(start):
        return "text"
    if request.any_table or request.options.text not in (None, "text") or _is_table(start, request):
        return "CSV"
    return "text"


def _is_table(start: str, request: Request) -> bool:
    """Spreadsheets save tables as .txt too."""
    from claimscope.corpus.formats.dialect import find_dialect

    cells = (cell for cell in re.split(r"[,;\t|\r\n]", start[:3000]) if len(cell) < 30)
    if request.options.text_per or usual_names("text").isdisjoint(map(plain_name, cells)):
        return False
    dialect = find_dialect(start[:20_000], request.header_names)
    has_texts = not usual_names("text").isdisjoint(map(plain_name, dialect.header))
    is_header = all(len(cell.split()) < 4 for cell in dialect.header) and dialect.header_lines < 10
    return len(dialect.header) > 1 and has_texts and is_header and dialect.fitting_rows > 0.6
