"""A vector for each use of a word, from the words around it."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import polars as pl

from claimscope.encoders.protocol import Vectors
from claimscope.errors import ClaimscopeError
from claimscope.nlp.text.batches import text_batches
from claimscope.nlp.text.options import TokenOptions
from claimscope.nlp.text.sentences import sentence_spans
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.text.token_table import token_table
from claimscope.progress import task
from claimscope.transformer.tensors import unit_rows
from claimscope.transformer.word_states import WordStates

# A longer text is read a sentence at a time, and a longer sentence in equal parts.
CONTEXT_TOKENS = 100
MOST_USES = 1_000_000

_CONTEXTS_AT_ONCE = 512


def find_uses(texts: pl.Series, only: Sequence[str] = ()) -> pl.DataFrame:
    """A row for each word, or for each use of ``only`` these, in any letter case.

    The columns are ``row``, ``word``, ``start`` and ``end``; ``context``, the tokens that are read
    with it, and its ``place`` among those; and ``context_start`` and ``context_end``.
    """
    rules, texts = TermRules(TokenOptions()), texts.fill_null("")
    terms = token_table(pl.Series(only, dtype=pl.String), rules)
    if terms["row"].to_list() != list(range(len(only))):
        raise ClaimscopeError(f"Give single words, with commas between them, not {list(only)}.")
    wanted, rows = pl.col("kind") != "punctuation", pl.int_range(len(texts), eager=True)
    if only:
        wanted = pl.col("term").is_in(terms["term"].implode())
        if terms["term"].str.contains("^[a-z0-9]+$").all():  # Most texts need no tokenising then.
            has = texts.str.contains_any(terms["term"].to_list(), ascii_case_insensitive=True)
            rows = rows.filter(has)
    found, first, count = [], 0, 0
    for batch in text_batches(texts[rows]):
        uses = _uses(token_table(batch, rules), batch, wanted)
        found.append(uses.with_columns(row=rows.gather(uses["row"] + first)))
        first, count = first + len(batch), count + uses.height
        if count > MOST_USES:
            raise ClaimscopeError(
                f"The limit is {MOST_USES:,} uses of words, and the first {rows[first - 1] + 1:,} "
                "texts have more. Give fewer texts, or ask for fewer words."
            )
    return pl.concat(found)


def use_vectors(uses: pl.DataFrame, states: WordStates) -> Vectors:
    """A unit vector for each row of ``find_uses``. A context that is repeated is read once."""
    contexts = uses.with_row_index("use").group_by("context", maintain_order=True)
    distinct = contexts.agg("use", "place")
    vectors = np.empty((uses.height, states([["a"]]).shape[1]), np.float32)
    with task("Reading words in context", distinct.height, "contexts") as done:
        for batch in distinct.iter_slices(_CONTEXTS_AT_ONCE):
            sentences = [context.split(" ") for context in batch["context"]]
            firsts = np.cumsum([0, *map(len, sentences)])[:-1]
            places = np.repeat(firsts, batch["place"].list.len()) + list(chain(*batch["place"]))
            vectors[list(chain(*batch["use"]))] = unit_rows(states(sentences)[places])
            done(batch.height)
    return vectors


def _uses(tokens: pl.DataFrame, texts: pl.Series, wanted: pl.Expr) -> pl.DataFrame:
    tokens = tokens.filter(wanted.any().over("row"))
    long_rows = tokens["row"].value_counts().filter(pl.col("count") > CONTEXT_TOKENS)["row"].sort()
    openings = [row << 32 | start for row in long_rows for start, _ in sentence_spans(texts[row])]
    offsets = tokens["row"].to_numpy().astype(np.int64) << 32 | tokens["start"].to_numpy()
    sentence = pl.Series(np.searchsorted(np.array(openings, np.int64), offsets, side="right"))
    parts = (pl.len() + CONTEXT_TOKENS - 1) // CONTEXT_TOKENS
    part = (pl.int_range(pl.len()) * parts // pl.len()).over("row", "sentence")
    tokens = tokens.with_columns(sentence=sentence).with_columns(part=part)
    tokens = tokens.with_columns(unit=pl.struct("row", "sentence", "part").rle_id())
    tokens = tokens.filter(wanted.any().over("unit"))
    contexts = tokens.group_by("unit").agg(
        # No token holds a space, and the uses in one context share its string.
        context=pl.col("token").str.join(" "),
        context_start=pl.col("start").min(),
        context_end=pl.col("end").max(),
    )
    uses = tokens.with_columns(place=pl.int_range(pl.len()).over("unit")).filter(wanted)
    uses = uses.select("row", pl.col("token").alias("word"), "start", "end", "place", "unit")
    return uses.join(contexts, on="unit", maintain_order="left").drop("unit")
