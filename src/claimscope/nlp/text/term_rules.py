"""From tokens to terms: case, stop words and stems."""

import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from claimscope.corpus.cells import plain_letters
from claimscope.corpus.decoding import whole_text
from claimscope.corpus.inputs import Request
from claimscope.corpus.options import TextOptions
from claimscope.corpus.sources import input_files
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.text.cleaning import unescape
from claimscope.nlp.text.options import TermOptions
from claimscope.nlp.text.stems import irregular_forms, stem_words
from claimscope.nlp.text.stop_words import STOP_WORDS
from claimscope.nlp.text.tokens import token_kinds

_SPELLINGS = {"’": "'", "‐": "-", "‑": "-", "\u00ad": "", "\ufe0f": "", "i\u0307": "i"}


class TermRules:
    """``TermOptions`` with its files read and its names checked."""

    def __init__(self, options: TermOptions) -> None:
        if options.stem_exceptions and not options.stem:
            raise ClaimscopeError(
                f"Stem exceptions need a stemmer. Add {option('stem', 'porter')} or english."
            )
        self.options = options
        self.ngram_sizes = options.ngram_sizes()
        self.dropped_kinds = options.dropped_kinds()
        self.stop_words = _stop_words(options)
        self.exceptions = _exceptions(options)
        self.tokenizer = _tokenizer(options)

    def terms(self, tokens: pl.Series) -> pl.DataFrame:
        """For each token: ``kind``, ``term`` (null if left out), and whether it ``ends_ngram``.

        An n-gram reaches over a stop word, but not over punctuation or a dropped kind.
        """
        options = self.options
        kinds = token_kinds(tokens)
        plain = plain_letters(tokens)
        folded = _respell(plain.str.to_lowercase())
        terms = folded if options.lowercase else _respell(plain)
        cased = kinds.is_in(["link", "emoticon"]).arg_true()
        terms = terms.clone().scatter(cased, tokens[cased])
        escaped = tokens.str.starts_with("&").arg_true()
        terms = terms.scatter(escaped, unescape(tokens[escaped]))
        is_word = kinds == "word"
        dropped = kinds.is_in([] if self.tokenizer and not options.drop else self.dropped_kinds)
        skipped = folded.is_in(self.stop_words) | (terms == "")
        if options.min_length > 1:
            # A single ideograph or Hangul syllable can be a whole word.
            alphabetic = ~terms.str.contains(r"[\p{Han}\p{Hangul}]")
            skipped |= is_word & alphabetic & (terms.str.len_chars() < options.min_length)
        if options.stem:
            words = is_word.arg_true()
            terms = terms.scatter(words, stem_words(terms[words], options.stem, self.exceptions))
        return pl.DataFrame({"kind": kinds, "term": terms, "ends_ngram": dropped}).with_columns(
            term=pl.when(~(dropped | skipped)).then("term")
        )

    def record(self) -> dict[str, Any]:
        """The options as JSON, with word lists written out so that no other file is needed."""
        whole = replace(
            self.options,
            drop=self.options.drop and self.dropped_kinds,
            stop_words=self.stop_words,
            stem_exceptions=self.exceptions,
            ngrams=f"{self.ngram_sizes[0]}-{self.ngram_sizes[-1]}",
            tokenizer=None,
        )
        stored = {field.name: getattr(whole, field.name) for field in fields(TermOptions)}
        # Opening a stored file must never import code, so only the fact is kept.
        return stored | {"tokenizer": self.tokenizer is not None}

    @classmethod
    def from_record(
        cls, record: dict[str, Any], tokenizer: Callable[[str], Iterable[str]] | str | None = None
    ) -> TermRules:
        if record["tokenizer"] and tokenizer is None:
            raise ClaimscopeError(
                "These terms were made with your own tokenizer, which is not stored. "
                "Give it again as the tokenizer option."
            )
        return cls(replace(TermOptions(**record), tokenizer=tokenizer))


def _respell(tokens: pl.Series) -> pl.Series:
    """One spelling for characters that can be typed in several ways."""
    rows = (tokens.str.len_bytes() != tokens.str.len_chars()).arg_true()
    respelled = tokens[rows].str.replace_many(_SPELLINGS).str.normalize("NFC")
    return tokens.clone().scatter(rows, respelled)


def _stop_words(options: TermOptions) -> list[str]:
    given = options.stop_words
    if not given or str(given).lower() == "none":
        return []
    if str(given).lower() == "english":
        return sorted(STOP_WORDS)
    if isinstance(given, str | PathLike):
        given = _read_words(Path(given).expanduser())
    return sorted(set(_respell(pl.Series(list(given), dtype=pl.String).str.to_lowercase())))


def _read_words(path: Path) -> list[str]:
    if not path.is_file():
        raise ClaimscopeError(f"Stop words must be english, none or a file; {path} is no file.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".docx", ".rtf"):
        raise ClaimscopeError(f"{path} is not plain text. Save the stop words as text or CSV.")
    request = Request(TextOptions(), (), any_table=True)
    text = " ".join(whole_text(file, request) for file in input_files([path]))
    # In Snowball's lists, a comment follows a bar.
    return re.sub(r'\|.*|[,;"]', " ", text).split()


def _exceptions(options: TermOptions) -> dict[str, str]:
    given = options.stem_exceptions
    if not given or not options.stem:
        return {}
    if isinstance(given, Mapping):
        return {word.lower(): stem for word, stem in given.items()}
    table: dict[str, str] = {}
    for source in [str(given)] if Path(given).is_file() else str(given).split(","):
        table |= irregular_forms(options.stem) if source == "irregular" else _read_stems(source)
    return table


def _read_stems(source: str) -> dict[str, str]:
    from claimscope.corpus.tables import read_table

    table = read_table(source.strip(), ("word", "stem"), typed=False)
    if not {"word", "stem"} <= set(table.columns):
        raise ClaimscopeError(f"{source} needs the columns word and stem, named in its first row.")
    pairs = table.select(pl.col("word", "stem").str.strip_chars()).drop_nulls()
    return dict(zip(_respell(pairs["word"].str.to_lowercase()), pairs["stem"], strict=True))


def _tokenizer(options: TermOptions) -> Callable[[str], Iterable[str]] | None:
    if not isinstance(options.tokenizer, str):
        return options.tokenizer
    try:
        function: Callable[[str], Iterable[str]] = pkgutil.resolve_name(options.tokenizer)
    except (ImportError, AttributeError, ValueError) as error:
        raise ClaimscopeError(
            f"Cannot load the tokenizer '{options.tokenizer}': {error}. Give module:function."
        ) from error
    if not callable(function):
        raise ClaimscopeError(f"'{options.tokenizer}' is no function. Name one as module:function.")
    return function
