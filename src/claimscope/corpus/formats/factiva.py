"""Factiva's articles as lines of text: from RTF, or from the heading of one in HTML."""

import re

from claimscope.corpus.dates import day_in
from claimscope.corpus.inputs import DAMAGED, PROBLEM, WITHHELD, Article

CODES = {
    "SN": "outlet",
    "HD": "headline",
    "BY": "byline",
    "SE": "section",
    "LA": "language",
    "WC": "length",
    "PG": "page",
    "ED": "edition",
    "NS": "subject",
    "RE": "region",
}
# Each article ends with "Document", in the language of the site, and its accession number.
_NUMBER = r"[^\W\d]{2,12} ?(\w{8}(?:19|20)\d\d[01]\d[0-3]\d\w{9})"
_LAST_LINE = re.compile(rf"(?m)^[ \t]*(AN[|\t ]+)?{_NUMBER}[| \r]*$")
_BEFORE_TEXT = "SE|HD|BY|CR|CLM|WC|PD|ET|SN|SC|NGC|GC|ED|PG|VOL|LA|CY|LP"
_CODE = re.compile(rf"({_BEFORE_TEXT}|TD|CT|RF|ART|CX|CO|IN|NS|RE|IPC|IPD|PUB|AN)(\| *| |$)")
_LENGTH = re.compile(r"\d[\d,. ]* ?[^\W\d]{1,10}")
_RIGHTS = re.compile(r"(?i)copyright|©|\(c\)|rights reserved|droits réservés|rechte vorbehalten")
_BYLINE = re.compile(r"(?:By|BY|Von|Par|Por|Door) .*|([A-ZÀ-Ý][\w.'’-]*(,| and| und| et)? ?){1,4}")
_PAGE = re.compile(r"\w+ \d+ \w+ \d+ +© \d{4} Factiva.*")


def is_factiva(text: str) -> bool:
    has_length = rf"(?m)^[ \t]*(WC\W+)?{_LENGTH.pattern}[| \r]*$"
    return bool(_LAST_LINE.search(text) and re.search(has_length, text))


def articles(lines: list[str]) -> list[Article]:
    found, some = list[Article](), list[str]()
    for line in filter(None, lines):
        if last := _LAST_LINE.fullmatch(line):
            is_indexed = sum(code[1] in ("PD", "SN") for x in some if (code := _CODE.match(x))) > 1
            article = (_indexed if is_indexed else _plain)(some)
            withheld = {} if article["text"] else {PROBLEM: WITHHELD}
            found.append({"id": last[2]} | article | withheld)
            some = []
        elif not _PAGE.fullmatch(line):
            some.append(line)
    # What follows the last article is the search's summary, unless it has a heading.
    is_cut = _dated(some) is not None or any(re.match(r"HD\b", line) for line in some)
    return found + [{"text": None, PROBLEM: DAMAGED}] * is_cut


def date_and_outlet(heading: list[str]) -> tuple[str | None, str | None]:
    """The outlet follows the date and any time."""
    place = next((i for i, line in enumerate(heading) if len(line) < 40 and day_in(line)), None)
    if place is None:
        return None, None
    after = (line for line in heading[place + 1 :] if not re.match(r"\d\d?:\d\d", line))
    return day_in(heading[place]), next(after, None)


def _dated(lines: list[str]) -> int | None:
    """Where the date is, which follows the number of words."""
    places = (i for i in range(1, len(lines)) if _LENGTH.fullmatch(lines[i - 1]))
    return next((i for i in places if day_in(lines[i])), None)


def _plain(lines: list[str]) -> Article:
    """Section, headline, byline, words, date, time, outlet, its code, language, rights, text."""
    if (dated := _dated(lines)) is None:
        return {"text": None}
    date, outlet = date_and_outlet(lines[dated:])
    places = range(dated + 2, min(dated + 12, len(lines)))
    start = next((i for i in places if _RIGHTS.search(lines[i]) or _is_prose(lines[i])), len(lines))
    if start < len(lines) and _RIGHTS.search(lines[start]):
        start += 1
    while start < len(lines) and re.match(r"(?i)©|\(c\)|all rights reserved", lines[start]):
        start += 1
    # Nothing labels the lines above, of which only the headline is always there.
    above = lines[max(dated - 4, 0) : dated - 1]
    headline = max(above, key=lambda line: (not _BYLINE.fullmatch(line), len(line)), default=None)
    return {
        "text": "\n\n".join(lines[start:]),
        "date": date,
        "outlet": outlet,
        "headline": headline,
        "byline": above[-1] if above and above[-1] != headline else None,
    }


def _is_prose(line: str) -> bool:
    return len(line) > 80 or (line.count(" ") > 2 and line[-1] in '.!?”"')


def _indexed(lines: list[str]) -> Article:
    """The layout with indexing: a table of field codes and values."""
    fields: dict[str, list[str]] = {}
    name = ""
    for line in lines:
        code = _CODE.match(line)
        # A paragraph may start with IN or BY. An index term has a code of its own: "gcat : News".
        if code and code[2] == " " and name in ("LP", "TD"):
            is_field = re.match(r"TD |(CT|RF|ART|CX|IPD|IPC|PUB) |\w\w \S+ ?: ", line)
            code = code if is_field else None
        if code:
            name, line = code[1], line[code.end() :]
        fields.setdefault(name, []).extend(filter(None, [line.removesuffix("|").strip()]))
    date = " ".join(fields.get("PD", ()))
    return {
        "text": "\n\n".join(fields.get("LP", []) + fields.get("TD", [])),
        "date": day_in(date) or date or None,
        **{column: " ".join(fields[code]) for code, column in CODES.items() if code in fields},
    }
