"""Nexis exports, in the older layout (1 of 10 DOCUMENTS) and the newer (End of Document).

Both are read from paragraphs, so one parser serves text, Word, RTF and HTML files.
"""

import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise

from claimscope.corpus.dates import day_in
from claimscope.corpus.inputs import DAMAGED, PROBLEM, WITHHELD, Article, InputFile
from claimscope.progress import log

COUNTER = re.compile(
    r"^[ \t]*(?:(?:FOCUS - )?\d+ (?:of|von|de|sur|van) \d+ DO[CK]UMENT(?:S|EN|OS)?"
    r"|Do[ck]ument \d+ (?:of|von|de|sur|van) \d+)[ \t]*\r?$",
    re.MULTILINE,
)
END = re.compile(
    r"^(?:End of Document|Ende des Dokuments|Fin du document|Einde van document|Fin del documento)"
    r"\r?$",
    re.MULTILINE,
)
_BODY = ("Body", "Text", "Textkörper", "Corps", "Tekst", "Cuerpo")
_AFTER_BODY = ("Classification", "Graphic", "Notes", "Correction", "Klassifizierung", "Grafik")
_PROMISED = re.compile(r"(?:Documents?|Dokumente?|Documenten|Documentos) \((\d+)\)")
_SELECTED = re.compile(r"Download Request:[^\n]*?: ?(\d+(?:[-,] ?\d+)*)")
_MOST_LISTED = 1000  # Nexis delivers no more at a time.
_LABELLED = re.compile(r"[^\W\d]+(?:[- ][^\W\d]+){0,2} ?:")
_PAGE = re.compile(r"\b(?:Page \d+ of \d+|Seite \d+ von \d+)\b")
_COPYRIGHT = re.compile(
    r"(?:Copyright|©|\(c\)).{0,40}\b\d{4}\b|All Rights Reserved$", re.IGNORECASE
)
_FIELD = re.compile(r"([^\W\d]+(?:[- ][^\W\d]+)?) ?:\s*(.*)", re.DOTALL)
_FIELDS_BEFORE = {
    *("byline", "section", "length", "dateline", "highlight", "source", "edition", "distribution"),
    *("autor", "rubrik", "länge", "auteur", "rubrique", "longueur", "origine-depeche", "encart"),
}
_ONLY_AFTER = {
    *("load-date", "publication-type", "document-type", "journal-code", "graphic", "geographic"),
    *("correction-date", "pub-subject", "publikationstyp", "grafik", "date-chargement"),
    *("type-publication", "acc-no"),
}
# An article's own paragraphs may start with these too, as in "UPDATE: The vote is off."
_FIELDS_AFTER = _ONLY_AFTER | {
    *("language", "subject", "industry", "organization", "company", "person", "ticker", "url"),
    *("country", "state", "city", "region", "correction", "notes", "type", "update", "sprache"),
    *("langue", "contact"),
}
# Index terms have a score, whatever the language of their label: "SUJET: PÊCHE (90%)".
_INDEX_TERMS = re.compile(r"[^:]{2,30}: .*\(\d\d%\).*", re.DOTALL)
# Lines of a heading that are neither its headline nor its outlet.
_NOTICE = re.compile(r"(?i)(Newstex|Web) Blogs|Correction Appended")
_SAME_AS = {"autor": "byline", "auteur": "byline", "rubrik": "section", "rubrique": "section"}


def is_nexis(text: str) -> bool:
    return bool(COUNTER.search(text) or (END.search(text) and _has_body_mark(text)))


def has_cover(text: str) -> bool:
    return bool(_SELECTED.search(text) or (_PROMISED.search(text) and "Job Number:" in text))


def _has_body_mark(text: str) -> bool:
    return any(line.strip() in _BODY for line in text.splitlines())


def wrapped_paragraphs(text: str) -> list[str]:
    """The paragraphs of a plain-text export. The older layout wraps lines; the newer does not."""
    if not COUNTER.search(text):
        return [line for line in (" ".join(line.split()) for line in text.split("\n")) if line]
    blocks = re.split(r"\n[^\S\n]*\n", COUNTER.sub(r"\n\n\g<0>\n\n", text))
    return [paragraph for paragraph in map(_unwrapped, blocks) if paragraph]


def _unwrapped(block: str) -> str:
    """Centred lines, as in the heading, are lines in their own right."""
    lines = [line for line in block.split("\n") if line.strip()]
    centred = all(line.startswith("    ") for line in lines)
    return ("\n" if centred else " ").join(" ".join(line.split()) for line in lines)


