"""Tokens, stems and a model's subword pieces."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

import polars as pl

from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.corpus.writers import check_output, write_table
from claimscope.errors import ClaimscopeError
from claimscope.nlp.text.batches import text_batches
from claimscope.nlp.text.options import TokenOptions
from claimscope.nlp.text.stems import stem_words
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.text.token_table import token_table
from claimscope.options import with_options
from claimscope.toolkit.options import SubwordOptions


@with_options
def tokens(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    subwords: SubwordOptions,
    splitting: TokenOptions,
    reading: TextOptions,
) -> pl.DataFrame:
    """A row per token: ``id``, ``position``, ``token``, ``start``, ``end``, ``kind``, ``term``.

    ``token`` is ``text[start:end]``, and ``term`` is what would be counted: in lower case, and
    stemmed if asked. With ``pieces`` or ``encoder``, the rows are that model's subword pieces.

    >>> tokens(["Dr. Ng's mice ran."], stem="english")["term"].to_list()
    ['dr.', 'ng', 'mice', 'ran', '.']
    """
    if output is not None:
        check_output(output)
    rules, by_model = TermRules(splitting), subwords.pieces or subwords.encoder
    if by_model and rules.record() != TermRules(TokenOptions()).record():
        raise ClaimscopeError("A model cuts its own pieces, so the options for words do not apply.")
    texts = read_texts(source, reading)
    found = (
        _subword_tokens(texts["text"], subwords.encoder)
        if by_model
        else token_table(texts["text"], rules)
    )
    place = pl.int_range(1, pl.len() + 1, dtype=pl.UInt32)
    first = pl.when(pl.col("row").diff().ne_missing(0)).then(place).forward_fill()
    table = found.select(
        texts["id"].gather(found["row"]), (place - first + 1).alias("position"), pl.exclude("row")
    )
    if output is not None:
        write_table(table, Path(output))
    return table


def stem(
    words: Iterable[str],
    algorithm: str = "porter",
    exceptions: str | PathLike[str] | Mapping[str, str] | None = None,
) -> list[str]:
    """The stem of each word, taken as it is. The arguments are as ``stem`` and ``stem_exceptions``.

    >>> stem(["running", "mice"], exceptions="irregular")
    ['run', 'mous']
    """
    rules = TermRules(TokenOptions(stem=algorithm, stem_exceptions=exceptions))
    listed = pl.Series([words] if isinstance(words, str) else list(words), dtype=pl.String)
    return stem_words(listed, algorithm, rules.exceptions).to_list()


def _subword_tokens(texts: pl.Series, encoder: str | PathLike[str] | None) -> pl.DataFrame:
    from claimscope.encoders.names import DEFAULT_ENCODER
    from claimscope.transformer.hub import ModelFiles
    from claimscope.transformer.tokenizer import load_tokenizer

    tokenizer = load_tokenizer(ModelFiles(encoder or DEFAULT_ENCODER))
    numbers = dict.fromkeys(("row", "start", "end", "piece_id"), pl.UInt32)
    schema = {"token": pl.String, "piece": pl.String, **numbers}
    tables, first_row = [], 0
    for batch in map(pl.Series.to_list, text_batches(texts)):
        encodings = tokenizer.encode_batch(batch, add_special_tokens=False)
        rows = [
            (text[start:end], piece, row, start, end, piece_id)
            for row, (text, found) in enumerate(zip(batch, encodings, strict=True), first_row)
            for piece, piece_id, (start, end) in zip(
                found.tokens, found.ids, found.offsets, strict=True
            )
        ]
        tables.append(pl.DataFrame(rows, schema, orient="row"))
        first_row += len(batch)
    return pl.concat(tables).select("row", "token", "start", "end", "piece", "piece_id")
