"""Decide which rows count, and give each of the others its reason."""

import polars as pl

from claimscope.corpus import filters
from claimscope.corpus.aliases import load_aliases, renamings
from claimscope.corpus.cells import plain_letters, rows_where, unescape
from claimscope.corpus.columns import find_column, no_such_column
from claimscope.corpus.copies import Copies
from claimscope.corpus.corpus import Account
from claimscope.corpus.inputs import DELETED, PROBLEM
from claimscope.corpus.intake import Intake
from claimscope.corpus.options import ReadOptions
from claimscope.corpus.repeats import REPEAT, content_keys, later_copies, repeated_rows
from claimscope.errors import ClaimscopeError
from claimscope.progress import log

# What R, pandas, Excel and Reddit write where there is no text.
_PLACEHOLDERS = {
    **dict.fromkeys(("NA", "NaN", "nan", "#N/A"), "empty text"),
    **dict.fromkeys(("[deleted]", "[removed]", "[deleted by user]"), DELETED),
}
_LINK = r"(?i)\b(https?://|www\.|pic\.twitter\.com/)\S*"


class Review:
    """Notes a little about each row as it passes, and concludes when all have."""

    def __init__(self, options: ReadOptions, intake: Intake) -> None:
        self._options, self._intake, request = options, intake, intake.request
        self._since = options.since and filters.period(options.since, "since", request)[0]
        self._until = options.until and filters.period(options.until, "until", request)[1]
        if self._since and self._until and self._since >= self._until:
            raise ClaimscopeError(f"{request.option('since')} is after {request.option('until')}.")
        keywords = filters.as_list(options.keyword)
        keywords = plain_letters(pl.Series(keywords, dtype=pl.String), compose=True).to_list()
        self._keywords = filters.keyword_pattern(keywords) if keywords else None
        self._languages = filters.language_codes(filters.as_list(options.language), request)
        self._conditions = filters.conditions(options.where, request.option("where"))
        self._aliases = load_aliases(options.aliases)
        self._copies = Copies()
        self._notes: list[pl.DataFrame] = []
        self._filters: dict[str, None] = {}  # The reasons that follow from the options.
        self._tested: dict[str, str] = {}  # From a condition's column to ours.

    def note(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Returns the batch without the columns that ``conclude`` will supply."""
        intake = self._intake
        if not intake.is_rereading:
            batch = batch.with_columns(unescape(batch["text"]))
        self._copies.add(batch["text"])
        reason = _no_words(batch["text"])
        problem = batch.get_column(PROBLEM, default=reason.clear(batch.height))
        # The row that it repeated may now be filtered out.
        was_repeat = problem.eq_missing(REPEAT) & intake.is_rereading
        reason = problem.set(was_repeat, None).fill_null(reason)
        tests = {f"test {i}": self._test(test, batch) for i, test in enumerate(self._conditions)}
        if self._keywords:
            searched = batch.select(pl.selectors.by_name("text", "headline", require_all=False))
            found = searched.select(pl.any_horizontal(map(self._has_keyword, searched)))
            reason = self._filter(reason, ~found.to_series().fill_null(False), "no keyword")
        if self._languages:
            other = ~filters.languages_of(batch).is_in(self._languages)
            reason = self._filter(reason, other.fill_null(False), "other language")
        notes = {"reason": reason, "id": batch["id"], "group": batch["group"], **tests}
        self._notes.append(
            pl.DataFrame(notes).with_columns(
                has_id="id" in intake.layout.found and "id" in intake.columns,
                was_repeat=was_repeat,
                content=content_keys(batch),
                is_retweet=batch["text"].str.starts_with("RT @"),
            )
        )
        return batch.drop(PROBLEM, "group", strict=False)

    def _has_keyword(self, texts: pl.Series) -> pl.Series:
        return plain_letters(texts, compose=True).str.contains(str(self._keywords))

    def _filter(self, reasons: pl.Series, applies: pl.Series, reason: str) -> pl.Series:
        self._filters[reason] = None
        return _add(reasons, applies, reason)

    def _test(self, condition: filters.Condition, batch: pl.DataFrame) -> pl.Series:
        """Null where the column is the date or the group, which are not settled yet."""
        roles = {name: role for role, names in self._intake.columns.items() for name in names}
        name = find_column(list({*batch.columns, "date"}), condition.column)
        name = name or roles.get(find_column(list(roles), condition.column) or "")
        if name:
            self._tested[condition.column] = name
        if name in ("date", "group"):
            return pl.repeat(None, batch.height, dtype=pl.Boolean, eager=True)
        return condition.holds(batch[name] if name else batch["id"].clear(batch.height))

    def conclude(self) -> tuple[pl.DataFrame, Account]:
        """Each row's ``date``, ``group``, ``copy_of`` and ``set_aside``, and the account."""
        intake, notes = self._intake, pl.concat(self._notes)
        dates = intake.dates()
        merged = renamings(notes["group"], self._aliases)
        group = notes["group"].replace(merged) if merged else notes["group"]
        rows = pl.DataFrame({"id": notes["id"], "date": dates["date"], "group": group})
        reason = self._filtered(notes, rows)
        copy_of = self._copies.first_rows(among=reason.is_null())
        ends = pl.Series([file["rows"] for file in intake.files]).cum_sum()
        versions = rows.with_columns(
            *notes.select("has_id", "content", "is_retweet", "was_repeat"),
            file=ends.search_sorted(pl.int_range(rows.height, eager=True), side="right"),
        )
        if (repeats := repeated_rows(versions.with_columns(copy_of=copy_of))).any():
            reason = _add(reason, repeats, REPEAT)
            copy_of = _regrouped(copy_of.set(repeats, None))
        if self._options.copies == "once":
            reason = self._filter(
                reason, later_copies(versions.with_columns(copy_of=copy_of)), "copy"
            )

        verdicts = rows.drop("id")
        if dates["written"].count():
            verdicts = verdicts.with_columns(unreadable_date=dates["written"])
        counts = reason.alias("reason").drop_nulls().value_counts()
        account = {
            "files": intake.files,
            "skipped_files": intake.skipped,
            "columns": {role: ", ".join(names) for role, names in intake.columns.items()},
            "rows_read": intake.rows,
            "rows_used": reason.null_count(),
            "set_aside": dict(counts.sort("count", "reason", descending=[True, False]).rows()),
            "copies": {"rows": copy_of.count(), "groups": copy_of.drop_nulls().n_unique()},
            "unreadable_dates": dates["written"].count(),
            "date_orders": intake.date_orders,
            "merged_groups": {spelling: name for spelling, name in merged.items() if name},
            "filters": list(self._filters),
            "timezone": None if self._options.timezone == "UTC" else self._options.timezone,
        }
        if notes["id"].head(1000).str.contains(r"^\d[.,]\d+[eE]\+\d\d$").any():
            log.warning("A spreadsheet has rounded some ids, as in 1.23E+18. They merge no rows.")
        return verdicts.with_columns(copy_of=copy_of, set_aside=reason), account

    def _filtered(self, notes: pl.DataFrame, rows: pl.DataFrame) -> pl.Series:
        reason, request = notes["reason"], self._intake.request
        rows = rows.with_columns(filters.local_clock(rows["date"], self._options.timezone))
        if self._since or self._until:
            if not rows["date"].count():
                named = request.option("date")
                raise ClaimscopeError(f"There are no dates to filter by. Name them with {named}.")
            reason = self._filter(reason, rows["date"].is_null(), "no date")
        if self._since:
            reason = self._filter(
                reason, rows["date"] < self._since, f"before {self._options.since}"
            )
        if self._until:
            reason = self._filter(
                reason, rows["date"] >= self._until, f"after {self._options.until}"
            )
        for place, condition in enumerate(self._conditions):
            if (name := self._tested.get(condition.column)) is None:
                problem = no_such_column("The corpus", condition.column, self._intake.names)
                raise ClaimscopeError(f"{request.option('where')}: {problem}")
            holds = notes[f"test {place}"]
            if holds.has_nulls():
                holds = holds.fill_null(
                    condition.holds(rows["date" if name == "date" else "group"])
                )
            reason = self._filter(reason, ~holds, condition.reason)
        return reason


def _add(reasons: pl.Series, applies: pl.Series, reason: str) -> pl.Series:
    """A row keeps the first reason that it gets."""
    return reasons.clone().scatter((applies & reasons.is_null()).arg_true(), reason)


def _no_words(texts: pl.Series) -> pl.Series:
    reasons = pl.repeat(None, len(texts), dtype=pl.String, eager=True)
    # Nearly every text shows a word at once, and is spared the search for links.
    doubtful = rows_where(texts, ~pl.first().str.contains(" [a-z]+ "))
    if doubtful.is_empty():
        return reasons
    text = pl.col("text")
    rest = text.str.replace(r"^\s*RT @\w+:", "").str.replace_all(_LINK, "")
    reason = (
        pl.when(rest.str.contains(r"[\p{L}\p{N}]"))
        .then(text.replace_strict(_PLACEHOLDERS, default=None))
        .when(text.str.contains(_LINK))
        .then(pl.lit("only a link"))
        .when(text.str.contains(r"[^\s\p{Cf}\p{Cc}]"))
        .then(pl.lit("only emoji or symbols"))
        .otherwise(pl.lit("empty text"))
    )
    return reasons.scatter(doubtful, texts.gather(doubtful).to_frame().select(reason).to_series())


def _regrouped(copy_of: pl.Series) -> pl.Series:
    return copy_of.set(copy_of.is_unique(), None)