def articles(file: InputFile, paragraphs: list[str]) -> list[Article]:
    starts = [place for place, text in enumerate(paragraphs) if COUNTER.fullmatch(text)]
    if starts:
        cover = paragraphs[: starts[0]]
        spans = pairwise([*starts, len(paragraphs)])
        found = [_older(paragraphs[start + 1 : end]) for start, end in spans]
        last, total = map(int, re.findall(r"\d+", paragraphs[starts[-1]]))
        # Large results are downloaded in parts of a round size.
        if last < total and len(found) % 50 and _promised(cover) is None:
            log.warning("%s stops at document %d of %d.", file.name, last, total)
        if not any(map(_closes_article, paragraphs[starts[-1] :][-12:])):
            closed = (paragraphs[start:end][-12:] for start, end in pairwise(starts))
            is_usual = len(starts) > 1 and all(any(map(_closes_article, end)) for end in closed)
            if is_usual and PROBLEM not in found[-1]:
                found[-1] = {"text": None, PROBLEM: DAMAGED}
    else:
        *sections, rest = _sections(paragraphs)
        if not sections:
            raise file.damaged("it ends before the first article does", "after the cover")
        titles = {m[1] for text in sections[0] if (m := re.fullmatch(r"(?s)\d+\. (.+)", text))}
        cover = sections[0][: _first_headline(sections[0], titles)]
        sections[0] = sections[0][len(cover) :]
        found = [_newer(section, titles) for section in sections]
        if rest:  # Where the end of the file is known to be its end, nothing was cut off.
            found.append({"text": None, PROBLEM: DAMAGED if file.format == "text" else WITHHELD})
    missing = (_promised(cover) or 0) - len(found)
    if starts:  # Articles that were passed over leave gaps in the numbers.
        first = int(re.findall(r"\d+", paragraphs[starts[0]])[0])
        is_cut = missing > last - first + 1 - len(found)
    else:
        is_cut = missing > 1 or PROBLEM in found[-1]
    if missing > 0 and is_cut and file.format == "text":  # Other formats show where they end.
        listed = f"its cover lists {len(found) + missing} articles"
        raise file.damaged(listed, f"at article {len(found)}")
    if missing > 0:
        log.warning("%s lacks %d of the articles that its cover lists.", file.name, missing)
    return found + [{"text": None, PROBLEM: WITHHELD}] * min(missing, _MOST_LISTED)


def _promised(cover: list[str]) -> int | None:
    for text in cover:
        if match := _PROMISED.fullmatch(text):
            return int(match[1])
        if match := _SELECTED.search(text):
            ranges = [part.split("-") for part in match[1].split(",")]
            return sum(int(ends[-1]) - int(ends[0]) + 1 for ends in ranges)
    return None


def _closes_article(text: str) -> bool:
    return _field(text, _FIELDS_AFTER) is not None or _is_copyright(text)


def _is_copyright(text: str) -> bool:
    return len(text) < 300 and _COPYRIGHT.match(text) is not None


def _field(text: str, names: set[str]) -> tuple[str, str] | None:
    match = _FIELD.fullmatch(text)
    if not match or (name := match[1].lower().replace(" ", "-")) not in names:
        return None
    return _SAME_AS.get(name, name).replace("-", "_"), " ".join(match[2].split())


def _older(paragraphs: list[str]) -> Article:
    """Outlet, date, headline, FIELDS, body, FIELDS, copyright."""

    def field(place: int, names: set[str]) -> tuple[str, str] | None:
        text = paragraphs[place]
        return _field(text, names) if text.partition(":")[0].isupper() else None

    def is_closing(place: int) -> bool:
        text = paragraphs[place]
        is_index = text.partition(":")[0].isupper() and _INDEX_TERMS.fullmatch(text)
        return bool(is_index or field(place, _FIELDS_AFTER) or _is_copyright(text))

    dated = next((i for i, text in enumerate(paragraphs[:6]) if day_in(text)), None)
    if dated is None and len(paragraphs) < 3:  # A notice that it cannot be shown.
        return {"text": None, PROBLEM: WITHHELD}
    first = 1 if dated is None else dated + 1
    before = [i for i in range(first, min(len(paragraphs), first + 12)) if field(i, _FIELDS_BEFORE)]
    start = before[0] if before else min(first + 1, len(paragraphs))
    headline = paragraphs[first:start]
    fields = []
    while start < len(paragraphs) and (found := field(start, _FIELDS_BEFORE)):
        fields.append(found)
        start += 1
    end = next((i for i in range(start, len(paragraphs)) if field(i, _ONLY_AFTER)), len(paragraphs))
    while end > start and is_closing(end - 1):
        end -= 1
    after = (field(i, _FIELDS_AFTER) for i in range(end, len(paragraphs)))
    heading = [
        text for text in paragraphs[: 1 if dated is None else dated] if not _is_copyright(text)
    ]
    return _article(
        outlet=heading[0].partition("\n")[0] if heading else None,
        dateline=None if dated is None else paragraphs[dated],
        headline=headline,
        body=paragraphs[start:end],
        fields=[*fields, *filter(None, after)],
    )


