"""Exports of many tools, most of which the reader has no layout for."""

import json

import polars as pl
import pytest

from claimscope import ClaimscopeError, read, write_table
from tests.corpus.layouts import TWARC_PAGE, json_lines, zipped
from tests.corpus.tools import EXPORTS, POSTS

WHOLE = ["RT @otter: Rivers & lakes need us, and they need us now", "A long post, in full"]


def texts(source, **options):
    return read(source, **options).used["text"].to_list()


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_posts_with_their_times_and_accounts(save, name):
    midnight = {"hour": 0, "minute": 0} if "-day" in name else {}
    assert read(save(name, EXPORTS[name])).used.select("text", "date", "group").rows() == [
        (post.text, post.at.replace(**midnight), None if "anonymous" in name else post.who)
        for post in POSTS
    ]


@pytest.mark.parametrize("name", ["reddit-thread.json", "telegram.json", "anonymous-qualtrics.csv"])
def test_a_cleaned_export_reads_back_as_it_was(save, tmp_path, name):
    table = read(save(name, EXPORTS[name])).table
    write_table(table, tmp_path / "out.parquet")
    assert read(tmp_path / "out.parquet").table.equals(table)


def test_a_reddit_post_is_its_title_and_its_text():
    rows = [{"title": "No dam", "selftext": text} for text in ("", "[removed]", "It floods us.")]
    assert texts(rows) == ["No dam", "No dam", "No dam\n\nIt floods us."]
    assert texts(rows, text="selftext") == ["It floods us."]


def test_the_newer_names_of_x(save):
    page = json.dumps(TWARC_PAGE).replace("_tweet", "_post").replace('"tweets"', '"posts"')
    assert texts(save("a.json", page)) == WHOLE


def test_tweets_of_the_website_are_whole_however_they_are_wrapped(save):
    def tweet(name, text, long=None, **legacy):
        return {
            "rest_id": name,
            "core": {"user_results": {"result": {"core": {"screen_name": name}}}},
            "note_tweet": long and {"note_tweet_results": {"result": {"text": long}}},
            "legacy": {"full_text": text, **legacy},
            "quoted_status_result": {"result": {"legacy": {"full_text": "Not collected"}}},
        }

    original = {"result": {"tweet": tweet("otter", "Rivers…", WHOLE[0][11:])}}
    tweets = [tweet("heron", "RT @otter: Ri…", retweeted_status_result=original)]
    tweets += [tweet("vole", "A long…", WHOLE[1])]
    entries = [{"content": {"tweet_results": {"result": each}}} for each in tweets]
    timeline = {"data": {"user": {"instructions": [{"type": "Clear"}, {"entries": entries}]}}}
    for records in ([timeline], [{"item_id": "1", "data": each} for each in tweets]):
        table = read(save("a.ndjson", json_lines(*records))).table
        assert table.select("text", "group").rows() == [(WHOLE[0], "heron"), (WHOLE[1], "vole")]


def test_an_academictwitter_folder_gives_only_what_was_collected(save, tmp_path):
    members = {
        "data_9.json": json.dumps(TWARC_PAGE["data"]),
        "users_9.json": json.dumps(TWARC_PAGE["includes"]),
        "query": "rivers\n2021-09-01T00:00:00Z",
    }
    paths = [save(f"in/{name}", content) for name, content in members.items()]
    for source in (tmp_path / "in", f"{tmp_path}/in/*", paths, save("a.zip", zipped(members))):
        rows = read(source).table.select("text", "group").rows()
        assert rows == [(WHOLE[0], "heron"), (WHOLE[1], "otter")]


def test_a_mastodon_archive_gives_its_outbox(save):
    note = {"id": "1", "content": "<p>Hello</p>", "to": ["as:Public"]}
    boost = {"actor": "users/ann", "object": "https://example.org/1", "to": ["as:Public"]}
    members = {
        "outbox.json": json.dumps(
            {"orderedItems": [{"actor": "users/ann", "object": note}, boost]}
        ),
        "actor.json": json.dumps({"summary": "All about me and my boat"}),
        "likes.json": json.dumps({"orderedItems": ["https://example.org/2"]}),
        "media_attachments/1.txt": "A picture",
    }
    rows = read(save("a.zip", zipped(members))).table.select("text", "set_aside").rows()
    assert rows == [("Hello", None), ("", "boost without its text")]


