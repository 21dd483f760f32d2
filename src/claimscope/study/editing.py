"""Editing a study's codebook from Python."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import polars as pl

from claimscope.claims.codebook import Codebook, tidy
from claimscope.claims.sample import draw
from claimscope.claims.splitting import split_by, split_in
from claimscope.errors import ClaimscopeError
from claimscope.study.assigning import open_assigner, study_posts
from claimscope.study.estimates import write_estimates
from claimscope.study.folder import Draft, StudyPath, updating
from claimscope.study.syncing import editing

_MOST_SPLIT = 20_000


class CodebookEditor:
    """The edits that can be made inside ``edit_codebook``. Claims are named by ``claim_id``."""

    def __init__(self, draft: Draft, codebook: Codebook) -> None:
        self._draft, self._codebook = draft, codebook

    def reword(self, claim_id: int, statement: str) -> None:
        self._codebook.reword(self._codebook.get(claim_id), statement)

    def add(self, statement: str, theme: str | None = None) -> int:
        """Add a claim in your own words, and return its id."""
        claim = self._codebook.add(statement)
        if theme:
            self._codebook.move(claim, theme)
        return claim.claim_id

    def drop(self, *claim_ids: int) -> None:
        """Take claims out. Their posts are left with no claim."""
        for claim in [self._codebook.get(claim_id) for claim_id in dict.fromkeys(claim_ids)]:
            self._codebook.drop(claim)

    def merge(self, into: int, *others: int, statement: str | None = None) -> None:
        """Count the others' posts under the first claim, which keeps its id."""
        if not others:
            raise ClaimscopeError("Name at least two claims to merge; the first keeps its id.")
        survivor = self._codebook.get(into)
        for claim in [self._codebook.get(claim_id) for claim_id in dict.fromkeys(others)]:
            self._codebook.merge(claim, survivor)
        if statement is not None:
            self._codebook.reword(survivor, statement)

    def move(self, claim_id: int, theme: str) -> None:
        """Put a claim under the theme with this name, new or existing."""
        self._codebook.move(self._codebook.get(claim_id), theme)

    def restore(self, claim_id: int) -> None:
        """Bring back a claim that was dropped or merged."""
        claim = self._codebook.claims.get(claim_id)
        if claim is None or claim.status == "live":
            raise ClaimscopeError(f"Claim {claim_id} was never dropped or merged. See edits.csv.")
        self._codebook.restore(claim)

    def split(self, claim_id: int, into: int | Sequence[str] = 2) -> list[int]:
        """Replace a claim by a number of parts, or by these statements. Returns the new ids."""
        claim = self._codebook.get(claim_id)
        statements = None if isinstance(into, int) else [tidy(statement) for statement in into]
        count = into if isinstance(into, int) else len(into)
        if count < 2 or isinstance(into, str):
            raise ClaimscopeError("Split a claim into 2 or more parts, or a list of statements.")
        posts, assigner = study_posts(self._draft), open_assigner(self._draft, self._codebook)
        rows = posts.texts_where(assigner.assign(posts).select(pl.col("claim_id") == claim_id))
        if len(rows) < count:
            raise ClaimscopeError(
                f"Claim {claim_id} has {len(rows)} distinct post(s), too few for {count} parts. "
                "Reword it and add another claim instead."
            )
        members = posts.sample(rows[draw(np.ones(len(rows)), _MOST_SPLIT, 0)], assigner.encoder)
        if statements is None:
            parts = split_in(members, count, assigner.encoder, seed=0)
        else:
            parts = split_by(members, statements, assigner.encoder)
        self._codebook.split(claim, parts)
        return [part.claim_id for part in parts]


@contextmanager
def edit_codebook(study: StudyPath) -> Iterator[CodebookEditor]:
    """Edit a study's claims. All the edits in the block are applied, or none.

    Edits saved in ``claims.csv`` are applied first. Afterwards the posts are assigned again and
    their trends are refreshed; run ``trace`` to refresh the matches.

    >>> with edit_codebook("study") as codebook:  # doctest: +SKIP
    ...     codebook.reword(3, "End subsidies for coal.")
    ...     codebook.merge(3, 17)
    """
    with updating(study) as draft:
        with editing(draft) as codebook:
            yield CodebookEditor(draft, codebook)
        write_estimates(draft)
