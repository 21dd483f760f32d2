"""The options of ``report``."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from claimscope.charts.figure import FORMATS
from claimscope.errors import ClaimscopeError, option


@dataclass(frozen=True)
class ReportSettings:
    source_text: Annotated[
        bool, "Quote posts and articles. Turn off to share the report on a licensed corpus."
    ] = True
    figures: Annotated[
        str | Sequence[str], "Figure files: svg, pdf, png, several with commas, all or none.", str
    ] = "svg"
    figure_claims: Annotated[
        str | Sequence[int] | None,
        "Ids of the claims whose trends become files, with commas. Default: the first five.",
        str | None,
    ] = None
    title: Annotated[str | None, "The study's name, shown above the headline."] = None

    def __post_init__(self) -> None:
        for name in _items(self.figures):
            if name not in (*FORMATS, "all", "none"):
                raise ClaimscopeError(
                    f"{option('figures')} cannot be '{name}'. "
                    "Choose from svg, pdf, png, all or none."
                )
        for claim_id in _items(self.figure_claims):
            if not claim_id.isdecimal():
                raise ClaimscopeError(
                    f"{option('figure_claims')} takes claim ids, such as 3,17, "
                    f"and '{claim_id}' is not one."
                )

    @property
    def formats(self) -> list[str]:
        asked = _items(self.figures)
        return [name for name in FORMATS if name in asked or "all" in asked]

    @property
    def claim_ids(self) -> list[int]:
        return [int(claim_id) for claim_id in _items(self.figure_claims)]


def _items(given: object) -> list[str]:
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given or "")
    return re.findall(r"[^\s,;.]+", text.lower())
