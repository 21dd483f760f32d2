"""The options of ``relations``."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from claimscope.corpus.options import Source
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.syntax.sentence import ENTITY_TYPES

_TYPES = ", ".join(ENTITY_TYPES)


@dataclass(frozen=True)
class RelationOptions:
    min_confidence: Annotated[float, "Leave out statements under this confidence, 0 to 1."] = 0.25
    entities: Annotated[bool, "Keep only relations between two named entities."] = False
    subject_type: Annotated[
        str | Sequence[str] | None,
        f"Keep subjects of these types, with commas: {_TYPES}. Implies named entities.",
        str | None,
    ] = None
    object_type: Annotated[str | Sequence[str] | None, "The same for objects.", str | None] = None
    seeds: Annotated[
        Source | None,
        "A table of pairs, in columns subject and object. Finds more pairs of the same relation.",
        str | None,
    ] = None

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise ClaimscopeError(
                f"{option('min_confidence')} is from 0 to 1, not {self.min_confidence}."
            )
        for name in (*_names(self.subject_type), *_names(self.object_type)):
            if name not in ENTITY_TYPES:
                raise ClaimscopeError(f"There is no entity type '{name}'. Choose from {_TYPES}.")

    @property
    def types(self) -> dict[str, list[str]]:
        """The types allowed in each column. Empty if statements need not be between names."""
        asked = {"subject_type": _names(self.subject_type), "object_type": _names(self.object_type)}
        if not self.entities and not any(asked.values()):
            return {}
        return {column: names or list(ENTITY_TYPES) for column, names in asked.items()}


def _names(given: str | Sequence[str] | None) -> list[str]:
    return re.findall(
        r"[^\s,;]+", (given if isinstance(given, str) else ",".join(given or ())).lower()
    )
