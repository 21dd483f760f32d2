"""How fit an English statement is to stand in a codebook, by a regression on rated ones."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from claimscope.discovery.statements import Sentence
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.names import CLAIM_ENCODER
from claimscope.encoders.similarity import Numbers
from claimscope.nlp.syntax.model import load_syntax_model
from claimscope.nlp.syntax.splitting import split_words
from claimscope.nlp.terms.model_files import opened_model
from claimscope.progress import task

WEIGHTS = Path(__file__).parent / "weights" / "rating.safetensors"
_AT_ONCE = 1024
_LENGTHS = 8  # Bands of two words.


def rate(statements: Sequence[Sentence]) -> Numbers:
    """About 1 for a broad claim, 0.7 for a narrow one, and 0 for what is vague or broken."""
    with opened_model(WEIGHTS, "rating of statements") as (arrays, _):
        weights, ratings = arrays["weights"], [np.empty(0)]
    with task("Rating statements", len(statements), "statements") as advance:
        for start in range(0, len(statements), _AT_ONCE):
            ratings.append(features(statements[start : start + _AT_ONCE]) @ weights)
            advance(len(ratings[-1]))
    return np.concatenate(ratings)


def features(statements: Sequence[Sentence]) -> Numbers:
    """The parser's states show grammar, and the claim encoder's show whether a side is taken."""
    flaws, texts = zip(*statements, strict=True)
    words = [sentence.words for sentence in split_words(texts)]
    lengths = np.array(list(map(len, words)))
    states = load_syntax_model().word_vectors(words)
    means = np.add.reduceat(states, np.cumsum(lengths) - lengths) / lengths[:, None]
    bands = np.eye(_LENGTHS)[((lengths - 3) // 2).clip(0, _LENGTHS - 1)]
    return np.column_stack([means, load_encoder(CLAIM_ENCODER).encode(texts), flaws, bands])
