"""What a column's name suggests that it holds."""

import re
from functools import cache, lru_cache

from claimscope.corpus.columns import plain_name

ROLES = ("id", "text", "date", "group")
# Starts the name of a field that a record takes from the page or thread around it.
OUTER = "outer."
# Keys for one text, so that a list under them can only be its pieces.
ONE_TEXT = ("text", "full_text", "body", "content", "message")

SUMMARIES = "description desc abstract summary snippet excerpt hlead"
_OUTLETS = "outlet newspaper publication medianame mediumname sourcename sourcetitle pubtitle"
_OUTLETS += " medium media medio"
_SOURCES = "source quelle zeitung journal fuente fonte bron"
_TITLES = "title titel titre título titolo titular 标题"
_HANDLES = "screenname userscreenname username authorusername handle authorhandle account acct"
ACCOUNT_NAMES = ("account", *_HANDLES.split(), "author", "user", "authorid", "userid", "useridstr")

# Tiers, best first. A later tier is tried only when the earlier ones have nothing that fits,
# and two different columns in one tier are a question for the researcher. A name with a star
# is that word among others, as in `article_content`.
TIERS: dict[str, tuple[str, ...]] = {
    "text": (
        "fulltext bodytext",
        "text texts tweet tweets tweettext tweetcontent post posts posttext postcontent body "
        "content rawcontent message article articles articletext articlebody maintext selftext "
        "texte texto testo tekst volltext inhalt contenu contenido cuerpo 正文 微博正文",
        "comment commenttext sentence sentences passage paragraph document speech transcript "
        "story review response caption argument statement claim status",
        "*text *body *content *message *comment *caption",
        SUMMARIES,
        "*description",
        f"headline {_TITLES}",
    ),
    "id": (
        "idstr",
        "id",
        "statusid tweetid postid articleid docid documentid textid messageid commentid",
        "uri guid uuid",
        "responseid itemid",
    ),
    "date": (
        "date createdat datetime timestamp published publishedat publisheddate publishdate "
        "publicationdate pubdate datepublished webpublicationdate created createdutc createdtime "
        "createddate creationdate datecreated postdate posted postedat postcreated tweetdate "
        "posttimestamp tweetcreated tweetcreatedat datum fecha",
        "day time",
        "month",
        "year",
    ),
    "group": (
        "group",
        f"{_OUTLETS} publisher",
        _HANDLES,
        "author authorname user organisation organization speaker speakername autor auteur "
        "influencer 作者 用户昵称",
        "pagename channel subreddit organisationname organizationname",
        _SOURCES,
        "party partei parti partido partito partij",
        "authorid userid sourceid",
        "candidate politician mp legislator senator participant interviewee name key",
    ),
    "headline": ("headline", f"{_TITLES} webtitle heading head"),
}
# Beside a headline, `source` is the outlet and `author` a journalist. Beside a tweet, `source`
# is the app that sent it. A publisher may own several outlets.
TIERS["news group"] = ("group", _OUTLETS, f"{_SOURCES} publisher", "domain site hostname")
TIERS["news group"] += TIERS["group"][2:]

# Things that a record points to or contains. Their texts, dates and authors are not its own.
_OTHER_THINGS = re.compile(
    r"quoted?|retweet(ed)?|repost(ed)?|reblog|shared|forwarded|fwd|parent|reply|referenced?|pinned"
    r"|related|include[sd]|entities|tags|(mention|hashtag|attachment|image|photo|thumbnail|link|url"
    r"|embed|reaction|error|translation|block|file|sticker|label|topic|keyword)s?|categor(y|ies)"
    r"|(multi)?media|music|place|location|card|poll|sponsor|alt|query|search|comments|replies|accessibility"
    r"|annotations|spans|tokens|examples"
)
# What researchers write beside a text, and what authors say of themselves.
_ASIDES = {"note", "notes", "memo", "coder", "coding", "annotator", "rater", "reviewer", "bio"}
_OWNERS = {
    **dict.fromkeys(("author", "user", "owner", "creator", "sender", "from"), "author"),
    **dict.fromkeys(("account", "profile", "poster", "speaker", "byline"), "author"),
    **dict.fromkeys(("source", "outlet", "publisher", "publication", "site"), "source"),
    **dict.fromkeys(("channel", "page", "chat", "community"), "channel"),
}
_NAME = ("", "name", "displayname", "fullname", "realname", "nickname", "title")
_HANDLE = ("username", "screenname", "handle", "uniqueid", "login", "acct")
# From an owner and what is said of it, as in `ownerUsername`, to the name that our tiers use.
_OWNED = {
    **{("author", word): "authorname" for word in _NAME[:-1]},
    **{("author", word): "authorhandle" for word in _HANDLE},
    **{("source", word): "sourcename" for word in (*_NAME[1:], "publisher")},
    **{("channel", word): "channel" for word in _NAME[1:] + _HANDLE},
    ("source", "domain"): "domain",
    ("source", "id"): "sourceid",
    ("author", "user"): "authorhandle",
    ("author", "id"): "authorid",
}
# The same where letter case does not part the words, as in `SENDERSCREENNAME`.
_RUN_TOGETHER = {
    word + rest: name
    for word, owner in _OWNERS.items()
    for (whose, rest), name in _OWNED.items()
    if whose == owner and rest
}
_FILLERS = {"meta", "info", "details", "data", "value", "rendered", "main", "$date", "$oid", "$t"}
_FILLERS |= {"$numberLong", "attributes", "div"}
_POSTS = ("post", "comment", "tweet", "message", "article")


