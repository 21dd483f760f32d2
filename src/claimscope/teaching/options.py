"""The options of ``teach``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from claimscope.errors import ClaimscopeError, option
from claimscope.options import Flag
from claimscope.validation.options import AimOptions, WhoCoded, claim_numbers
lazy from claimscope.chat import Chat

type Coder = str | Chat


@dataclass(frozen=True)
class TeachOptions(WhoCoded, AimOptions):
    undo: Annotated[bool, "Take back the last round of teaching.", Flag(("--undo",))] = False
    same_meaning: Annotated[
        int | str | Sequence[int] | None,
        "Reworded claims that keep the codes of their last wording, as in 3,7.",
        str | None,
    ] = None
    model: Annotated[
        Coder | None,
        "A language model to code with: its name on its server, or in Python a function from "
        "chat messages to text.",
        str | None,
    ] = None
    model_url: Annotated[
        str | None, "The model's OpenAI-compatible server, which is sent claims and passages."
    ] = None
    budget: Annotated[int | None, "The most requests to make of the model."] = None

    def __post_init__(self) -> None:
        WhoCoded.__post_init__(self)
        AimOptions.__post_init__(self)
        if self.model is None:
            for name in ("model_url", "budget", "claims", "corpus"):
                if getattr(self, name) is not None:
                    raise ClaimscopeError(f"{option(name)} needs {option('model')}.")
        elif callable(self.model) == bool(self.model_url):
            raise ClaimscopeError(
                f"{option('model')} is the model's name on the server at {option('model_url')}, "
                "or in Python a function with no address."
            )
        elif not isinstance(self.budget, int) or self.budget < 1:
            raise ClaimscopeError(
                f"Give {option('budget')}, the most requests to make, such as 50 for each claim."
            )

    @property
    def reworded_ids(self) -> list[int]:
        return claim_numbers(self.same_meaning, "same_meaning")
