"""Documents that hold many articles."""

import polars as pl
import pytest

from claimscope import ClaimscopeError, read
from tests.corpus.layouts import (
    ARTICLES,
    EXPECTED,
    as_docx,
    as_html,
    as_rtf,
    as_wrapped_text,
    newer_nexis,
    older_nexis,
)
from tests.corpus.tools import POSTS

DAYS = ["11 January 2010", "2 mars 2010", "3 April 2010"]


def articles(corpus):
    return corpus.used.select("text", pl.col("date").dt.to_string("%F"), "group", "headline").rows()


def proquest(labels, withheld=None):
    text, subject, title, outlet, date, number = labels.split("|")
    records = ["Table of contents\n\n1. Tide barrier approved"]
    for n, (a, day) in enumerate(zip(ARTICLES, DAYS, strict=True)):
        body = "Not available." if n == withheld else "\n".join(a["body"])
        fields = [f"Document {n + 1} of 3", a["headline"], "https://example.org/docview/1"]
        fields += [f"{text}: {body}", f"{subject}: Dams; Tides", f"{title}: {a['headline']}"]
        fields += [f"{outlet}: {a['outlet']}; Harbour", "Pages: 4", f"{date}: {day}"]
        records.append("\n\n".join([*fields, f"{number}: 90{n}", "Database: Invented News"]))
    records.append("Contact ProQuest\nCopyright © 2018 ProQuest LLC. All rights reserved.")
    return "".join(f"{'_' * 60}\n\n{record}\n\n" for record in records).replace("\n", "\r\n")


def in_a_table(text):
    if text.startswith("Full text: "):
        return text.replace("Full text: ", r"FULL TEXT\par ")
    return (
        text.replace(": ", r":\cell ", 1) + r"\cell"
        if text.startswith("P") and ": " in text
        else text
    )


def factiva(gap=None):
    """As plain lines, or with each field's code and then ``gap``."""
    lines = []
    for n, (a, day) in enumerate(zip(ARTICLES, DAYS, strict=True)):
        fields = {"SE": "News", "HD": a["headline"], "BY": "Alexandra Montgomery-Smith"}
        fields |= {"WC": "1,040 words", "PD": day, "ET": "09:15", "SN": a["outlet"], "SC": "INV"}
        fields |= {"PG": "4", "LA": "English", "CY": "© 2010 Invented Press", "LP": a["body"][0]}
        fields |= {"TD": a["body"][1]} if a["body"][1:] else {}
        fields |= {"NS": "gcat : General News", "PUB": "Invented Press"} if gap else {}
        fields["AN"] = f"Document INVENT0020100111e61b0000{n}"
        lines += [f"{code}{gap}{value}" if gap else value for code, value in fields.items()]
    return [*lines, "Search Summary", "Date", "01/01/2010 to 31/12/2010"]


def europresse():
    def article(n, a):
        body = "".join(f"<p>{text}</p>" for text in a["body"])
        return (
            f'<article><header><span class="DocPublicationName">{a["outlet"]}, no. 2041</span>'
            f'<span class="DocHeader">Dernière heure 24, lundi {DAYS[n]} 412 mots, p. 4</span>'
            f'<p class="sm-margin-TopNews titreArticleVisu">{a["headline"]}</p></header><section>'
            f"<div class='docOcurrContainer'>{body}</div></section><aside>Illustration(s)</aside>"
            f"<footer><p>Numéro de document : news·20100111·IN·{n}</p></footer></article>"
        )

    return f"<html><body>{''.join(article(*each) for each in enumerate(ARTICLES))}</body></html>"


