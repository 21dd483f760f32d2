"""The options of ``sample``, ``intrusion_test`` and ``validate``."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from claimscope.errors import ClaimscopeError, option
from claimscope.matching.options import Searched
from claimscope.options import Flag, check_choices

CoderKind = Literal["human", "model"]
Blank = Literal["uncoded", "neither"]


@dataclass(frozen=True)
class SheetOptions:
    coders: Annotated[
        int | str | Sequence[str], "How many coders, or their names: a sheet for each.", str
    ] = 1
    overlap: Annotated[float, "The share of the items that every coder gets."] = 0.2


@dataclass(frozen=True)
class AimOptions:
    claims: Annotated[
        int | str | Sequence[int] | None, "Draw for these claims only, as in 3,7.", str | None
    ] = None
    corpus: Annotated[
        Searched | None, "What to draw from. By default the news, or the posts if there is none."
    ] = None

    def __post_init__(self) -> None:
        check_choices(self, corpus=Searched)

    @property
    def claim_ids(self) -> list[int]:
        """Empty for all the claims."""
        return claim_numbers(self.claims, "claims")


def claim_numbers(value: int | str | Sequence[int] | None, keyword: str) -> list[int]:
    if value is None:
        return []
    given = value if isinstance(value, Iterable) else str(value)
    parts = given.replace(",", " ").split() if isinstance(given, str) else list(map(str, given))
    if not parts or not all(part.isdecimal() for part in parts):
        raise ClaimscopeError(
            f"{option(keyword)} takes the numbers of claims, such as 3,7; not '{value}'."
        )
    return list(map(int, parts))


@dataclass(frozen=True)
class SampleOptions(SheetOptions, AimOptions):
    teach: Annotated[
        bool, "Pick the pairs that would teach the matcher most.", Flag(("--teach",))
    ] = False
    floor: Annotated[
        float | None,
        "The lowest cosine threshold to score: the matches' lower quartile, or 0.1 below theirs.",
    ] = None
    seed: Annotated[int | None, "Seed of the study's first draw."] = None
    uncoded: Annotated[
        bool, "Draw nothing; list drawn items that lack a code.", Flag(("--uncoded",))
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.teach and self.uncoded:
            raise ClaimscopeError(
                f"{option('uncoded', True)} lists validation items. Pairs for teaching that were "
                "not coded come up again by themselves."
            )
        if self.floor is not None and not 0 < self.floor <= 1:
            raise ClaimscopeError(
                f"{option('floor')} is a cosine above 0 and at most 1; not {self.floor}."
            )


@dataclass(frozen=True)
class IntrusionOptions(SheetOptions):
    seed: Annotated[int, "Seed of the draw."] = 0


@dataclass(frozen=True)
class WhoCoded:
    coder: Annotated[
        str | Sequence[str] | None,
        "Who coded: once, or once a sheet. Needed where sheets share items.",
        list[str] | None,
    ] = None
    coder_kind: Annotated[CoderKind | None, "Whether people or a model coded."] = None

    def __post_init__(self) -> None:
        check_choices(self, coder_kind=CoderKind)

    def coders_of(self, sheets: int) -> list[str]:
        """A name for each of this many sheets, or no names."""
        coders = [self.coder] if isinstance(self.coder, str) else list(self.coder or [])
        if not all(name.strip() for name in coders):
            raise ClaimscopeError(f"{option('coder')} needs a name.")
        coders *= sheets if len(coders) == 1 else 1
        if coders and len(coders) != sheets:
            raise ClaimscopeError(
                f"Give {option('coder')} once, or once for each of the {sheets} sheets."
            )
        return coders


@dataclass(frozen=True)
class CoderOptions(WhoCoded):
    blank: Annotated[Blank | None, "What an empty code means. Asked for if it is unclear."] = None
    withdraw: Annotated[str | None, "Stop counting this coder's codes."] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choices(self, blank=Blank)
