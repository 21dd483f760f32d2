"""Bringing a new fit into a codebook that already has ids and the researcher's edits."""

from collections import Counter

import numpy as np

from claimscope.codebook.claims import Claim, Codebook, Edit
from claimscope.encoders.similarity import nearest

_SAME_CENTROID = 0.99


def adopt(codebook: Codebook, found: list[Claim]) -> None:
    """Add the found claims to the codebook.

    A claim found before keeps its id and its edits. One not found again is retired, unless the
    researcher has touched it.
    """
    had_claims = bool(codebook.claims)
    earlier = _earlier_selves(codebook, found)
    _number_themes(codebook, found, earlier)
    for claim in codebook.claims.values():
        claim.region = None
    refound = {}
    for new, old in zip(found, earlier, strict=True):
        if old is None:
            old = codebook.include(new)
            if had_claims:
                codebook.edits.append(Edit(new.claim_id, "found", None, new.statement))
        else:
            old.centroid, old.stability, old.region = new.centroid, new.stability, new.region
            if old.as_found and old.quoted == new.quoted and new.statement != new.quoted:
                if old.statement != new.statement:
                    codebook.edits.append(
                        Edit(old.claim_id, "restated", old.statement, new.statement)
                    )
                old.statement = old.found_statement = new.statement
            old.found_statement = old.found_statement or new.statement
            old.quoted = new.quoted
            if not old.own_theme:
                old.theme_id, old.theme = new.theme_id, new.theme
            if old.status == "retired" and not old.edited:
                old.status = "live"
                codebook.edits.append(Edit(old.claim_id, "found", None, old.statement))
        refound[old.claim_id] = old
    for claim in codebook.live():
        if claim.claim_id not in refound and not claim.edited:
            claim.status = "retired"
            codebook.edits.append(Edit(claim.claim_id, "not found again", claim.statement))
    if not any(claim.edited for claim in codebook.claims.values()):
        codebook.claims = refound | codebook.claims


def _earlier_selves(codebook: Codebook, found: list[Claim]) -> list[Claim | None]:
    """For each found claim, the earlier one with its statement or, failing that, its centroid."""
    unclaimed: dict[str, list[Claim]] = {}
    for claim in codebook.claims.values():
        unclaimed.setdefault(claim.quoted or claim.statement, []).append(claim)
    twins = [unclaimed.get(claim.quoted or claim.statement) for claim in found]
    earlier = [same.pop(0) if same else None for same in twins]
    old = [c for same in unclaimed.values() for c in same if c.centroid is not None and c.edited]
    new = [index for index, claim in enumerate(earlier) if claim is None]
    if old and new:
        best, cosines = nearest(
            np.array([claim.centroid for claim in old]), np.array([found[i].centroid for i in new])
        )
        for claim, index, cosine in zip(old, best, cosines, strict=True):
            if cosine >= _SAME_CENTROID and earlier[new[index]] is None:
                earlier[new[index]] = claim
    return earlier


def _number_themes(codebook: Codebook, found: list[Claim], earlier: list[Claim | None]) -> None:
    """A theme keeps the id, and any name given by the researcher, that most of its claims had."""
    votes = Counter(
        (new.theme_id, old.theme_id)
        for new, old in zip(found, earlier, strict=True)
        if old and old.theme_id and not old.own_theme
    )
    ids: dict[int | None, int] = {}
    for (number, theme_id), _ in votes.most_common():
        if number not in ids and theme_id not in ids.values():
            ids[number] = theme_id
    fresh = sorted({claim.theme_id or 0 for claim in found} - ids.keys())
    ids |= {number: i for i, number in enumerate(fresh, codebook.unused_theme_id())}
    names = {c.theme_id: c.theme for c in codebook.claims.values() if c.own_theme}
    for claim in found:
        claim.theme_id = ids[claim.theme_id]
        claim.theme = names.get(claim.theme_id)
