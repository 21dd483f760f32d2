"""Bringing a new fit into a codebook. The codebook is the researcher's, so it only gains claims."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from claimscope.codebook.claims import Claim, Codebook, Edit
from claimscope.codebook.taught import read_log
from claimscope.encoders.protocol import Encoder
from claimscope.encoders.similarity import Numbers, nearest
from claimscope.errors import option
from claimscope.matching.assigning import Assigner
from claimscope.matching.assignment_rule import Rule
from claimscope.matching.posts import Posts
from claimscope.matching.wordings import anchors_of
from claimscope.progress import log
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import DRAWN_ITEMS, TEACHING_ITEMS

# From some claims and a codebook: how much of each one the codebook holds already, from 0 to 1.
type Familiarity = Callable[[list[Claim], Codebook], Numbers]

_KNOWN = 0.5
_SAME_CLUSTER = 0.85  # The cosine between centroids that counts as half known.


def adopt(
    codebook: Codebook,
    found: list[Claim],
    familiarity: Familiarity,
    count: int | None,
    coded: set[str],
) -> None:
    """Add the found claims that are new, or else the newest up to ``count`` found in all.

    Codes go by their claim's words, so the ``coded`` statements stay as they are.
    """
    earlier, had_claims = _earlier_selves(codebook, found), bool(codebook.claims)
    _number_themes(codebook, found, earlier)
    for claim in codebook.claims.values():
        claim.region = None
    for claim, old in zip(found, earlier, strict=True):
        if old:
            _found_again(codebook, old, claim, coded)
    new = [claim for claim, old in zip(found, earlier, strict=True) if old is None]
    if had_claims and new:
        known = familiarity(new, _ever_worded(codebook))
        room = count - len(_found_so_far(codebook)) if count else int((known < _KNOWN).sum())
        if room <= 0 and (unknown := int((known < _KNOWN).sum())):
            log.warning(
                f"{unknown:,} new claim(s) were left out, as the codebook has had {count:,} "
                f"already. Raise {option('claims')}, or give {option('reset', 'claims')}."
            )
        new = [new[n] for n in np.sort(np.argsort(known, kind="stable")[: max(room, 0)])]
    # New claims are linked only to each other, so that the counts of the others stay as they are.
    ids = {as_found: codebook.include(c).claim_id for c in new for as_found in [c.claim_id]}
    for claim in new:
        claim.parent_id, claim.opposite_id = (
            ids.get(claim.parent_id or -1),
            ids.get(claim.opposite_id or -1),
        )
        if had_claims:
            codebook.edits.append(Edit(claim.claim_id, "found", None, claim.statement))
    if had_claims:
        kept = len(codebook.live()) - len(new)
        log.info(f"Kept the codebook's {kept:,} claim(s), and added {len(new):,}.")


def by_matching(assigner_of: Callable[[Codebook], Assigner]) -> Familiarity:
    """A claim is known if its statement makes one of the codebook's, or most of its examples do."""

    def familiarity(claims: list[Claim], codebook: Codebook) -> Numbers:
        rows = [(n, text) for n, c in enumerate(claims) for text in (c.statement, *c.examples)]
        table = pl.DataFrame(rows, ["id", "text"], orient="row")
        posts = Posts(table.with_columns(set_aside=pl.lit(None, pl.String)))
        makes = pl.col("claim_id").is_not_null().cast(pl.Float64)
        placed = assigner_of(codebook).assign(posts).assignments
        shares = placed.group_by("id").agg((makes.first() + makes.mean()) / 2).sort("id")
        return shares["claim_id"].to_numpy()

    return familiarity


def by_centroids(encoder: Encoder) -> Familiarity:
    def familiarity(claims: list[Claim], codebook: Codebook) -> Numbers:
        new, old = (anchors_of(each, encoder, by_words=False) for each in (claims, codebook.live()))
        return np.interp(nearest(new, old)[1], [-1, _SAME_CLUSTER, 1], [0, _KNOWN, 1])

    return familiarity


