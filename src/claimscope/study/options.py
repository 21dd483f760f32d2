"""The options that say how a command treats what the study already has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from claimscope.errors import ClaimscopeError, option
from claimscope.options import Flag


@dataclass(frozen=True)
class GrowthOptions:
    add: Annotated[bool, "Add these texts to the study's own.", Flag(("--add",))] = False
    replace: Annotated[
        bool, "Put these texts in place of the study's own.", Flag(("--replace",))
    ] = False

    def __post_init__(self) -> None:
        if self.add and self.replace:
            raise ClaimscopeError(f"Give {option('add')} or {option('replace')}, not both.")


@dataclass(frozen=True)
class ResetOptions:
    reset: Annotated[
        str | Sequence[str] | None,
        "Return these settings, which the study keeps, to their defaults: threshold,window or all.",
        list[str] | None,
        Flag(metavar="NAME"),
    ] = None

    @property
    def keywords(self) -> set[str]:
        named = self.reset if isinstance(self.reset, str) else ",".join(self.reset or ())
        return {name.strip("-").replace("-", "_") for name in re.findall(r"[^\s,]+", named.lower())}
