"""The options of ``sample``, ``intrusion_test`` and ``validate``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from claimscope.errors import ClaimscopeError, option
from claimscope.options import Flag, check_choices

CoderKind = Literal["human", "model"]


@dataclass(frozen=True)
class SheetOptions:
    coders: Annotated[
        int | str | Sequence[str], "How many coders, or their names: a sheet for each.", str
    ] = 1
    overlap: Annotated[float, "The share of the items that every coder gets."] = 0.2


@dataclass(frozen=True)
class SampleOptions(SheetOptions):
    floor: Annotated[
        float | None,
        "The least cosine of a near miss: the matches' lower quartile, or 0.1 below a threshold.",
    ] = None
    seed: Annotated[int | None, "Seed of the study's first draw."] = None
    uncoded: Annotated[
        bool, "Draw nothing; list drawn items that lack a code.", Flag(("--uncoded",))
    ] = False


@dataclass(frozen=True)
class IntrusionOptions(SheetOptions):
    seed: Annotated[int, "Seed of the draw."] = 0


@dataclass(frozen=True)
class CoderOptions:
    coder: Annotated[
        str | Sequence[str] | None,
        "Who coded: once, or once a sheet. Default: its name.",
        list[str] | None,
    ] = None
    coder_kind: Annotated[CoderKind | None, "Whether people or a model coded."] = None
    withdraw: Annotated[str | None, "Stop counting this coder's codes."] = None

    def __post_init__(self) -> None:
        check_choices(self, coder_kind=CoderKind)

    def coders_of(self, sheets: int) -> list[str]:
        """A name for each of this many sheets, or no names."""
        coders = [self.coder] if isinstance(self.coder, str) else list(self.coder or [])
        coders *= sheets if len(coders) == 1 else 1
        if coders and len(coders) != sheets:
            raise ClaimscopeError(
                f"Give {option('coder')} once, or once for each of the {sheets} sheets."
            )
        return coders
