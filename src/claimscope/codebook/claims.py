"""The codebook in memory: every claim that a study has ever had, and the edits that change it."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from claimscope.encoders.protocol import Vectors
from claimscope.errors import ClaimscopeError
from claimscope.study.schema import CODEBOOK, EDITS, EXAMPLE_COLUMNS

Status = Literal["live", "merged", "dropped", "retired"]
_WORDING_ACTIONS = ("add", "reword", "restore", "split from")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


@dataclass(eq=False)
class Claim:
    """A claim, found in the posts or written by the researcher.

    A merged claim still draws its texts, for the claim that it went into. A dropped one still
    draws its posts, so that they do not drift to a neighbour. A retired one, such as one that was
    split, only keeps its id from being used twice.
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
    label: str | None = None
    labelled: bool = False  # Whether the researcher chose its label.
    parent_id: int | None = None  # Live, if this claim is. Others keep theirs to be restored.
    wordings: list[str] = field(default_factory=list)
    opposite_id: int | None = None
    split_from: int | None = None

    @property
    def all_wordings(self) -> list[str]:
        """The statement first."""
        distinct: dict[str, str] = {}
        for wording in filter(None, [self.statement, *self.wordings, self.label]):
            distinct.setdefault(wording_key(wording), wording)
        return list(distinct.values())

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

    def stating(self, statement: str) -> Claim | None:
        """The claim that has these words, a live one before any other."""
        key = wording_key(statement)
        same = (claim for claim in self.claims.values() if wording_key(claim.statement) == key)
        return min(same, key=lambda claim: claim.status != "live", default=None)

    def survivor(self, claim: Claim) -> Claim:
        """The claim that counts this one's posts."""
        while claim.merged_into is not None:
            claim = self.claims[claim.merged_into]
        return claim

    def broader(self, claim: Claim) -> Iterator[Claim]:
        """The claims that a text makes by making this one, nearest first."""
        while above := claim.parent_id if claim.status == "live" else claim.merged_into:
            yield (claim := self.claims[above])

    def counted(self) -> dict[int, list[str]]:
        """For each live claim, every wording by which a text can make it, in sorted order.

        Labels are left out: one that is matched says no more than its statement.
        """
        wordings: dict[int, set[str]] = {claim.claim_id: set() for claim in self.live()}
        for claim in self.claims.values():
            if self.survivor(claim).status == "live":
                for each in (claim, *self.broader(claim)):
                    wordings.get(each.claim_id, set()).update([claim.statement, *claim.wordings])
        return {claim_id: sorted(each) for claim_id, each in wordings.items()}

    def includes(self) -> dict[str, str]:
        """By statement, what else counts for the claims that have more: coders must know it."""
        cells = {
            statement: in_one_cell(each for each in wordings if each != statement)
            for claim_id, wordings in self.counted().items()
            for statement in [self.claims[claim_id].statement]
        }
        return {statement: cell for statement, cell in cells.items() if cell}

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
            claim.label = claim.label if claim.labelled else None  # It named the former words.
            if any(other.merged_into == claim.claim_id for other in self.claims.values()):
                self._keep_former_words(claim)

    def _keep_former_words(self, claim: Claim) -> None:
        """Claims that merge are reworded to cover all the parts, each of which still counts."""
        edits = (edit for edit in self.edits if edit[:2] == (claim.claim_id, "reword"))
        if former := next((edit.before for edit in edits), None):
            self.set_wordings(claim, [*claim.wordings, former])

    def relabel(self, claim: Claim, label: str | None) -> None:
        before, claim.label = claim.label, " ".join((label or "").split()) or None
        if claim.label != before:
            claim.labelled = True
            self.note(claim, "label", before, claim.label)

    def set_wordings(self, claim: Claim, wordings: Iterable[str]) -> None:
        before, claim.wordings = claim.wordings, list(dict.fromkeys(map(tidy, wordings)))
        if claim.wordings != before:
            self.note(claim, "wordings", in_one_cell(before), in_one_cell(claim.wordings))

    def nest(self, *moves: tuple[Claim, Claim | None]) -> None:
        """Give claims their parents all at once, so that two can change places."""
        earlier = [claim.parent_id for claim, _ in moves]
        for claim, _ in moves:
            claim.parent_id = None
        for (claim, parent), before in zip(moves, earlier, strict=True):
            if parent and any(each is claim for each in (parent, *self.broader(parent))):
                raise ClaimscopeError(
                    f"Claim {claim.claim_id} cannot go under claim {parent.claim_id}: it would be "
                    "under itself."
                )
            claim.parent_id = parent.claim_id if parent else None
            if claim.parent_id != before:
                self.note(claim, "parent", _id_cell(before), _id_cell(claim.parent_id))

    def oppose(self, claim: Claim, other: Claim | None) -> None:
        """Link two claims as each other's opposite, or undo the claim's link."""
        if other is claim:
            raise ClaimscopeError(f"Claim {claim.claim_id} cannot be its own opposite.")
        before, after = claim.opposite_id, other.claim_id if other else None
        if before != after:
            self._unlink(claim)
            if other:
                self._unlink(other)
                claim.opposite_id, other.opposite_id = after, claim.claim_id
            self.edits.append(
                Edit(claim.claim_id, "opposite", _id_cell(before), _id_cell(after), False)
            )

    def _unlink(self, claim: Claim) -> None:
        if claim.opposite_id is not None:
            self.claims[claim.opposite_id].opposite_id = None
            claim.opposite_id = None

    def _withdraw(self, claim: Claim, status: Status, heir: int | None) -> None:
        """The claims under one that leaves the codebook go under ``heir``."""
        claim.status = status
        self._unlink(claim)
        for child in self.live():
            if child.parent_id == claim.claim_id:
                child.parent_id = heir
                self.edits.append(
                    Edit(child.claim_id, "parent", str(claim.claim_id), _id_cell(heir))
                )

    def merge(self, claim: Claim, into: Claim) -> None:
        into = self.survivor(into)
        if into is claim:
            raise ClaimscopeError(f"Claim {claim.claim_id} cannot be merged into itself.")
        if any(each is claim for each in self.broader(into)):
            into.parent_id = claim.parent_id
        self._withdraw(claim, "merged", into.claim_id)
        claim.merged_into, into.edited, into.stability = into.claim_id, True, None
        self.note(claim, "merge", claim.statement, str(into.claim_id))
        for each in (claim, into):
            self._keep_former_words(each)
        self.pass_notes(claim, into)

    def pass_notes(self, claim: Claim, heir: Claim) -> None:
        for column, text in claim.cells.items():
            if column in self.own_columns and text not in heir.cells.get(column, ""):
                heir.cells[column] = "; ".join(filter(None, [heir.cells.get(column), text]))

    def merge_twins(self) -> None:
        """Claims that the new edits have left in the same words become one, the oldest."""
        worded = {edit.claim_id for edit in self.edits if edit.action in _WORDING_ACTIONS}
        first: dict[str, Claim] = {}
        for claim in sorted(self.live(), key=lambda claim: claim.claim_id):
            twin = first.setdefault(wording_key(claim.statement), claim)
            if twin is not claim and worded & {twin.claim_id, claim.claim_id}:
                self.merge(claim, twin)

    def drop(self, claim: Claim) -> None:
        self._withdraw(claim, "dropped", claim.parent_id)
        self.note(claim, "drop", claim.statement, None)

    def restore(self, claim: Claim) -> None:
        before, claim.status, claim.merged_into = claim.status, "live", None
        if claim.parent_id:
            parent = self.survivor(self.claims[claim.parent_id])
            still_holds = parent.status == "live" and parent is not claim
            claim.parent_id = parent.claim_id if still_holds else None
        for other in self.claims.values():
            if other.status == "retired" and other is not claim and self.survivor(other) is claim:
                other.status = "merged"
        noted = claim.cells.keys() - {"keywords", *EXAMPLE_COLUMNS, *self.own_columns}
        self.own_columns += sorted(noted)  # Their column may have been deleted meanwhile.
        self.note(claim, "restore", before, claim.statement)

    def parts(self, claim: Claim) -> Iterator[Claim]:
        """The live claims that came of splitting this one, or of splitting its parts."""
        for part in [other for other in self.claims.values() if other.split_from == claim.claim_id]:
            yield from [part] if part.status == "live" else self.parts(part)

    def rejoin(self, claim: Claim) -> None:
        """Undo the split of a restored claim, which takes over what its parts have gained."""
        parts = list(self.parts(claim))
        for part in parts:
            self._withdraw(part, "retired", claim.claim_id)
            self.pass_notes(part, claim)
            self.note(part, "rejoin", part.statement, str(claim.claim_id))
        for other in self.claims.values():
            if other.merged_into in {part.claim_id for part in parts}:
                other.merged_into = claim.claim_id

    def split(self, claim: Claim, parts: list[Claim]) -> None:
        for part in parts:
            part.region, part.parent_id = claim.region, claim.parent_id
            part.split_from = claim.claim_id
            part.theme_id, part.theme, part.own_theme = claim.theme_id, claim.theme, claim.own_theme
            part.cells = {k: text for k, text in claim.cells.items() if k in self.own_columns}
            self.note(self.include(part), "split from", str(claim.claim_id), part.statement)
        for other in [other for other in self.claims.values() if self.survivor(other) is claim]:
            self._withdraw(other, "retired", claim.parent_id)
        self.note(claim, "split", claim.statement, ", ".join(str(p.claim_id) for p in parts))

    def move(self, claim: Claim, theme: str) -> None:
        """Put a claim under the theme with this name, which is made if there is none."""
        name, before = " ".join(theme.split()) or "Other", claim.theme
        same = (c for c in self.live() if c.theme and wording_key(c.theme) == wording_key(name))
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
        if action in ("reword", "wordings"):  # It was measured on the posts of the former words.
            claim.stability = None
        self.edits.append(Edit(claim.claim_id, action, before, after))

    def note_cell(self, claim: Claim, column: str, text: str | None) -> None:
        """Log what the researcher typed in another column. Examples teach."""
        claim.edited = True
        before = claim.cells.get(column)
        teaches = column in EXAMPLE_COLUMNS
        self.edits.append(Edit(claim.claim_id, f"set {column}", before, text, moves_posts=teaches))


def wording_key(wording: str) -> str:
    """The same for wordings that differ only in letter case, typography or a final stop."""
    return plain(wording).casefold().rstrip(".!")


def plain(text: str) -> str:
    """With single spaces, straight quotes and composed accents."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES).split())


def in_one_cell(wordings: Iterable[str]) -> str | None:
    return " | ".join(wordings) or None


def _id_cell(claim_id: int | None) -> str | None:
    return None if claim_id is None else str(claim_id)


def tidy(statement: str) -> str:
    if not isinstance(statement, str) or not statement.strip():
        raise ClaimscopeError("A claim needs a statement: write it as one short sentence.")
    return " ".join(statement.split())
