"""Documents in which each article is a run of labelled fields, as in "Title: Dam holds"."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from claimscope.corpus.columns import plain_name
from claimscope.corpus.dates import day_among
from claimscope.corpus.inputs import DAMAGED, PROBLEM, WITHHELD, Article
from claimscope.corpus.vocabulary import rank

RULE = r"[ \t]*([-_=*~—]{5,}|(\* ){2,}\*)[ \t]*"
_NONE = "-"  # In place of the labels of a column that a file lacks.
_LONG = ("text", "abstract")
_NO_HEADLINE = re.compile(r"https?:|\w+ \d+ \w+ \d+$|ProQuest")


@dataclass(frozen=True)
class Labelled:
    mark: str  # A line that only such a file has.
    label: str  # What starts a field's line, with the label as its first group.
    columns: Mapping[str, str]  # The labels that each column may have, best first: "a|b".
    other_labels: str  # Fields that are not kept, but end the one before.
    # What parts the articles: a line between them, or the label of their first or last line.
    between: str | None = None
    first: str | None = None
    last: str | None = None
    ends_with_fields: bool = False  # Whether a run of fields follows the text.

    def is_in(self, text: str) -> bool:
        return re.search(f"(?m)^(?:{self.mark})", text) is not None

    def articles(self, lines: list[str]) -> list[Article]:
        """No articles at all if they cannot be told apart."""
        articles = list(filter(None, (self._article(self._fields(x)) for x in self._split(lines))))
        ids = _labels(self.columns.get("id", _NONE))
        labels = (match[1] for line in lines if (match := re.match(self.label, line)))
        if sum(plain_name(label) in ids for label in labels) > len(articles):
            return []
        # The id comes late in an article, so a file that is cut off lacks the last.
        if articles[1:] and all("id" in each for each in articles[:-1]):
            articles[-1] |= {} if "id" in articles[-1] else {PROBLEM: DAMAGED}
        return articles

    def _split(self, lines: list[str]) -> Iterator[list[str]]:
        has_between = any(self.between and re.fullmatch(self.between, line) for line in lines)
        some: list[str] = []
        for line in lines:
            label = match[1] if (match := re.match(self.label, line)) else ""
            is_between = self.between and re.fullmatch(self.between, line)
            if is_between or label == self.first:
                yield some
                some = []
            some += [] if is_between else [line]
            if label == self.last and not has_between:
                yield some
                some = []
        yield some

    def _fields(self, lines: list[str]) -> dict[str, list[str]]:
        """Lines before the first label go under the label ""."""
        known = _labels("|".join([*self.columns.values(), self.other_labels]))
        texts = _labels(self.columns["text"])
        has_blanks = lines.count("") > 2
        fields: dict[str, list[str]] = {}
        name = ""
        for place, line in enumerate(lines):
            match = re.match(self.label, line)
            if match and plain_name(match[1]) in known:
                if not (name in texts and self._is_text(lines, place, has_blanks)):
                    name, line = plain_name(match[1]), line[match.end() :]
            elif texts == [""]:  # The text has no label, and each field has one line.
                name = ""
            elif match and name and name not in texts:
                name = "?"
            fields.setdefault(name, []).extend(filter(None, [line.strip("| ")]))
        return fields

    def _is_text(self, lines: list[str], place: int, has_blanks: bool) -> bool:
        """Whether a line of the text only looks like a field, as "Subject: to approval" does."""
        if not self.ends_with_fields:
            return False
        if has_blanks:
            return bool(lines[place - 1])
        return any(not re.match(self.label, line) for line in lines[place + 1 : place + 2])

    def _article(self, fields: dict[str, list[str]]) -> Article | None:
        if "" not in _labels(self.columns["text"]):  # What is left above the labels is a headline.
            fields[""] = [line for line in fields.get("", []) if not _NO_HEADLINE.match(line)][-1:]
        article: Article = {}
        for column, labels in self.columns.items():
            if lines := next(filter(None, map(fields.get, _labels(labels))), None):
                article[column] = "\n\n".join(lines) if column in _LONG else lines[0]
        if len(article) < 2:  # A cover, a table of contents or a footer.
            return None
        if (date := article.get("date")) and not re.search(r"\d:\d\d", date):
            article["date"] = day_among(date) or date
        if outlet := article.get("outlet"):  # The place of publication may follow.
            article["outlet"] = outlet.partition(";")[0].strip()
        if re.fullmatch(r"(?i)(not available|non disponible)?\.?", article.get("text") or ""):
            article |= {"text": None, PROBLEM: WITHHELD}
        return article


def _labels(labels: str) -> list[str]:
    return [plain_name(label) for label in labels.split("|")]


_COLON = r"([^\W\d][^:\n]{0,45}?) ?:(?:\s+|$)"
LAYOUTS = {
    "ProQuest": Labelled(
        r"(ProQuest.?(document|Dokument).?ID|ID.{1,18}ProQuest) ?:|Publication info: .*\[.*\]",
        # In RTF, the parts have headings and the fields are a table.
        r"((?:FULL TEXT|ABSTRACT|DETAILS)$|[^\W\d][^:]{0,45}?(?= ?:))(?: ?:[\s|]+|:?$)",
        {
            "id": "ProQuest document ID|ID de document ProQuest|ProQuest-Dokument-ID"
            "|ID del documento de ProQuest",
            "text": "Full text|Texte intégral|Volltext|Texto completo",
            "date": "Publication date|Date de publication|Publikationsdatum|Fecha de publicación"
            "|Publication info|Publication year",
            "outlet": "Publication title|Publication|Titel der Publikation"
            "|Título de publicación|Publication info",
            "headline": "Title|Titre|Titel|Título|",
            "byline": "Author|Auteur|Autor",
            "section": "Section|Rubrique|Sección",
            "subject": "Subject|Sujet|Thema|Materia",
            "abstract": "Abstract|Résumé|Kurzfassung|Resumen",
            "language": "Language of publication|Langue de publication",
        },
        "Details|Links|Location|People|Company / organization|Business indexing term|Product"
        "|Classification"
        "|Identifier / keyword|Ethnicity|Narrow subject|Broad subject|Event|MeSH|Copyright|Database"
        "|Document URL|Terme d'indexation pour les affaires|Lieu|Société / organisation|Personnes"
        "|Identificateur / mot-clé|Ort|Unternehmen/Organisation|Lugar|Empresa/organización",
        between=r"_{20,}",
        last="Database",
        ends_with_fields=True,
    ),
    "RIS": Labelled(
        r"TY +- [A-Z]+\r?$",
        r"([A-Z][A-Z\d]) +-(?: |$)",
        {
            "text": "AB|N2",
            "date": "DA|Y1|PY",
            "outlet": "JF|JO|T2",
            "headline": "TI|T1",
            "byline": "AU|A1",
        },
        "TY|ER|KW|UR|N1|DO|SN|PB|LA|AN|DB|CY|VL|IS|SP|EP|M3|AD|ID",
        first="TY",
    ),
}


def unnamed_layout(lines: list[str]) -> Labelled | None:
    """The layout of a file that has a date and other labels over and over, if that is plain."""
    starts = [match[1] if (match := re.match(_COLON, line)) else "" for line in lines]
    counts = Counter(filter(None, starts))

    def named(role: str, worst: int = 99) -> list[str]:
        ranks = {name: rank(name, role) for name, count in counts.items() if count > 1}
        fitting = [name for name, found in ranks.items() if found and found[0] <= worst]
        return sorted(fitting, key=lambda name: ranks[name] or ())

    dates, texts = named("date", 0), named("text", 2)
    if not dates or not (named("headline") or named("news group")):
        return None
    records = counts[dates[0]]
    labels = [name for name, count in counts.items() if records / 2 <= count <= records > 1]
    has_rules = records - 1 <= sum(bool(re.fullmatch(RULE, line)) for line in lines) <= records + 1
    first = next(start for start, line in zip(starts, lines, strict=True) if line)
    if not (has_rules or counts[first] == records) or len(labels) < 2:
        return None
    roles = {"id": "id", "date": "date", "outlet": "news group", "headline": "headline"}
    columns = {column: "|".join(named(role)) or _NONE for column, role in roles.items()}
    columns["text"] = "|".join(texts)
    if has_rules:
        return Labelled("", _COLON, columns, "|".join(labels), between=RULE)
    return Labelled("", _COLON, columns, "|".join(labels), first=first)