ENGLISH = "Full text|Subject|Title|Publication title|Publication date|ProQuest document ID"
FRENCH = "Texte intégral|Sujet|Titre|Publication|Date de publication|ID de document ProQuest"
PARAGRAPHS = [text for text in proquest(ENGLISH).splitlines() if text.strip("_")]
EXPORTS = {
    "proquest.txt": proquest(ENGLISH),
    "proquest-french.txt": proquest(FRENCH),
    "proquest.html": as_html(PARAGRAPHS),
    "proquest.rtf": as_rtf([in_a_table(text) for text in PARAGRAPHS]),
    "factiva.rtf": as_rtf(factiva()),
    "factiva.docx": as_docx(factiva()),
    "factiva-cells.rtf": as_rtf([line + r"\cell\row" for line in factiva(r"\cell ")]),
    "factiva-lines.txt": "\n".join(factiva("\n")),
    "factiva-tabs.txt": "\n".join(factiva("\t")),
    "europresse.html": europresse(),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_download_gives_its_articles_with_their_ids(save, tmp_path, name):
    for source in (save(name, EXPORTS[name]), tmp_path):
        corpus = read(source)
        assert articles(corpus) == EXPECTED
        assert corpus.table["id"].str.tail(1).to_list() == list("012")


NOTICE = "We are sorry but there is an error in this document."
OLDER, NEWER = older_nexis(), newer_nexis()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("proquest.txt", proquest(ENGLISH, withheld=1)),
        ("older.txt", as_wrapped_text([*OLDER[:14], NOTICE, *OLDER[24:]])),
        ("skipped.txt", as_wrapped_text([*OLDER[:13], *OLDER[24:]])),
        ("newer.docx", as_docx([*NEWER[:24], NOTICE, *NEWER[33:]])),
        ("unended.docx", as_docx([*NEWER[:24], NOTICE, *NEWER[34:]])),
    ],
)
def test_a_withheld_article_costs_that_one_alone(save, name, content):
    corpus = read(save(name, content))
    assert articles(corpus) == EXPECTED[::2]
    assert corpus.account["set_aside"] == {"withheld article": 1}


@pytest.mark.parametrize("cover", [True, False])
def test_notices_in_a_nexis_heading_are_neither_headline_nor_outlet(save, cover):
    paragraphs = newer_nexis(cover=cover)
    paragraphs.insert(paragraphs.index(ARTICLES[0]["outlet"]), "Newstex Blogs")
    paragraphs[paragraphs.index(ARTICLES[2]["dateline"])] = "Correction Appended"
    undated = (EXPECTED[2][0], None, *EXPECTED[2][2:])
    assert articles(read(save("a.docx", as_docx(paragraphs)))) == [*EXPECTED[:2], undated]


def test_index_terms_in_any_language_are_not_text(save):
    terms = ["SUJET: MARÉES (90%); PORTS (85%)", "SECTEUR-ACTIVITE: PÊCHE (57%)"]
    place = OLDER.index("LOAD-DATE: May 1, 2012")
    paragraphs = [*OLDER[:8], "ENCART: Un résumé.", *OLDER[8:place], *terms, *OLDER[place:]]
    assert articles(read(save("a.txt", as_wrapped_text(paragraphs)))) == EXPECTED


def test_a_link_in_rtf_gives_its_words_alone(save):
    link = r'{\field{\*\fldinst{HYPERLINK "https://example.org"}}{\fldrslt{dam}}}'
    assert read(save("a.rtf", as_rtf([f"The {link} held."]))).table["text"][0] == "The dam held."


TYPED = [line for p in POSTS for line in (p.title, p.who, f"{p.at:%d %B %Y}", p.text)]
CREDITED = [
    line
    for p in POSTS[:2]
    for line in (p.title, f"{p.who} - {p.at:%B %d, %Y}", p.text, "Copyright 2024 Invented Press")
]


@pytest.mark.parametrize("lines", [TYPED, CREDITED])
@pytest.mark.parametrize(
    ("name", "write"), [("a.txt", "\n".join), ("a.docx", as_docx), ("a.html", as_html)]
)
def test_many_articles_in_an_unknown_layout_are_refused(save, lines, name, write):
    path = save(name, write(lines))
    with pytest.raises(ClaimscopeError, match=rf"{name} seems to hold many articles.*text_per"):
        read(path)
    assert len(read(path, text_per="file")) == 1


def test_dates_among_posts_or_in_one_article_are_no_sign_of_many(save):
    posts = [text for p in POSTS for text in (f"Join us: {p.at:%d %B %Y}", p.text, p.text)]
    assert len(read(save("a.txt", "\n".join(posts)))) == 9
    article = ["Dam holds", "14 May 2024", "Updated: 15 May 2024", *(p.text for p in POSTS)]
    assert len(read(save("a.docx", as_docx(article)))) == 1


def test_a_proquest_download_in_an_unknown_language_is_refused_by_name(save):
    content = proquest(ENGLISH.replace("Full text", "Pełny tekst"))
    with pytest.raises(ClaimscopeError, match="ProQuest export in which no full text"):
        read(save("a.txt", content))
