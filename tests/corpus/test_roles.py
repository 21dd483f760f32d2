"""A column's contents are checked against the role that its name suggests."""

import pytest

from claimscope import ClaimscopeError, count, read
from tests.corpus.tools import POSTS

PROSE = [post.text for post in POSTS]
OTHER = [f"And one more thing, {text}" for text in PROSE]
DAYS, LATER = ([f"{year}-05-{day}" for day in (14, 15, 16)] for year in (2023, 2024))
NAMES = ["ann", "bo", "ann"]


@pytest.mark.parametrize(
    ("table", "found"),
    [
        ({"status": ["Done", "Open", "Done"], "answer": PROSE}, {"text": "answer"}),
        ({"title": OTHER, "article_content": PROSE}, {"text": "article_content"}),
        ({"text": PROSE, "note": OTHER}, {"text": "text"}),
        ({"text": ["No coal"] * 3, "user.description": OTHER}, {"text": "text"}),
        ({"text": PROSE, "source": ["Twitter for iPhone"] * 3}, {"group": None}),
        ({"text": PROSE, "source_name": ["Web"] * 3, "user": NAMES}, {"group": "user"}),
        ({"text": PROSE, "author": [1, 2, 1], "name": NAMES}, {"group": "name"}),
        ({"text": PROSE, "speaker": [1, 2, 3], "party": NAMES}, {"group": "speaker"}),
        ({"text": PROSE, "group": [1, 2, 1], "author": NAMES}, {"group": "group"}),
        ({"text": PROSE, "SENDERSCREENNAME": NAMES}, {"group": "SENDERSCREENNAME"}),
        ({"text": PROSE, "quoted.user.name": NAMES}, {"group": None}),
        ({"text": PROSE, "Tag der Rede": DAYS}, {"date": "Tag der Rede"}),
        ({"text": PROSE, "updated": LATER, "sent_on": DAYS}, {"date": "sent_on"}),
        ({"text": PROSE, "year": [2023] * 3, "delivered": DAYS}, {"date": "delivered"}),
        ({"text": PROSE, "year": [2023] * 3, "reviewed": LATER}, {"date": "year"}),
        ({"text": PROSE, "scraped_at": DAYS, "user.created_at": DAYS}, {"date": None}),
        ({"text": PROSE, "phone": [1_700_000_000] * 3, "date_of_birth": DAYS}, {"date": None}),
        ({"text": PROSE, "member_since": DAYS, "Geburtsdatum": DAYS}, {"date": None}),
        ({"text": PROSE, "version": ["1.2.10", "1.3.11", "2.1.12"]}, {"date": None}),
        ({"text": PROSE, "title": ["May 3, 2020: Remarks on tides"] * 3}, {"date": None}),
        ({"text": PROSE, "date": DAYS, "time": ["35:10", "48:00", "12:00"]}, {"date": "date"}),
        ({"Reply": PROSE, "user_description": OTHER}, {"text": "Reply"}),
        ({"text": [PROSE[0], None, None], "quoted_text": OTHER}, {"text": "text"}),
        ({"text": PROSE, "Date of publication": DAYS}, {"date": "Date of publication"}),
        ({"text": PROSE, "sent": DAYS, "reply_date": LATER}, {"date": "sent"}),
        ({"text": PROSE, "account_created": DAYS}, {"date": None}),
        ({"text": PROSE, "mp_id": [1, 2, 1], "mp_name": NAMES}, {"group": "mp_name"}),
        ({"text": PROSE, "party": [1, 2, 1], "partyname": NAMES}, {"group": "partyname"}),
        ({"text": PROSE, "Group Name": ["a", "a", "b"], "user": NAMES}, {"group": "user"}),
        ({"text": PROSE, "key": NAMES}, {"group": "key"}),
        ({"text": PROSE, "participant": ["a", "b", "c"]}, {"group": None}),
        ({"text": PROSE, "post_id": [7] * 3, "comment_id": [1, 2, 3]}, {"id": "comment_id"}),
    ],
)
def test_contents_settle_a_role(table, found):
    columns = read(table).account["columns"]
    assert {role: columns.get(role) for role in found} == found


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"text": [PROSE[0], None, None], "remarks": OTHER}, "'text', 'remarks'.*`text`"),
        ({"content": ["Only in paid plans"] * 3, "lead": PROSE}, "'content', 'lead'.*`text`"),
        ({"title": ["A b c", "D e f", "G h i"], "copy": PROSE}, "'title', 'copy'.*`text`"),
        ({"title": ["A b c", "D e f", "G h i"], "page_text": PROSE}, "'title', 'page_text'"),
        ({"Question": PROSE, "Reply": OTHER}, "'Question', 'Reply'.*`text`"),
        ({"text": PROSE, "Date shared": DAYS}, "'Date shared' holds dates.*date="),
        ({"Q1": PROSE, "Q2": OTHER}, "'Q1', 'Q2'.*`text`"),
        ({"text": PROSE, "start": DAYS, "finish": LATER}, "'start', 'finish'.*`date`"),
        ({"text": PROSE, "date": [DAYS[0], None, None], "sent": LATER}, "'date', 'sent'.*`date`"),
    ],
)
def test_two_readings_are_both_named_with_the_option(table, message):
    with pytest.raises(ClaimscopeError, match=message):
        read(table)


