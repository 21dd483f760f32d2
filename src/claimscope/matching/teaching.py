"""The matcher with what it has been taught: a layer over its untaught verdicts."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit, logit

from claimscope.cache.store import Positions, text_keys
from claimscope.codebook.claims import Codebook
from claimscope.codebook.taught import PAIR, codes_by_wording
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Numbers, directions
from claimscope.matching.chatter import NEGATION
from claimscope.matching.cutoff import stance_of
from claimscope.matching.lessons import (
    APART,
    CONSTANT,
    DENIAL,
    PRIOR,
    UNREAD,
    UNTAUGHT,
    VECTOR,
    Lesson,
    Posterior,
)
from claimscope.matching.matcher import Matcher
from claimscope.matching.prediction import may_refute
from claimscope.matching.retrieval import pair_products, retrieve
from claimscope.matching.texts import TextBatch, Texts
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import CorpusName, matcher_lessons
from claimscope.threads import one_blas_thread

_MOST_UNTAUGHT = 5.0
_FINDS = 0.1  # The untaught probability from which a narrower claim may be why a text was coded.
_OTHERWISE = 0.45  # How often a coded text makes a broad claim, if not by a given narrower one.
_STORED = pl.Schema(
    {"fit": pl.String(), "untaught": pl.Float64(), "denial": pl.Float64()}
    | {"weights": pl.List(pl.Float64), "offset": pl.Float64()}
)


@dataclass(frozen=True)
class TaughtMatcher(Matcher):
    """``lessons`` go by a claim's position. ``codes`` has a ``key``, ``claim`` and ``code``."""

    lessons: Mapping[int, Lesson] = field(default_factory=dict)
    codes: pl.DataFrame = field(default_factory=pl.DataFrame)

    def only(self, claims: Collection[int]) -> Self:
        lessons = {claim: each for claim, each in self.lessons.items() if claim in claims}
        codes = self.codes.filter(pl.col("claim").is_in(list(lessons)))
        return replace(super().only(claims), lessons=lessons, codes=codes)

    def parameters(self, claim: int) -> list[object]:
        if claim not in self.lessons:
            return super().parameters(claim)
        return [*super().parameters(claim), self.lessons[claim], self._coded.get(claim)]

    def shortlisted(self, batch: TextBatch, vectors: Vectors) -> tuple[Positions, Positions]:
        """Also the texts coded as taking a side, and those that a lesson would count."""
        numbered = batch.passages.select("key").with_row_index("text")
        sided = numbered.join(self.codes.filter(pl.col("code") != "neither"), on="key")
        coded = sided.select("text", "claim").to_numpy().astype(np.int64).T
        taught = np.array(list(self.lessons), int)
        units, scales, offsets = (each[taught] for each in self._linear)
        floors = (logit(self.cutoff) - offsets - UNREAD * self._slopes[taught, 0]) / scales
        text, lesson = retrieve(batch.passages, vectors, units, floors)
        listed = super().shortlisted(batch, vectors)
        return kept_apart(batch.passages, (coded[0], coded[1]), listed, (text, taught[lesson]))

    def verdicts(
        self, batch: TextBatch, vectors: Vectors, text: Positions, claim: Positions
    ) -> pl.DataFrame:
        table = super().verdicts(batch, vectors, text, claim)
        units, scales, offsets = self._linear
        readings = _readings(table, self.is_listed(vectors, text, claim))
        odds = (readings * self._slopes[claim]).sum(axis=1) + offsets[claim]
        odds += scales[claim] * pair_products(vectors, units, text, claim)
        taught = (
            pl.lit(pl.Series(np.isin(claim, list(self.lessons)))) & table["stance"].is_not_null()
        )
        pairs = pl.DataFrame({"key": batch.passages["key"].gather(text), "claim": claim})
        code = pl.lit(
            pairs.join(self.codes, on=pairs.columns, how="left", maintain_order="left")["code"]
        )
        agreement = pl.lit(pl.Series(expit(odds)))
        learned = {
            "agreement": (code == "agree", agreement),
            "disagreement": (code == "disagree", pl.min_horizontal("disagreement", 1 - agreement)),
        }
        table = table.with_columns(
            pl.coalesce(coded.cast(pl.Float32), pl.when(taught).then(value), name)
            .cast(pl.Float32)
            .alias(name)
            for name, (coded, value) in learned.items()
        )
        stance = pl.coalesce(code, pl.when(taught).then(stance_of(self.cutoff)), "stance")
        return table.with_columns(stance=stance)

    def _predictions(
        self, batch: TextBatch, vectors: Vectors, text: Positions, claim: Positions
    ) -> tuple[Numbers, Numbers, NDArray[np.bool_]]:
        """A lesson takes the texts beyond the shortlist as unread, so only a denial matters."""
        odds, chatter, doubtful = super()._predictions(batch, vectors, text, claim)
        beyond = np.isin(claim, list(self.lessons)) & ~self.is_listed(vectors, text, claim)
        if self.judge and set(self.judge.model.languages) == {"en"} and beyond.any():
            texts = batch.texts(text[beyond])
            may_deny = may_refute(texts) | pl.Series(texts).str.contains(NEGATION).to_numpy()
            odds[beyond], doubtful[beyond] = UNREAD, may_deny | ~self.judge.can_read(texts)
        return odds, chatter, doubtful

    @cached_property
    def _coded(self) -> dict[int, list[tuple[str, int]]]:
        return self.codes.select("claim", "code", "key").rows_by_key("claim")

    @cached_property
    def _linear(self) -> tuple[Vectors, Numbers, Numbers]:
        """For each claim, its lesson's weights as a direction and a scale, and its offset."""
        weights, offsets = np.ones(self.vectors.shape), np.zeros(len(self.vectors))
        for claim, lesson in self.lessons.items():
            weights[claim], offsets[claim] = lesson.weights, lesson.offset
        return directions(weights), np.linalg.norm(weights, axis=1).clip(1e-9), offsets

    @cached_property
    def _slopes(self) -> Numbers:
        slopes = np.zeros((len(self.vectors), 2))
        for claim, lesson in self.lessons.items():
            slopes[claim] = lesson.untaught, lesson.denial
        return slopes


