"""What the names of the files in a folder or archive say about them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

_PACKING_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
_CLUTTER = re.compile(r"(^|/)(\.[^/.]|~\$|__MACOSX/|thumbs\.db$|desktop\.ini$)", re.IGNORECASE)


@dataclass(frozen=True)
class _Bundle:
    """An export of many files, of which only some hold its posts. Patterns are for whole names."""

    posts: str  # Its group `top` is the export's folder.
    mark: str  # A file that shows what the folder is. This and the companions expand ``posts``.
    rest: str  # The export's other files, from its folder.
    companions: tuple[str, ...] = ()  # Files beside the posts that complete them.


_TOP = r"(?P<top>(?:.*/)??)"
_SLACK_PRIVATE = r"(?:D[A-Z\d]{8,}|mpdm-[^/]+)/"  # The folders of direct messages.
_BUNDLES = (
    # An X archive, the rest of which includes private messages.
    _Bundle(
        _TOP + r"(?P<data>(?:data/)?)tweets?(-part\d+)?\.js",
        r"\g<top>\g<data>account.js",
        ".*",
        ("account.js", "note-tweet.js"),
    ),
    _Bundle(
        _TOP + r"outbox\.json",
        r"\g<top>actor.json",
        r"(actor|likes|bookmarks)\.json|(avatar|header)\.\w+|media_attachments/.*",
    ),
    # A download of a Facebook or Instagram account, which has private messages too.
    _Bundle(
        _TOP + r"your_(facebook|instagram)_activity/\w+/(your_posts\w*|posts_\d+)\.json",
        r"\g<0>",
        r"(your_\w+_activity|\w+_information|apps_and_websites\w+|connections|preferences|media)/.*",
    ),
    # academictwitteR, which keeps the users and the tweets that are referred to apart.
    _Bundle(
        _TOP + r"data_(?P<page>\d*)\.json",
        r"\g<top>users_\g<page>.json",
        r"(users|errors)_\d*\.json|data_\.json|query",
        (r"users_\g<page>.json",),
    ),
    # Slack, which has a folder for each channel and a file for each day.
    _Bundle(
        _TOP + rf"(?!{_SLACK_PRIVATE})[^/]+/" + r"\d{4}-\d\d-\d\d\.json",
        r"\g<top>channels.json",
        r"((org_)?users|channels|groups|dms|mpims|canvases|lists|\w+_(logs|conversations|transcripts))"
        rf"\.json|{_SLACK_PRIVATE}.*",
    ),
)


def is_clutter(name: str) -> bool:
    """Hidden files, the lock files of Word and Excel, and what macOS and Windows leave about."""
    return _CLUTTER.search(name) is not None


def wanted(names: Iterable[str]) -> list[str]:
    """The names to read, in order."""
    kept = {name for name in names if not is_clutter(name)}
    return sorted(kept - beside_posts(kept), key=natural_order)


def beside_posts(names: set[str]) -> set[str]:
    """The files that belong to an export and hold none of its posts."""
    found: set[str] = set()
    for bundle in _BUNDLES:
        posts = {name: match for name in names if (match := re.fullmatch(bundle.posts, name))}
        for top in {match["top"] for match in posts.values() if match.expand(bundle.mark) in names}:
            rest = re.compile(f"{re.escape(top)}(?:{bundle.rest})")
            found.update(filter(rest.fullmatch, names - posts.keys()))
    return found


def companions(name: str) -> list[str]:
    """The names of the files that may lie beside a file of posts and complete them."""
    matches = ((bundle, re.fullmatch(bundle.posts, name)) for bundle in _BUNDLES)
    return [match.expand(each) for bundle, match in matches if match for each in bundle.companions]


def natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts part2 before part10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def suffix_of(name: str) -> str:
    """The extension in lower case, looking past .gz and the like."""
    path = PurePosixPath(name.lower())
    while path.suffix in _PACKING_SUFFIXES:
        path = path.with_suffix("")
    return path.suffix
