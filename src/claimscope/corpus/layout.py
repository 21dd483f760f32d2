"""Put a file's rows into the corpus's columns: id, text, date, group, then the rest."""

from ast import literal_eval
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from warnings import catch_warnings

import polars as pl

from claimscope.corpus import limits
from claimscope.corpus.cells import as_text, rows_where, strings
from claimscope.corpus.columns import find_column, listed, no_such_column, plain_name
from claimscope.corpus.contents import DATE, STRING, Contents, sample_of
from claimscope.corpus.date_columns import DateColumns, completed, date_columns, dates_another
from claimscope.corpus.inputs import PROBLEM, NotTextsError, Request
from claimscope.corpus.roles import usual_column
from claimscope.corpus.vocabulary import ACCOUNT_NAMES, ONE_TEXT, ROLES, rank, words
from claimscope.errors import ClaimscopeError

ADDED = ("copy_of", "set_aside")
# With group="file", where no column has that name.
_FILE_NAME = "\0file"
_HTML = r"(?i)<br ?/?>|<a [^<>]*href=[^<>]*>|</(p|div|span|b|i|em|strong|li|h\d)>"
_TYPED = r"& |< |<3|(^|\p{Ll} )<br ?/?> \p{Ll}"
_BYTES = f"^b{STRING}$"
_OF_ACCOUNTS = {"users", "profiles", "accounts", "followers", "follower", "following", "friends"}
_OF_POSTS = {"title", "views", "view", "play", "plays", "shares", "share", "comments", "comment"}


@dataclass(frozen=True)
class Layout:
    """Which of a file's columns plays each role. A role that is left out is not made."""

    name: str
    roles: dict[str, str | None]
    whole: bool
    date: DateColumns | None = None
    markup: str | None = None  # The pattern of the texts to decode, if they are HTML or bytes.

    @property
    def found(self) -> dict[str, str]:
        return {role: column.lstrip("\0") for role, column in self.roles.items() if column}

    def again(self, name: str, batch: pl.DataFrame) -> Layout:
        """For another file that fills the same columns."""
        texts = Contents(_with_fields(sample_of(batch))[str(self.roles["text"])])
        return replace(self, name=name, markup=None if is_corpus(batch) else _markup(texts))

    def suits(self, batch: pl.DataFrame) -> bool:
        """Whether a later batch has the column of texts, or none that could take its place."""
        names = _with_fields(batch.clear()).columns
        return self.roles["text"] in names or not any(name in names for name in ONE_TEXT)

    def arrange(self, batch: pl.DataFrame, first_row: int) -> pl.DataFrame:
        """The batch in our columns, with ``date`` as yet unparsed."""
        opened = _with_fields(batch)
        made = [
            self._role(opened, role, column, first_row).alias(role)
            for role, column in self.roles.items()
            if column or role != "headline"
        ]
        taken = {column.name for column in made} | set(ADDED if self.whole else ())
        rest = batch.drop([column for column in self.roles.values() if column], strict=False)
        if self.whole and is_corpus(batch):
            # What was set aside stays so, and copies are grouped afresh.
            rest = rest.drop(ADDED).with_columns(as_text(rest["set_aside"]).alias(PROBLEM))
        renames = {}
        for name in rest.columns:
            if name in taken:
                renames[name] = free_name(name, taken | set(rest.columns))
        return pl.DataFrame([*made, *rest.rename(renames)])

    def _role(self, batch: pl.DataFrame, role: str, name: str | None, first_row: int) -> pl.Series:
        if name == _FILE_NAME:
            column = pl.repeat(self.name, batch.height, eager=True)
        elif name in batch.columns:
            column = self.date.joined(batch) if role == "date" and self.date else batch[name]
        elif role == "id":
            rows = pl.int_range(first_row + 1, first_row + batch.height + 1, eager=True)
            return rows.cast(pl.String)
        else:
            column = pl.Series(dtype=pl.String).extend_constant(None, batch.height)
        if role == "date":
            return column
        column = as_text(column)
        if role == "text":
            self._check_length(column)
            return (_decoded(column, self.markup) if self.markup else column).fill_null("")
        if role == "id" and column.head(100).str.contains(r"^\s|\s$|^\d+\.0$").any():
            column = column.str.strip_chars().str.replace(r"^(\d+)\.0$", "$1")
        if role == "id" and column.has_nulls():
            rows = self._role(batch, role, None, first_row)
            return column.zip_with(column.is_not_null(), "row-" + rows)
        return column

    def _check_length(self, texts: pl.Series) -> None:
        if len(too_long := (texts.str.len_bytes() > limits.TEXT_BYTES).arg_true()):
            raise ClaimscopeError(
                f"In {self.name}, the text that starts {texts[too_long[0]][:40]!r} is over the "
                f"limit of {limits.TEXT_BYTES // 10**6} MB. Split it into shorter texts."
            )


