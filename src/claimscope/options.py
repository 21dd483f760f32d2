"""Keyword options shared by the Python functions and the command line.

A group of options is a frozen dataclass whose fields are ``Annotated[type, "help"]``. Its
module imports nothing heavy, because ``--help`` loads it.
"""

from dataclasses import fields
from difflib import get_close_matches
from typing import Any, TypeVar

from claimscope.errors import ClaimscopeError

Group = TypeVar("Group")


def take_options(options: dict[str, Any], group: type[Group], prefix: str = "") -> Group:
    """Remove the group's keywords from ``options`` and build the group from them."""
    names = [field.name for field in fields(group)]  # type: ignore[arg-type]
    return group(**{name: options.pop(prefix + name) for name in names if prefix + name in options})


def refuse_unknown(options: dict[str, Any], *groups: type) -> None:
    """Fail on any keyword that ``take_options`` has left over."""
    known = [field.name for group in groups for field in fields(group)]
    for name in options:
        hint = "".join(f" Did you mean '{near}'?" for near in get_close_matches(name, known, 1))
        raise ClaimscopeError(f"There is no option '{name}'.{hint}")
