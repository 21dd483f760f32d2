"""Tweets as the APIs, twarc and the account archive give them, whole and unescaped."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from claimscope.corpus.inputs import PROBLEM

Record = dict[str, Any]

_V2_ONLY = {
    "edit_history_tweet_ids",
    "referenced_tweets",
    "public_metrics",
    "note_tweet",
    "__twarc",
}
_USED = {"full_text", "favorite_count", "in_reply_to_status_id", "quoted_status_id", "truncated"}


def _unescaped(text: str) -> str:
    """Twitter escapes just these three, so a written "&copy" must stay as it is."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _retweet(own_text: str, author: str | None, whole_text: str) -> str:
    prefix = re.match(r"RT @\w+: ", own_text)
    return (prefix[0] if prefix else f"RT @{author}: " if author else "") + whole_text


def _text_1(tweet: Record) -> str:
    long = (tweet.get("extended_tweet") or {}).get("full_text")
    return str(long or _note(tweet) or tweet.get("full_text") or tweet.get("text") or "")


def _note(tweet: Record) -> str | None:
    note = tweet.get("note_tweet")
    return note.get("text") if isinstance(note, dict) else None


def version_1(tweet: Record) -> list[Record] | None:
    user = tweet.get("user")
    has_author = isinstance(user, dict) and "screen_name" in user and "created_at" in tweet
    if not (("id_str" in tweet or has_author) and ("text" in tweet or "full_text" in tweet)):
        return None
    text, original = _text_1(tweet), tweet.get("retweeted_status") or {}
    if original:
        author = (original.get("user") or {}).get("screen_name")
        text = _retweet(text, author, _text_1(original))
    user = user if isinstance(user, dict) else {"screen_name": user}
    row = {
        "id": tweet.get("id_str") or tweet.get("id"),
        "text": _unescaped(text),
        "created_at": tweet.get("created_at"),
        "username": user.get("screen_name"),
        "author_id": user.get("id_str"),
        "lang": tweet.get("lang"),
        "retweet_of": original.get("id_str"),
        "reply_to": tweet.get("in_reply_to_status_id_str"),
        "quote_of": tweet.get("quoted_status_id_str"),
        "like_count": _count(tweet.get("favorite_count")),
        "retweet_count": _count(tweet.get("retweet_count")),
    }
    return [_with_the_rest(row, tweet)]


def _with_the_rest(row: Record, tweet: Record) -> Record:
    """Keep the other plain fields, which may be a researcher's own."""
    for name, value in tweet.items():
        is_plain = isinstance(value, str | int | float) and not name.endswith("_str")
        if is_plain and row.get(name) is None and name not in _USED:
            row[name] = value
    return row


def _count(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.isdecimal() else value


def version_2(record: Record) -> Iterator[Record] | None:
    if "text" in record:
        is_tweet = "id" in record and not _V2_ONLY.isdisjoint(record)
        return iter([_tweet_2(record, {}, {})]) if is_tweet else None
    data, meta = record.get("data"), record.get("meta")
    tweets = data if isinstance(data, list) else [] if data is None else [data]
    is_page = "includes" in record or "__twarc" in record or "matching_rules" in record
    is_page |= isinstance(meta, dict) and "result_count" in meta
    is_page |= any(isinstance(t, dict) and not _V2_ONLY.isdisjoint(t) for t in tweets[:1])
    is_page |= bool(tweets) and "errors" in record
    if not is_page or not all(isinstance(tweet, dict) and "id" in tweet for tweet in tweets):
        return None
    return _page(record, tweets)


def _page(page: Record, tweets: list[Record]) -> Iterator[Record]:
    included = page.get("includes") or {}
    users = {user["id"]: user for user in included.get("users", ())}
    others = {tweet["id"]: tweet for tweet in [*tweets, *included.get("tweets", ())]}
    for tweet in tweets:
        yield _tweet_2(tweet, users, others)
    errors = page.get("errors") or ()
    # Beside posts, most errors are about a mentioned account or quoted post, and cost no row.
    for error in errors:
        if not tweets or error.get("parameter") in ("id", "ids"):
            yield {PROBLEM: "error record", "error": error.get("detail") or error}


def _tweet_2(tweet: Record, users: Record, others: Record) -> Record:
    def username(post: Record) -> Any:
        author = post.get("author") or users.get(post.get("author_id", ""), {})
        return author.get("username") if isinstance(author, dict) else author

    linked = {link["type"]: link for link in tweet.get("referenced_tweets") or ()}
    text = _note(tweet) or tweet["text"]
    if link := linked.get("retweeted"):
        original = others.get(link["id"], link)
        if whole := _note(original) or original.get("text"):
            text = _retweet(text, username(original), whole)
    counts = tweet.get("public_metrics") or {}
    row = {
        "id": tweet["id"],
        "text": _unescaped(text),
        "created_at": tweet.get("created_at"),
        "username": username(tweet),
        "author_id": tweet.get("author_id"),
        "lang": tweet.get("lang"),
        "retweet_of": linked.get("retweeted", {}).get("id"),
        "reply_to": linked.get("replied_to", {}).get("id"),
        "quote_of": linked.get("quoted", {}).get("id"),
        "conversation_id": tweet.get("conversation_id"),
        **{name: counts.get(name) for name in ("like_count", "retweet_count", "reply_count")},
    }
    return _with_the_rest(row, tweet)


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
        if self._long_texts and "…" in (text := _text_1(tweet)):
            second = int(datetime.strptime(tweet["created_at"], "%a %b %d %X %z %Y").timestamp())
            mentions = re.match(r"(@\w+ )*", text)[0]  # type: ignore[index]
            opening = _unescaped(text[len(mentions) :]).partition("http")[0][:30]
            for near in range(second - 2, second + 3):
                for whole in self._long_texts.get(near, ()):
                    if opening in whole[: len(mentions) + 30]:
                        tweet["full_text"] = whole if whole.startswith("@") else mentions + whole
        return tweet
