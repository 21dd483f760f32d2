"""A short label for each discovered claim, and the claim that says its opposite."""

import numpy as np

from claimscope.discovery.candidates import Candidate
from claimscope.discovery.selection import Selector
from claimscope.matching.stance import Judge

_MOST_WORDS = 7
_TRIED = 3
_CLOSE, _CLEAR, _MAKES = 0.6, 0.5, 0.5


def labels_of(chosen: list[Candidate], candidates: list[Candidate], judge: Judge) -> list[str]:
    """A long statement is labelled by the closest short one that it makes, if there is any."""
    short = [c for c in candidates if _is_short(c) and c.clarity >= _CLEAR and c not in chosen]
    directions = np.array([c.direction for c in short]).reshape(-1, len(chosen[0].direction))
    labels: list[str] = []
    for claim in chosen:
        closeness = directions @ claim.direction
        near = np.argsort(-closeness, kind="stable")[: 0 if _is_short(claim) else _TRIED]
        offered = [short[n].statement for n in near if closeness[n] >= _CLOSE]
        makes = judge.judge(offered, [claim.statement] * len(offered))[:, 0] >= _MAKES
        free = (text for text, fits in zip(offered, makes, strict=True) if fits)
        labels.append(next((text for text in free if text not in labels), claim.statement))
    return [label.rstrip(".") for label in labels]


def opposites_of(chosen: list[Candidate], selector: Selector) -> dict[Candidate, Candidate]:
    """Pairs in which each is the other's nearest opposite, both ways round."""
    opposed = {
        claim: selector.compare(claim, [c for c in chosen if c is not claim]).get("opposite")
        for claim in chosen
    }
    return {claim: other for claim, other in opposed.items() if other and opposed[other] is claim}


def _is_short(candidate: Candidate) -> bool:
    return len(candidate.statement.split()) <= _MOST_WORDS
