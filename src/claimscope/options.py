"""Keyword options shared by the Python functions and the command line.

A group of options is a frozen dataclass whose fields are ``Annotated[type, "help"]``. Its
module imports nothing heavy, because ``--help`` loads it.
"""

from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import Any, SupportsIndex, TypeVar

from claimscope.errors import ClaimscopeError, option

Group = TypeVar("Group")


def take_options[Group](options: dict[str, Any], group: type[Group], prefix: str = "") -> Group:
    """Remove the group's keywords from ``options`` and build the group from them."""
    names = [field.name for field in fields(group)]  # type: ignore[arg-type]
    return group(**{name: options.pop(prefix + name) for name in names if prefix + name in options})


def refuse_unknown(options: dict[str, Any], *groups: type) -> None:
    """Fail on any keyword that ``take_options`` has left over."""
    known = [field.name for group in groups for field in fields(group)]
    for name in options:
        hint = "".join(f" Did you mean '{near}'?" for near in get_close_matches(name, known, 1))
        raise ClaimscopeError(f"There is no option '{name}'.{hint}")


def settle_stages(
    group: object,
    stages: Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]],
    spellings: dict[str, str],
) -> None:
    """Give each swappable stage of a frozen group its standard name, or keep a user's object.

    ``stages`` has the names of each, the default first, and the methods that an object may have.
    """
    for name, (choices, methods) in stages.items():
        value = getattr(group, name)
        if value is None or isinstance(value, str):
            spelled = "".join(filter(str.isalnum, (choices[0] if value is None else value).lower()))
            if (spelled := spellings.get(spelled, spelled)) in choices:
                object.__setattr__(group, name, spelled)
                continue
        elif any(hasattr(value, method) for method in methods):
            continue
        raise ClaimscopeError(
            f"{option(name)} cannot be {recorded_value(value)!r}. "
            f"Choose from {', '.join(choices)}, or in Python pass an object with {methods[0]}()."
        )


def check_whole_numbers(group: object, **least: int) -> None:
    for name, smallest in least.items():
        value = getattr(group, name)
        if value is not None and (not isinstance(value, SupportsIndex) or int(value) < smallest):
            raise ClaimscopeError(
                f"{option(name)} must be a whole number from {smallest}, not {value!r}."
            )


def recorded_value(value: Any) -> Any:
    """An option as JSON can hold it: a user's own object goes by its name."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, SupportsIndex):
        return int(value)
    return getattr(value, "__name__", type(value).__name__)