def _sections(paragraphs: list[str]) -> list[list[str]]:
    """The articles, and then whatever follows the last."""
    sections: list[list[str]] = [[]]
    for text in paragraphs:
        before, *ends = END.split(text)
        if before.strip():
            sections[-1].append(before.strip())
        sections.extend([] for _ in ends)
    return [list(dropwhile(_PAGE.fullmatch, section)) for section in sections]


def _heading(section: list[str]) -> tuple[list[int], int | None, int]:
    """The places of the lines above the date, of the date, and of the word "Body".

    The date is the last one before the body, since the cover has dates of its own.
    """
    body = next((i for i, text in enumerate(section) if text in _BODY), len(section))
    near = range(max(body - 20, 0), body)
    is_field = [_field(text, _FIELDS_BEFORE) or _is_copyright(text) for text in section[:body]]
    end = next((i for i in near if i and is_field[i]), body)
    days = (i for i in near[::-1] if not (is_field[i] or _LABELLED.match(section[i])))
    dated = next((i for i in days if i and day_in(section[i])), None)
    return [i for i in range(dated or end) if not _NOTICE.fullmatch(section[i])], dated, body


def _first_headline(section: list[str], titles: set[str]) -> int:
    """Where the cover ends."""
    above, _, _ = _heading(section)
    listed = (i for i in above[::-1][1:4] if section[i] in titles)
    return next(listed, above[-2] if len(above) > 1 else 0)


def _newer(section: list[str], titles: set[str]) -> Article:
    """Headline, outlet, date, copyright, Fields, "Body", body, Fields."""
    above, dated, body = _heading(section)
    *headline, outlet = [section[i] for i in above] + [""] * (len(above) < 2)
    end = next(
        (
            i
            for i in range(body + 1, len(section))
            if section[i] in _AFTER_BODY or _field(section[i], {"load-date", "date-chargement"})
        ),
        len(section),
    )
    fields = [_field(text, _FIELDS_BEFORE) for text in section[1:body]]
    fields += [_field(text, _FIELDS_AFTER) for text in section[end:]]
    article = _article(
        outlet=outlet or None,
        dateline=section[dated] if dated else None,
        headline=[text for text in headline if text in titles][-1:] or headline,
        body=section[body + 1 : end],
        fields=list(filter(None, fields)),
    )
    return article if body < len(section) else article | {PROBLEM: WITHHELD}


def _article(
    outlet: str | None,
    dateline: str | None,
    headline: list[str],
    body: list[str],
    fields: list[tuple[str, str]],
) -> Article:
    title = " ".join(" ".join(headline).split())
    body = list(body)
    while body and _is_copyright(body[-1]):
        body.pop()
    return {
        "text": "\n\n".join(_without_page_heads(body, title)),
        "date": day_in(dateline) if dateline else None,
        "outlet": outlet,
        "headline": title or None,
        **{f"nexis_{name}" if name == "source" else name: value for name, value in fields},
    }


def _without_page_heads(body: list[str], headline: str) -> Iterator[str]:
    """Drop "Page 2 of 2" and the headline printed with it, and mend the sentence that it broke."""
    page_head = re.compile(rf"\s*{_PAGE.pattern}(?:\s+{re.escape(headline)}(?!\w))?\s*")
    held, broken = "", False
    for text in body:
        if broken and text == headline:
            continue
        at_start = page_head.match(text) is not None
        rest = page_head.sub(" ", text).strip()
        broken |= at_start
        if not rest:
            continue
        if broken and held and held[-1] not in ".!?\"”’')":
            held = f"{held} {rest}"
        else:
            yield from [held] if held else []
            held = rest
        broken = re.search(rf"{_PAGE.pattern}$", text) is not None
    yield from [held] if held else []