def is_corpus(table: pl.DataFrame) -> bool:
    """Whether a table is one that ``read`` wrote."""
    return {"text", *ADDED} <= set(table.columns)


def free_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_original"
    return name


def _with_fields(batch: pl.DataFrame) -> pl.DataFrame:
    """With a column such as user.name for each field of a column of records."""
    for column in batch.get_columns():
        is_group = column.dtype == pl.String and rank(column.name, "group")
        if column.dtype == pl.Struct:
            fields = _with_fields(column.struct.unnest()).get_columns()
        elif is_group and str(column.first(ignore_nulls=True)).startswith(("{'", '{"')):
            fields = list(_names_in(column))
        else:
            continue
        batch = batch.with_columns(field.alias(f"{column.name}.{field.name}") for field in fields)
    return batch


def _names_in(records: pl.Series) -> Iterator[pl.Series]:
    """The names in records that pandas saved as text, such as {'id': None, 'name': 'Echo'}."""
    for key in ("name", "title", "username", "screen_name"):
        found = records.str.extract(rf"""['"]{key}['"]: ?{STRING}""")
        names = {written: _literal(written) for written in found.drop_nulls().unique()}
        yield strings([names.get(written) for written in found]).alias(key)


def _literal(written: str) -> str:
    with suppress(SyntaxError, ValueError), catch_warnings(action="ignore"):
        value = literal_eval(written)
        return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return written


def _decoded(texts: pl.Series, markup: str) -> pl.Series:
    from claimscope.corpus.formats.markup import html_text

    rows = rows_where(texts, pl.first().str.contains(markup))
    decode = html_text if markup == _HTML else _literal
    return texts.clone().scatter(rows, strings([decode(text) for text in texts.gather(rows)]))


def _markup(texts: Contents) -> str | None:
    """Scripts that encode a text before they save it leave b'caf\\xc3\\xa9'."""
    return _BYTES if texts.share(_BYTES) > 0.9 else _HTML if _is_html(texts) else None


def _is_html(texts: Contents) -> bool:
    """A few tags among bare ampersands, or a script, are something that people have typed."""
    if not texts.share("<"):
        return False
    share = texts.share(r'(?i)<br ?/?>|<a [^<>]*href="(http|/)|</p>')
    is_typed = texts.share(_TYPED) >= share or texts.share("(?i)</?script") > share / 10
    is_common = share >= 0.02 and share * len(texts.values) > 1.5
    return (is_common and not is_typed) or texts.share(r"(?s)^<(p|div)\b.*</(p|div)>$") > 0.5


@dataclass(frozen=True)
class Clues:
    """What is known of a file apart from its columns."""

    declared: Mapping[str, str]  # The roles that its kind of export gives.
    earlier: Mapping[str, Collection[str]]  # The columns that had each role in the files before.
    collected: bool  # Whether it was found in a folder, where not every file need hold texts.


def find_layout(
    name: str, batch: pl.DataFrame, request: Request, whole: bool, clues: Clues
) -> Layout:
    """Unless the ``whole`` corpus is wanted, only the text and id are looked for unasked."""
    if batch.columns == [PROBLEM]:
        raise NotTextsError(f"{name} has only records that are set aside ({batch[PROBLEM][0]}).")
    if PROBLEM in batch.columns and batch[PROBLEM].has_nulls():
        batch = batch.filter(pl.col(PROBLEM).is_null())
    sample = _with_fields(sample_of(batch)).drop(PROBLEM, strict=False)
    roles: dict[str, str | None] = {}
    for role in ROLES:
        if (column := getattr(request.options, role)) is not None:
            roles[role] = _named(name, sample, role, str(column), request, bool(clues.earlier))
    declared = {r: r for r in ROLES if r in sample.columns} if is_corpus(sample) else clues.declared
    dates: dict[str, DateColumns] = {}
    for role in ("text", "id", "date", "group", "headline") if whole else ("text", "id"):
        if role in roles:
            continue
        if role in declared and declared[role] not in roles.values():
            choices = [declared[role]]
        elif role == "date":
            dates = {date.name: date for date in date_columns(sample, roles.values())}
            choices = list(dates)
        else:
            choices = usual_column(sample, role, roles.values())
        # A short file can leave open what the files before it have settled.
        choices = [c for c in choices if c in clues.earlier.get(role, ())] or choices
        if inner := (roles.get("text") or "").rpartition(".")[0]:
            choices = [c for c in choices if c.rpartition(".")[0] == inner] or choices
        if len(choices) > 1 and role != "headline" and (whole or role == "text"):
            raise ClaimscopeError(
                f"In {name}, the {role} could be any of the columns {listed(choices)}. "
                f"Choose one{'' if role == 'text' else ', or none,'} with {request.option(role)}."
            )
        roles[role] = choices[0] if len(choices) == 1 else None
        if role == "text":
            _check_text(name, roles[role], sample, request, clues)
    texts = Contents(sample[str(roles["text"])])
    if texts.is_data and "text" not in declared:
        raise ClaimscopeError(
            f"In {name}, the column {listed([texts.name])} holds lists or records, not texts. "
            f"Name another with {request.option('text')}."
        )
    if dates and roles["date"]:
        _check_date(name, Contents(sample[roles["date"]]), roles["group"], sample, request)
    ordered = {role: roles[role] for role in (*ROLES, "headline") if role in roles}
    date = dates.get(named := roles.get("date") or "")
    if named and request.options.date and not is_corpus(sample):
        date = completed(named, sample)
    return Layout(name, ordered, whole, date, None if is_corpus(sample) else _markup(texts))


