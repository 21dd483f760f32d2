"""The one reader that every command uses."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from claimscope.corpus.corpus import Account, Corpus
from claimscope.corpus.intake import Earlier, Intake
from claimscope.corpus.options import ReadOptions, Source, TextOptions
from claimscope.corpus.review import Review
from claimscope.files import replacing
from claimscope.options import with_options

_ROW_GROUP_BYTES = 8 * 2**20


@with_options
def read(source: Source, *, chosen: ReadOptions) -> Corpus:
    """Read posts, articles or any texts.

    ``source`` is a file, folder or glob, a list of those, a list of texts or records, or a pandas,
    Polars or Arrow table.

    >>> read(["Ban coal now", "RT @ann: Ban coal now", ""], copies="once").account["set_aside"]
    {'copy': 1, 'empty text': 1}
    """
    return read_corpus(source, chosen)


def read_corpus(
    source: Source,
    options: ReadOptions | None = None,
    *,
    option_prefix: str = "",
    earlier: Earlier | None = None,
) -> Corpus:
    """``read``, with the options already gathered, and after any ``earlier`` rows."""
    options = options or ReadOptions()
    if isinstance(source, Corpus) and options == ReadOptions() and not earlier:
        return source
    intake = Intake(options, option_prefix, whole=True)
    review = Review(options, intake)
    batches = [review.note(batch) for batch in intake.batches(source, earlier)]
    verdicts, account = review.conclude()
    table = intake.conform(*batches)
    return Corpus(_with_verdicts(table, verdicts), _inherit(account, source, earlier))


def read_texts(
    source: Source, options: TextOptions | None = None, *, option_prefix: str = ""
) -> pl.DataFrame:
    """One row for each input row: ``id``, ``text`` as given, then the other columns.

    Nothing is grouped, filtered or hashed, and ``date`` and ``group`` are made only if the
    options name them.
    """
    intake = Intake(options or TextOptions(), option_prefix, whole=False)
    batches = list(intake.batches(source))
    table = intake.conform(*batches)
    if "date" in intake.columns:
        table.insert_column(2, intake.dates()["date"])
    return table


def spool(
    source: Source | None,
    options: ReadOptions | None,
    path: Path,
    *,
    option_prefix: str = "",
    earlier: Earlier | None = None,
) -> Account:
    """Write ``read_corpus(source).table`` to Parquet, holding one batch of texts at a time."""
    options = options or ReadOptions()
    intake = Intake(options, option_prefix, whole=True, streaming=True)
    review = Review(options, intake)
    with replacing(path) as target, TemporaryDirectory(prefix=".partial-", dir=path.parent) as held:
        waiting: list[Path] = []
        size = 1
        for batch in intake.batches(source, earlier):
            waiting.append(Path(held) / f"{len(waiting)}.parquet")
            review.note(batch).write_parquet(waiting[-1], compression="lz4", statistics=False)
            size += int(batch.estimated_size())
        verdicts, account = review.conclude()

        def finished(*_: object) -> Any:
            start = 0
            for part in waiting:
                batch = intake.conform(pl.read_parquet(part.read_bytes()))
                yield _with_verdicts(batch, verdicts.slice(start, batch.height))
                start += batch.height

        from polars.io.plugins import register_io_source

        rows = min(max(_ROW_GROUP_BYTES * verdicts.height // size, 64), 65_536)
        table = register_io_source(finished, schema=next(finished()).schema)
        table.sink_parquet(target, row_group_size=rows)
    return _inherit(account, source, earlier)


def _with_verdicts(table: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    first = [table["id"], table["text"], verdicts["date"], verdicts["group"]]
    rest = table.drop("id", "text", *verdicts.columns, strict=False)
    return pl.DataFrame([*first, *rest, *verdicts.drop("date", "group")])


def _inherit(account: Account, source: Source | None, earlier: Earlier | None) -> Account:
    """What was done to the rows when they were first read still holds."""
    if earlier:
        merged = earlier.account["merged_groups"] | account["merged_groups"]
        return account | {"merged_groups": merged}
    if isinstance(source, Corpus):
        first = {key: source.account[key] for key in ("files", "columns", "date_orders")}
        return account | first | {"timezone": account["timezone"] or source.account["timezone"]}
    return account