def untaught(matcher: Matcher) -> Matcher:
    return Matcher(**_parts(matcher))


def _parts(matcher: Matcher) -> dict[str, Any]:
    return {part.name: getattr(matcher, part.name) for part in fields(Matcher)}


def kept_apart(
    passages: pl.DataFrame, *tiers: tuple[Positions, Positions]
) -> tuple[Positions, Positions]:
    """The tiers' texts and claims, less any that shares a sentence with one of an earlier tier."""
    spans, kept = (
        passages.select("row", first="first_sentence", last="last_sentence"),
        list[pl.DataFrame](),
    )
    overlaps = (pl.col("first") <= pl.col("last_right")) & (pl.col("first_right") <= pl.col("last"))
    for text, claim in tiers:
        tier = spans[text].with_columns(text=text, claim=claim)
        for earlier in kept:
            beaten = tier.join(earlier, on=["row", "claim"]).filter(overlaps)
            tier = tier.join(beaten, on=["text", "claim"], how="anti")
        kept.append(tier)
    found = pl.concat(kept).sort("text", "claim")
    return found["text"].to_numpy(writable=True), found["claim"].to_numpy(writable=True)


def _readings(verdicts: pl.DataFrame, listed: np.ndarray) -> Numbers:
    """[pairs, 2]: the untaught log odds of agreeing, and the probability of denying."""
    agreement, denial = verdicts.select("agreement", "disagreement").fill_null(0).to_numpy().T
    odds = logit(agreement.astype(np.float64)).clip(UNREAD, _MOST_UNTAUGHT)
    return np.column_stack([np.where(listed, odds, UNREAD), denial])


@dataclass(frozen=True)
class LooseTexts:
    """A ``TextBatch`` of cleaned texts that need not be in any corpus."""

    table: pl.DataFrame  # With a ``passage`` and a ``headline``.
    corpus: Texts

    @property
    def passages(self) -> pl.DataFrame:
        keys = pl.DataFrame({"key": text_keys(self.table["passage"])})
        return keys.with_row_index("row").with_columns(first_sentence=0, last_sentence=0)

    def vectors(self) -> tuple[Vectors, int]:
        return self.corpus.encoder.encode(self.table["passage"].to_list()), 0

    def texts(self, positions: Positions) -> list[str]:
        return self.table["passage"].gather(positions).to_list()

    def headlines(self, positions: Positions) -> list[str | None]:
        return self.table["headline"].gather(positions).to_list()


