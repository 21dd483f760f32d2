"""Factiva's HTML and XML exports."""

import re
from typing import Any

from claimscope.corpus.dates import worded_day
from claimscope.corpus.formats.markup import html_paragraphs, local_name

Article = dict[str, str | None]

_ARTICLES = "//div[contains(concat(' ', @class, ' '), ' article ') and contains(@class, 'Article')]"
_CODES = {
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
_ELEMENTS = {
    "accessionNo": "id",
    "sourceName": "outlet",
    "headline": "headline",
    "byline": "byline",
    "sectionName": "section",
    "baseLanguage": "language",
    "wordCount": "length",
    "pages": "page",
    "edition": "edition",
}


def html_articles(root: Any) -> list[Article]:
    """No articles if the page is not Factiva's."""
    found = []
    for article in root.xpath(_ARTICLES):
        if article.xpath(".//td[@class='index']"):
            found.append(_indexed(article))
        elif article.xpath(".//*[contains(@class, 'articleParagraph') or @id='hd']"):
            found.append(_plain(article))
    return found


def _indexed(article: Any) -> Article:
    """The layout "Full Article plus Indexing": a table of field codes and values."""
    fields = {}
    for code in article.xpath(".//td[@class='index']"):
        if (value := code.getnext()) is not None:
            fields["".join(code.itertext()).strip()] = "\n\n".join(html_paragraphs(value))
    day = worded_day(fields.get("PD", ""))
    return {
        "id": fields["AN"].rpartition(" ")[2] if "AN" in fields else None,
        "text": "\n\n".join(filter(None, (fields.get("LP"), fields.get("TD")))),
        "date": day.isoformat() if day else fields.get("PD"),
        **{name: " ".join(fields[code].split()) for code, name in _CODES.items() if code in fields},
    }


def _plain(article: Any) -> Article:
    """The layout "Full Article": unlabelled lines, in which the outlet follows the date."""

    def texts(path: str) -> list[str]:
        return [text for element in article.xpath(path) for text in html_paragraphs(element)]

    lines = texts("./div[not(@id='hd' or @class='author')]")
    dated = next((i for i, line in enumerate(lines) if len(line) < 40 and worded_day(line)), None)
    after = [] if dated is None else lines[dated + 1 :]
    numbers = (re.fullmatch(r"Do\w+ (\w{20,30})", text) for text in reversed(texts("./p")))
    return {
        "id": next((number[1] for number in numbers if number), None),
        "text": "\n\n".join(texts(".//p[contains(@class, 'articleParagraph')]")),
        "date": None if dated is None else str(worded_day(lines[dated])),
        "outlet": next((line for line in after if not re.match(r"\d\d?:\d\d", line)), None),
        "headline": " ".join(texts(".//*[@id='hd']")) or None,
        "byline": " ".join(texts("./div[@class='author']")) or None,
    }


def xml_articles(root: Any) -> list[Article]:
    found = []
    for article in root.iterfind(".//{*}ppsarticle/{*}article"):
        parts = {local_name(part): part for part in article}
        body = (parts[name] for name in ("leadParagraph", "tailParagraphs") if name in parts)
        paragraphs = (_words(text) for part in body for text in part.iterfind(".//{*}paragraph"))
        fields = {name: _words(parts[tag]) for tag, name in _ELEMENTS.items() if tag in parts}
        found.append(
            {
                "text": "\n\n".join(filter(None, paragraphs)),
                "date": _words(parts["publicationDate"]) if "publicationDate" in parts else None,
                **fields,
                "subject": "; ".join(map(str, map(_words, article.iterfind("{*}newsSubject")))),
                "region": "; ".join(map(str, map(_words, article.iterfind("{*}region")))),
            }
        )
    return found


def _words(element: Any) -> str | None:
    return " ".join("".join(element.itertext()).split()) or None
