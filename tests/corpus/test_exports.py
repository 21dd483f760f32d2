import json

import polars as pl
import pytest

from claimscope import read
from claimscope.corpus.formats import json_files
from claimscope.corpus.reader import read_texts
from tests.corpus import layouts
from tests.corpus.layouts import TWARC_PAGE, WHOLE, as_docx, json_lines, newer_nexis, zipped

RETWEET = "RT @otter: Rivers & lakes need us, and they need us now"
V1_TIME = "Wed Apr 27 17:41:47 +0000 2022"


def articles(source):
    day = pl.col("date").dt.to_string("%F")
    return read(source).table.select("text", day, "group", "headline").rows()


def posts(source, *more):
    return read(source).table.select("id", "text", "group", *more).rows()


@pytest.mark.parametrize("name", layouts.NEWS_EXPORTS)
def test_news_exports_give_the_articles_without_furniture(save, name):
    assert articles(save(name, layouts.NEWS_EXPORTS[name])) == layouts.EXPECTED


@pytest.mark.parametrize(
    "body",
    [
        ["The dam Page 2 of 2 held."],
        ["The dam Page 2 of 2 Dam & weir held."],
        ["The dam", "Page 2 of 2", "Dam & weir", "held."],
        ["The dam", "Page 2 of 2", "held.", "Copyright 2010 Invented Press"],
        ["The dam held.", "Graphic", "A picture of the dam"],
    ],
)
def test_page_heads_leave_the_sentence_whole(save, body):
    paragraphs = newer_nexis([layouts.ARTICLES[2] | {"body": body}])
    assert articles(save("a.docx", as_docx(paragraphs))) == layouts.EXPECTED[2:]


def test_a_nexis_download_of_one_file_an_article(save):
    members = {
        f"{number}.DOCX": as_docx(newer_nexis([article], cover=False))
        for number, article in enumerate(layouts.ARTICLES)
    }
    members["Files(3)_doclist.DOCX"] = as_docx(newer_nexis()[:12])
    members["~$0.DOCX"] = b"\5lock"
    assert articles(save("Files(3).zip", zipped(members))) == layouts.EXPECTED


def test_an_article_that_the_cover_lists_and_nexis_withheld_costs_that_one(save):
    paragraphs = [text.replace("Documents (3)", "Documents (4)") for text in newer_nexis()]
    corpus = read(save("a.docx", as_docx(paragraphs)))
    assert articles(corpus.used) == layouts.EXPECTED
    assert corpus.account["set_aside"] == {"withheld article": 1}


def test_twarc_pages_errors_and_flattened_posts(save):
    flattened = {
        "id": "9",
        "text": "RT @otter: Rivers…",
        "author": {"username": "vole"},
        "referenced_tweets": [{"type": "retweeted", "id": "5", "text": WHOLE}],
    }
    error = {"errors": [{"title": "Not Found Error", "detail": "No such post."}]}
    path = save("a.jsonl", json_lines(error, TWARC_PAGE, {"meta": {"result_count": 0}}, flattened))
    assert posts(path, "copy_of", "set_aside") == [
        ("row-1", "", None, None, "error record"),
        ("1440716895355764743", RETWEET, "heron", 1, None),
        ("1440716895355764744", "A long post, in full", "otter", None, None),
        ("9", RETWEET, "vole", 1, None),
    ]
    assert read(path).account["files"][0]["format"] == "Twitter API v2"


def test_version_1_streams(save):
    tweet = {
        "id": 1.2e18,
        "id_str": "1200000000000000001",
        "created_at": V1_TIME,
        "text": "RT @otter: Rivers…",
        "user": {"screen_name": "heron"},
        "retweeted_status": {"text": "Rivers…", "extended_tweet": {"full_text": WHOLE}},
    }
    cut_emoji = {"id_str": "2", "full_text": "&lt; \ud83d", "user": {"screen_name": "vole"}}
    path = save("a.json", json_lines(tweet, {"limit": {"track": 5}}, cut_emoji))
    assert posts(path, "set_aside") == [
        ("1200000000000000001", RETWEET, "heron", None),
        ("row-2", "", None, "error record"),
        ("2", "< \ufffd", "vole", "only emoji or symbols"),
    ]