def coded_statements(study: StudyFolder) -> set[str]:
    """Those that have codes, or are on a sheet that may yet come back."""
    coded = set(read_log(study)["claim"])
    for name, column in ((DRAWN_ITEMS, "statement"), (TEACHING_ITEMS, "claim")):
        if study.has_whole(name):
            coded |= set(study.scan(name).select(column).collect().to_series())
    return coded


def is_untouched(claim: Claim, coded: set[str]) -> bool:
    """Whether a writer may change its words."""
    return claim.as_found and not claim.edited and claim.statement not in coded


def with_regions_held(rule: Rule, codebook: Codebook, encoder: Encoder) -> Rule:
    """Claims of an earlier fit join the new regions, and a region without one joins a claim's."""
    if rule.landmarks is None or rule.regions is None:
        return rule
    claims = _found_so_far(codebook)
    anchors, regions = anchors_of(claims, encoder, by_words=False), rule.regions.copy()
    inside = np.flatnonzero(regions >= 0)
    for claim, landmark in zip(claims, nearest(anchors, rule.landmarks[inside])[0], strict=True):
        if claim.region is None:
            claim.region = int(regions[inside[landmark]])
    held = np.array([claim.region for claim in claims])
    unheld = inside[~np.isin(regions[inside], held)]
    regions[unheld] = held[nearest(rule.landmarks[unheld], anchors)[0]]
    return replace(rule, regions=regions)


def _found_so_far(codebook: Codebook) -> list[Claim]:
    """Dropped and merged ones too, which still hold their posts."""
    return [c for c in codebook.claims.values() if c.status != "retired" and c.found_statement]


def _earlier_selves(codebook: Codebook, found: list[Claim]) -> list[Claim | None]:
    """For each found claim, the earlier one that was found in the same words."""
    unclaimed: dict[str, list[Claim]] = {}
    for claim in codebook.claims.values():
        unclaimed.setdefault(claim.quoted or claim.statement, []).append(claim)
    twins = [unclaimed.get(claim.quoted or claim.statement) for claim in found]
    return [same.pop(0) if same else None for same in twins]


def _found_again(codebook: Codebook, old: Claim, new: Claim, coded: set[str]) -> None:
    """It keeps its centroid, and so its matches. A writer may state what was only quoted."""
    if is_untouched(old, coded) and old.statement == new.quoted != new.statement:
        codebook.edits.append(Edit(old.claim_id, "restated", old.statement, new.statement))
        old.statement = old.found_statement = new.statement
        old.label = new.label
    if old.centroid is None and old.found_statement:  # The encoder is another.
        old.centroid = new.centroid
    as_measured = old.as_found and codebook.counted().get(old.claim_id) == [old.statement]
    if as_measured or not old.edited:
        old.stability = new.stability
    old.region = new.region
    if old.status == "retired" and not old.edited:  # As release 0.1.0 did with those it missed.
        old.status = "live"
        codebook.edits.append(Edit(old.claim_id, "found", None, old.statement))


def _ever_worded(codebook: Codebook) -> Codebook:
    """All that the researcher has kept, dropped, split or reworded, as live claims."""
    ever = Codebook()
    for claim in codebook.claims.values():
        if claim.status != "retired" or claim.edited:
            for statement in dict.fromkeys([claim.statement, claim.found_statement]):
                if statement:
                    copy = replace(
                        claim, statement=statement, merged_into=None, parent_id=None, label=None
                    )
                    ever.include(replace(copy, status="live"))
    return ever


def _number_themes(codebook: Codebook, found: list[Claim], earlier: list[Claim | None]) -> None:
    """A theme has the id and name that most of its claims had."""
    votes = Counter(
        (new.theme_id, old.theme_id)
        for new, old in zip(found, earlier, strict=True)
        if old and old.theme_id and not old.own_theme
    )
    ids: dict[int | None, int] = {}
    for (number, theme_id), _ in votes.most_common():
        ids.setdefault(number, theme_id)
    fresh = sorted({claim.theme_id or 0 for claim in found} - ids.keys())
    ids |= {number: i for i, number in enumerate(fresh, codebook.unused_theme_id())}
    names = {claim.theme_id: claim.theme for claim in codebook.claims.values()}
    for claim in found:
        claim.theme_id = ids[claim.theme_id]
        claim.theme = names.get(claim.theme_id)
