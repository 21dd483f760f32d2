"""Writing blind coding sheets."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimscope.codebook.storage import read_records
from claimscope.corpus.writers import check_output, new_workbook, write_table
from claimscope.errors import ClaimscopeError, option
from claimscope.files import replacing
from claimscope.options import File
from claimscope.study.folder import StudyFolder
from claimscope.validation.options import SheetOptions

MOST_ITEMS = 100_000
_MOST_CODERS = 100
# Without digits or vowels, no spreadsheet takes an id for a number, a date or a word.
_LETTERS = "bcdfghjklmnpqrstvwxz"
_ID_LENGTH = 10
LONGEST_CELL = 30_000  # A spreadsheet's cell holds 32,767 characters.


@dataclass(frozen=True)
class Task:
    """What coders are asked. Its items' ids start with ``prefix``."""

    prefix: str
    codes: tuple[str, ...]
    instructions: tuple[str, ...]

    def ids(self, identities: Iterable[tuple[object, ...]]) -> pl.Series:
        """Ids that say nothing of an item, and are the same in every copy of the study."""
        digests = (hashlib.sha256(repr(identity).encode()).digest() for identity in identities)
        words = ("".join(_LETTERS[b % len(_LETTERS)] for b in d[:_ID_LENGTH]) for d in digests)
        return pl.Series("item", [self.prefix + word for word in words], pl.String)


MATCHING = Task(
    "m-",
    ("agree", "disagree", "neither"),
    (
        "Read the claim and the passage, and fill in the code.",
        "agree: the passage states the claim or a more specific case of it, argues or campaigns "
        "for it, or reports someone who does.",
        "disagree: the passage denies the claim or argues for its opposite, or reports someone "
        "who does.",
        "neither: it does neither, even if it is on the same subject.",
    ),
)
_INCLUDES = "A passage that agrees with anything under 'includes' agrees with the claim."
TEACHING = replace(MATCHING, prefix="t-")
INTRUSION = Task(
    "i-",
    ("1", "2", "3", "4", "5"),
    (
        "Four of the five posts were grouped under one claim, and one was not.",
        "The code is the number of the post that does not belong. If unsure, guess.",
    ),
)


@dataclass(frozen=True)
class Sheets:
    """The files to write, one for each coder.

    They appear only when its ``with`` block has succeeded, so that nobody codes a draw that was
    not recorded.
    """

    paths: list[Path]
    overlap: float
    coders: list[str]
    _drafts: ExitStack = field(default_factory=ExitStack)
    _dealt: list[pl.DataFrame] = field(default_factory=list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: Any) -> None:
        self._drafts.__exit__(*failure)

    def dealt(self) -> pl.DataFrame:
        """Each ``item`` that was written, its ``coder`` and ``sheet``, and the set's ``deal``."""
        return pl.concat(self._dealt).with_columns(deal=pl.lit(self.paths[0].name))

    def write(self, rows: pl.DataFrame, task: Task, seed: int) -> list[Path]:
        random = np.random.default_rng(seed)
        rows = rows.sort("item")[random.permutation(rows.height)]
        rows = rows.with_columns(code=pl.lit(None, pl.String))
        shares = _share_out(rows.height, len(self.paths), self.overlap)
        for path, coder, share in zip(self.paths, self.coders, shares, strict=True):
            # Shuffled again, so that the common items cannot be told and are not coded first.
            sheet = rows[random.permutation(share)]
            self._dealt.append(sheet.select("item", coder=pl.lit(coder), sheet=pl.lit(path.stem)))
            draft = self._drafts.enter_context(replacing(path))
            if path.suffix.lower() == ".xlsx":
                _write_workbook(sheet, task, draft)
            else:
                write_table(sheet, draft)
        return self.paths


def pair_rows(study: StudyFolder, items: pl.DataFrame) -> pl.DataFrame:
    """The rows of a sheet, with what each ``claim`` includes if any has more than its statement."""
    includes = pl.col("claim").replace_strict(
        read_records(study).includes(), default=None, return_dtype=pl.String
    )
    rows = items.select(
        "item", "claim", includes.str.head(LONGEST_CELL).alias("includes"), "passage"
    )
    return rows if rows["includes"].count() else rows.drop("includes")


def plan_sheets(output: File, n: int, chosen: SheetOptions) -> Sheets:
    """Check the request before any work, and never take the name of a file that exists."""
    if n not in range(1, MOST_ITEMS + 1):
        raise ClaimscopeError(f"The number of items must be from 1 to {MOST_ITEMS:,}, not {n}.")
    if not 0 <= chosen.overlap <= 1:
        raise ClaimscopeError(
            f"{option('overlap')} is a share from 0 to 1, such as 0.2, not {chosen.overlap}."
        )
    path = Path(output).expanduser()
    extension = path.name[-len(check_output(path)) :]
    stem, names = path.name.removesuffix(extension), _coder_names(chosen.coders)
    paths = [path.with_name(f"{stem}-{name}{extension}") for name in names]
    paths = paths if len(names) > 1 else [path]
    if taken := [path for path in paths if path.exists()]:
        raise ClaimscopeError(f"{taken[0]} exists, and may hold codes. Choose another name.")
    # A number names nobody: the next draw's first sheet may go to someone else.
    coders = [p.stem if name.isdecimal() else name for p, name in zip(paths, names, strict=True)]
    return Sheets(paths, chosen.overlap, coders)


def _share_out(items: int, coders: int, overlap: float) -> list[NDArray[np.intp]]:
    """Which of some shuffled items each coder gets: a common part, and a part of the rest."""
    common = int(np.ceil(items * overlap)) if coders > 1 else 0
    own = np.arange(common, items)
    return [np.concatenate([np.arange(common), own[turn::coders]]) for turn in range(coders)]


def _coder_names(coders: int | str | Sequence[str]) -> list[str]:
    if isinstance(coders, int) or str(coders).strip().isdecimal():
        names = [str(number + 1) for number in range(min(int(str(coders)), _MOST_CODERS + 1))]
    else:
        names = [n.strip() for n in (coders.split(",") if isinstance(coders, str) else coders)]
    distinct = len({name.casefold() for name in names}) == len(names)
    plain = all(re.fullmatch(r"\w[\w .'-]*", name) for name in names)
    if not (distinct and plain and 0 < len(names) <= _MOST_CODERS):
        raise ClaimscopeError(
            f"{option('coders')} is a number up to {_MOST_CODERS}, or different names such as "
            f"ana,ben; not '{coders}'."
        )
    return names


def _write_workbook(rows: pl.DataFrame, task: Task, path: Path) -> None:
    last = rows.width - 1
    with new_workbook(path) as book:
        sheet = book.add_worksheet("Coding")
        wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        for place, name in enumerate(rows.columns):
            width = {"item": 14, "code": 12, "passage": 90}.get(name, 36)
            sheet.set_column(place, place, width, wrapped)
            sheet.write_string(0, place, name, book.add_format({"bold": True}))
        for row, texts in enumerate(rows.iter_rows(), start=1):
            for place, text in enumerate(texts):
                if text is not None:
                    sheet.write_string(row, place, text)
        sheet.freeze_panes(1, 0)
        choices = {"validate": "list", "source": list(task.codes)}
        sheet.data_validation(1, last, max(rows.height, 1), last, choices)
        instructions = [*task.instructions, *[_INCLUDES] * ("includes" in rows.columns)]
        book.add_worksheet("Instructions").write_column(0, 0, instructions)
