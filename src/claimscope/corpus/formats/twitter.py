"""Tweets as the APIs, the website and the account archive give them, whole and unescaped."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from claimscope.corpus.formats.shapes import Record, Shape, at
from claimscope.corpus.inputs import ERROR, PROBLEM

_TEXT = "extended_tweet.full_text|note_tweet.text|note_post.text|full_text|text"
_LINKS = "referenced_tweets|referenced_posts"
_USED = {"full_text", "favorite_count", "in_reply_to_status_id", "quoted_status_id", "truncated"}


def _unescaped(text: str) -> str:
    """Twitter escapes just these three, so a written "&copy" must stay as it is."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _linked(tweet: Record, kind: str) -> Any:
    return next((link for link in at(tweet, _LINKS) or () if link["type"] in kind.split("|")), None)


def _original(tweet: Record) -> Any:
    return tweet.get("retweeted_status") or _linked(tweet, "retweeted|reposted")


def _username(tweet: Record) -> Any:
    name = at(tweet, "user.screen_name|author.username|user|author")
    return None if isinstance(name, dict) else name


def _text(tweet: Record) -> str:
    text, original = at(tweet, _TEXT) or "", _original(tweet)
    if whole := at(original, _TEXT):
        prefix, author = re.match(r"RT @\w+: ", text), _username(original)
        text = (prefix[0] if prefix else f"RT @{author}: " if author else "") + whole
    return _unescaped(text)


def _count(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.isdecimal() else value


class Included:
    """The users and tweets that API v2 sends apart from the tweets that were asked for."""

    def __init__(self, *includes: Any) -> None:
        self._users = {user["id"]: user for some in includes for user in at(some, "users") or ()}
        tweets = (tweet for some in includes for tweet in at(some, "tweets|posts") or ())
        self._tweets = {tweet["id"]: tweet for tweet in tweets}

    def _with_author(self, tweet: Record) -> Record:
        return tweet | {"author": tweet.get("author") or self._users.get(tweet.get("author_id"))}

    def completed(self, tweet: Record) -> Record:
        links = (self._tweets.get(link["id"], {}) | link for link in at(tweet, _LINKS) or ())
        return self._with_author(tweet) | {"referenced_tweets": list(map(self._with_author, links))}


def _page(page: Record) -> Iterator[Record]:
    data = page.get("data") or []
    tweets = data if isinstance(data, list) else [data]
    yield from map(Included({"tweets": tweets}, page.get("includes")).completed, tweets)
    # Beside posts, most errors are about a mentioned account or quoted post, and cost no row.
    for error in page.get("errors") or ():
        if not tweets or error.get("parameter") in ("id", "ids"):
            yield {PROBLEM: ERROR, "error": error.get("detail") or error}


def _from_website(tweet: Any) -> Any:
    """The website wraps a tweet of API v1.1, and keeps its author and long text outside."""
    if not (legacy := at(tweet, "legacy")):
        return None
    user = at(tweet, "core.user_results.result|user")
    original = at(legacy, "retweeted_status_result.result.tweet|retweeted_status_result.result")
    return legacy | {
        "id_str": at(tweet, "legacy.id_str|rest_id"),
        "user": {
            "screen_name": at(user, "core.screen_name|legacy.screen_name|screen_name"),
            "id_str": legacy.get("user_id_str"),
        },
        "note_tweet": at(tweet, "note_tweet.note_tweet_results.result"),
        "retweeted_status": _from_website(original),
    }


_VERSION_1 = Shape(
    "Twitter API v1.1",
    "id_str|user.screen_name id_str|created_at text|full_text",
    {
        "id": "id_str|id",
        "text": _text,
        "created_at": "created_at",
        "username": _username,
        "author_id": "user.id_str",
        "lang": "lang",
        "retweet_of": "retweeted_status.id_str",
        "reply_to": "in_reply_to_status_id_str",
        "quote_of": "quoted_status_id_str",
        "like_count": lambda tweet: _count(tweet.get("favorite_count")),
        "retweet_count": lambda tweet: _count(tweet.get("retweet_count")),
    },
    rest_except=_USED,
)
_VERSION_2 = Shape(
    "Twitter API v2",
    f"edit_history_tweet_ids|edit_history_post_ids|{_LINKS}|public_metrics|note_tweet|note_post"
    "|__twarc id text",
    {
        "id": "id",
        "text": _text,
        "created_at": "created_at",
        "username": _username,
        "author_id": "author_id",
        "lang": "lang",
        "retweet_of": lambda tweet: at(_original(tweet), "id"),
        "reply_to": lambda tweet: at(_linked(tweet, "replied_to"), "id"),
        "quote_of": lambda tweet: at(_linked(tweet, "quoted"), "id"),
        "conversation_id": "conversation_id",
        "like_count": "public_metrics.like_count",
        "retweet_count": "public_metrics.retweet_count|public_metrics.repost_count",
        "reply_count": "public_metrics.reply_count",
    },
    rest_except=_USED,
)
_PAGE = "includes|__twarc|matching_rules|meta.result_count|errors data.0.id|data.id"
SHAPES = (
    _VERSION_2,
    replace(_VERSION_2, marks=f"{_PAGE} data.0.text|data.text", posts=_page),
    replace(_VERSION_2, marks="meta.result_count=0", posts=_page),
    _VERSION_1,
    replace(
        _VERSION_1,
        name="X website",
        marks="legacy.full_text",
        posts=lambda tweet: [_from_website(tweet)],
    ),
)


class Archive:
    """What an account archive keeps apart from its tweets: the account's name, and long texts."""

    def __init__(self, accounts: list[Record], notes: list[Record]) -> None:
        account = accounts[0]["account"] if accounts else {}
        self._user = {"screen_name": account.get("username"), "id_str": account.get("accountId")}
        # A long text has no tweet id; it shares its tweet's time, to a second or so.
        self._long_texts: dict[int, list[str]] = {}
        for note in (record["noteTweet"] for record in notes):
            second = int(datetime.fromisoformat(note["createdAt"]).timestamp())
            self._long_texts.setdefault(second, []).append(note["core"]["text"])

    def completed(self, record: Record) -> Record:
        tweet = {"user": self._user, **record.get("tweet", record)}
        if self._long_texts and "…" in (text := at(tweet, _TEXT) or ""):
            second = int(datetime.strptime(tweet["created_at"], "%a %b %d %X %z %Y").timestamp())
            mentions = re.match(r"(@\w+ )*", text)[0]  # type: ignore[index]
            opening = _unescaped(text[len(mentions) :]).partition("http")[0][:30]
            for near in range(second - 2, second + 3):
                for whole in self._long_texts.get(near, ()):
                    if opening in whole[: len(mentions) + 30]:
                        tweet["full_text"] = whole if whole.startswith("@") else mentions + whole
        return tweet