def test_an_x_archive_gives_its_posts_and_never_its_messages(save, tmp_path):
    def script(name, *records):
        return f"window.YTD.{name}.part0 = {json.dumps(records, indent=2)}"

    opening = "This post is much longer than the archive lets on"
    tweet = {"id_str": "1", "created_at": V1_TIME, "full_text": f"{opening}… https://t.co/a"}
    note = {"createdAt": "2022-04-27T17:41:46.000Z", "core": {"text": f"{opening}, by far."}}
    members = {
        "Your archive.html": "<html><p>Loading</p></html>",
        "data/account.js": script("account", {"account": {"username": "heron"}}),
        "data/tweets.js": script("tweets", {"tweet": tweet}),
        "data/note-tweet.js": script("note_tweet", {"noteTweet": note}),
        "data/direct-messages.js": script("direct_messages", {"text": "A secret"}),
    }
    for name, content in members.items():
        save(f"archive/{name}", content)
    packed = save("a.zip", zipped(members))
    for source in (packed, tmp_path / "archive", tmp_path / "archive/data/tweets.js"):
        assert posts(source) == [("1", f"{opening}, by far.", "heron")]


def test_tables_of_tweets(save):
    rtweet = save(
        "rtweet.csv",
        "user_id,status_id,created_at,screen_name,text,source,is_retweet,retweet_text\n"
        f'x7,x1200000000000000001,2019-10-24 16:31:01,heron,RT @otter: Riv…,Web,TRUE,"{WHOLE}"\n'
        "x7,x1200000000000000002,2019-10-24 16:31:02,heron,C:\\new,Web,FALSE,NA\n",
    )
    assert posts(rtweet) == [
        ("1200000000000000001", RETWEET, "heron"),
        ("1200000000000000002", "C:\\new", "heron"),
    ]
    twarc_csv = save(
        "a.csv", "id,conversation_id,text,author.username\n1,1,One\\ntwo &gt; 1,vole\n"
    )
    assert posts(twarc_csv) == [("1", "One\ntwo > 1", "vole")]


def test_bluesky_feeds_threads_and_events(save):
    def view(key, **more):
        record = {"text": f"Post {key}", "createdAt": "2024-01-01T00:00:00Z"}
        post = {"uri": f"at://d/p/{key}", "author": {"handle": "ann"}, "record": record}
        return {"post": post, **more}

    repost = {"by": {"handle": "bo"}, "indexedAt": "2024-02-02T00:00:00Z"}
    gone = {"uri": "at://d/p/x", "notFound": True}
    commit = {"collection": "app.bsky.feed.post", "rkey": "6", "record": {"text": "Post 6"}}
    path = save(
        "a.jsonl",
        json_lines(
            {"feed": [view(1), view(1, reason=repost)], "cursor": "c"},
            {"feed": []},
            {"thread": view(3, parent=view(2), replies=[view(4, replies=[view(5)]), gone])},
            {"did": "did:plc:z", "kind": "commit", "commit": commit},
        ),
    )
    corpus = read(path)
    assert corpus.used["text"].str.tail(1).to_list() == list("1123456")
    assert corpus.used["group"].to_list() == ["ann", "bo", *["ann"] * 4, "did:plc:z"]
    assert corpus.account["set_aside"] == {"deleted or blocked post": 1}


def test_mastodon_statuses_and_outboxes(save):
    html = "<p>Fish &amp; <a><span>#</span><span>chips</span></a><br>now</p><p>Please</p>"
    status = {"id": "1", "content": html, "account": {"acct": "ann"}}
    boost = {"id": "2", "content": "", "account": {"acct": "bo"}, "reblog": status}
    direct = status | {"visibility": "direct"}
    text = "Fish & #chips\nnow\n\nPlease"
    assert posts(save("a.json", json.dumps([status, boost, direct]))) == [
        ("1", text, "ann"), ("2", text, "bo"), ("row-3", "", None)
    ]  # fmt: skip
    notes = ({"id": to, "content": html, "to": [to]} for to in ("as#Public", "users/bo"))
    outbox = {"orderedItems": [{"actor": "users/ann", "object": note} for note in notes]}
    corpus = read(save("outbox.json", json.dumps(outbox)))
    assert corpus.table.select("text", "set_aside").rows() == [
        (text, None),
        ("", "private message"),
    ]


