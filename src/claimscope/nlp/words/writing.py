"""Write word vectors in the format that the file's name asks for."""

import gzip
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import polars as pl

from claimscope.corpus.guard import protect
from claimscope.corpus.writers import write_table
from claimscope.errors import ClaimscopeError
from claimscope.files import replacing
from claimscope.transformer.tensors import Floats

_PLAIN = (".txt", ".vec", ".bin")
_TABLES = (".csv", ".tsv", ".parquet")
_BLOCK_ROWS = 10_000


def check_vector_output(path: Path, inputs: object = ()) -> str:
    """The extension that picks the format, as ``check_output`` gives it for tables."""
    path = path.expanduser()
    name = path.name.lower()
    kind = Path(name.removesuffix(".gz").removesuffix(".zip")).suffix
    if name.endswith(".zip") and kind not in (*_PLAIN, *_TABLES):
        kind = ".txt"
    if kind not in _PLAIN and not name.endswith(_TABLES):
        raise ClaimscopeError(
            f"Cannot write {path.name}. End its name in .txt (GloVe), .vec or .bin (word2vec), "
            f"with .gz or .zip if you like, or in {', '.join(_TABLES)}."
        )
    if path.is_dir():
        raise ClaimscopeError(f"{path} is a folder. Name a file, such as {path / 'vectors.txt'}.")
    protect(path, inputs)
    return kind


def write_vectors(words: Sequence[str], vectors: Floats, path: Path) -> None:
    """Numbers keep every digit, so that a file loads as exactly what was saved."""
    kind = check_vector_output(path)
    keys = pl.Series("word", words, pl.String)
    names = [f"v{number}" for number in range(1, vectors.shape[1] + 1)]
    if kind in _TABLES:
        write_table(pl.DataFrame(vectors, names, orient="row").insert_column(0, keys), path)
        return
    if kind == ".bin":  # A space ends a key there; a look-up takes the underscore for one.
        keys = keys.str.replace_all(" ", "_", literal=True)
    if len(
        unfit := keys.filter(keys.str.contains(r"[\n\r\t\v\f]|  |^ | $|^$| -?\d\.\d{4,}(e-?\d+)?$"))
    ):
        raise ClaimscopeError(f"A {kind} file cannot hold the word {unfit[0]!r}. Write .parquet.")
    # Without a header, the width is read from the lines, which most keys must then not blur.
    has_header = kind != ".txt" or keys[:100].str.contains(" ").sum() * 2 >= len(keys[:100])
    with replacing(path) as temporary, _packed(temporary, path.name, kind) as file:
        if has_header:
            file.write(f"{len(words)} {len(names)}\n".encode())
        for start in range(0, len(words), _BLOCK_ROWS):
            block, labels = vectors[start : start + _BLOCK_ROWS], keys[start : start + _BLOCK_ROWS]
            if kind == ".bin":
                rows = zip(labels, block.astype("<f4"), strict=True)
                file.write(b"".join(b"%b %b\n" % (key.encode(), row.data) for key, row in rows))
            else:
                lines = pl.DataFrame(block, names, orient="row").insert_column(0, labels)
                text = lines.write_csv(separator=" ", include_header=False, quote_style="never")
                file.write(text.encode())


@contextmanager
def _packed(path: Path, name: str, kind: str) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        if name.lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", 4, file, mtime=0) as stream:
                yield cast(IO[bytes], stream)
        elif name.lower().endswith(".zip"):
            with (
                zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive,
                archive.open(name[:-4].removesuffix(kind) + kind, "w", force_zip64=True) as member,
            ):
                yield member
        else:
            yield file