@dataclass
class Teacher:
    """Fits lessons for one corpus, from the codes of both. ``matcher`` is the untaught one."""

    study: StudyFolder
    name: CorpusName
    corpus: Texts
    matcher: Matcher
    codebook: Codebook

    def taught_matcher(self) -> Matcher:
        """A claim keeps its stored lesson until its codes or its untaught fit change."""
        codes, file = self.codes(), matcher_lessons(self.name)
        if codes.is_empty():
            if isinstance(self.study, Draft) and self.study.has(file):
                self.study.remove(file)
            return self.matcher
        rows = self.study.scan(file).collect().rows() if self.study.has_whole(file) else []
        stored = {
            fit: Lesson(u, d, np.array(weights), offset) for fit, u, d, weights, offset in rows
        }
        by_claim = {
            int(claim): own for (claim,), own in codes.group_by("claim", maintain_order=True)
        }
        fits = {claim: self._digest(claim, own) for claim, own in by_claim.items()}
        if new := [claim for claim, fit in fits.items() if fit not in stored]:
            with one_blas_thread():
                for claim, posterior in zip(new, self.posteriors(codes, new), strict=True):
                    stored[fits[claim]] = self.lesson(claim, posterior)
        if isinstance(self.study, Draft):
            rows = [
                (fit, *stored[fit]._replace(weights=stored[fit].weights.tolist()))
                for fit in fits.values()
            ]
            pl.DataFrame(rows, _STORED, orient="row").write_parquet(self.study.new_file(file))
        lessons = {claim: stored[fit] for claim, fit in fits.items()}
        coded = codes.select("claim", "code", key=text_keys(codes["passage"])).drop_nulls()
        return TaughtMatcher(**_parts(self.matcher), lessons=lessons, codes=coded)

    def codes(self) -> pl.DataFrame:
        """The codes that bear on each wording, whose position in the matcher is ``claim``.

        ``code`` is the verdict that the pair must take, if any. ``agrees`` is the probability that
        it teaches, if any: a text that makes a broad claim need not make a narrower one, and the
        broad claim's own words learn nothing from texts that a narrower one found.
        """
        wordings = pl.DataFrame({"wording": self.matcher.statements})
        codes = codes_by_wording(self.study, self.codebook).rename({"claim": "coded"})
        codes = codes.join(wordings.with_columns(claim=pl.int_range(pl.len())), on="wording")
        is_own, made, chance = pl.col("distance") <= 1, pl.col("code") == "agree", pl.col("chance")
        broad = codes.select((~is_own).any().over("coded")).to_series()
        chances = np.ones(codes.height)
        if broad.any():
            chances[broad.to_numpy()] = expit(self._features_of(codes.filter(broad))[:, UNTAUGHT])
        finds = (chance.max() > _FINDS) & (chance.max() > (chance * is_own).max())
        codes = codes.with_columns(chance=chances).with_columns(
            agrees=pl.when(~is_own)
            .then(made * chance / (chance + (1 - chance) * _OTHERWISE))
            .when(~finds.over("coded", "passage"))
            .then(made.cast(pl.Float64)),
            code=pl.when(is_own).then("code").when(~made).then(pl.lit("neither")),
        )
        nearest = codes.sort("claim", "passage", "distance", "coded")
        nearest = nearest.unique(PAIR, keep="first", maintain_order=True)
        return nearest.select(*PAIR, "headline", "corpus", "code", "agrees")

    def posteriors(self, codes: pl.DataFrame, claims: Sequence[int]) -> list[Posterior]:
        codes = codes.filter(pl.col("claim").is_in(claims)).drop_nulls("agrees")
        features, owners = self._features_of(codes), codes["claim"].to_numpy()
        agrees, source = pl.col("agrees") > 0, pl.col("corpus")
        only_examples = agrees.all().over("claim", "corpus")
        features[:, APART] = codes.select(
            (source != self.name).fill_null(only_examples)
        ).to_series()
        agreeing = codes["agrees"].to_numpy()
        return [Posterior(features[owners == claim], agreeing[owners == claim]) for claim in claims]

    def _features_of(self, codes: pl.DataFrame) -> Numbers:
        batch, claim = LooseTexts(codes, self.corpus), codes["claim"].to_numpy(writable=True)
        vectors = batch.vectors()[0]
        return self.features(self.readings(batch, vectors, np.arange(codes.height), claim), vectors)

    def features(self, readings: Numbers, vectors: Vectors) -> Numbers:
        centre, length = self._background_spread
        return np.column_stack([readings, (vectors - centre) / length])

    def readings(
        self, batch: TextBatch, vectors: Vectors, text: Positions, claim: Positions
    ) -> Numbers:
        """The features before the vector. Only pairs on an untaught shortlist are read."""
        features = np.zeros((len(text), VECTOR))
        features[:, CONSTANT], features[:, UNTAUGHT] = 1, UNREAD
        if not len(text):
            return features
        listed = self.matcher.is_listed(vectors, text, claim)
        read = self.matcher.verdicts(batch, vectors, text[listed], claim[listed])
        features[np.ix_(listed, [UNTAUGHT, DENIAL])] = _readings(read, listed[listed])
        features[:, PRIOR] = self.matcher.priors(vectors, text, claim)
        return features

    def lesson(self, claim: int, posterior: Posterior) -> Lesson:
        """The prior is linear in the vector too, so the two make one set of weights."""
        fitted, prior = posterior.weights, self.matcher.shortlists[claim].prior
        assert prior
        centre, length = self._background_spread
        own = fitted[VECTOR:] / length
        weights = own + fitted[PRIOR] * prior.scale * prior.direction
        offset = fitted[CONSTANT] + fitted[PRIOR] * prior.offset - own @ centre
        return Lesson(float(fitted[UNTAUGHT]), float(fitted[DENIAL]), weights, float(offset))

    @cached_property
    def _background_spread(self) -> tuple[Numbers, float]:
        background = self.corpus.background.vectors
        variance = background.var(axis=0, dtype=np.float64).sum()
        return background.mean(axis=0, dtype=np.float64), max(float(variance) ** 0.5, 0.1)

    def _digest(self, claim: int, codes: pl.DataFrame) -> str:
        prior = self.matcher.shortlists[claim].prior
        assert prior
        taught = json.dumps([prior.offset, codes.drop("claim").rows()]).encode()
        return hashlib.sha256(taught + prior.direction.tobytes()).hexdigest()