@pytest.mark.parametrize("start", ["", "7,"])
def test_a_first_row_of_data_is_not_taken_for_a_header(save, start):
    with pytest.raises(ClaimscopeError, match="seems to have no header"):
        read(save("a.csv", "".join(f"{start}{text}\n" for text in PROSE)))


def test_in_a_folder_a_table_without_words_is_skipped_and_notes_are_not_taken_for_texts(save):
    folder = save("in/posts.csv", "text\nHello\n").parent
    save("in/counts.csv", "word,n\ncoal,3\n")
    assert list(read(folder).account["skipped_files"]) == ["counts.csv"]
    save("in/outlets.csv", f"name,notes\nSun,{PROSE[0]}\n")
    with pytest.raises(ClaimscopeError, match=r"outlets\.csv .* 'notes' holds prose"):
        read(folder)


def test_a_column_that_says_utc_is_in_utc():
    table = {"text": ["a"], "date_utc": ["2024-05-14 10:00:00"]}
    assert read(table, timezone="Asia/Tokyo").table["date"][0].hour == 10


def test_counts_with_separators_of_thousands(save):
    rows = ["text;Total Interactions;Aufrufe;score;avg_likes", "a;1.453;2.500;1.453;1.453"]
    table = read(save("a.csv", "\n".join([*rows, "b;12;7;2;2"]))).table
    assert table.row(0)[4:8] == (1453, 2500, 1.453, 1.453)


def test_a_column_of_html_loses_its_tags_and_typed_tags_stay():
    html = [f'{text}<br><a href="https://example.org">1:02</a> &amp; on' for text in PROSE]
    assert read(html).table["text"][0] == f"{PROSE[0]}\n1:02 & on"
    assert {"br", "href"}.isdisjoint(count(html).to_frame()["term"])
    for typed in ([*PROSE, "Use <br> here"], ["a <br> & b", "c <br> & d", "<b>e</b></script>"]):
        assert read(typed).table["text"].to_list() == typed


def test_a_keyword_finds_styled_letters_and_either_form_of_an_accent():
    texts = ["𝗦𝗮𝘃𝗲 𝘁𝗵𝗲 𝗳𝗲𝗿𝗿𝘆", "ＦＥＲＲＹ", "Cafe\u0301 open", "Café shut", "Neither"]
    assert read(texts, keyword=["ferry", "cafe\u0301"]).used["text"].to_list() == texts[:4]


def test_a_date_that_goes_with_the_account_is_a_question():
    table = {"text": PROSE + OTHER, "author": ["ann", "bo", "cy"] * 2, "opened": DAYS * 2}
    with pytest.raises(ClaimscopeError, match="'opened' has one date for each 'author'"):
        read(table)
    assert read(table, date="opened").table["date"].count() == 6
    assert read(table | {"opened": DAYS + LATER}).account["columns"]["date"] == "opened"


@pytest.mark.parametrize(
    ("columns", "hours"),
    [
        ({"date": ["2024-05-14 10:00"] * 3}, [1, 8, 10]),
        ({"date": ["2024-05-14"] * 3, "time": ["10:00"] * 3}, [1, 8, 10]),
        ({"date": ["2024-05-14T10:00:00Z"] * 3}, [10] * 3),
        ({"date_utc": ["2024-05-14 10:00"] * 3}, [10] * 3),
        ({"date": ["2024-05-14"] * 3}, [0] * 3),
    ],
)
def test_a_column_of_zones_places_local_times(columns, hours):
    table = {"text": PROSE, "timezone": ["Asia/Tokyo", "+02:00", None], **columns}
    for named in (None, next(iter(columns))):
        assert read(table, date=named).table["date"].dt.hour().to_list() == hours


def test_a_time_does_not_complete_another_date_than_its_own():
    table = {"text": PROSE, "date": DAYS, "time": ["10:00"] * 3, "checked": LATER}
    assert read(table, date="checked").table["date"].dt.hour().to_list() == [0] * 3


def test_an_apostrophe_is_unescaped_in_any_spelling():
    assert read(["&#39;&#039;a&#x27;&apos;"]).table["text"][0] == "''a''"


def test_a_quotation_in_a_figure_is_part_of_a_cell():
    quote = "<figure><blockquote>No dam</blockquote><footer>Ann</footer></figure>"
    table = read([f"<p>{text}</p>{quote}" for text in PROSE]).table
    assert table["text"][0] == f"{PROSE[0]}\n\nNo dam\n\nAnn"
