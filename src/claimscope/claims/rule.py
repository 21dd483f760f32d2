"""The one rule that gives a post its claim, when fitting, after edits and for new posts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from claimscope.claims.codebook import Claim
from claimscope.claims.similarity import Indices, nearest
from claimscope.encoders.protocol import Vectors

NO_WORDS = "no words"
FAR = "far from every claim"
NOISE = "noise to the clustering"
DROPPED = "its claim was dropped"

WRITTEN_FLOOR = 0.6


@dataclass(frozen=True)
class Rule:
    """What a fit leaves behind besides its claims."""

    shortlist: int = 0
    keep_all: bool = False
    exemplars: Vectors | None = None
    exemplar_claims: Indices | None = None


class Placement(NamedTuple):
    claim: Indices  # The position of each text's claim or, where there is a reason, its nearest.
    similarity: Vectors
    reason: np.ndarray[Any, np.dtype[np.object_]]  # Why the text has no claim, or None.


def place(
    texts: Sequence[str],
    vectors: Vectors,
    claims: list[Claim],
    anchors: Vectors,
    rule: Rule,
    judge: Any = None,
) -> Placement:
    cosines = vectors @ anchors.T
    written = np.array([claim.centroid is None for claim in claims])
    allowed = ~written | (cosines >= WRITTEN_FLOOR)
    if rule.exemplars is not None and rule.exemplar_claims is not None:
        clustered = rule.exemplar_claims[nearest(vectors, rule.exemplars)[0]]
        ids = np.array([claim.claim_id for claim in claims])
        own = np.isin(ids, rule.exemplar_claims)
        allowed &= ~own | (ids == clustered[:, None])
    placed = allowed.any(axis=1) | rule.keep_all
    best = np.where(allowed | ~allowed.any(axis=1, keepdims=True), cosines, -np.inf).argmax(axis=1)
    reason = np.full(len(texts), None, dtype=object)
    reason[~placed] = FAR if rule.exemplars is None else NOISE
    return Placement(best, cosines[np.arange(len(best)), best], reason)
