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


@dataclass(frozen=True)
class Labelled:
    mark: str  # A line that only such a file has.
    label: str  # What starts a field's line, with the label as its first group.
    columns: Mapping[str, str]  # The labels that each column may have, best first: "a|b".
    other_labels: str = ""  # Fields that are not kept, but end the one before.
    between: str | None = None  # The line between articles; else they start with the label `first`.
    first: str = ""
    after_blank: bool = False  # Whether only a label after a blank line ends the text.

    def is_in(self, text: str) -> bool:
        return re.search(f"(?m)^(?:{self.mark})", text) is not None

    def articles(self, lines: list[str]) -> list[Article]:
        found = (self._article(self._fields(some)) for some in self._split(lines))
        articles = list(filter(None, found))
        # The id comes late in an article, so a file that is cut off lacks the last.
        if articles[1:] and all("id" in each for each in articles[:-1]):
            articles[-1] |= {} if "id" in articles[-1] else {PROBLEM: DAMAGED}
        return articles

    def _split(self, lines: list[str]) -> Iterator[list[str]]:
        some: list[str] = []
        for line in lines:
            is_between = self.between and re.fullmatch(self.between, line)
            if is_between or ((label := re.match(self.label, line)) and label[1] == self.first):
                yield some
                some = []
            some += [] if is_between else [line]
        yield some

    def _fields(self, lines: list[str]) -> dict[str, list[str]]:
        """Lines before the first label go under ""."""
        known = _labels("|".join([*self.columns.values(), self.other_labels]))
        texts = _labels(self.columns["text"])
        has_blanks = self.after_blank and sum(not line for line in lines) > len(lines) / 10
        fields: dict[str, list[str]] = {}
        name, is_after_blank = "", True
        for line in lines:
            match = re.match(self.label, line)
            if match and plain_name(match[1]) in known:
                is_text = name in texts and has_blanks and not is_after_blank
                if not is_text:
                    name, line = plain_name(match[1]), line[match.end() :]
            elif texts == [""]:  # The text has no label, and each field has one line.
                name = ""
            elif match and name and name not in texts:
                name = "?"
            is_after_blank = not line and not match
            fields.setdefault(name, []).extend(filter(None, [line.strip()]))
        return fields

    def _article(self, fields: dict[str, list[str]]) -> Article | None:
        article: Article = {}
        for column, labels in self.columns.items():
            lines = next(filter(None, map(fields.get, _labels(labels))), [])
            article[column] = "\n\n".join(lines) if column == "text" else " ".join(lines) or None
        if sum(map(bool, article.values())) < 2:  # A cover, a table of contents or a footer.
            return None
        if date := article.get("date"):
            article["date"] = date if re.search(r"\d:\d\d", date) else day_among(date) or date
        if article["outlet"]:  # The place of publication may follow.
            article["outlet"] = article["outlet"].partition(";")[0].strip()
        if re.fullmatch(r"(?i)(not available|non disponible)?\.?", article["text"] or ""):
            article |= {"text": None, PROBLEM: WITHHELD}
        return {name: value for name, value in article.items() if value or name == "text"}


def _labels(labels: str) -> list[str]:
    return [plain_name(label) for label in labels.split("|")]


_COLON = r"([^\W\d][^:\n]{0,45}?) ?:(?:\s+|$)"
LAYOUTS = {
    "ProQuest": Labelled(
        r"(ProQuest.?(document|Dokument).?ID|ID.{1,18}ProQuest) ?:|Publication info: .*\[.*\]",
        _COLON,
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
        "Links|Location|People|Company / organization|Business indexing term|Classification|Product"
        "|Identifier / keyword|Ethnicity|Narrow subject|Broad subject|Event|MeSH|Copyright|Database"
        "|Document URL|Terme d'indexation pour les affaires|Lieu|Société / organisation|Personnes"
        "|Identificateur / mot-clé|Ort|Unternehmen/Organisation|Lugar|Empresa/organización",
        between=r"_{20,}",
        after_blank=True,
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
