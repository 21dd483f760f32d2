"""Invented articles and posts, written in the layouts of real exports."""

import io
import json
import textwrap
import zipfile
from html import escape

ARTICLES = [
    {
        "outlet": "The Harbour Times",
        "dateline": "January 11, 2010 Monday 11:30 PM EST",
        "day": "2010-01-11",
        "headline": "Tide barrier approved",
        "body": [
            "The council approved the barrier on Sunday, after a debate that ran long into the "
            "night and left several members asleep at their desks.",
            "Café owners said: “we cannot wait”.",
        ],
    },
    {
        "outlet": "Der Küstenbote",
        "dateline": "Dienstag 2. März 2010",
        "day": "2010-03-02",
        "headline": "Plans for May 2011",
        "body": ["Subject: to approval, work starts next year.", "Nobody objected."],
    },
    {
        "outlet": "Valley Post",
        "dateline": "April 3, 2010, Saturday, Late Edition - Final",
        "day": "2010-04-03",
        "headline": "Dam & weir",
        "body": ["The dam held."],
    },
]
EXPECTED = [("\n\n".join(a["body"]), a["day"], a["outlet"], a["headline"]) for a in ARTICLES]


def older_nexis():
    paragraphs = ["Download Request: Selected Items: 1-3", "Terms: barrier"]
    for number, article in enumerate(ARTICLES, start=1):
        paragraphs += [f"{number} of 3 DOCUMENTS", article["outlet"], article["dateline"]]
        paragraphs += [article["headline"], "BYLINE: A. Writer", "LENGTH: 40 words"]
        paragraphs += [*article["body"], "LOAD-DATE: May 1, 2012", "LANGUAGE: ENGLISH"]
        paragraphs += ["Copyright 2010 Invented Press"]
    return paragraphs


def newer_nexis(articles=ARTICLES, cover=True):
    paragraphs = []
    if cover:
        paragraphs += ["Date and Time: Friday, July 5, 2019 9:31:00 AM CEST", "Job Number: 1"]
        paragraphs += [f"Documents ({len(articles)})"]
        for number, article in enumerate(articles, start=1):
            paragraphs += [f"{number}. {article['headline']}", "Client/Matter: -None-", "News"]
    for article in articles:
        paragraphs += [article["headline"], article["outlet"], article["dateline"]]
        paragraphs += ["Copyright 2010 Invented Press All Rights Reserved"]
        paragraphs += ["Section:\xa0NEWS; Pg. 4", "Length:\xa040 words", "Body", *article["body"]]
        paragraphs += ["Load-Date:\xa0May 1, 2012", "End of Document"]
    return paragraphs


def as_wrapped_text(paragraphs):
    text = "\n\n".join(textwrap.fill(paragraph, 78) for paragraph in paragraphs)
    return f"\ufeff\n{text}\n".replace("\n", "\r\n").encode()


def as_html(paragraphs):
    body = "".join(f"<BR><DIV><P><SPAN>{escape(text)}</SPAN></P></DIV>\n" for text in paragraphs)
    return f"<HTML><HEAD><STYLE>.c0 {{}}</STYLE></HEAD><BODY>{body}</BODY></HTML>".encode()


def as_rtf(paragraphs):
    def spelled(text):
        return "".join(sign if sign.isascii() else f"\\u{ord(sign)}?" for sign in text)

    body = "".join(f"{{\\pard {spelled(text)}\\par}}\n" for text in paragraphs)
    return f"{{\\rtf1\\ansi{{\\header Page 1 of 9\\par}}\n{body}}}".encode()


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def as_docx(paragraphs):
    def runs(text):  # Word splits text into runs at any point.
        return "".join(f"<w:r><w:t>{escape(part)}</w:t></w:r>" for part in (text[:3], text[3:]))

    body = "".join(f"<w:p>{runs(text)}</w:p>" for text in paragraphs)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
    return zipped({"word/document.xml": document})


def as_ods(rows):
    def cell(text):
        inner = f"<text:p>{escape(text)}</text:p>"
        return f'<table:table-cell office:value-type="string">{inner}</table:table-cell>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Posts">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<m/>", "content.xml": content})


def _factiva_paragraphs(texts):
    return "".join(f'<p class="articleParagraph enarticleParagraph">{t}</p>' for t in texts)


