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

    def label(self, claim_id: int, label: str | None) -> None:
        """Give a claim the short name by which figures show it."""
        self._codebook.relabel(self._codebook.get(claim_id), label)

    def wordings(self, claim_id: int, *wordings: str) -> None:
        """Replace a claim's other wordings. A text that makes any of them makes the claim."""
        self._codebook.set_wordings(self._codebook.get(claim_id), wordings)

    def nest(self, *claim_ids: int, under: int | None) -> None:
        """Put claims under a broader one, which then counts their texts too, or under none."""
        parent = None if under is None else self._codebook.get(under)
        self._codebook.nest(*((self._codebook.get(each), parent) for each in claim_ids))

    def oppose(self, claim_id: int, opposite_id: int | None) -> None:
        """Link two claims as opposites, or with None undo the first one's link."""
        opposite = None if opposite_id is None else self._codebook.get(opposite_id)
        self._codebook.oppose(self._codebook.get(claim_id), opposite)

    def add(self, statement: str, theme: str | None = None) -> int:
        """Add a claim in your own words, and return its id. One that was there before keeps it."""
        claim = self._codebook.stating(tidy(statement)) or self._codebook.add(statement)
        if claim.status != "live":
            self._codebook.restore(claim)
        if theme:
            self._codebook.move(claim, theme)
        return claim.claim_id

    def drop(self, *claim_ids: int) -> None:
        """Take claims out. Their posts keep any other claims that they make."""
        for claim in [self._codebook.get(claim_id) for claim_id in dict.fromkeys(claim_ids)]:
            self._codebook.drop(claim)

    def merge(self, into: int, *others: int, statement: str | None = None) -> None:
        """Count the others' texts under the first claim, which keeps its id."""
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
        """Bring back a claim that was dropped, merged or split. A split's parts then go."""
        claim = self._codebook.claims.get(claim_id)
        if claim is None or claim.status == "live":
            raise ClaimscopeError(f"Claim {claim_id} was never dropped or merged. See {EDITS}.")
        was_split = claim.status == "retired"
        self._codebook.restore(claim)
        if was_split:
            self._codebook.rejoin(claim)

    def split(self, claim_id: int, into: int | Sequence[str] = 2) -> list[int]:
        """Replace a claim by a number of parts, or by these statements. Returns the new ids."""
        claim = self._codebook.get(claim_id)
        statements = None if isinstance(into, int) else [tidy(statement) for statement in into]
        count = into if isinstance(into, int) else len(into)
        if count < 2 or isinstance(into, str):
            raise ClaimscopeError("Split a claim into 2 or more parts, or a list of statements.")
        parts = self._find_parts(claim_id, count, statements)
        self._codebook.split(claim, parts)
        self._codebook.merge_twins()
        return list(dict.fromkeys(self._codebook.survivor(part).claim_id for part in parts))
