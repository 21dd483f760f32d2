"""Take in the rows of every file, and keep account of where they came from."""

import hashlib
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from claimscope.corpus.cells import as_text, number_type, unescape, whole_counts
from claimscope.corpus.columns import listed, plain_name
from claimscope.corpus.corpus import Account
from claimscope.corpus.date_columns import is_in_utc
from claimscope.corpus.date_order import settle_dates
from claimscope.corpus.dates import check_zone, parse_dates
from claimscope.corpus.exports import mend
from claimscope.corpus.formats import columnar
from claimscope.corpus.inputs import PROBLEM, Batches, InputFile, NotTextsError, Request
from claimscope.corpus.layout import ADDED, Clues, Layout, find_layout, is_corpus
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.parts import Part, parts_of
from claimscope.corpus.vocabulary import ROLES, usual_names
from claimscope.errors import ClaimscopeError
from claimscope.progress import log, task


@dataclass(frozen=True)
class Earlier:
    """A corpus that was read before, as Parquet, to which rows are added."""

    path: Path
    account: Account


class Intake:
    """One pass over a source. What needs every row, such as a column's type, is known after it."""

    def __init__(
        self, options: TextOptions, option_prefix: str, whole: bool, streaming: bool = False
    ) -> None:
        check_zone(options.timezone)
        named = {plain_name(str(name)) for role in ROLES if (name := getattr(options, role))}
        self.request = Request(options, named | usual_names(*ROLES), option_prefix, streaming)
        self.whole = whole
        self.rows = 0
        self.files: list[dict[str, Any]] = []
        self.skipped: dict[str, str] = {}
        self.columns: dict[str, list[str]] = {}  # The names under which each role was found.
        self.layout: Layout  # Of the file being read.
        self.is_rereading = False  # Whether the batch in hand is of an earlier corpus.
        self.date_orders: list[str] = []
        self._earlier_dates: list[pl.DataFrame] = []
        self._collected = pl.Series(dtype=pl.UInt64)  # A key for each text found in a folder.
        self._layouts: dict[tuple[object, ...], Layout] = {}
        self._types: dict[str, set[pl.DataType]] = {}
        self._dates: list[tuple[str, pl.DataFrame]] = []

    def batches(self, source: Source | None, earlier: Earlier | None = None) -> Batches:
        """The rows in the corpus's columns, less the date: any earlier ones, then the source's."""
        if earlier:
            yield from self._reread(earlier)
        if source is None:
            return
        # One workbook can give other rows from another sheet.
        known = set() if self.request.options.sheet else {file["sha256"] for file in self.files}
        passed_over: list[str] = []
        known_skipped = len(self.skipped)
        digests: dict[Path, Future[str] | str] = {}
        with ThreadPoolExecutor(1) as hasher, task("Reading", None, "rows") as advance:
            for part in parts_of(source, self.request, self.skipped, self._has_texts):
                for file in part.files if self.whole else ():
                    if file.origin not in digests:
                        digests[file.origin] = _digest(file.origin, hasher)
                held = (_result(digests[file.origin]) in known for file in part.files)
                if known and part.files and all(held):
                    passed_over.append(part.name)
                    continue
                first_row = self.rows
                try:
                    for batch in self._arranged(part):
                        yield batch
                        advance(batch.height)
                except NotTextsError as error:
                    if not (part.files and part.files[0].collected):
                        raise
                    self.skipped[part.name] = str(error)
                    continue
                for file in part.files:
                    self._add_file(file.name, file.format, file.rows, digests.get(file.origin))
                if not part.files:
                    self._add_file(part.name, "table", self.rows - first_row, None)
        for entry in self.files:
            entry["sha256"] = _result(entry["sha256"])
        for reason in islice(self.skipped.values(), known_skipped, known_skipped + 5):
            log.warning("Skipped: %s", reason)
        if len(self.skipped) > known_skipped + 5:
            log.warning("Skipped %d files in all.", len(self.skipped) - known_skipped)
        if passed_over:
            log.warning("Already in the study, and not read again: %s.", listed(passed_over, 5))
        if not self.rows:
            names = [file["name"] for file in self.files]
            where = names[0] if len(names) == 1 else "the files"
            why = "".join(f" {reason}" for reason in list(self.skipped.values())[:1])
            raise ClaimscopeError(f"There are no texts in {where}.{why}")

    def _reread(self, earlier: Earlier) -> Batches:
        """Rows keep their reasons for being set aside, but for those that the filters gave."""
        account, path = earlier.account, earlier.path
        self.files, self.skipped = list(account["files"]), dict(account["skipped_files"])
        self.columns = {role: names.split(", ") for role, names in account["columns"].items()}
        self.date_orders = account.get("date_orders", [])
        reason = pl.col("set_aside")
        problem = pl.when(~reason.is_in(account.get("filters", []))).then(reason).alias(PROBLEM)
        roles = ("id", "text", "group", "headline")
        self.layout = Layout(path.name, {role: role for role in roles}, self.whole)
        self.is_rereading = True
        file = InputFile(path.name, path, path.suffix, path, path.parent, False, "Parquet")
        for stored in columnar.read(file, self.request):
            written = stored.get_column("unreadable_date", default=None)
            self._earlier_dates.append(
                stored.select("date", written=pl.lit(written).cast(pl.String))
            )
            batch = stored.with_columns(problem).drop(
                "date", "unreadable_date", *ADDED, strict=False
            )
            self._note_types(batch, untyped=False)
            self.rows += batch.height
            yield batch
        self.is_rereading = False

    def _arranged(self, part: Part) -> Batches:
        options, first_row, dates = self.request.options, self.rows, []
        collected = bool(part.files) and part.files[0].collected
        untyped = any(file.untyped for file in part.files)
        for given in part.batches:
            batch, declared = (given, {}) if is_corpus(given) else mend(given)
            if part.is_texts:
                declared["text"] = "text"
            if part.is_cleaned and not self.whole:
                batch = batch.filter(~self._was_read(batch))
            if part.files:
                part.files[0].rows -= given.height - batch.height
            if batch.is_empty():
                continue
            # Further down a JSON file, records of another kind may keep their text elsewhere.
            if self.rows == first_row or not self.layout.suits(batch):
                self._lay_out(part.name, batch, Clues(declared, self.columns, collected))
            batch = self.layout.arrange(batch, self.rows)
            if untyped:
                others = batch.select(pl.col(pl.String)).drop(*self.layout.roles, strict=False)
                batch = batch.with_columns(map(whole_counts, others))
            if collected and not part.is_cleaned:
                self._collected.append(_text_keys(batch))
            if "date" in self.layout.roles:
                year_first = options.date_order == "ymd"
                zone = "UTC" if is_in_utc(self.layout.roles["date"] or "") else options.timezone
                dates.append(parse_dates(batch.drop_in_place("date"), zone, year_first))
            self._note_types(batch, untyped)
            self.rows += batch.height
            yield batch
        if dates:
            self._dates.append((part.name, pl.concat(dates)))

    def _lay_out(self, name: str, batch: pl.DataFrame, clues: Clues) -> None:
        """Files that fill the same columns are read alike, however few rows each has."""
        filled = tuple((column.name, column.dtype, _is_filled(column)) for column in batch)
        if known := self._layouts.get(filled):
            layout = known.again(name, batch)
        else:
            layout = find_layout(name, batch, self.request, self.whole, clues)
        self.layout = self._layouts[filled] = layout
        for role, name in layout.found.items():
            names = [name, *layout.date.rest] if role == "date" and layout.date else [name]
            self.columns[role] = list(dict.fromkeys(self.columns.get(role, []) + names))

    def _was_read(self, batch: pl.DataFrame) -> pl.Series:
        """Which texts of a table that ``read`` wrote are in the other files of its folder."""
        return _text_keys(batch).is_in(self._collected.implode())

    def _has_texts(self, batch: pl.DataFrame) -> bool:
        return self._was_read(batch).all()

    def _add_file(self, name: str, kind: str, rows: int, digest: object) -> None:
        self.files.append({"name": name, "sha256": digest, "rows": rows, "format": kind})

    def _note_types(self, batch: pl.DataFrame, untyped: bool) -> None:
        for column in batch.drop(PROBLEM, strict=False):
            seen = self._types.setdefault(column.name, set())
            if column.name in self.layout.roles:
                seen.add(pl.String())
            elif column.count():
                may_be_numbers = untyped and pl.String() not in seen
                seen.add(number_type(column) if may_be_numbers else column.dtype)

    def dates(self) -> pl.DataFrame:
        settled, self.date_orders = settle_dates(self._dates, self.request, self.date_orders)
        return pl.concat([*self._earlier_dates, *settled])

    @property
    def names(self) -> list[str]:
        return list(self._types)

    def conform(self, *batches: pl.DataFrame) -> pl.DataFrame:
        """The batches with the columns of all files, each in a type that suits them all."""
        return pl.concat(map(self._conformed, batches), rechunk=len(batches) > 100)

    def _conformed(self, batch: pl.DataFrame) -> pl.DataFrame:
        columns = []
        for name, seen in self._types.items():
            kind = _common_type(seen)
            if name not in batch.columns or not batch[name].count():
                columns.append(pl.Series(name, dtype=kind).extend_constant(None, batch.height))
            else:
                column = batch[name]
                columns.append(as_text(column) if kind == pl.String else column.cast(kind))
        return pl.DataFrame(columns)


def _is_filled(column: pl.Series) -> bool:
    return (column != "").any() if column.dtype == pl.String else column.count() > 0


def _text_keys(batch: pl.DataFrame) -> pl.Series:
    return unescape(as_text(batch["text"]).fill_null("")).str.strip_chars().hash()


def _common_type(seen: set[pl.DataType]) -> pl.DataType:
    if len(seen) == 1 and pl.Object not in seen:
        return next(iter(seen))
    if seen and all(kind.is_signed_integer() for kind in seen):
        return pl.Int64()
    if seen and all(kind.is_numeric() for kind in seen):
        return pl.Float64()
    return pl.String()


def _digest(path: Path, hasher: ThreadPoolExecutor) -> Future[str] | str:
    """A large file is hashed while it is being read."""
    stream = path.open("rb")
    return hasher.submit(_sha256, stream) if path.stat().st_size > 2**20 else _sha256(stream)


def _result(digest: Future[str] | str | None) -> str | None:
    return digest.result() if isinstance(digest, Future) else digest


def _sha256(file: Any) -> str:
    with file:
        return hashlib.file_digest(file, "sha256").hexdigest()
