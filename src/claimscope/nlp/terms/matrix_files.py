"""Document-term matrices in the files that R, SciPy and other topic modellers use."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array, load_npz, save_npz

from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import check_output, write_table
from claimscope.errors import ClaimscopeError
from claimscope.files import replacing
from claimscope.nlp.terms.matrix import TermMatrix

WRITTEN = (".mtx", ".npz")
READ = (*WRITTEN, ".ldac")


def matrix_files(path: Path) -> list[Path]:
    """The files that ``write_matrix`` would write, or an error if it cannot."""
    if path.suffix.lower() in WRITTEN:
        return [path, *_name_files(path)]
    try:
        check_output(path)
    except ClaimscopeError as error:
        raise ClaimscopeError(f"{error} A sparse matrix ends in .mtx or .npz.") from None
    return [path]


def _name_files(path: Path) -> tuple[Path, Path]:
    return path.with_suffix(".terms.csv"), path.with_suffix(".documents.csv")


def write_matrix(matrix: TermMatrix, path: Path, *, wide: bool = False) -> None:
    """Write a table; or a sparse matrix with NAME.terms.csv and NAME.documents.csv beside it."""
    if path.suffix.lower() not in WRITTEN:
        write_table(matrix.to_frame(wide=wide), path)
        return
    with replacing(path) as temporary, temporary.open("wb") as file:
        if path.suffix.lower() == ".npz":
            save_npz(file, matrix.matrix, compressed=False)
        else:
            from scipy.io import mmwrite

            mmwrite(file, matrix.matrix, symmetry="general")
        terms, documents = _name_files(path)
        write_table(matrix.term_totals(), terms)
        write_table(matrix.documents, documents)


def read_matrix(path: Path) -> TermMatrix:
    """Read counts from .mtx or .npz as written here, or from LDA-C with its .tokens or .vocab."""
    if not path.is_file():
        raise ClaimscopeError(f"There is no file {path}.")
    try:
        if path.suffix.lower() == ".ldac":
            return _read_ldac(path)
        from scipy.io import mmread

        counts = load_npz(path) if path.suffix.lower() == ".npz" else mmread(path, spmatrix=False)
    except Exception as error:  # The parsers raise many kinds for a damaged file.
        raise ClaimscopeError(f"Cannot read {path} as a matrix of counts: {error}") from error
    terms, documents = _name_files(path)
    return named_counts(
        counts,
        read_table(terms, ("term",), typed=False)["term"].to_list() if terms.exists() else None,
        read_table(documents, ("id",)) if documents.exists() else None,
    )


def named_counts(
    counts: object, terms: list[str] | None = None, documents: pl.DataFrame | None = None
) -> TermMatrix:
    """Check a matrix of counts. Rows and columns without names are numbered from 1."""
    matrix = csr_array(counts, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    values = matrix.data
    if matrix.ndim != 2 or not np.all((values > 0) & (values < 2**31) & (values % 1 == 0)):
        raise ClaimscopeError("The matrix must hold counts: whole numbers, with no weighting.")
    rows, columns = matrix.shape
    if terms is None:
        terms = [str(column + 1) for column in range(columns)]
    if documents is None:
        documents = pl.select(id=pl.int_range(1, rows + 1).cast(pl.String))
    if (documents.height, len(terms)) != matrix.shape or len(set(terms)) < columns:
        raise ClaimscopeError(
            f"The matrix is {rows:,} documents by {columns:,} terms, but its names are for "
            f"{documents.height:,} documents and {len(set(terms)):,} distinct terms."
        )
    return TermMatrix(matrix.astype(np.int32), terms, documents)


def _read_ldac(path: Path) -> TermMatrix:
    documents = [line.replace(":", " ").split()[1:] for line in _lines(path) or []]
    pairs = np.array([number for cells in documents for number in cells], dtype=np.int64)
    rows = np.repeat(np.arange(len(documents)), [len(cells) // 2 for cells in documents])
    terms = _lines(path.with_suffix(".tokens")) or _lines(path.with_suffix(".vocab"))
    shape = (len(documents), len(terms) if terms else pairs[::2].max() + 1)
    counts = named_counts(csr_array((pairs[1::2], (rows, pairs[::2])), shape), terms)
    titles = _lines(path.with_suffix(".titles"))
    if titles is None:
        return counts
    return TermMatrix(
        counts.counts, counts.terms, counts.documents.with_columns(text=pl.Series(titles))
    )


def _lines(path: Path) -> list[str] | None:
    if not path.exists():
        return None
    return [line for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
