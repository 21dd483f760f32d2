"""What the names of the files in a folder or archive say about them."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

_PACKING_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
_CLUTTER = re.compile(r"(^|/)(\.[^/.]|~\$|__MACOSX/|thumbs\.db$|desktop\.ini$)", re.IGNORECASE)
_X_ARCHIVE_POSTS = re.compile(r"(^|/)tweets?(-part\d+)?\.js$")
X_ARCHIVE_ACCOUNT, X_ARCHIVE_LONG_POSTS = "account.js", "note-tweet.js"


def is_clutter(name: str) -> bool:
    """Hidden files, the lock files of Word and Excel, and what macOS and Windows leave about."""
    return _CLUTTER.search(name) is not None


def wanted(names: Iterable[str]) -> list[str]:
    """The names to read, in order.

    Of an X account archive only the posts are read: the rest includes private messages.
    """
    kept = {name for name in names if not is_clutter(name)}
    posts = {name for name in kept if _X_ARCHIVE_POSTS.search(name)}
    for post in map(PurePosixPath, posts):
        if str(post.with_name(X_ARCHIVE_ACCOUNT)) in kept:
            top = post.parent.parent if post.parent.name == "data" else post.parent
            kept = {name for name in kept if not PurePosixPath(name).is_relative_to(top)}
    return sorted(kept | posts, key=natural_order)


def natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts part2 before part10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def suffix_of(name: str) -> str:
    """The extension in lower case, looking past .gz and the like."""
    path = PurePosixPath(name.lower())
    while path.suffix in _PACKING_SUFFIXES:
        path = path.with_suffix("")
    return path.suffix
