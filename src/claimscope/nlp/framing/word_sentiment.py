"""A score for every word, by linear regression from its vector to a lexicon."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from claimscope.encoders.word_vectors import load_word_vectors
from claimscope.errors import ClaimscopeError
from claimscope.nlp.framing import shipped
from claimscope.nlp.framing.word_lists import shipped_lists
from claimscope.nlp.terms.counting import count_terms
from claimscope.nlp.text.options import TermOptions
from claimscope.nlp.words.vectors import WordVectors
from claimscope.progress import log, task
from claimscope.transformer.checkpoint import Affine
from claimscope.transformer.tensors import Floats, unit_rows

_PENALTY = 1.0
# Weights beside the whole lexicon's: of all neutral words, and of the mean of each kind of them.
_NEUTRAL_WEIGHT, _KIND_WEIGHT = 3.0, 1.0
_NAME_FIT, _FEWEST_NAMES, _NEVER = 3.0, 50, -100.0
_WORDS_AT_ONCE = 4096
_LENT_WORDS, _LENT_FROM = 10_000, 0.4


@dataclass(frozen=True, eq=False)
class WordModel:
    """``linear`` maps a word's unit vector to its score, and to the log odds that it is a name.

    The score is kept within -1 and 1, then multiplied by the probability that the word is no name.
    """

    vectors: WordVectors
    linear: Affine

    def word_scores(self, words: Sequence[str]) -> Floats:
        """NaN for a word with no vector."""
        scores = np.zeros(len(words), np.float32)
        with task("Scoring", len(words), "words") as advance:
            for start in range(0, len(words), _WORDS_AT_ONCE):
                part = words[start : start + _WORDS_AT_ONCE]
                score, name = self.linear(unit_rows(self.vectors.lookup(part))).T
                scores[start : start + len(part)] = score.clip(-1, 1) * expit(-name)
                advance(len(part))
        scores[~self.vectors.knows(words)] = np.nan
        return scores

    def __call__(self, texts: Sequence[str]) -> Floats:
        """The mean score of each text's words; NaN if none of them has a vector."""
        counts, words = count_terms(texts, TermOptions(drop="mention,email,number,emoji"))
        scores = self.word_scores([word.lstrip("#") for word in words])
        known = counts @ np.isfinite(scores).astype(float)
        means = counts @ np.nan_to_num(scores).astype(float) / np.where(known, known, np.nan)
        return np.asarray(means, np.float32)


def default_word_model() -> WordModel:
    return WordModel(load_word_vectors(shipped.base_model()), shipped.linear("words"))


def fit_word_model(
    vectors: WordVectors, lexicon: Mapping[str, float], neutral: bool = True
) -> WordModel:
    """Ridge regression to +1 and -1, with the two classes given equal total weight.

    With ``neutral``, names, words for groups of people and everyday words are fitted to 0, and a
    logistic regression learns to tell the first two from other words.
    """

    def rows_of(words: list[str]) -> Floats:
        return unit_rows(vectors.lookup(words)[vectors.knows(words)])

    positive, negative, zero = (
        rows_of([word for word, score in lexicon.items() if score == side]) for side in (1, -1, 0)
    )
    size = len(positive) + len(negative)
    if not (len(positive) and len(negative)):
        raise ClaimscopeError(
            f"A lexicon needs words of both signs, but {vectors.name} has a vector for "
            f"{len(positive):,} positive and {len(negative):,} negative words of this one."
        )
    if missing := len(lexicon) - size - len(zero):
        log.info(
            "%s of the lexicon's %s words have no vector.", f"{missing:,}", f"{len(lexicon):,}"
        )
    parts = [(positive, 1, size / 2), (negative, -1, size / 2), (zero, 0, len(zero))]
    names: list[Floats] = []
    everyday: list[Floats] = []
    for kind, words in shipped_lists("neutral").items() if neutral else ():
        rows = rows_of([word for word in words if word not in lexicon])
        (everyday if kind.endswith(" words") else names).append(rows)
    kinds = [*names, *everyday]
    if neutral:
        parts.append((np.vstack(kinds), 0, _NEUTRAL_WEIGHT * size))
        parts += [(kind.mean(0)[None], 0, _KIND_WEIGHT * size) for kind in kinds if len(kind) > 4]
    others = np.vstack([positive, negative, zero, *everyday])
    fits = _ridge(parts), _name_odds(np.vstack([others[:0], *names]), others)
    return WordModel(vectors, Affine(*(np.array(f, np.float32) for f in zip(*fits, strict=True))))


def _ridge(parts: Sequence[tuple[Floats, float, float]]) -> tuple[Floats, float]:
    """Each part is some rows, their target and their total weight."""
    from sklearn.linear_model import Ridge

    parts = [part for part in parts if len(part[0])]
    rows = np.vstack([rows for rows, _, _ in parts], dtype=float)
    targets = np.concatenate([np.full(len(rows), target) for rows, target, _ in parts])
    weights = np.concatenate([np.full(len(rows), total / len(rows)) for rows, _, total in parts])
    ridge = Ridge(_PENALTY).fit(rows, targets, weights)
    return ridge.coef_, ridge.intercept_


def _name_odds(names: Floats, others: Floats) -> tuple[Floats, float]:
    """The ridge alone levels the groups' means, but leaves single names about 0.2 from them."""
    from sklearn.linear_model import LogisticRegression

    if len(names) < _FEWEST_NAMES:
        return np.zeros_like(others[0]), _NEVER
    is_name = np.arange(len(names) + len(others)) < len(names)
    model = LogisticRegression(C=_NAME_FIT, class_weight="balanced", max_iter=1000)
    model.fit(np.vstack([names, others]), is_name)
    return model.coef_[0], model.intercept_[0]


def lent_lexicon(vectors: WordVectors) -> dict[str, float]:
    """For vectors that come with no lexicon: their common words that the default is sure of."""
    ordinary = shipped.ordinary_words()
    words = [word for word in vectors.words if word.lower() in ordinary][:_LENT_WORDS]
    scores = zip(words, default_word_model().word_scores(words), strict=True)
    return {word: float(np.sign(score)) for word, score in scores if abs(score) >= _LENT_FROM}
