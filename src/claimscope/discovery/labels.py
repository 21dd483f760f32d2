"""A short label for each discovered claim, and the claim that says its opposite."""

import numpy as np

from claimscope.discovery.candidates import Candidate
from claimscope.matching.stance import Judge

_MOST_WORDS = 7
_TRIED = 3
_CLOSE, _CLEAR, _MAKES, _DENIES = 0.6, 0.5, 0.5, 0.6


def labels_of(chosen: list[Candidate], candidates: list[Candidate], judge: Judge) -> list[str]:
    """A long statement is labelled by the closest short one that it makes, if there is any."""
    # A label is matched too, so it must be as fit for that as a statement.
    clear = [c for c in candidates if c.clarity >= _CLEAR and not c.names_subject]
    short = [c for c in clear if _is_short(c) and c not in chosen]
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


def opposites_of(chosen: list[Candidate], judge: Judge) -> dict[Candidate, Candidate]:
    """Pairs of close claims that each plainly deny the other, the plainest first."""
    directions = np.array([claim.direction for claim in chosen])
    first, second = np.nonzero(np.triu(directions @ directions.T >= _CLOSE, 1))
    ones, others = ([chosen[n].statement for n in side] for side in (first, second))
    denial = judge.judge(ones + others, others + ones)[:, 1].reshape(2, -1).min(axis=0)
    opposites: dict[Candidate, Candidate] = {}
    for pair in np.argsort(-denial, kind="stable")[: int((denial >= _DENIES).sum())]:
        one, other = chosen[first[pair]], chosen[second[pair]]
        if one not in opposites and other not in opposites:
            opposites |= {one: other, other: one}
    return opposites


def _is_short(candidate: Candidate) -> bool:
    return len(candidate.statement.split()) <= _MOST_WORDS
