"""Texts to a sparse matrix of term counts.

Splitting at spaces is cheap and a corpus repeats itself, so the texts are first reduced to codes
of their unspaced runs. Cleaning, tokenising and stemming then see each distinct run only once.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from claimscope.nlp.text.batches import text_batches
from claimscope.nlp.text.cleaning import RETWEET_PREFIXES, clean
from claimscope.nlp.text.options import TermOptions
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.text.token_table import ngram_starts
from claimscope.nlp.text.tokens import split_tokens
from claimscope.threads import in_parallel

Codes = NDArray[np.int32]

_BREAK = -1  # Stands in a stream where an n-gram must end.


class TermCounts(NamedTuple):
    matrix: csr_array
    """Documents by terms, int32."""
    terms: list[str]


class _Stream(NamedTuple):
    """A batch of documents as codes; ``rows`` gives each code's document in the batch."""

    rows: Codes
    codes: Codes
    documents: int


class _Lexicon:
    """Gives each distinct string a code. Threads may share one."""

    def __init__(self) -> None:
        self._type = pl.Categorical(pl.Categories.random())
        # Polars forgets the codes once no series has the type.
        self._keep_alive = pl.Series([], dtype=self._type)
        self._sizes = [0]

    def codes(self, strings: pl.Series) -> Codes:
        codes = strings.cast(self._type).to_physical().to_numpy().view(np.int32)
        self._sizes.append(int(codes.max(initial=-1)) + 1)
        return codes

    def strings(self) -> pl.Series:
        """The string of each code."""
        codes = pl.int_range(max(self._sizes), dtype=pl.UInt32, eager=True)
        return codes.cat.to(self._type, strict=False).cast(pl.String)


def count_terms(
    texts: Sequence[str] | pl.Series,
    options: TermOptions | TermRules | None = None,
    vocabulary: Sequence[str] | None = None,
) -> TermCounts:
    """Count the terms of the cleaned texts, a row each.

    Columns follow ``vocabulary`` where one is given, and are otherwise in alphabetical order.
    """
    rules = options if isinstance(options, TermRules) else TermRules(options or TermOptions())
    streams, found = term_streams(texts, rules)
    columns = found.sort() if vocabulary is None else pl.Series(vocabulary, dtype=pl.String)
    column_of = found.cast(pl.Enum(columns), strict=False).to_physical().cast(pl.Int32)
    tally = partial(_tally, column_of.fill_null(-1).to_numpy(), len(columns))
    return TermCounts(vstack(in_parallel(tally, streams), format="csr"), columns.to_list())


def term_streams(
    texts: Sequence[str] | pl.Series, rules: TermRules
) -> tuple[list[_Stream], pl.Series]:
    """Batches of the cleaned texts as codes, in reading order, and the term of each code."""
    batches = text_batches(pl.Series(texts, dtype=pl.String).fill_null(""))
    runs, terms = _Lexicon(), _Lexicon()
    if rules.tokenizer:
        streams = [_encode(_own_tokens(batch, rules.tokenizer), runs) for batch in batches]
    else:
        streams = in_parallel(lambda batch: _encode(_unspaced_runs(batch), runs), batches)
    spell_out = _run_table(runs.strings(), rules, terms)
    streams = in_parallel(spell_out, streams)
    if rules.ngram_sizes[-1] > 1:
        words, terms = terms.strings(), _Lexicon()
        streams = in_parallel(partial(_ngrams, words, rules.ngram_sizes, terms), streams)
    return streams, terms.strings()


def _unspaced_runs(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace(RETWEET_PREFIXES, "").str.replace_all("\n", " ", literal=True)
    return texts.str.split(" ")


def _own_tokens(texts: pl.Series, tokenizer: Callable[[str], Iterable[str]]) -> pl.Series:
    tokens = [[str(token) for token in tokenizer(text)] for text in clean(texts)]
    return pl.Series(tokens, dtype=pl.List(pl.String))


def _encode(lists: pl.Series, lexicon: _Lexicon) -> _Stream:
    rows = np.repeat(np.arange(len(lists), dtype=np.int32), lists.list.len().to_numpy())
    return _Stream(rows, lexicon.codes(lists.explode(empty_as_null=False)), len(lists))


def _run_table(runs: pl.Series, rules: TermRules, terms: _Lexicon) -> Callable[[_Stream], _Stream]:
    """A function that turns a stream of runs into the stream of their terms."""
    parts = in_parallel(partial(_terms_of_runs, rules, terms), text_batches(runs))
    lengths = np.concatenate([np.bincount(p.rows, minlength=p.documents) for p in parts])
    lengths = lengths.astype(np.int32)
    ends = np.cumsum(lengths, dtype=np.int32)
    table = np.concatenate([part.codes for part in parts])

    def spell_out(stream: _Stream) -> _Stream:
        repeats = lengths.take(stream.codes)
        source = np.repeat(np.arange(len(repeats)), repeats)
        shifts = ends.take(stream.codes) - np.cumsum(repeats)
        codes = table.take(shifts.take(source) + np.arange(len(source)))
        return _Stream(stream.rows.take(source), codes, stream.documents)

    return spell_out


def _terms_of_runs(rules: TermRules, terms: _Lexicon, runs: pl.Series) -> _Stream:
    if rules.tokenizer:
        tokens = pl.DataFrame({"token": runs}).with_row_index("run")
    else:
        unclean = runs.str.contains(r"[^ -~]|&|\\n|<U|(?i:http|www|pic\.)").arg_true()
        cleaned = runs.clone().scatter(unclean, clean(runs[unclean]))
        tokens = split_tokens(cleaned, split_contractions=rules.options.split_contractions)
    distinct = _Lexicon()
    token_codes = distinct.codes(tokens["token"])
    table = rules.terms(distinct.strings())
    # Porter's stem of "s" is empty.
    kept = (table["term"].fill_null("") != "").to_numpy()
    term_of = np.full(len(table), _BREAK, dtype=np.int32)
    term_of[kept] = terms.codes(table["term"].filter(kept))
    if rules.ngram_sizes[-1] > 1:
        kept = kept | table["ends_ngram"].to_numpy()
    kept = kept[token_codes]
    rows = tokens["run"].to_numpy().view(np.int32)
    return _Stream(rows[kept], term_of[token_codes[kept]], len(runs))


def _ngrams(words: pl.Series, sizes: range, terms: _Lexicon, stream: _Stream) -> _Stream:
    rows, codes = [], []
    for size in sizes:
        starts = ngram_starts(stream.rows, stream.codes == _BREAK, size)
        parts = [words.gather(stream.codes[starts + step]) for step in range(size)]
        rows.append(stream.rows[starts])
        codes.append(terms.codes(pl.select(pl.concat_str(parts, separator=" ")).to_series()))
    return _Stream(np.concatenate(rows), np.concatenate(codes), stream.documents)


def _tally(column_of: Codes, width: int, stream: _Stream) -> csr_array:
    columns = column_of.take(stream.codes)
    cells = ((stream.rows.astype(np.int64) << 32) | columns)[columns >= 0]
    cells.sort()
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    counts = np.diff(firsts, append=len(cells)).astype(np.int32)
    cells = cells[firsts]
    row_starts = np.searchsorted(cells, np.arange(stream.documents + 1, dtype=np.int64) << 32)
    arrays = (counts, cells.astype(np.int32), row_starts.astype(np.int32))
    return csr_array(arrays, shape=(stream.documents, width))
