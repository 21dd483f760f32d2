"""The part of validation that runs models: ranking every text, and showing those drawn.

Most texts were never read by the stance model. A ridge regression from the vectors to its readings
ranks those too. A poor ranking widens the intervals, and leaves the probabilities known.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import linalg, sparse

from claimscope.encoders.protocol import Vectors
from claimscope.matching.models import reopen_encoder, reopen_judge
from claimscope.matching.passages import News
from claimscope.matching.posts import PostTexts
from claimscope.matching.stance import stance_table
from claimscope.matching.texts import MOST_NUMBERS, first_vectors, vectors_at
from claimscope.nlp.text.cleaning import clean
from claimscope.study.schema import ARTICLES, PASSAGES, TRACED_CLAIMS
from claimscope.threads import one_blas_thread
from claimscope.validation.population import Population

_PENALTY = 20.0  # In units of the mean variance of the vectors' dimensions.
_BACKGROUND_TEXTS = 20_000  # More than the matcher's, as these give a whole covariance.
_MATCHES_PER_CLAIM = 300
_SCORES_AT_ONCE = 2**28
_LARGEST_SCORE = np.finfo(np.float16).max


@dataclass
class Ranking:
    population: Population
    statements: Sequence[str]

    def scores(self) -> Iterator[NDArray[np.float16]]:
        """For each claim, a score for each of the population's texts: that of its best passage."""
        texts = self.population.texts.height
        # Texts that could not be judged share one more column, which is dropped.
        text_of = self._passages["text"].fill_null(texts).to_numpy()
        step = max(_SCORES_AT_ONCE // texts, 1)
        for first in range(0, len(self.statements), step):
            directions, start = self._directions[first : first + step], 0
            best = np.full((len(directions), texts + 1), -np.inf, np.float16)
            for batch in self._corpus.batches("Ranking"):
                products = directions @ (batch.vectors()[0] - self._mean).T
                # A bag of words has no spread in a word that the background lacks.
                products = products.clip(-_LARGEST_SCORE, _LARGEST_SCORE)
                owners = text_of[start : start + products.shape[1]]
                start += len(owners)
                opens = np.flatnonzero(np.r_[True, owners[1:] != owners[:-1]])
                best[:, owners[opens]] = np.maximum.reduceat(products, opens, axis=1)
            yield from best[:, :-1]

    def best_passages(self, units: pl.DataFrame) -> pl.DataFrame:
        """The ``start``, ``end`` and ``similarity`` of the best passage of each text and claim."""
        pairs = units.select("text", "claim").join(self._passages, on="text").sort("position")
        vectors = vectors_at(self._corpus, pairs["position"].to_numpy())
        claim = pairs["claim"].to_numpy()
        pairs = pairs.with_columns(
            score=(vectors * self._directions[claim]).sum(axis=1),
            similarity=(vectors * self._claim_vectors[claim]).sum(axis=1).astype(np.float64),
        )
        best = pairs.sort("score", "start").unique(["text", "claim"], keep="last")
        return best.select("text", "claim", "start", "end", "similarity")

    def judged(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Read each ``passage`` against its ``statement`` as tracing does, headline included."""
        study, headlines = self.population.study, list[str | None]()
        if "headline" in study.scan(ARTICLES).collect_schema():
            given = study.scan(ARTICLES).select("headline").collect()["headline"]
            headlines = clean(given.gather(pairs["row"])).to_list()
        statements, passages = (clean(pairs[name]).to_list() for name in ("statement", "passage"))
        read = reopen_judge(study).read(statements, passages, headlines)
        return pairs.with_columns(stance_table(read, study.manifest["trace"]["settings"]["cutoff"]))

    @cached_property
    def _corpus(self) -> News | PostTexts:
        population, encoder = self.population, reopen_encoder(self.population.study)
        if population.news:
            return News(population.study, encoder)
        return PostTexts(population.posts, encoder)

    @cached_property
    def _passages(self) -> pl.DataFrame:
        """The corpus's passages by ``position``, with ``text``, ``start``, ``end`` and ``key``."""
        population = self.population
        if population.news:
            passages, shared = population.study.scan(PASSAGES).collect(), "row"
        else:
            keys, shared = population.posts.keys, "article"
            passages = pl.DataFrame({"article": keys, "key": keys}).with_columns(start=0, end=0)
        passages = passages.join(population.texts, on=shared, how="left", maintain_order="left")
        spans = pl.col("start", "end").cast(pl.Int64)
        return passages.select("text", spans, "key").with_row_index("position")

    @cached_property
    def _claim_vectors(self) -> Vectors:
        if not self.population.news:
            return self._corpus.encoder.encode(self.statements)
        traced = self.population.study.scan(TRACED_CLAIMS).collect()
        places = [traced["statement"].to_list().index(statement) for statement in self.statements]
        return np.asarray(traced["vector"].to_numpy()[places], np.float32)

    def _background(self) -> Vectors:
        sampled = self._passages.bottom_k(_BACKGROUND_TEXTS, by="key").sort("key")["position"]
        return first_vectors(self._corpus, sampled.to_numpy())

    @cached_property
    def _mean(self) -> Vectors:
        return np.asarray(self._background().mean(axis=0, dtype=np.float64), np.float32)

    @cached_property
    def _directions(self) -> Vectors:
        """[claims, dimensions], scaled so that the scores have a standard deviation of 1."""
        claims, mean = self._claim_vectors, self._mean.astype(np.float64)
        background = self._background() - mean
        towards = claims - mean + self._sums_of_matches(mean)
        with one_blas_thread():
            spread = background.T @ background / len(background)
            penalty = _PENALTY * np.trace(spread) / len(spread) + 1e-9
            weights = linalg.solve(spread + penalty * np.eye(len(spread)), towards.T).T
            scale = np.sqrt(((weights @ spread) * weights).sum(axis=1, keepdims=True))
        return np.asarray(weights / scale.clip(1e-9), np.float32)

    def _sums_of_matches(self, mean: NDArray[np.float64]) -> NDArray[np.float64]:
        numbered = pl.DataFrame({"statement": self.statements}).with_row_index("claim")
        weight = pl.col("agreement").fill_null(pl.col("flagged").cast(pl.Float32)).sqrt()
        matches = self.population.matches.with_columns(weight=weight).join(numbered, on="statement")
        matches = matches.join(self._passages, on=["text", "start", "end"]).sort("key", "claim")
        # The keys are hashes, so the first are a random sample.
        kept = matches.filter(pl.int_range(pl.len()).over("claim") < _MATCHES_PER_CLAIM)
        sums = np.zeros((numbered.height, len(mean)))
        for part in kept.iter_slices(MOST_NUMBERS // len(mean)):
            entries = part["weight"].to_numpy(), (part["claim"].to_numpy(), np.arange(part.height))
            vectors = vectors_at(self._corpus, part["position"].to_numpy()) - mean
            sums += sparse.csr_array(entries, (len(sums), part.height)) @ vectors
        return sums
