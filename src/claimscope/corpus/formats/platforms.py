"""The JSON records that cannot be read as they stand, because their parts must be put together."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from claimscope.corpus.formats import twitter
from claimscope.corpus.formats.shapes import Record, Shape, at
from claimscope.corpus.inputs import DELETED, DIRECT, FOR_FOLLOWERS, PROBLEM


def _plain(html: str | None) -> str | None:
    from claimscope.corpus.formats.markup import FURNITURE, html_text

    return html and html_text(html, FURNITURE)


def _thread(top: Record) -> Iterator[Record]:
    """From the root down."""
    waiting = [top]
    while waiting:
        item = waiting.pop()
        if item.get("parent"):
            waiting += [{**item, "parent": None}, item["parent"]]
            continue
        post = item.get("post", item)
        if by := at(item, "reason.by"):  # A repost is the act of whoever made it, as a retweet is.
            uri = item["reason"].get("uri") or f"{post['uri']}#repost-by-{by['handle']}"
            post = post | {"uri": uri, "author": by, "of": post["uri"], "repost": item["reason"]}
        yield post if at(post, "record|value") else {"id": post["uri"], PROBLEM: DELETED}
        waiting += (item.get("replies") or [])[::-1]


def _event(event: Record) -> list[Record]:
    if at(event, "commit.collection") != "app.bsky.feed.post" or not at(event, "commit.record"):
        return [{PROBLEM: "not a post"}]
    uri = f"at://{event['did']}/app.bsky.feed.post/{event['commit']['rkey']}"
    return [event["commit"] | {"uri": uri}]


def _by_visibility(status: Record) -> str | None:
    hidden = {at(status, "visibility"), at(status, "reblog.visibility")}
    hidden -= {None, "public", "unlisted"}
    return DIRECT if "direct" in hidden else FOR_FOLLOWERS if hidden else None


def _by_audience(activity: Record) -> str | None:
    if not isinstance(note := activity.get("object", activity), dict):
        return None
    named = (note.get(key) or [] for key in ("to", "cc"))
    audience = [name for each in named for name in ([each] if isinstance(each, str) else each)]
    if any(re.fullmatch(r"(.*#|as:)?Public", name) for name in audience):
        return None
    return FOR_FOLLOWERS if any(name.endswith("/followers") for name in audience) else DIRECT


def _guardian_text(result: Record) -> Any:
    """The HTML keeps the paragraphs, which bodyText runs together."""
    blocks = "".join(block.get("bodyHtml", "") for block in at(result, "blocks.body") or ())
    html = at(result, "fields.body|body") or blocks
    return _plain(html) if html else at(result, "fields.bodyText|bodyText")


_BLUESKY = Shape(
    "Bluesky",
    "record|value.$type|value.text|notFound|blocked|post.record post.uri|uri=at://",
    {
        "id": "uri",
        "text": "record.text|value.text",
        "created_at": "repost.indexedAt|repost.indexed_at|record.createdAt|record.created_at"
        "|value.createdAt|value.created_at",
        "username": lambda post: at(post, "author.handle") or post["uri"].split("/")[2],
        "lang": "record.langs.0|value.langs.0",
        "repost_of": "of",
        "reply_to": "record.reply.parent.uri|value.reply.parent.uri",
        "like_count": "likeCount|like_count",
        "repost_count": "repostCount|repost_count",
        "reply_count": "replyCount|reply_count",
    },
    _thread,
)
_ACTIVITY = Shape(
    "Mastodon",
    "actor object.content|object.to",
    {
        "id": "object.id|id",
        "text": lambda activity: _plain(at(activity, "object.content|content")),
        "created_at": "published",
        "username": lambda activity: at(activity, "actor|attributedTo").rpartition("/")[2],
    },
    hidden=_by_audience,
    without_text="boost without its text",
)
SHAPES = (
    *twitter.SHAPES,
    _BLUESKY,
    replace(_BLUESKY, marks="did kind commit|identity|account", posts=_event),
    Shape(
        "Mastodon",
        "account.acct content",
        {
            "id": "id",
            "text": lambda status: _plain(at(status, "reblog.content|content")),
            "created_at": "created_at",
            "username": "account.acct",
            "lang": "reblog.language|language",
            "content_warning": lambda status: (
                at(status, "reblog.spoiler_text|spoiler_text") or None
            ),
            "repost_of": "reblog.id",
            "reply_to": "in_reply_to_id",
            "like_count": "reblog.favourites_count|favourites_count",
            "repost_count": "reblog.reblogs_count|reblogs_count",
            "reply_count": "reblog.replies_count|replies_count",
            "url": "reblog.url|url",
        },
        hidden=_by_visibility,
    ),
    _ACTIVITY,
    replace(_ACTIVITY, marks="actor object=http"),
    replace(_ACTIVITY, marks="attributedTo content"),
    Shape(
        "YouTube comments",
        "snippet.textOriginal|snippet.textDisplay",
        {
            "id": "id",
            "text": lambda comment: (
                at(comment, "snippet.textOriginal") or _plain(at(comment, "snippet.textDisplay"))
            ),
            "created_at": "snippet.publishedAt",
            "username": "snippet.authorDisplayName",
            "video_id": "snippet.videoId",
            "reply_to": "snippet.parentId",
            "like_count": "snippet.likeCount",
        },
    ),
    Shape(
        "Instagram",
        "edge_media_to_caption",
        {
            "id": "id",
            "text": "edge_media_to_caption.edges.0.node.text",
            "created_at": "taken_at_timestamp|date",
            "username": "owner.username|owner.id",
            "like_count": "edge_liked_by.count|edge_media_preview_like.count",
        },
        rest_except=("taken_at_timestamp", "date"),
    ),
    Shape(
        "Instagram download",
        "media.0.creation_timestamp",
        {
            "text": lambda post: post.get("title") or at(post, "media.0.title"),
            "created_at": "creation_timestamp|media.0.creation_timestamp",
        },
    ),
    Shape(
        "Meta Ad Library",
        "ad_creation_time|ad_creative_bodies id",
        {
            "text": "ad_creative_bodies.0|ad_creative_body",
            "date": "ad_creation_time|ad_delivery_start_time",
        },
        rest_except=("ad_creation_time", "ad_creative_body"),
    ),
    Shape(
        "Guardian API",
        "webPublicationDate webTitle",
        {
            "id": "id",
            "text": _guardian_text,
            "date": "webPublicationDate",
            "outlet": lambda result: at(result, "fields.publication|publication") or "The Guardian",
            "headline": "fields.headline|headline|webTitle",
            "section": "sectionName",
            "byline": "fields.byline|byline",
            "lang": "fields.lang|lang",
            "url": "webUrl",
        },
        without_text="no body; ask the API for show-fields=body",
    ),
)
_KEYS = frozenset().union(*(shape.keys for shape in SHAPES))


def shape_of(value: Any) -> Shape | None:
    if not isinstance(value, dict) or _KEYS.isdisjoint(value):
        return None
    likely = _with_keys(_KEYS.intersection(value))
    return next((shape for shape in likely if shape.matches(value)), None)


@cache
def _with_keys(keys: frozenset[str]) -> list[Shape]:
    return [shape for shape in SHAPES if shape.keys & keys]
