"""Any source as a run of named parts, each of which yields batches of rows."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import polars as pl

from claimscope.corpus.cells import strings
from claimscope.corpus.formats.choice import read_file
from claimscope.corpus.formats.columnar import as_frame
from claimscope.corpus.inputs import (
    CUT,
    DAMAGED,
    PROBLEM,
    Batches,
    InputFile,
    NotTextsError,
    Request,
)
from claimscope.corpus.layout import is_corpus
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.own_outputs import result_kind
from claimscope.corpus.sources import input_files
from claimscope.corpus.vocabulary import usual_names
from claimscope.errors import ClaimscopeError
from claimscope.progress import log
from claimscope.wording import counted

_FILE_NAME = re.compile(
    r"(?!.*://)(.*[/\\].*|\S+( \S+){0,2})\.(csv|tsv|txt|parquet|xlsx?|ods|jsonl?|ndjson|dta|sav"
    r"|docx|rtf|html?|xml|zip|gz|bz2|xz|zst|arrow|feather)",
    re.IGNORECASE,
)
_OWN = "{} is an output of claimscope. Name it by itself to read it."

type _IsRead = Callable[[pl.DataFrame], bool]


@dataclass(frozen=True)
class Part:
    """A table in memory, a file, or a run of documents, all with one set of columns."""

    name: str
    batches: Batches
    files: tuple[InputFile, ...] = ()
    is_cleaned: bool = False  # Whether ``read`` wrote it, and it was found among other files.
    is_texts: bool = False  # Whether it was given as strings, which are texts whatever they hold.


def parts_of(
    source: Source, request: Request, skipped: dict[str, str], is_read: _IsRead = lambda _: False
) -> Iterator[Part]:
    """Each part must be used up before the next. Files left out are added to ``skipped``.

    ``is_read`` says whether the parts so far had every text of a batch that ``read`` wrote.
    """
    if isinstance(source, str | os.PathLike):
        yield from _file_parts([source], request, skipped, is_read)
    elif (frame := as_frame(source)) is not None:
        yield Part("the table", iter([frame]))
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        yield from _listed_parts(list(source), request, skipped, is_read)
    else:
        raise ClaimscopeError(
            f"Cannot read {type(source).__name__} values. Give a path, a list of texts or a table."
        )


def _listed_parts(
    items: list[Any], request: Request, skipped: dict[str, str], is_read: _IsRead
) -> Iterator[Part]:
    if are_paths(items):
        yield from _file_parts(items, request, skipped, is_read)
    elif all(isinstance(item, str) or _is_missing(item) for item in items):
        texts = [str(item) if isinstance(item, str) else None for item in items]
        yield Part("the list", iter([strings(texts).to_frame("text")]), is_texts=True)
    elif all(isinstance(item, Mapping) for item in items):
        from claimscope.corpus.formats.records import tabulate

        yield Part("the list", tabulate(items, request))
    elif all(isinstance(item, str | os.PathLike) or as_frame(item) is not None for item in items):
        for item in items:
            yield from parts_of(item, request, skipped, is_read)
    else:
        kinds = ", ".join(sorted({type(item).__name__ for item in items}))
        raise ClaimscopeError(f"Cannot read a list of {kinds}. List texts, paths, dicts or tables.")


def _is_missing(item: object) -> bool:
    """None, NaN, or the NA of pandas."""
    return item is None or (isinstance(item, float) and item != item) or repr(item) == "<NA>"


def are_paths(items: list[Any]) -> bool:
    """Strings are texts unless they name files. Then one that is missing is a mistake."""
    if not items or not all(isinstance(item, str | os.PathLike) for item in items):
        return False
    if any(isinstance(item, os.PathLike) for item in items):
        return True
    if all(map(_looks_like_path, items)):
        return True
    return len(items) < 100 and any(_exists(i) and _FILE_NAME.fullmatch(i) for i in items)


def _looks_like_path(text: str) -> bool:
    if len(text) > 1000 or not text.strip("./~ "):
        return False
    folder = os.path.dirname(re.split(r"[*?\[]", text)[0])  # noqa: PTH120
    return bool(
        _FILE_NAME.fullmatch(text) or _exists(text) or (folder.strip("/") and _exists(folder))
    )


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111


def _file_parts(
    paths: list[Any], request: Request, skipped: dict[str, str], is_read: _IsRead
) -> Iterator[Part]:
    """In a folder, tables from ``read`` come last, and not at all if they only repeat the rest."""
    cleaned: set[tuple[Path, str]] = set()

    def originals() -> Iterator[Part]:
        for file in input_files(paths, may_be_cut=True):
            try:
                first, batches = _opened(file, request)
                is_found = file.collected and not request.any_table
                if is_found and result_kind(file, first):
                    raise NotTextsError(_OWN.format(file.name))
            except NotTextsError as error:
                if not file.collected and len(paths) == 1:
                    raise
                skipped[file.name] = str(error)
                continue
            if is_found and is_corpus(first):
                cleaned.add((file.origin, file.name))
            else:
                yield Part(file.name, _counted(chain([first], batches), file), (file,))

    yield from _gathered(originals())
    for file in input_files(paths, may_be_cut=True) if cleaned else ():
        if (file.origin, file.name) not in cleaned:
            continue
        if all(map(is_read, read_file(file, request))):
            skipped[file.name] = _OWN.format(file.name)
        else:
            yield Part(file.name, _counted(read_file(file, request), file), (file,), True)


def output_kind(path: Path) -> str | None:
    """Which of claimscope's outputs a file is, if any."""
    request = Request(TextOptions(), usual_names("id"), streaming=True, any_table=True)
    with suppress(ClaimscopeError):
        for file in input_files([path]):
            first, _ = _opened(file, request)
            return "corpus" if is_corpus(first) else result_kind(file, first)
    return None


def _opened(file: InputFile, request: Request) -> tuple[pl.DataFrame, Batches]:
    batches = read_file(file, request)
    if (first := next(batches, None)) is None:
        raise NotTextsError(f"{file.name} is empty.")
    return first, batches


def _counted(batches: Batches, file: InputFile) -> Batches:
    for batch in batches:
        file.rows += batch.height
        if file.faults and batch.columns == [PROBLEM] and file.rows == batch.height:
            raise file.damaged(*file.faults[0])
        yield batch
    if file.is_cut and not file.faults:  # Between two records.
        file.rows += 1
        file.faults.append((CUT, f"record {file.rows:,}"))
        yield pl.DataFrame({PROBLEM: [DAMAGED]})
    if file.faults:
        cause, place = file.faults[0]
        # Many bad records mean that the file is not what it was taken for.
        if len(file.faults) > max(1, file.rows / 20) or len(file.faults) == file.rows:
            raise file.damaged(cause, place)
        cause = CUT if file.is_cut else cause
        count = counted(len(file.faults), "damaged records")
        log.warning("Set aside %s of %s, from %s: %s.", count, file.name, place, cause)


def _gathered(parts: Iterator[Part]) -> Iterator[Part]:
    """Join runs of one-text files, so that a folder of thousands is not checked one at a time."""
    for kind, run in groupby(
        parts, lambda part: part.files[0].is_one_text and part.files[0].format
    ):
        if not kind:
            yield from run
            continue
        loaded = ((part.files[0], pl.concat(part.batches)) for part in run)
        while some := list(islice(loaded, 500)):
            files, rows = zip(*some, strict=True)
            name = files[0].name + (" and the files after it" if files[1:] else "")
            yield Part(name, iter([pl.concat(rows, how="diagonal", rechunk=True)]), files)
