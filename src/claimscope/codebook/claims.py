"""The codebook in memory: every claim that a study has ever had, and the edits that change it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from claimscope.corpus.columns import plain_name
from claimscope.encoders.protocol import Vectors
from claimscope.errors import ClaimscopeError
from claimscope.study.schema import CODEBOOK, EDITS, EXAMPLE_COLUMNS, PARENT

Status = Literal["live", "merged", "dropped", "retired"]


@dataclass
class Claim:
    """A claim, found in the posts or written by the researcher.

    A merged claim still draws its posts, for the claim that it went into. A dropped one still
    draws its posts, so that they do not drift to a neighbour. A retired one, which was split or
    not found again, only keeps its id from being used twice.
    """

    statement: str
    claim_id: int = 0
    status: Status = "live"
    merged_into: int | None = None
    found_statement: str | None = None  # Before any rewording by the researcher.
    quoted: str | None = None  # The posts' own words for it, by which a later fit knows it.
    centroid: Vectors | None = None  # None: posts are drawn by the statement's vector.
    region: int | None = None  # See ``Rule``.
    theme_id: int | None = None
    theme: str | None = None
    size: int | None = None
    density: float | None = None
    stability: float | None = None
    keywords: str | None = None
    examples: list[str] = field(default_factory=list)
    cells: dict[str, str] = field(default_factory=dict)  # What the researcher typed, by column.
    edited: bool = False
    own_theme: bool = False  # Whether the researcher chose or named its theme.

    @property
    def as_found(self) -> bool:
        return self.statement == self.found_statement


class Edit(NamedTuple):
    claim_id: int
    action: str
    before: str | None = None
    after: str | None = None
    moves_posts: bool = True


@dataclass
class Codebook:
    claims: dict[int, Claim] = field(default_factory=dict)  # In the order of the spreadsheet.
    own_columns: list[str] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)  # Those not yet written to the log.

    def live(self) -> list[Claim]:
        return [claim for claim in self.claims.values() if claim.status == "live"]

    def get(self, claim_id: int) -> Claim:
        claim = self.claims.get(claim_id)
        if claim is None:
            raise ClaimscopeError(f"There is no claim {claim_id}. See claim_id in {CODEBOOK}.")
        if claim.status != "live":
            raise ClaimscopeError(f"Claim {claim_id} was {claim.status}; {EDITS} says when.")
        return claim

    def survivor(self, claim: Claim) -> Claim:
        """The claim that counts this one's posts."""
        while claim.merged_into is not None:
            claim = self.claims[claim.merged_into]
        return claim

    def include(self, claim: Claim) -> Claim:
        """Give a claim an id that has never been used."""
        claim.claim_id = max(self.claims, default=0) + 1
        self.claims[claim.claim_id] = claim
        return claim

    def add(self, statement: str, claim_id: int | None = None) -> Claim:
        claim = Claim(tidy(statement), edited=True)
        if claim_id is None:
            self.include(claim)
        else:
            claim.claim_id = claim_id
            self.claims[claim_id] = claim
        self.note(claim, "add", None, claim.statement)
        return claim

    def reword(self, claim: Claim, statement: str) -> None:
        before, claim.statement = claim.statement, tidy(statement)
        if claim.statement != before:
            self.note(claim, "reword", before, claim.statement)

    def merge(self, claim: Claim, into: Claim) -> None:
        into = self.survivor(into)
        if into is claim:
            raise ClaimscopeError(f"Claim {claim.claim_id} cannot be merged into itself.")
        claim.status, claim.merged_into, into.edited = "merged", into.claim_id, True
        self.note(claim, "merge", claim.statement, str(into.claim_id))
        for column, text in claim.cells.items():
            if column in self.own_columns and text not in into.cells.get(column, ""):
                into.cells[column] = "; ".join(filter(None, [into.cells.get(column), text]))

    def drop(self, claim: Claim) -> None:
        claim.status = "dropped"
        self.note(claim, "drop", claim.statement, None)

    def restore(self, claim: Claim) -> None:
        before, claim.status, claim.merged_into = claim.status, "live", None
        self.note(claim, "restore", before, claim.statement)

    def split(self, claim: Claim, parts: list[Claim]) -> None:
        for part in parts:
            part.region = claim.region
            part.theme_id, part.theme, part.own_theme = claim.theme_id, claim.theme, claim.own_theme
            part.cells = {k: text for k, text in claim.cells.items() if k in self.own_columns}
            self.note(self.include(part), "split from", str(claim.claim_id), part.statement)
        for other in [other for other in self.claims.values() if self.survivor(other) is claim]:
            other.status, other.merged_into = "retired", None
        self.note(claim, "split", claim.statement, ", ".join(str(p.claim_id) for p in parts))

    def move(self, claim: Claim, theme: str) -> None:
        """Put a claim under the theme with this name, which is made if there is none."""
        name, before = " ".join(theme.split()) or "Other", claim.theme
        same = (c for c in self.live() if c.theme and c.theme.casefold() == name.casefold())
        if sibling := next(same, None):
            claim.theme_id, claim.theme = sibling.theme_id, sibling.theme
        else:
            claim.theme_id, claim.theme = self.unused_theme_id(), name
        self.note(claim, "theme", before, claim.theme)

    def unused_theme_id(self) -> int:
        return max((claim.theme_id or 0 for claim in self.claims.values()), default=0) + 1

    def note(self, claim: Claim, action: str, before: str | None, after: str | None) -> None:
        """Log an edit by the researcher, which a later ``discover`` must respect."""
        claim.edited = True
        claim.own_theme |= action == "theme"
        self.edits.append(Edit(claim.claim_id, action, before, after))

    def note_cell(self, claim: Claim, column: str, text: str | None) -> None:
        """Log what the researcher typed in another column. Examples and parents teach."""
        claim.edited = True
        before = claim.cells.get(column)
        teaches = column in EXAMPLE_COLUMNS or plain_name(column) == plain_name(PARENT)
        self.edits.append(Edit(claim.claim_id, f"set {column}", before, text, moves_posts=teaches))


def tidy(statement: str) -> str:
    if not isinstance(statement, str) or not statement.strip():
        raise ClaimscopeError("A claim needs a statement: write it as one short sentence.")
    return " ".join(statement.split())
