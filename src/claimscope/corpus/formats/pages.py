"""Exports in HTML and XML, each declared by the XPath of its articles and of their fields."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from claimscope.corpus.dates import day_among
from claimscope.corpus.formats import factiva
from claimscope.corpus.formats.markup import html_paragraphs, html_text
from claimscope.corpus.inputs import PROBLEM, WITHHELD, Article

type _Change = Callable[[list[str]], str | None]


@dataclass(frozen=True)
class Page:
    name: str
    articles: str
    columns: Mapping[str, str]
    # From a column's paragraphs to its value, where that is more than joining them.
    changes: Mapping[str, _Change] = field(default_factory=dict)
    without_text: str | None = WITHHELD

    def article(self, element: Any) -> Article:
        row: Article = {}
        for name, path in self.columns.items():
            paragraphs = [text for found in element.xpath(path) for text in _paragraphs(found)]
            if name in self.changes:
                row[name] = self.changes[name](paragraphs)
            elif name == "text":
                row[name] = "\n\n".join(paragraphs)
            else:
                row[name] = " ".join(" ".join(paragraphs).split())
        row[PROBLEM] = None if row["text"] else self.without_text
        return {name: value for name, value in row.items() if value or name == "text"}


def _paragraphs(found: Any) -> list[str]:
    if isinstance(found, str):
        return [found.strip()] * bool(found.strip())
    if "}" in found.tag:  # XML, in which no tag is a block.
        return [text] if (text := " ".join("".join(found.itertext()).split())) else []
    return html_paragraphs(found)


def _of_class(*names: str) -> str:
    spaced = "concat(' ', normalize-space(@class), ' ')"
    return " or ".join(f"contains({spaced}, ' {name} ')" for name in names)


def _last(pattern: str) -> _Change:
    return lambda texts: next((m[1] for t in texts[::-1] if (m := re.search(pattern, t))), None)


def _day(texts: list[str]) -> str | None:
    return day_among(text := " ".join(texts)) or text


def _coded(*codes: str) -> str:
    is_code = " or ".join(f"translate(normalize-space(), '\xa0 ', '')='{code}'" for code in codes)
    return f".//td[@class='index'][{is_code}]/following-sibling::*[1]"


def _child(*names: str) -> str:
    return "*[" + " or ".join(f"local-name()='{name}'" for name in names) + "]"


_FACTIVA = f"//div[({_of_class('article')}) and contains(@class, 'Article')]"
_HEADING = "./div[not(@id='hd' or @class='author')]"
_SENDER = f"div[{_of_class('body')}]/div[{_of_class('from_name')}]"
_APART = "not(ancestor::article or ancestor::footer)"
_PAGES = (
    Page(
        "Factiva HTML",
        f"{_FACTIVA}[.//td[@class='index']]",
        {"id": _coded("AN"), "text": _coded("LP", "TD"), "date": _coded("PD")}
        | {column: _coded(code) for code, column in factiva.CODES.items()},
        {"id": _last(r"(\S+)$"), "date": _day},
    ),
    Page(
        "Factiva HTML",
        f"{_FACTIVA}[.//*[contains(@class, 'articleParagraph') or @id='hd']]",
        {
            "id": "./p",
            "text": ".//p[contains(@class, 'articleParagraph')]",
            "date": _HEADING,
            "outlet": _HEADING,
            "headline": ".//*[@id='hd']",
            "byline": "./div[@class='author']",
        },
        {
            "id": _last(r"^\w+ (\w{20,30})$"),
            "date": lambda lines: factiva.date_and_outlet(lines)[0],
            "outlet": lambda lines: factiva.date_and_outlet(lines)[1],
        },
    ),
    Page(
        "Factiva XML",
        f"//{_child('ppsarticle')}/{_child('article')}",
        {
            "text": f"{_child('leadParagraph', 'tailParagraphs')}//{_child('paragraph')}",
            "date": _child("publicationDate"),
            "id": _child("accessionNo"),
            "outlet": _child("sourceName"),
            "headline": _child("headline"),
            "byline": _child("byline"),
            "section": _child("sectionName"),
            "language": _child("baseLanguage"),
            "length": _child("wordCount"),
            "page": _child("pages"),
            "edition": _child("edition"),
            "subject": _child("newsSubject"),
            "region": _child("region"),
        },
        dict.fromkeys(("subject", "region"), "; ".join),
    ),
    Page(
        "ProQuest TDM",
        "/RECORD[GOID]",
        {
            "id": "GOID",
            "text": "TextInfo/*[self::Text or self::HiddenText]/text()",
            "date": "Obj/NumericDate",
            "outlet": "DFS/PubFrosting/Title",
            "headline": "Obj/TitleAtt/Title",
        },
        {"text": lambda pages: html_text("".join(pages[:1]))},
    ),
    Page(
        "Europresse",
        f"/*[.//article//*[{_of_class('DocPublicationName')}]]//article",
        {
            "id": "./footer//text()",
            "text": f"(.//*[{_of_class('docOcurrContainer')}])[1]"
            f"|./section[not(.//*[{_of_class('docOcurrContainer')}])]",
            "date": f".//*[{_of_class('DocHeader')}]"
            f"|.//*[{_of_class('DocTitreSousSection')}]/following-sibling::span[1]",
            "outlet": f"(.//*[{_of_class('DocPublicationName')}])[1]",
            "headline": f"(.//*[{_of_class('titreArticleVisu')}])[1]",
            "byline": f".//*[{_of_class('docAuthors', 'sm-margin-bottomNews')}]",
        },
        {
            "id": _last(r"(\w+·\d{8}·\S+)"),
            "date": _day,
            "outlet": lambda lines: re.sub(r",? no\. .*", "", " ".join(lines[:1])),
        },
    ),
    Page(
        "Telegram HTML",
        f"//div[{_of_class('history')}]/div[({_of_class('message')}) and ({_of_class('default')})]",
        {
            "id": "@id",
            "text": f"div[{_of_class('body')}]//div[@class='text']",
            "date": f"div/div[{_of_class('date')}]/@title",
            # Messages in a row from one sender have the name only on the first.
            "author": f"(.|preceding-sibling::div[{_SENDER}][1])/{_SENDER}/text()[1]",
        },
        {
            "date": lambda times: re.sub(r"^(..)\.(..)\.(....)", r"\3-\2-\1", "".join(times)),
            "author": _last("(.+)"),
        },
        without_text=None,
    ),
    # A page of nothing but dated articles side by side. One article's teasers lie apart from it.
    Page(
        "HTML articles",
        "/*[count(//article[.//time][.//p]) > 1]"
        "[count(//article) = count((//article)[1]/../article)]"
        f"[count(//p[{_APART}]) < 3]"
        f"[not((//p|//div/text())[{_APART}][string-length(normalize-space()) > 200])]"
        "//article[not(ancestor::aside)]",
        {
            "text": ".//p[not(ancestor::header or ancestor::footer or ancestor::figure)]",
            "date": "(.//time/@datetime|.//time[not(@datetime)])[1]",
            "headline": "(.//h1|.//h2|.//h3)[1]",
        },
        without_text=None,
    ),
)


def articles(root: Any) -> tuple[str, list[Article]]:
    """The name of the export and its articles, of which there are none if it is not known."""
    for page in _PAGES:
        if found := root.xpath(page.articles):
            return page.name, [page.article(element) for element in found]
    return "", []
