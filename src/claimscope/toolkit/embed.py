"""A vector for each text."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from claimscope.cache.cluster import on_cluster
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.corpus.writers import check_output, write_table
from claimscope.encoders.cached import SHARD_TEXTS, VectorCache
from claimscope.encoders.forecast import forecast_embedding
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.raw import raw_vectors
from claimscope.files import replacing
from claimscope.options import with_options
from claimscope.progress import log
from claimscope.toolkit.options import EmbedOptions
from claimscope.transformer.tensors import unit_rows


@with_options
def embed(
    texts: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    chosen: EmbedOptions,
    reading: TextOptions,
) -> Vectors:
    """One unit vector for each row, in order, of the text as given.

    ``output`` is a ``.npy`` array, or a table of ``id`` and the vector: one list column in
    Parquet, and a column per dimension in CSV.
    """
    encoder = chosen.encoder
    path = None if output is None else Path(output).expanduser()
    if path:
        check_output(path, also=[".npy"])
    table = read_texts(texts, reading)
    given = table["text"].to_list()
    with on_cluster(chosen.cluster), _resumable(path, len(given)) as shards:
        if chosen.raw:
            vectors, cut = raw_vectors(encoder, given)
        else:
            cache = VectorCache(shards, load_encoder(encoder, given))
            forecast_embedding(cache, given, path)
            vectors, cut = cache.encode_noting_cuts(given)
            for shard in np.split(vectors, range(SHARD_TEXTS, len(vectors), SHARD_TEXTS)):
                shard[:] = unit_rows(shard)  # In place, as a million vectors take 1.5 GB.
        if path:
            _write(table["id"], vectors, path)
    if cut.any():
        log.warning(
            "%s of the texts passed the model's length limit and were cut.", f"{cut.sum():,}"
        )
    if empty := len(vectors) - np.count_nonzero(vectors.any(axis=1)):
        log.warning("%s of the texts have no word that the encoder knows: all zeros.", f"{empty:,}")
    return vectors


def write_vector_table(keys: pl.DataFrame, vectors: Vectors, path: Path) -> None:
    """The columns of ``keys``, then one of lists, or in a sheet one per dimension."""
    if check_output(path).startswith((".csv", ".tsv", ".xlsx")):
        names = [f"v{number}" for number in range(1, vectors.shape[1] + 1)]
        write_table(keys.hstack(pl.DataFrame(vectors, names, orient="row")), path)
    else:
        write_table(keys.with_columns(vector=vectors), path)


@contextmanager
def _resumable(output: Path | None, texts: int) -> Iterator[Path | None]:
    """A folder for finished shards beside the output, which stays only if the run is cut short."""
    if output is None or texts <= SHARD_TEXTS:
        yield None
        return
    shards = output.with_name(f"{output.name}.unfinished")
    yield shards
    shutil.rmtree(shards, ignore_errors=True)


def _write(ids: pl.Series, vectors: Vectors, path: Path) -> None:
    if path.suffix.lower() == ".npy":
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.save(file, vectors)
    else:
        write_vector_table(ids.to_frame(), vectors, path)