@cache
def usual_names(*roles: str) -> frozenset[str]:
    names = (name for role in roles for tier in TIERS[role] for name in tier.split())
    return frozenset(name for name in names if name[0] != "*")


@lru_cache(maxsize=2**14)
def words(name: str) -> tuple[str, ...]:
    """
    >>> words("authorMeta.screen_name")
    ('author', 'meta', 'screen', 'name')
    """
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


@lru_cache(maxsize=2**14)
def is_other_thing(name: str) -> bool:
    is_in_list = re.search(r"[./]\d+([./]|$)", name) is not None
    return is_in_list or any(map(_OTHER_THINGS.fullmatch, words(name)))


@lru_cache(maxsize=2**14)
def is_about_another(name: str) -> bool:
    """Whether a field describes something other than its record, if only the record's author."""
    return is_other_thing(name) or any(w.removesuffix("s") in _OWNERS for w in words(name))


def is_aside(name: str) -> bool:
    said = words(name.rpartition(".")[2])
    return not _ASIDES.isdisjoint(said) and len(said) < 4 and "text" not in said


@lru_cache(maxsize=2**16)
def rank(column: str, role: str) -> tuple[int, int, int] | None:
    """How well a name suggests a role: its tier, its depth, and its place in the tier."""
    found = [
        (tier, depth, names.index(name))
        for name, depth in _readings(column.removeprefix(OUTER), role.endswith("group"))
        for tier, names in enumerate(map(str.split, TIERS[role]))
        if name in names
    ]
    if not found:
        # `newspaper_name` is as good as `newspaper`, but `group_name` is a platform's group.
        stem = re.sub("(?i)[ _]?name$", "", column)
        is_stem = role.endswith("group") and stem != column and plain_name(stem) != "group"
        return rank(stem, role) if is_stem and stem else None
    tier, depth, place = min(found)
    if role == "text" and depth > 1:  # An inner full_text is there for only some records.
        tier = max(tier, 1)
    return tier + len(TIERS[role]) * column.startswith(OUTER), depth, place


def _readings(column: str, for_group: bool) -> list[tuple[str, int]]:
    """The whole name, and what its parts say: `snippet.publishedAt` is a `publishedat`."""
    parts = re.split(r"[./]", column)
    depth = len(parts)
    while parts[1:] and parts[-1] in _FILLERS:
        parts.pop()
    found = [(plain_name(column), 0)]
    if not is_about_another(".".join(parts[:-1])) and parts[-1] != "name":
        found.append((plain_name(parts[-1]), depth))
    if not is_about_another(column):
        last = words(parts[-1])
        found += [(f"*{word}", depth) for word in last[:1] + last[-1:]]
    if for_group and not is_other_thing(column):
        found.append((_RUN_TOGETHER.get(plain_name(column), ""), depth))
        said = [word for word in words(".".join(parts)) if word not in _FILLERS]
        for place, word in enumerate(said):
            rest = "".join(said[place + 1 :])
            rest = plain_name(parts[-1]) if plain_name(parts[-1]) in _HANDLE else rest
            # An owner's word that ends a longer name, as in `verified_user`, names nobody.
            is_whole = rest or plain_name(parts[-1]).removesuffix(word) in ("", *_POSTS)
            if is_whole and (_OWNERS.get(word), rest) in _OWNED:
                found.append((_OWNED[_OWNERS[word], rest], depth))
    return found
