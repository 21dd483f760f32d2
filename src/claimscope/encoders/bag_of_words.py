"""Counts, tf-idf and LSA as encoders: the baselines for a sentence encoder."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from claimscope.encoders.names import BAG_OF_WORDS
from claimscope.encoders.protocol import Vectors
from claimscope.errors import ClaimscopeError
from claimscope.files import replacing
from claimscope.nlp.terms.counting import count_terms
from claimscope.nlp.terms.matrix import kept_terms, with_terms
from claimscope.nlp.terms.model_files import model_bytes, opened_model
from claimscope.nlp.terms.options import TrimOptions
from claimscope.nlp.terms.weights import Weighting
from claimscope.nlp.text.options import TermOptions
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.topics.lsa import LsaModel
from claimscope.transformer.tensors import unit_rows

_TERMS = TermOptions(stop_words="english", drop="link,email")
_MOST_TERMS = 100_000
_MOST_TEXTS_FOR_LSA = 100_000


class BagOfWords:
    """An encoder that must first be fitted on texts. It gives rows of length one, or zeros.

    For ``counts`` and ``tfidf``, the most used terms each have one of the ``dimensions`` (2,048)
    columns. Any other term, even one that the fitted texts lack, is added to a column chosen by
    its hash, with a random sign (Weinberger et al. 2009). Rare words thus still count, and move
    a cosine by about 0.02. ``lsa`` has up to 200 dimensions.
    """

    fitted, worth_sending = True, False

    def __init__(
        self, kind: str, dimensions: int | None = None, options: TermOptions = _TERMS
    ) -> None:
        if kind not in BAG_OF_WORDS:
            raise ClaimscopeError(
                f"A bag of words is one of {', '.join(BAG_OF_WORDS)}, not {kind}."
            )
        self.name = kind
        self.dimensions = dimensions or (200 if kind == "lsa" else 2048)
        self.terms: list[str] = []
        self._rules = TermRules(options)
        self._model: Weighting | LsaModel | None = None

    def fit(self, texts: Sequence[str]) -> BagOfWords:
        """Learn the terms and their weights from the distinct texts, in whatever order."""
        distinct = sorted(set(texts))
        if self.name == "lsa":
            distinct = distinct[:: len(distinct) // (_MOST_TEXTS_FOR_LSA + 1) + 1]
        counts, terms = count_terms(distinct, self._rules)
        if not terms:
            raise ClaimscopeError(
                f"The {self.name} encoder found no words in the texts, stop words aside."
            )
        kept = kept_terms(counts, TrimOptions(max_terms=_MOST_TERMS))
        kept = kept[np.argsort(-counts.sum(axis=0)[kept], kind="stable")]
        counts, self.terms = counts[:, kept], [terms[column] for column in kept.tolist()]
        if self.name == "lsa":
            self._model = LsaModel.fit(counts, self.dimensions)
        else:
            self._model = Weighting.fit(counts, "smooth" if self.name == "tfidf" else "count")
        return self

    def encode(self, texts: Sequence[str], /) -> Vectors:
        model = self._fitted()
        counts, terms = count_terms(texts, self._rules)
        if isinstance(model, LsaModel):
            scores = model.infer(with_terms(counts, terms, self.terms))
            # A text outside the space has only rounding error for coordinates.
            return unit_rows(scores * (np.linalg.norm(scores, axis=1, keepdims=True) > 1e-4))
        rank_of = {term: rank for rank, term in enumerate(self.terms)}
        ranks = np.array([rank_of.get(term, -1) for term in terms], dtype=np.int64)
        having = np.where(ranks >= 0, model.documents_with_term[ranks], 0)
        weights = replace(model, documents_with_term=having).apply(counts)
        hashes = np.array([crc32(term.encode()) for term in terms], dtype=np.int64)
        has_column = (ranks >= 0) & (ranks < self.dimensions)
        columns = np.where(has_column, ranks, hashes % self.dimensions)
        signs = np.where(has_column | (hashes < 2**31), 1.0, -1.0)
        fold = csr_array((signs, columns, np.arange(len(terms) + 1)), (len(terms), self.dimensions))
        return unit_rows((weights @ fold).astype(np.float32).toarray())

    @property
    def fingerprint(self) -> str:
        return f"{self.name}-{hashlib.sha256(self._bytes()).hexdigest()[:16]}"

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(Path(path)) as temporary:
            temporary.write_bytes(self._bytes())

    def restore(self, path: Path) -> None:
        with opened_model(path, "bag-of-words encoder") as (arrays, details):
            self.name, self.dimensions = details["encoder"], details["dimensions"]
            self.terms, self._rules = details["terms"], TermRules.from_record(details["rules"])
            self._model = (
                LsaModel.from_arrays(arrays)
                if self.name == "lsa"
                else Weighting.from_arrays(arrays, "smooth" if self.name == "tfidf" else "count")
            )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> BagOfWords:
        encoder = cls("counts")  # The file says which kind it is.
        encoder.restore(Path(path))
        return encoder

    def _fitted(self) -> Weighting | LsaModel:
        if self._model is None:
            raise ClaimscopeError(f"The {self.name} encoder must be fitted on texts first.")
        return self._model

    def _bytes(self) -> bytes:
        details = {"encoder": self.name, "dimensions": self.dimensions, "terms": self.terms}
        return model_bytes(self._fitted().to_arrays(), details | {"rules": self._rules.record()})
