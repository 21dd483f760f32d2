"""Showing users' text in a terminal."""

import re

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def printable(text: object) -> str:
    """One line, without the control characters that a terminal would obey."""
    return _CONTROLS.sub(" ", str(text)).strip()
