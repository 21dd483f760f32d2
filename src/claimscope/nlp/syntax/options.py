"""Options of ``annotate``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from claimscope.errors import ClaimscopeError

Rows = Literal["words", "entities", "sentences"]
Drawn = Literal["dependencies", "phrases", "entities"]


@dataclass(frozen=True)
class AnnotateOptions:
    """Which models to use, and what the output shows."""

    phrases: Annotated[bool, "Find phrase-structure trees too."] = False
    grammar: Annotated[
        Any, "Take phrase-structure trees from this file of context-free rules.", Path | None
    ] = None
    tagger: Annotated[Any, "Take tags from this model of train-tagger.", Path | None] = None
    vectors: Annotated[Any, "The tagger's word vectors, if they have moved.", str | None] = None
    rows: Annotated[Rows, "What a row is, where the output is a table."] = "words"
    draw: Annotated[Drawn, "What to draw, where the output is .svg or .html."] = "dependencies"

    def __post_init__(self) -> None:
        for name, choices in (("rows", get_args(Rows)), ("draw", get_args(Drawn))):
            if (given := getattr(self, name)) not in choices:
                raise ClaimscopeError(f"{name} is one of {', '.join(choices)}, not '{given}'.")
        if self.vectors is not None and self.tagger is None:
            raise ClaimscopeError("vectors are for a tagger of your own. Name it with --tagger.")
