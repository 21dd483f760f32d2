"""A few texts under every kind of encoder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from claimscope.charts.exporting import export
from claimscope.charts.figure import Figure
from claimscope.charts.figure_files import check_figure_output, save_figure_or_table
from claimscope.charts.similarity_grid import similarity_figure
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.encoders.loading import load_encoder, load_pooled, load_word_average
from claimscope.encoders.names import (
    DEFAULT_BERT,
    POOLING_METHODS,
    WORD_METHODS,
    parse_name,
)
from claimscope.encoders.protocol import Encoder, Vectors, encode_checked, is_fitted
from claimscope.errors import ClaimscopeError
from claimscope.options import with_options
from claimscope.progress import log
from claimscope.toolkit.options import CompareOptions
from claimscope.transformer.runtime import calibration_texts

MOST_TEXTS = 50
_MOST_BACKGROUND_FITTED, _MOST_BACKGROUND_ENCODED = 20_000, 200
_EVERY_KIND = {
    "Counts": "counts",
    "tf-idf": "tfidf",
    "LSA": "lsa",
    "Mean of word vectors": "mean",
    "Pooled BERT": f"bert:{DEFAULT_BERT}",
    "Sentence-BERT": None,
}


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each encoder's matrix of cosines, by its name. A notebook shows the figure.

    A cosine is NaN where the encoder finds no word that it knows in one of the two texts.
    """

    ids: list[Any]
    texts: list[str]
    matrices: dict[str, Vectors]
    anisotropy: dict[str, float | None]
    """The mean cosine between unrelated texts (Ethayarajh 2019): 0 if they point every way."""

    def table(self) -> pl.DataFrame:
        """``encoder``, ``id``, ``other_id``, ``similarity`` and ``anisotropy``, for every cell."""
        rows = [
            (name, self.ids[row], self.ids[column], float(cosine), self.anisotropy[name])
            for name, matrix in self.matrices.items()
            for (row, column), cosine in np.ndenumerate(matrix)
        ]
        names = ["encoder", "id", "other_id", "similarity", "anisotropy"]
        numbers = dict.fromkeys(names[3:], pl.Float32)
        return pl.DataFrame(rows, names, schema_overrides=numbers, orient="row").fill_nan(None)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the figure (.svg, .png or .pdf) or the table."""
        check_figure_output(Path(path))
        save_figure_or_table(self._figure(), self.table(), Path(path))

    def __repr__(self) -> str:
        return f"{len(self.texts)} texts compared under {', '.join(self.matrices)}"

    def _repr_svg_(self) -> str:
        return export(self._figure(), ["svg"]).popitem()[1].decode()

    def _figure(self) -> Figure:
        return similarity_figure(self.texts, self.matrices, self.anisotropy)


@with_options
def compare(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    chosen: CompareOptions,
    reading: TextOptions,
) -> Comparison:
    """The cosines between 2 to 50 texts under each encoder, and each encoder's anisotropy.

    ``encoder`` is one encoder, a list, or a mapping from labels to encoders; by default, one of
    every kind. ``vectors`` are the word vectors for methods that name none. ``background`` is a
    corpus to measure anisotropy on, in place of the bundled unrelated sentences; encoders that
    are fitted then learn from it too.
    """
    encoder, vectors, background = chosen.encoder, chosen.vectors, chosen.background
    if output is not None:
        check_figure_output(Path(output))
    table = read_texts(source, reading)
    texts = table["text"].fill_null("").to_list()
    if not 2 <= len(texts) <= MOST_TEXTS:
        raise ClaimscopeError(
            f"compare takes from 2 to {MOST_TEXTS} texts, and this input has {len(texts):,}. "
            "For many texts, use `claimscope embed` or `claimscope count --similarity`."
        )
    corpus = [] if background is None else _background(background)
    unrelated = _spread(corpus, _MOST_BACKGROUND_ENCODED) or calibration_texts()
    matrices, anisotropy = {}, {}
    for label, spec in _labelled(encoder).items():
        model = _load(spec, vectors, texts + corpus)
        found, cut = encode_checked(model, texts)
        if cut.any():
            log.warning("%s reads only the start of %s of the texts.", label, cut.sum())
        known = np.where(found.any(axis=1), np.float32(1), np.float32("nan"))
        matrices[label] = (found @ found.T).clip(-1, 1) * known * known[:, None]
        if not corpus and is_fitted(model):
            # What was learned from a few texts says nothing about others.
            model = _load(spec, vectors, unrelated)
        anisotropy[label] = _mean_cosine(encode_checked(model, unrelated)[0])
    comparison = Comparison(table["id"].to_list(), texts, matrices, anisotropy)
    if output is not None:
        comparison.save(output)
    return comparison


def _labelled(encoders: Any) -> Mapping[str, Any]:
    if isinstance(encoders, Mapping) and encoders:
        return {str(label): spec for label, spec in encoders.items()}
    if encoders is None or (isinstance(encoders, list | tuple | Mapping) and not encoders):
        return _EVERY_KIND
    labelled: dict[str, Any] = {}
    for spec in encoders if isinstance(encoders, list | tuple) else [encoders]:
        label = _label(spec)
        labelled[label if label not in labelled else f"{label} ({len(labelled) + 1})"] = spec
    return labelled


def _label(spec: Any) -> str:
    """Without folders, which mean nothing to a figure's readers."""
    if spec is None:
        return "Sentence-BERT"
    if not isinstance(spec, str | PathLike):
        return type(spec).__name__
    method, source = parse_name(spec)
    return ":".join(filter(None, [method, Path(source or "").name]))


def _load(spec: Any, vectors: Any, fit_texts: Sequence[str]) -> Encoder:
    method, source = parse_name(spec) if isinstance(spec, str) else ("", None)
    if method in WORD_METHODS and source is None:
        return load_word_average(vectors, method, fit_texts)
    if method in POOLING_METHODS:
        return load_pooled(source, method, few_texts=True)
    return load_encoder(spec, fit_texts)


def _background(source: Source) -> list[str]:
    distinct = read_texts(source)["text"].drop_nulls().unique().sort()
    if len(distinct) < 2:
        raise ClaimscopeError("The background needs at least 2 different texts.")
    return _spread(distinct, _MOST_BACKGROUND_FITTED)


def _spread(texts: Iterable[str], most: int) -> list[str]:
    listed = list(texts)
    return listed[:: -(-len(listed) // most) or 1]


def _mean_cosine(vectors: Vectors) -> float | None:
    """Over all pairs of different rows that are not zero."""
    count = int(vectors.any(axis=1).sum())
    summed = vectors.sum(axis=0, dtype=np.float64)
    return float((summed @ summed - count) / (count * (count - 1))) if count > 1 else None
