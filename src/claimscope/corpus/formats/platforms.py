"""Bluesky and Mastodon posts, and Guardian articles, as their APIs give them."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from claimscope.corpus.inputs import PROBLEM

Record = dict[str, Any]

_PUBLIC = ("public", "unlisted")
_DIRECT, _FOR_FOLLOWERS = "private message", "followers-only post"


def _plain(html: str) -> str:
    from claimscope.corpus.formats.markup import html_text

    return html_text(html)


def bluesky(record: Record) -> Iterator[Record] | None:
    """A post, a feed, a search, a thread, a repository's records, or a Jetstream event."""
    if "did" in record and "kind" in record:
        return iter([_event(record)])
    for key in ("feed", "posts", "records", "thread"):
        inner = record.get(key)
        items: list[Any] = inner if isinstance(inner, list) else [inner]
        if _is_bluesky(items[0]) if items else record.keys() <= {key, "cursor", "hitsTotal"}:
            return _posts(items)
    return _posts([record]) if _is_bluesky(record) else None


def _is_bluesky(item: Any) -> bool:
    post = item.get("post", item) if isinstance(item, dict) else None
    if not isinstance(post, dict) or not str(post.get("uri")).startswith("at://"):
        return False
    return any(key in post for key in ("record", "value", "notFound", "blocked"))


def _posts(items: list[Record]) -> Iterator[Record]:
    waiting = items[::-1]
    while waiting:
        item = waiting.pop()
        if item.get("parent"):  # A thread reads from its root down.
            waiting += [{**item, "parent": None}, item["parent"]]
            continue
        yield _post(item.get("post", item), item.get("reason") or {})
        waiting += (item.get("replies") or [])[::-1]


def _post(view: Record, reason: Record) -> Record:
    post = view.get("record") or view.get("value")
    if not post:
        return {"id": view["uri"], PROBLEM: "deleted or blocked post"}
    author = (view.get("author") or {}).get("handle") or view["uri"].split("/")[2]

    def field(record: Record, name: str, as_in_python: str) -> Any:
        return record.get(name, record.get(as_in_python))

    row = {
        "id": view["uri"],
        "text": post.get("text"),
        "created_at": field(post, "createdAt", "created_at"),
        "username": author,
        "lang": (post.get("langs") or [None])[0],
        "repost_of": None,
        "reply_to": ((post.get("reply") or {}).get("parent") or {}).get("uri"),
        "like_count": field(view, "likeCount", "like_count"),
        "repost_count": field(view, "repostCount", "repost_count"),
        "reply_count": field(view, "replyCount", "reply_count"),
    }
    if "by" in reason:  # A repost is the act of whoever made it, as a retweet is.
        when = field(reason, "indexedAt", "indexed_at")
        row |= {"username": reason["by"]["handle"], "created_at": when, "repost_of": view["uri"]}
        row["id"] = reason.get("uri") or f"{view['uri']}#repost-by-{row['username']}"
    return row


def _event(event: Record) -> Record:
    commit = event.get("commit") or {}
    if commit.get("collection") != "app.bsky.feed.post" or not commit.get("record"):
        return {PROBLEM: "not a post"}
    uri = f"at://{event['did']}/app.bsky.feed.post/{commit['rkey']}"
    return _post({"uri": uri, "record": commit["record"]}, {})


def mastodon(record: Record) -> list[Record] | None:
    """A status, or the outbox of an account's archive."""
    if "orderedItems" in record:
        return [_activity(activity) for activity in record["orderedItems"]]
    account = record.get("account")
    if not ("content" in record and isinstance(account, dict) and "acct" in account):
        return None
    boosted = record.get("reblog") or {}
    status = boosted or record
    row = {
        "id": record.get("id"),
        "text": _plain(status["content"] or ""),
        "created_at": record.get("created_at"),
        "username": account["acct"],
        "lang": status.get("language"),
        "content_warning": status.get("spoiler_text") or None,
        "repost_of": boosted.get("id"),
        "reply_to": record.get("in_reply_to_id"),
        "like_count": status.get("favourites_count"),
        "repost_count": status.get("reblogs_count"),
        "reply_count": status.get("replies_count"),
        "url": status.get("url"),
    }
    hidden = {each.get("visibility") for each in (record, status)} - {None, *_PUBLIC}
    return [{PROBLEM: _DIRECT if "direct" in hidden else _FOR_FOLLOWERS} if hidden else row]


def without_private(batch: pl.DataFrame) -> pl.DataFrame:
    """In a table of Mastodon statuses, as rtoot saves them, empty the rows that are not public."""
    if batch.schema.get("visibility") != pl.String or "reblogs_count" not in batch.columns:
        return batch
    visibility = pl.col("visibility")
    public = visibility.is_in([*_PUBLIC, "", "NA"]).fill_null(True)
    reason = visibility.replace_strict({"direct": _DIRECT}, default=_FOR_FOLLOWERS)
    return batch.select(
        pl.when(public).then(pl.exclude(PROBLEM)).name.keep(),
        pl.when(~public).then(reason).alias(PROBLEM),
    )


def _activity(activity: Record) -> Record:
    note = activity.get("object")
    row = {
        "id": activity.get("id"),
        "text": None,
        "created_at": activity.get("published"),
        "username": str(activity.get("actor")).rpartition("/")[2],
    }
    if not isinstance(note, dict):
        return row | {PROBLEM: "boost without its text"}
    named = (note.get(key) or [] for key in ("to", "cc"))
    audience = [name for each in named for name in ([each] if isinstance(each, str) else each)]
    if not any(re.fullmatch(r"(.*#|as:)?Public", name) for name in audience):
        followers = any(name.endswith("/followers") for name in audience)
        return row | {PROBLEM: _FOR_FOLLOWERS if followers else _DIRECT}
    return row | {"id": note.get("id"), "text": _plain(note.get("content") or "")}


def guardian(record: Record) -> list[Record] | None:
    """A response of the Guardian's content API, or one of its results."""
    if "webPublicationDate" in record and "webTitle" in record:
        return [_article(record)]
    response = record.get("response")
    if not (isinstance(response, dict) and "status" in response):
        return None
    if response["status"] != "ok":
        return [{PROBLEM: "error record", "error": response.get("message")}]
    results = [response["content"]] if "content" in response else response.get("results")
    if results is None or not all("webTitle" in result for result in results):
        return None
    return [_article(result) for result in results]


def _article(result: Record) -> Record:
    fields = result.get("fields") or result
    blocks = (result.get("blocks") or {}).get("body") or ()
    # The HTML keeps the paragraphs, which bodyText runs together.
    html = fields.get("body") or "".join(block.get("bodyHtml", "") for block in blocks)
    text = _plain(html) if html else fields.get("bodyText")
    row = {
        "id": result.get("id"),
        "text": text,
        "date": result.get("webPublicationDate"),
        "outlet": fields.get("publication") or "The Guardian",
        "headline": fields.get("headline") or result["webTitle"],
        "section": result.get("sectionName"),
        "byline": fields.get("byline"),
        "lang": fields.get("lang"),
        "url": result.get("webUrl"),
    }
    return row | {PROBLEM: "no body; ask the API for show-fields=body"} if text is None else row
