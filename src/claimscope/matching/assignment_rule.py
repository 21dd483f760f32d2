"""Each post's best claim, or why it has none: when fitting, after edits and for new posts."""

import json
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from claimscope.codebook.claims import Claim
from claimscope.codebook.storage import damaged_fit
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Indices, directions, nearest
from claimscope.matching import chatter
from claimscope.matching.matcher import Matcher
from claimscope.matching.posts import PostBatch
from claimscope.matching.stance import STANCE_COLUMNS
from claimscope.matching.wordings import Wordings
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import ASSIGNMENT_RULE

FAR = "far from every claim"
NOISE = "noise to the clustering"
DENIES = "denies the nearest claim"
NOT_STATED = "does not state the nearest claim"
UNREADABLE = "in a language that the stance model does not know"
UNEMBEDDABLE = "in a language that the encoder does not know"
DROPPED = "its claim was dropped"
CHATTER = "chatter: "  # Its kind follows.
ON_THE_SUBJECT = (DENIES, NOT_STATED)

_WRITTEN_FLOOR = 0.55
_MATCH_TYPES = {"text": pl.Int64, "claim": pl.Int64, **STANCE_COLUMNS}

Reasons = NDArray[np.object_]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Rule:
    """What a fit leaves behind besides its claims and the matcher's shortlists."""

    keep_all: bool = False
    # Where the matcher places the posts, these two only say why one has no claim.
    floor: float = 0.0  # The cosine from which a post is on a claim's subject.
    filter_weights: Vectors | None = None
    # A post lies in the region of its nearest landmark, and falls to one of that region's claims.
    # This lets new posts follow clusters of any shape. Region -1 is noise.
    landmarks: Vectors | None = None
    regions: Indices | None = None


class Placement(NamedTuple):
    """Texts and claims go by their positions, in the batch and in ``Wordings``."""

    claim: Indices  # Each text's best claim or, where there is a reason, its nearest.
    reason: Reasons  # Why the text has no claim, or None.
    matches: pl.DataFrame  # ``text``, ``claim`` and ``STANCE_COLUMNS`` of what is made or denied.


