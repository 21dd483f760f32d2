"""Editing a study's codebook from Python."""

from collections.abc import Callable, Sequence

from claimscope.codebook.claims import Claim, Codebook, tidy
from claimscope.errors import ClaimscopeError
from claimscope.study.schema import EDITS

# From a claim's id, the number of parts and any statements for them, to the parts.
type PartFinder = Callable[[int, int, list[str] | None], list[Claim]]


class CodebookEditor:
    """The edits that can be made inside ``edit_codebook``. Claims are named by ``claim_id``."""

    def __init__(self, codebook: Codebook, find_parts: PartFinder) -> None:
        self._codebook, self._find_parts = codebook, find_parts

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
            raise ClaimscopeError(f"Claim {claim_id} was never dropped or merged. See {EDITS}.")
        self._codebook.restore(claim)

    def split(self, claim_id: int, into: int | Sequence[str] = 2) -> list[int]:
        """Replace a claim by a number of parts, or by these statements. Returns the new ids."""
        claim = self._codebook.get(claim_id)
        statements = None if isinstance(into, int) else [tidy(statement) for statement in into]
        count = into if isinstance(into, int) else len(into)
        if count < 2 or isinstance(into, str):
            raise ClaimscopeError("Split a claim into 2 or more parts, or a list of statements.")
        parts = self._find_parts(claim_id, count, statements)
        self._codebook.split(claim, parts)
        return [part.claim_id for part in parts]