def _check_text(
    name: str, column: str | None, sample: pl.DataFrame, request: Request, clues: Clues
) -> None:
    advice = f"Name one with {request.option('text')}."
    if column is None:
        # Short answers under an unusual name would be lost, so a table with words is not skipped.
        has_words = any(cells.has_prose and not cells.is_data for cells in map(Contents, sample))
        raise (ClaimscopeError if has_words else NotTextsError)(
            f"Found no column of texts in {name}, which has {listed(sample.columns)}. {advice}"
        )
    if not rank(column, "text") and _is_a_row(column, sample.columns):
        raise ClaimscopeError(
            f"{name} seems to have no header, since its first row holds {listed([column])}. "
            f"Add a row that names the columns, or name that one with {request.option('text')}."
        )
    if clues.collected and _is_a_bio(column, name, sample):
        raise NotTextsError(
            f"{name} seems to list accounts. To read their descriptions, name it by itself or "
            f"give {request.option('text', column)}."
        )
    if clues.collected and not clues.declared and not rank(column, "text"):
        raise ClaimscopeError(
            f"{name} has no column with a usual name for texts, though {listed([column])} holds "
            f"prose. {advice} If the file is not data, move it."
        )


def _check_date(
    name: str, date: Contents, group: str | None, sample: pl.DataFrame, request: Request
) -> None:
    """Under an unusual name, a date may be that of the account, or of something that is cited."""
    if rank(date.name, "date"):
        return
    recurs = date.variety <= 0.7 and date.values.n_unique() > 2
    if recurs and group in sample.columns and date.divides_like(Contents(sample[group])):
        doubt = f"has one date for each {listed([group])}, so it"
    elif dates_another(date.name):
        doubt = "holds dates, but by its name it"
    else:
        return
    raise ClaimscopeError(
        f"In {name}, {listed([date.name])} {doubt} may not be when the texts were written. "
        f"Give {request.option('date', date.name)} or none."
    )


def _is_a_bio(text: str, file: str, sample: pl.DataFrame) -> bool:
    if {"description", "bio", "biography"}.isdisjoint(words(text)):
        return False
    said = {word for name in (file.rpartition("/")[2], *sample.columns) for word in words(name)}
    accounts = (Contents(column) for column in sample if plain_name(column.name) in ACCOUNT_NAMES)
    is_one_each = all(column.variety > 0.9 for column in accounts)
    return is_one_each and bool(said & _OF_ACCOUNTS) and not said & _OF_POSTS


def _is_a_row(text: str, header: list[str]) -> bool:
    """Whether a supposed header is data. A survey's questions stand beside usual names."""
    if text.isdecimal() or any(rank(name, role) for name in header for role in ROLES):
        return False
    has_values = Contents(pl.Series(header)).share(rf"^[\d.,-]+$|^https?:|{DATE}") > 0
    return has_values or (text.count(" ") > (len(header) > 1) * 2 and text[-1] not in "?:")


def _named(
    name: str, sample: pl.DataFrame, role: str, column: str, request: Request, among_others: bool
) -> str | None:
    if found := find_column(sample.columns, column, where=name):
        return found
    if plain_name(column) == "none" and role != "text":
        return None
    if plain_name(column) == "file" and role == "group":
        return _FILE_NAME
    if is_corpus(sample) and role in sample.columns and among_others:
        return role  # In our own output, that column has gone by this name since it was read.
    raise ClaimscopeError(f"{request.option(role)}: {no_such_column(name, column, sample.columns)}")