def read_rule(study: StudyFolder) -> Rule:
    try:
        with safe_open(study.file(ASSIGNMENT_RULE), "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            settings = json.loads(file.metadata()["settings"])
    except (OSError, SafetensorError) as error:
        raise damaged_fit(study.file(ASSIGNMENT_RULE)) from error
    if "landmarks" in arrays:
        arrays["landmarks"] = arrays["landmarks"].astype(np.float32)
    stored = settings | arrays  # Release 0.1.0 also stored how it judged.
    return Rule(**{field.name: stored[field.name] for field in fields(Rule)})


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


def by_closeness(vectors: Vectors, targets: Wordings, rule: Rule) -> Placement:
    """Plain clustering's rule: a text makes the nearest claim that is open to it, and no other."""
    claims, anchors, counted_as = targets.claims, targets.anchors, targets.counted_as
    best, reason = nearest_open(vectors, claims, anchors, rule)
    rows = np.flatnonzero(counted_as[best] < 0)
    reason[rows] = [why or DROPPED for why in reason[rows]]
    best[rows] = _nearest_kept(vectors[rows], targets)
    # A claim that was written in place of a dropped one takes the posts that suit it.
    written = np.flatnonzero((counted_as >= 0) & [claim.centroid is None for claim in claims])
    if len(written):
        offered, strict = [claims[n] for n in written], replace(rule, keep_all=False)
        again, unsuited = nearest_open(vectors[rows], offered, anchors[written], strict)
        suited = ~unsuited.astype(bool)
        best[rows[suited]], reason[rows[suited]] = written[again[suited]], None
    return Placement(best, reason, _unjudged(best, ~reason.astype(bool)))


def nearest_open(
    vectors: Vectors, claims: list[Claim], anchors: Vectors, rule: Rule
) -> tuple[Indices, Reasons]:
    """A claim with no share of the fitted space, such as a written one, takes only close texts."""
    cosines = vectors @ anchors.T
    close = cosines >= _WRITTEN_FLOOR
    if rule.landmarks is None or rule.regions is None:
        is_open = close | np.array([claim.centroid is not None for claim in claims])
    else:
        regions = rule.regions[nearest(vectors, rule.landmarks)[0]]
        homes = np.array([-1 if claim.region is None else claim.region for claim in claims])
        is_open = np.where(homes < 0, close, homes == regions[:, None])
    reason: Reasons = np.full(len(vectors), None, dtype=object)
    if not rule.keep_all:
        reason[~is_open.any(axis=1)] = FAR if rule.landmarks is None else NOISE
    return (cosines + 4 * is_open).argmax(axis=1), reason


def by_matcher(
    batch: PostBatch, embedded: Vectors, targets: Wordings, rule: Rule, matcher: Matcher
) -> Placement:
    """The matcher says what each text makes or denies, and its claim is the surest narrow one."""
    vectors = directions(embedded)
    text, claim = matcher.shortlisted(batch, embedded)
    read = matcher.verdicts(batch, embedded, text, claim).with_columns(
        text=text, claim=claim, live=targets.counted_as[claim], depth=targets.depths[claim]
    )
    makes, kept = pl.col("stance") == "agree", pl.col("live") >= 0
    sureness = pl.max_horizontal("agreement", "disagreement") + pl.col("similarity")
    sided = read.filter(kept, pl.col("stance") != "neither")
    sided = sided.sort(~makes, -pl.col("depth"), -sureness, "claim")
    if rule.keep_all:
        best, reason = _kept_anyway(vectors, targets, rule, read.filter(stance="disagree"))
        deciding = sided.filter(makes)
    else:
        best, deciding = _nearest_kept(vectors, targets), sided
        unread = read.filter(pl.col("stance").is_null())["text"].unique().to_numpy()
        reason = _why_none(batch, vectors, targets.anchors[best], rule, matcher, unread)
        reason[sided["text"].to_numpy()] = DENIES
    reason[read.filter(makes, ~kept)["text"].to_numpy()] = DROPPED
    surest = deciding.unique("text", keep="first")
    best[surest["text"].to_numpy()] = surest["claim"].to_numpy()
    made = sided.filter(makes)["text"].to_numpy()
    by_default = ~reason.astype(bool)
    reason[made], by_default[made] = None, False
    matches = pl.concat([sided.select(*_MATCH_TYPES), _unjudged(best, by_default)])
    return Placement(best, reason, matches)


def _kept_anyway(
    vectors: Vectors, targets: Wordings, rule: Rule, denials: pl.DataFrame
) -> tuple[Indices, Reasons]:
    """With ``keep_all``, a text that makes no claim has its nearest, unless it denies that."""
    best, reason = (
        nearest_open(vectors, targets.claims, targets.anchors, rule)
        if rule.landmarks is not None
        else (nearest(vectors, targets.anchors)[0], np.full(len(vectors), None, dtype=object))
    )
    denying, denied = denials["text"].to_numpy(), denials["live"].to_numpy()
    dropped = targets.counted_as[best] < 0
    reason[dropped], best[dropped] = DROPPED, _nearest_kept(vectors[dropped], targets)
    reason[denying[dropped[denying] & (denied < 0)]] = NOT_STATED  # It never had that claim.
    reason[denying[targets.counted_as[best[denying]] == denied]] = DENIES
    return best, reason


def _why_none(
    batch: PostBatch,
    vectors: Vectors,
    nearest_anchors: Vectors,
    rule: Rule,
    matcher: Matcher,
    unread: Indices,
) -> Reasons:
    """The reason that each text would have, if it neither made a claim nor denied one."""
    reason: Reasons = np.full(len(vectors), FAR, dtype=object)
    reason[(vectors * nearest_anchors).sum(axis=1) >= rule.floor] = NOT_STATED
    if matcher.judge and len(unread):  # It may be the claim that could not be read.
        reason[unread[~matcher.judge.can_read(batch.texts(unread))]] = UNREADABLE
    likeness, kinds = chatter.score(batch.texts(), vectors, rule.filter_weights)
    for row in np.flatnonzero(likeness < chatter.THRESHOLD):
        reason[row] = CHATTER + chatter.CLASSES[kinds[row]]
    return reason


def _nearest_kept(vectors: Vectors, targets: Wordings) -> Indices:
    kept = np.flatnonzero(targets.counted_as >= 0)
    return kept[nearest(vectors, targets.anchors[kept])[0]]


def _unjudged(best: Indices, placed: Flags) -> pl.DataFrame:
    """The matches of texts that have their claim by closeness alone."""
    table = pl.DataFrame({"text": np.flatnonzero(placed), "claim": best[placed]})
    table = table.with_columns(agreement=None, disagreement=None, stance=pl.lit("agree"))
    return table.cast(pl.Schema(_MATCH_TYPES))
