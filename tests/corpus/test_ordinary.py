"""What recognises exports must leave ordinary files as they are. All data is invented."""

import json

import polars as pl
import pytest

from claimscope import ClaimscopeError, read
from claimscope.corpus.tables import read_table
from tests.corpus.layouts import as_docx, json_lines
from tests.corpus.test_roles import DAYS, NAMES, OTHER, PROSE

PARTIES = ["D", "R", "R"]


def texts(source):
    return read(source).table["text"].to_list()


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("text", ["yes", "yes", "yes"]),
        ("text", [PROSE[0], "", ""]),
        ("text", ["1", "🔥", "2"]),
        ("comment", ["反对大坝", "支持", "Too costly"]),
        ("headline", PROSE),
    ],
)
def test_notes_and_bios_never_take_the_place_of_the_text(name, cells):
    asides = {aside: [text * 5 for text in OTHER] for aside in ("notes", "bio", "coder_comment")}
    assert texts({name: cells, **asides}) == cells


@pytest.mark.parametrize(("name", "cells"), [("text", ["1", "2", "3"]), ("comment", NAMES)])
def test_a_usual_name_is_not_passed_over_in_silence(name, cells):
    with pytest.raises(ClaimscopeError, match=f"'{name}', 'question'"):
        read({name: cells, "question": PROSE})


@pytest.mark.parametrize(
    ("columns", "role", "found"),
    [
        ({"party": PARTIES, "profile": NAMES, "speaker_name": NAMES}, "group", "party"),
        ({"source": ["Twitter", "Facebook", "Twitter"], "party": PARTIES}, "group", "source"),
        ({"source": ["BBC", "CNN", "BBC"], "retweets": [1, 2, 3]}, "group", "source"),
        ({"source": PARTIES, "byline": NAMES}, "group", "source"),
        ({"publisher.name": PARTIES, "author": NAMES}, "group", "publisher.name"),
        ({"medium": ["web", "web", "print"]}, "group", "medium"),
        ({"subreddit": NAMES, "author": NAMES, "group": PARTIES}, "group", "group"),
        ({"date": DAYS, "fixed": [f"{day}T23:00:00Z" for day in DAYS]}, "date", "date"),
        ({"user": [1, 2, 2], "party": PARTIES}, "group", "user"),
        ({"publication.date": [2020, 2021, 2022]}, "date", "publication.date"),
        ({"post_number": [1_700_000_001] * 3}, "date", None),
    ],
)
def test_a_researchers_own_column_keeps_its_role(columns, role, found):
    table = {"body": PROSE, **({"title": OTHER} if "subreddit" in columns else {}), **columns}
    assert read(table).account["columns"].get(role) == found


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("weight", ["1.450", "2.300", "1", "0"]),
        ("section", ["1.100", "2.200", "3", "4"]),
        ("political_views", ["1.450", "2.333"]),
        ("discount", ["1.450", "2.333"]),
        ("mean_word_count", ["11.450", "12.333"]),
    ],
)
def test_decimals_stay_decimals(save, name, cells):
    path = save("a.csv", f"text,{name}\n" + "".join(f"Hello,{cell}\n" for cell in cells))
    assert read(path).table[name].to_list() == list(map(float, cells))


def test_removing_tags_loses_no_words():
    html = ["Dear <NAME>,<br>hello", "One<br>if x<y then <b>more</b> or z<w too"]
    assert texts(html) == ["Dear <NAME>,\nhello", "One\nif x<y then more or z<w too"]


def test_texts_that_look_like_markup_or_data_stay():
    for given in (["Use <br> for a break", "<br> breaks a line"], ['{"a": 1}'], ["[]"]):
        assert texts(given) == given
    assert texts({"text": ["[[Dam]] near [[Town]]"]}) == ["[[Dam]] near [[Town]]"]


@pytest.mark.parametrize(
    "text", ["b'a', b'c'", "b'a' # or 'b'", "b'', {[]: 1}, b''", "IRMÃ\xa0Ana"]
)
def test_what_only_resembles_bytes_stays(save, text):
    assert texts(save("a.jsonl", json_lines({"text": text}))) == [text]


