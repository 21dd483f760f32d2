"""The one error that users are meant to see."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType

_as_flags = False  # Not a ContextVar, since worker threads raise errors too.
_prefix = ContextVar("prefix", default="")


class ClaimscopeError(Exception):
    """A problem the user can fix. The message is one line: what is wrong and what to do."""


def option(keyword: str, value: object = ...) -> str:
    """An option as the user would write it, for a message.

    >>> option("keep_all"), option("stance", False), option("reduce", "umap")
    ('`keep_all`', 'stance=False', "reduce='umap'")
    >>> with naming_flags():
    ...     option("keep_all"), option("stance", False), option("reduce", "umap")
    ('--keep-all', '--no-stance', '--reduce umap')
    """
    keyword = _prefix.get() + keyword
    if not _as_flags:
        return f"`{keyword}`" if value is ... else f"{keyword}={value!r}"
    flag = keyword.replace("_", "-")
    if value is False:
        return f"--no-{flag}"
    return f"--{flag}" if value is ... or value is True else f"--{flag} {value}"


@contextmanager
def naming_flags() -> Iterator[None]:
    """Inside this block, messages name the command line's flags."""
    global _as_flags
    before, _as_flags = _as_flags, True
    try:
        yield
    finally:
        _as_flags = before


@contextmanager
def prefixing_options(prefix: str) -> Iterator[None]:
    """Inside this block, messages put a prefix such as ``posts_`` on each option."""
    with _prefix.set(prefix):
        yield


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ClaimscopeError(
            f"{purpose} needs the '{extra}' extra. "
            f'In the claimscope folder, run: pip install ".[{extra}]"'
        ) from error
