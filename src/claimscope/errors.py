"""The one error that users are meant to see."""

import importlib
from types import ModuleType


class ClaimscopeError(Exception):
    """A problem the user can fix. The message is one line: what is wrong and what to do."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ClaimscopeError(
            f"{purpose} needs the '{extra}' extra. "
            f'In the claimscope folder, run: pip install ".[{extra}]"'
        ) from error
