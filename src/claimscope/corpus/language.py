"""Tell which language a text is in."""

from collections.abc import Iterable

import polars as pl

_NOT_LANGUAGE = r"https?://\S+|www\.\S+|[@#]\w+|&\w+;|^RT\b"


def detect_languages(texts: Iterable[str]) -> list[str | None]:
    """An ISO 639-1 code for each text, or None where it is too short or mixed to tell."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    words = pl.Series(list(texts), dtype=pl.String).fill_null("").str.slice(0, 500)
    guesses = map(identifier.classify, words.str.replace_all(_NOT_LANGUAGE, " "))
    return [code if chance > 0.9 and len(code) == 2 else None for code, chance in guesses]