def factiva_html(indexed):
    articles = []
    for number, a in enumerate(ARTICLES):
        day = ["11 January 2010", "2 mars 2010", "3 April 2010"][number]
        document = f"Document INVENT002010011{number}e61b0000{number}"
        if indexed:
            fields = {"HD": escape(a["headline"]), "PD": day, "SN": a["outlet"], "CY": "(c) 2010"}
            fields |= {"LP": _factiva_paragraphs(a["body"][:1])}
            fields |= {"TD": _factiva_paragraphs(a["body"][1:]), "AN": document}
            rows = (
                f'<tr><td class="index"><b>{code}</b>&nbsp;</td><td>{value}</td></tr>'
                for code, value in fields.items()
            )
            inner = f"<table>{''.join(rows)}</table>"
        else:
            lines = ("40 words", day, "09:15", a["outlet"], "INVENT", "English", "(c) 2010")
            inner = f'<div id="hd"><span class="enHeadline">{escape(a["headline"])}</span></div>'
            inner += "".join(f"<div>{line}</div>" for line in lines)
            inner += f"{_factiva_paragraphs(a['body'])}<p>Invented Press</p><p>{document}</p>"
        articles.append(f'<div class="article"><div class="article enArticle">{inner}</div></div>')
    return f"<html><body>{''.join(articles)}<div>© Factiva</div></body></html>".encode()


def factiva_xml():
    def paragraphs(texts):
        return "".join(f"<paragraph>{escape(text)}</paragraph>" for text in texts)

    articles = "".join(
        f"<ppsarticle><article><accessionNo>A{number}</accessionNo><copyright>(c)</copyright>"
        f"<headline>{paragraphs([a['headline']])}</headline>"
        f"<leadParagraph>{paragraphs(a['body'][:1])}</leadParagraph>"
        f"<publicationDate><date>{a['day']}</date></publicationDate>"
        f"<sourceName>{a['outlet']}</sourceName>"
        f"<tailParagraphs>{paragraphs(a['body'][1:])}</tailParagraphs></article></ppsarticle>"
        for number, a in enumerate(ARTICLES)
    )
    return f'<r xmlns="urn:pps"><ppsarticleResultSet>{articles}</ppsarticleResultSet></r>'.encode()


def guardian_json():
    results = [
        {
            "id": f"news/{number}",
            "webPublicationDate": f"{a['day']}T08:00:00Z",
            "webTitle": a["headline"],
            "fields": {
                "publication": a["outlet"],
                "body": "<aside><p>Related: other</p></aside>"
                + "".join(f"<p>{escape(text)}</p>" for text in a["body"])
                + "<figure><figcaption>Photograph</figcaption></figure>",
            },
        }
        for number, a in enumerate(ARTICLES)
    ]
    return json.dumps({"response": {"status": "ok", "results": results}}, indent=1).encode()


NEWS_EXPORTS = {
    "older.TXT": as_wrapped_text(older_nexis()),
    "older.html": as_html(older_nexis()),
    "older.rtf": as_rtf(older_nexis()),
    "older.docx": as_docx(older_nexis()),
    "newer.DOCX": as_docx(newer_nexis()),
    "newer.RTF": as_rtf(newer_nexis()),
    "newer.txt": "\n".join(newer_nexis()).encode(),
    "factiva-indexed.html": factiva_html(indexed=True),
    "factiva-plain.html": factiva_html(indexed=False),
    "factiva.xml": factiva_xml(),
    "guardian.json": guardian_json(),
}

WHOLE = "Rivers &amp; lakes need us, and they need us now"
TWARC_PAGE = {
    "data": [
        {
            "id": "1440716895355764743",
            "author_id": "7",
            "created_at": "2021-09-22T16:37:29.000Z",
            "text": "RT @otter: Rivers &amp; lakes ne…",
            "referenced_tweets": [{"type": "retweeted", "id": "5"}],
        },
        {
            "id": "1440716895355764744",
            "author_id": "8",
            "created_at": "2021-09-23T00:00:01.000Z",
            "text": "A long…",
            "note_tweet": {"text": "A long post, in full"},
        },
    ],
    "includes": {
        "users": [{"id": "7", "username": "heron"}, {"id": "8", "username": "otter"}],
        "tweets": [{"id": "5", "author_id": "8", "text": WHOLE}],
    },
    "errors": [{"parameter": "entities.mentions.username", "detail": "No such user."}],
    "meta": {"result_count": 2},
}


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)