def test_one_to_one_chats_are_private_unless_exported_by_themselves(save):
    def chat(kind, text):
        return {"type": kind, "messages": [{"type": "message", "from_id": "u1", "text": text}]}

    chats = [chat("personal_chat", "SECRET"), chat("public_channel", "Hello")]
    table = read(save("result.json", json.dumps({"chats": {"list": chats}}))).table
    assert table["set_aside"].to_list() == ["private message", None]
    assert "SECRET" not in table.write_csv()
    assert texts(save("one.json", json.dumps(chat("personal_chat", "Mine")))) == ["Mine"]

    members = {"channels.json": "[]"}
    for folder in ("general", "D04AB12CD", "mpdm-ann--bo-1"):
        members[f"{folder}/2024-05-14.json"] = json.dumps([{"ts": "1715682600.1", "text": folder}])
    assert texts(save("slack.zip", zipped(members))) == ["general"]


def test_lists_of_one_kind_are_read_together_and_others_are_a_question(save):
    one, two = [{"id": 1, "text": "One"}], [{"id": 2, "text": "Two"}]
    table = read(save("a.json", json.dumps({"ann": one, "bo": two}))).table
    assert table.select("key", "text").rows() == [("ann", "One"), ("bo", "Two")]
    path = save("a.json", json.dumps({"posts": one, "comments": two}))
    with pytest.raises(ClaimscopeError, match=r"lists 'posts', 'comments'.*`sheet`"):
        read(path)
    assert texts(path, sheet="comments") == ["Two"]


def test_what_a_record_holds_is_not_taken_for_records():
    about = {"id": 1, "author": "ann", "likes": 0, "comments": [{"text": "A comment"}]}
    posts = [about | {"text": "A post"}, about | {"id": 2, "hashtags": [{"text": "sea"}]}]
    assert read(posts).table["text"].to_list() == ["A post", ""]
    assert texts(posts, sheet="comments", id="none") == ["A comment"] * 2


@pytest.mark.parametrize(
    "fields",
    [{"actor": "Ann", "object": "dam", "to": "Bo"}, {"did": "x", "kind": "y"}, {"m": {1: 2}}],
)
def test_a_few_keys_do_not_make_a_record_a_platforms(fields):
    assert texts([{"title": "Hello", **fields}]) == ["Hello"]


def test_a_file_with_no_whole_record_is_refused(save):
    with pytest.raises(ClaimscopeError, match=r"a\.json, line 1: it is not JSON"):
        read(save("a.json", '{"messages": [{"text": "One", "da'))
    with pytest.raises(ClaimscopeError, match="XML with no list of texts"):
        read(save("a.xml", "<TEI><head><title>A title</title></head></TEI>"))


def test_a_list_or_raw_json_is_never_a_text():
    assert texts([{"id": 1, "body": ["First part.", "Second."]}]) == ["First part.\n\nSecond."]
    for cells in ([["a", "b"]], ['{"full_text": "Hello there"}'], ["['a', 'b']"]):
        for named in (None, "text"):
            with pytest.raises(ClaimscopeError, match="holds lists or records"):
                read(pl.DataFrame({"text": cells}), text=named)


def test_the_fields_of_a_column_of_records_can_have_roles():
    table = pl.DataFrame({"post": [{"text": "Hello"}], "user": [{"handle": "ann"}]})
    assert read(table).table.select("text", "group").rows() == [("Hello", "ann")]


def test_a_file_that_changes_its_kind_of_record_loses_none(save):
    records = [{"body": "A comment"}] * 20_000 + [{"title": "A post", "selftext": ""}]
    assert texts(save("a.jsonl", json_lines(*records)))[-2:] == ["A comment", "A post"]


def test_bytes_that_were_saved_as_letters_are_decoded(save):
    meant = ["Café “now” 🌊", "It's plain"]
    garbled = [{"text": text.encode().decode("latin-1")} for text in meant]
    assert texts(save("a.json", json.dumps(garbled))) == meant
    assert texts([str(text.encode()) for text in meant]) == meant
    for typed in (["CAFÉ\xa0!"], ["Why is é shown as Ã©?"], ["b'day of the kids'", "Hello"]):
        assert texts([{"text": text} for text in typed]) == typed


def test_a_factiva_snapshot_has_its_first_paragraph_apart():
    rows = [{"an": "A1", "snippet": "Lead.", "body": body} for body in ("Rest.", None, "Lead. On.")]
    assert texts(rows) == ["Lead.\n\nRest.", "Lead.", "Lead. On."]


def test_layouts_that_are_not_read_are_not_taken_for_lines_of_text(save):
    with pytest.raises(ClaimscopeError, match=r"spaces between its cells.*write\.csv"):
        read(save("a.txt", '"text" "author"\n"1" "Hello there" "ann"\n'))
    articles = (
        f"Echo vom {p.at:%d.%m.%Y}, Seite 4\n{p.title}\n{p.text}\n{p.text}\n"
        f"Quelle: Echo vom {p.at:%d.%m.%Y}\nDokumentnummer: A{p.n}\n"
        for p in POSTS
    )
    with pytest.raises(ClaimscopeError, match="seems to hold many articles"):
        read(save("a.txt", "".join(articles)))
