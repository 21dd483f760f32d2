"""A vector for each text."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.corpus.writers import check_output, write_table
from claimscope.encoders.cache import SHARD_TEXTS, VectorCache
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.protocol import Vectors, unit_rows
from claimscope.errors import ClaimscopeError
from claimscope.files import replacing
from claimscope.options import refuse_unknown, take_options
from claimscope.progress import log


def embed(
    texts: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    encoder: Any = None,
    **options: Any,
) -> Vectors:
    """One unit vector for each row, in order, of the text as given.

    ``output`` is a ``.npy`` array, or a table of ``id`` and the vector: one list column in
    Parquet, and a column per dimension in CSV. The options are those of ``TextOptions``.
    """
    reading = take_options(options, TextOptions)
    refuse_unknown(options, TextOptions)
    path = None if output is None else _checked(Path(output), texts)
    table = read_texts(texts, reading)
    given = table["text"].to_list()
    with _resumable(path, len(given)) as shards:
        vectors, cut = VectorCache(shards, load_encoder(encoder, given)).encode_noting_cuts(given)
        for shard in np.split(vectors, range(SHARD_TEXTS, len(vectors), SHARD_TEXTS)):
            shard[:] = unit_rows(shard)  # In place, as a million vectors take 1.5 GB.
        if path:
            _write(table["id"], vectors, path)
    if cut.any():
        log.warning(
            "%s of the texts passed the model's length limit and were cut.", f"{cut.sum():,}"
        )
    return vectors


@contextmanager
def _resumable(output: Path | None, texts: int) -> Iterator[Path | None]:
    """A folder for finished shards beside the output, which stays only if the run is cut short."""
    if output is None or texts <= SHARD_TEXTS:
        yield None
        return
    shards = output.with_name(f"{output.name}.unfinished")
    yield shards
    shutil.rmtree(shards, ignore_errors=True)


def _checked(path: Path, inputs: Source) -> Path:
    if path.suffix.lower() != ".npy" or path.is_dir():
        try:
            check_output(path, inputs=inputs)
        except ClaimscopeError as error:
            raise ClaimscopeError(str(error).replace(" in .csv", " in .npy, .csv")) from None
    return path


def _write(ids: pl.Series, vectors: Vectors, path: Path) -> None:
    if path.suffix.lower() == ".npy":
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.save(file, vectors)
    elif check_output(path).startswith((".csv", ".tsv", ".xlsx")):
        names = [f"v{number}" for number in range(1, vectors.shape[1] + 1)]
        write_table(pl.DataFrame(vectors, names, orient="row").insert_column(0, ids), path)
    else:
        write_table(pl.DataFrame({"id": ids, "vector": vectors}), path)