def test_only_public_mastodon_posts_are_read(save):
    kinds = ["public", "unlisted", "private", "direct"]
    reasons = [None, None, "followers-only post", "private message"]
    texts = ["Open", "Quiet", "SECRET one", "SECRET two"]
    statuses = [
        {"id": kind, "content": text, "visibility": kind, "reblogs_count": 0}
        for kind, text in zip(kinds, texts, strict=True)
    ]
    from_api = [status | {"account": {"acct": "ann"}} for status in statuses]
    boosts = [{"content": "", "account": {"acct": "bo"}, "reblog": status} for status in from_api]
    audiences = [
        {"to": "as:Public"},
        {"to": ["ann/followers"], "cc": ["activitystreams#Public"]},
        {"to": ["ann/followers"], "cc": []},
        {"to": [], "cc": None},
    ]
    notes = [{"content": text, **to} for text, to in zip(texts, audiences, strict=True)]
    outbox = {"orderedItems": [{"actor": "users/ann", "object": note} for note in notes]}
    files = [
        save(f"{n}.json", json.dumps(each)) for n, each in enumerate([from_api, boosts, outbox])
    ]
    for file in (*files, save("rtoot.csv", pl.DataFrame(statuses).write_csv())):
        table = read(file).table
        assert table["set_aside"].to_list() == reasons
        assert "SECRET" not in table.write_csv()


def test_json_is_read_the_same_in_blocks_of_any_size(save, monkeypatch):
    records = [{"id": 10**18 + i, "text": f'"é\\{i}', "n": -1.5e-7, "ok": True} for i in range(30)]
    for content in (json_lines(*records), json.dumps(records, indent=1)):
        for block in (1, 7, 64):
            monkeypatch.setattr(json_files, "_BLOCK", block)
            table = read(save("a.json", content)).table
            assert table.select(pl.col("id").cast(int), "text", "n", "ok").to_dicts() == records


def test_tweets_in_memory_keep_a_researchers_own_fields():
    tweet = {"id_str": "1", "full_text": "Hello", "user": {"screen_name": "ann"}, "party": "Green"}
    assert posts([tweet], "party") == [("1", "Hello", "ann", "Green")]


@pytest.mark.parametrize(
    "table",
    [
        {
            "text": ["Short", "Rivers…", "RT @otter: Riv…"],
            "extended_tweet.full_text": [None, "Rivers need us", None],
            "retweeted_status.text": [None, None, "Rivers…"],
            "retweeted_status.extended_tweet.full_text": [None, None, "Rivers need us"],
        },
        {
            "full_text": [None, "Rivers need us", "RT @otter: Riv…"],
            "text": ["Short", None, None],
            "retweet_count": [0, 1, 1],
            "retweeted_status.full_text": [None, None, "Rivers need us"],
        },
    ],
)
@pytest.mark.parametrize("reader", [lambda table: read(table).table, read_texts])
def test_flattened_tweets_are_whole_for_every_command(table, reader):
    assert reader(table)["text"].to_list() == [
        "Short",
        "Rivers need us",
        "RT @otter: Rivers need us",
    ]


def test_a_paragraph_that_looks_like_a_closing_field_does_not_end_the_article(save):
    body = ["The dam held.", "UPDATE: It has since burst.", "Nobody was hurt."]
    paragraphs = layouts.older_nexis()
    place = paragraphs.index(body[0])
    paragraphs[place : place + 1] = [*body, "SUBJECT: DAMS (90%)"]
    last = read(save("a.txt", layouts.as_wrapped_text(paragraphs))).table.row(-1, named=True)
    assert (last["text"], last["subject"]) == ("\n\n".join(body), "DAMS (90%)")
