"""The one rule that gives a post its claim, when fitting, after edits and for new posts."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from claimscope.codebook.claims import Claim
from claimscope.codebook.storage import damaged_fit
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.sample import Sample
from claimscope.encoders.similarity import Indices, nearest, top_columns
from claimscope.matching import chatter
from claimscope.matching.stance import Judge
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import ASSIGNMENT_RULE

NO_WORDS = "no words"
FAR = "far from every claim"
NOISE = "noise to the clustering"
DENIES = "denies the nearest claim"
NOT_STATED = "does not state the nearest claim"
UNREADABLE = "in a language that the stance model does not know"
DROPPED = "its claim was dropped"
ON_THE_SUBJECT = (DENIES, NOT_STATED)

AGREEMENT = 0.4
_DENIAL = 0.5
_WRITTEN_FLOOR = 0.55

Reasons = NDArray[np.object_]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Rule:
    """What a fit leaves behind besides its claims."""

    shortlist: int = 0  # How many of its nearest claims a post is judged against.
    floor: float = 0.0  # The least cosine at which it is.
    settled: float = 1.0  # The agreement at which the rest of the shortlist is skipped.
    keep_all: bool = False
    filter_weights: Vectors | None = None
    # A post lies in the region of its nearest landmark, and falls to one of that region's claims.
    # This lets new posts follow clusters of any shape. Region -1 is noise.
    landmarks: Vectors | None = None
    regions: Indices | None = None


class Placement(NamedTuple):
    claim: Indices  # The position of each text's claim or, where there is a reason, its nearest.
    similarity: Vectors
    reason: Reasons  # Why the text has no claim, or None.


def read_rule(study: StudyFolder) -> Rule:
    try:
        with safe_open(study.file(ASSIGNMENT_RULE), "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            settings = json.loads(file.metadata()["settings"])
    except (OSError, SafetensorError) as error:
        raise damaged_fit(study.file(ASSIGNMENT_RULE)) from error
    if "landmarks" in arrays:
        arrays["landmarks"] = arrays["landmarks"].astype(np.float32)
    return Rule(**settings, **arrays)


def save_rule(draft: Draft, rule: Rule) -> None:
    arrays = {name: value for name, value in vars(rule).items() if isinstance(value, np.ndarray)}
    settings = {name: value for name, value in vars(rule).items() if name not in arrays}
    if rule.landmarks is not None:  # Half precision holds snapped vectors exactly.
        arrays["landmarks"] = rule.landmarks.astype(np.float16)
    save_file(
        {name: np.ascontiguousarray(array) for name, array in arrays.items()},
        draft.new_file(ASSIGNMENT_RULE),
        metadata={"settings": json.dumps(settings)},
    )


def place(
    sample: Sample, claims: list[Claim], anchors: Vectors, rule: Rule, judge: Judge | None
) -> Placement:
    """Place each text. Its place never depends on the other texts."""
    cosines = sample.vectors @ anchors.T
    allowed = _allowed(sample, claims, cosines, rule)
    best = (cosines + 4 * allowed).argmax(axis=1)
    reason: Reasons = np.full(len(sample), None, dtype=object)
    if not rule.keep_all:
        reason[~allowed.any(axis=1)] = FAR if rule.landmarks is None else NOISE
        likeness, kinds = chatter.score(sample.texts, sample.vectors, rule.filter_weights)
        for row in np.flatnonzero(likeness < chatter.THRESHOLD):
            reason[row] = f"chatter: {chatter.CLASSES[kinds[row]]}"
    if judge is not None:
        rows = np.flatnonzero(~reason.astype(bool))
        texts = [sample.texts[row] for row in rows]
        best[rows], reason[rows] = _by_stance(texts, cosines[rows], best[rows], claims, rule, judge)
    return Placement(best, cosines[np.arange(len(best)), best], reason)


def _allowed(sample: Sample, claims: list[Claim], cosines: Vectors, rule: Rule) -> Flags:
    """Which claims each text can fall to. One that the fit gave no share of the space, such as
    a written one, takes only texts that are close to it."""
    close = cosines >= _WRITTEN_FLOOR
    if rule.landmarks is None or rule.regions is None:
        fitted = np.array([claim.centroid is not None or rule.shortlist > 0 for claim in claims])
        return np.asarray(close | fitted)
    regions = rule.regions[nearest(sample.vectors, rule.landmarks)[0]]
    homes = np.array([-1 if claim.region is None else claim.region for claim in claims])
    return np.where(homes < 0, close, homes == regions[:, None])


def _by_stance(
    texts: list[str],
    cosines: Vectors,
    first: Indices,
    claims: list[Claim],
    rule: Rule,
    judge: Judge,
) -> tuple[Indices, Reasons]:
    """The near claim that each text best agrees with; failing that, its ``first`` and a reason."""
    rows = np.arange(len(texts))
    order = cosines.copy()
    order[rows, first] = 2
    ranked, _ = top_columns(order, rule.shortlist)
    scores = cosines[rows[:, None], ranked]
    written = np.array([claim.centroid is None for claim in claims])
    near = scores >= np.where(written[ranked], min(rule.floor, _WRITTEN_FLOOR), rule.floor)
    statements = [claim.statement for claim in claims]
    agree, disagree, unreadable = _judge(texts, statements, ranked, near, judge, rule.settled)
    agreeing = (agree >= AGREEMENT) & (agree > disagree)
    reason: Reasons = np.full(len(texts), None, dtype=object)
    if not rule.keep_all:
        reason[:] = FAR
        reason[near.any(axis=1)] = NOT_STATED
        reason[unreadable] = UNREADABLE
    reason[disagree[:, 0] >= _DENIAL] = DENIES
    reason[agreeing.any(axis=1)] = None
    return ranked[rows, np.where(agreeing, agree + scores, -2).argmax(axis=1)], reason


def _judge(
    texts: list[str],
    statements: list[str],
    ranked: Indices,
    near: Flags,
    judge: Judge,
    settled: float,
) -> tuple[Vectors, Vectors, Indices]:
    """Judge each text against its near claims in turn, until one settles it."""
    stances = np.zeros((*ranked.shape, 3), np.float32)
    waiting = np.asarray(near.any(axis=1))
    rows = np.flatnonzero(waiting)
    unreadable = rows[~judge.can_read([texts[row] for row in rows])] if len(rows) else rows
    waiting[unreadable] = False
    for rank in range(ranked.shape[1]):
        rows = np.flatnonzero(waiting & near[:, rank])
        claims = [statements[claim] for claim in ranked[rows, rank]]
        stances[rows, rank] = judge.judge(claims, [texts[row] for row in rows])
        waiting &= stances[:, rank, 0] < settled
    return stances[..., 0], stances[..., 1], unreadable
