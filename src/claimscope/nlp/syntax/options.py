"""Options of ``annotate`` and ``train_tagger``."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.words.options import VectorSource, check_range
from claimscope.options import File, check_choices
lazy from claimscope.nlp.syntax.grammar import Grammar
lazy from claimscope.nlp.syntax.tagger import Tagger

type GrammarSource = File | Grammar
type TaggerSource = File | Tagger
type Treebank = File | Sequence[File]

Rows = Literal["words", "entities", "sentences"]
Drawn = Literal["dependencies", "phrases", "entities"]


@dataclass(frozen=True)
class AnnotateOptions:
    """Which models to use, and what the output shows."""

    phrases: Annotated[bool, "Find phrase-structure trees too."] = False
    grammar: Annotated[
        GrammarSource | None,
        "Take phrase-structure trees from this file of context-free rules.",
        Path | None,
    ] = None
    tagger: Annotated[
        TaggerSource | None, "Take tags from this model of train-tagger.", Path | None
    ] = None
    vectors: Annotated[
        VectorSource | None, "The tagger's word vectors, if they have moved.", str | None
    ] = None
    rows: Annotated[Rows, "What a row is, where the output is a table."] = "words"
    draw: Annotated[Drawn, "What to draw, where the output is .svg or .html."] = "dependencies"

    def __post_init__(self) -> None:
        check_choices(self, rows=Rows, draw=Drawn)
        if self.vectors is not None and self.tagger is None:
            raise ClaimscopeError(
                f"{option('vectors')} are for a tagger of your own. "
                f"Name it with {option('tagger')}."
            )


@dataclass(frozen=True)
class TaggerOptions:
    vectors: Annotated[
        VectorSource | None,
        "Word vectors: a GloVe or word2vec file, or a hub repository. "
        "Default: those of the English model, which depend on context.",
        str | None,
    ] = None
    test: Annotated[Treebank | None, "CoNLL-U to score the tagger on.", Path | None] = None
    epochs: Annotated[int, "Passes over the treebank."] = 6
    seed: Annotated[int, "Seed for the order of the sentences."] = 0

    def __post_init__(self) -> None:
        check_range("epochs", self.epochs, 1, 1_000)
        check_range("seed", self.seed, 0)