def test_bytes_that_are_not_utf8_are_not_lost():
    assert texts([r"b'caf\xe9'"]) == [r"caf\xe9"]


def test_a_rule_does_not_end_a_message(save):
    said = [f"{text}\n{'=' * 60}\nMore" for text in PROSE]
    assert texts(save("a.txt", "".join(f"14/03/2023, 10:15 - Ann: {x}\n" for x in said))) == said


def test_comments_do_not_get_the_title_of_their_thread():
    assert texts({"subreddit": ["dams"] * 3, "title": ["No dam"] * 3, "body": PROSE}) == PROSE


def test_an_answer_without_a_start_date_is_no_header():
    survey = {"StartDate": [None, *DAYS[1:]], "EndDate": DAYS, "ResponseId": NAMES, "Q1": PROSE}
    assert texts(survey) == PROSE


DATED = ["3 May 2020", "5 May 2020", "12 May 2020"]
DOCUMENTS = {
    "book": [x for n, day in enumerate(DATED) for x in (f"Chapter {n + 1}", day, *PROSE)],
    "report": [x for day in DATED for x in (f"Figure 1. Tides, {day}", "Source: Us", *PROSE)],
    "essay": [x for day in DATED for x in (*PROSE, "“No dam.”", f"The Echo, {day}", "Next part")],
    "diary": [x for day in DATED for x in (day, *PROSE)],
    "letter": [DATED[1], "Dear Ann,", *PROSE, DATED[0], *PROSE, "By Monday we will know."],
    "leak": ["Leaked", *(f"[14/05/2024, 10:00] {name}: Hello" for name in NAMES), *PROSE * 3],
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_one_document_with_dates_in_it_is_one_text(save, name):
    assert texts(save("a.docx", as_docx(DOCUMENTS[name]))) == ["\n\n".join(DOCUMENTS[name])]


@pytest.mark.parametrize("dateline", ["The Millbrook Echo, {}", "{} | Valley Courier"])
def test_but_headlines_above_outlets_and_dates_are_many_articles(save, dateline):
    pasted = [x for day in DATED for x in ("Dam row goes on", dateline.format(day), *PROSE)]
    with pytest.raises(ClaimscopeError, match="many articles"):
        read(save("a.docx", as_docx(pasted)))


@pytest.mark.parametrize("body", ["".join(f"<p>{text}</p>" for text in PROSE), " ".join(PROSE * 3)])
def test_a_page_is_not_replaced_by_its_comments(save, body):
    comments = "<article><time>2024-05-14</time><p>Nice</p></article>" * 2
    page = f"<html><body><div>{body}</div><section>{comments}</section></body></html>"
    assert texts(save("a.html", page))[0].startswith(PROSE[0])


@pytest.mark.parametrize("inner", [{"annotations": [{"text": "dam"}]}, {"children": []}])
def test_what_a_headline_holds_does_not_replace_it(save, inner):
    rows = [{"headline": text, **inner} for text in PROSE]
    assert texts(save("a.jsonl", json_lines(*rows))) == PROSE


def test_a_codebook_keeps_the_claims_that_have_children(save):
    claims = [{"id": "a", "description": "Dams", "children": [{"id": "b", "description": "Big"}]}]
    assert read_table(save("a.json", json.dumps(claims)))["id"].to_list() == ["a"]


def test_a_list_of_accounts_is_skipped_in_a_folder_and_read_if_named(save):
    def table(names, **more):
        return pl.DataFrame({"username": names, "description": OTHER, **more}).write_csv()

    accounts = save("in/b.csv", table(["ann", "bo", "cy"], followers=7))
    corpus = read(save("in/a.csv", table(NAMES, followers=7, likes=2)).parent)
    assert (len(corpus), list(corpus.account["skipped_files"])) == (3, ["b.csv"])
    assert texts(accounts) == OTHER
