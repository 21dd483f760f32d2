"""A passage and a claim as the shipped stance model reads them, in training and in use."""

import re

_HEADLINE_CHARACTERS = 110
_TAG = re.compile(r"[#@]\w+")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])|_")


def in_context(passage: str, headline: str | None) -> str:
    """The headline tells the model what "the plan" or "he" means."""
    return f"[{headline[:_HEADLINE_CHARACTERS]}] {passage}" if headline else passage


def as_read(text: str) -> str:
    """In lower case, so that capitals change no verdict, and with hashtags as their words."""
    return _TAG.sub(lambda tag: _WORD_START.sub(" ", tag[0]), text).lower()


def claim_as_read(claim: str) -> str:
    """A model would learn from its training claims to read meaning into a final full stop."""
    return as_read(claim).rstrip(".! ")
