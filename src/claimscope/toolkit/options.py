"""The options that belong to one function of the toolkit, and to no package under it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from claimscope.corpus.options import Source
from claimscope.encoders.options import ClusterOptions, EncoderOptions, EncoderSource
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.options import CutoffOptions, ModelOptions
from claimscope.nlp.words.options import VectorsOption, check_range
from claimscope.options import File, Flag

Top = Annotated[int, "How many words to list.", Flag(("--top", "-n"))]
ContextModel = Annotated[
    File | None, "A BERT-like model's hub name or folder; or bert.", str | None
]

_AMONG = "Look only among this many of the first words, the commonest."


@dataclass(frozen=True)
class EmbedOptions(ClusterOptions, EncoderOptions):
    raw: Annotated[bool, "Do not scale vectors to length one.", Flag(("--raw",))] = False

    def __post_init__(self) -> None:
        if self.raw and self.cluster is not None:
            raise ClaimscopeError(
                f"{option('raw')} vectors are made on this machine. Leave out {option('cluster')}."
            )


@dataclass(frozen=True)
class PairOptions(ClusterOptions, CutoffOptions, ModelOptions):
    claim: Annotated[str | None, "Column of claims, if not 'claim'."] = None
    text: Annotated[str | None, "Column of texts, if not 'text'."] = None


@dataclass(frozen=True)
class CompareOptions:
    encoder: Annotated[
        EncoderSource | Sequence[EncoderSource | None] | Mapping[str, EncoderSource | None] | None,
        "The encoders to compare. Default: one of every kind.",
        list[str] | None,
    ] = None
    vectors: VectorsOption = None
    background: Annotated[
        Source | None, "Texts to fit encoders on and to measure anisotropy on.", Path | None
    ] = None


@dataclass(frozen=True)
class SubwordOptions:
    pieces: Annotated[bool, "Show a model's subword pieces instead.", Flag(("--pieces",))] = False
    encoder: Annotated[File | None, "The model whose pieces to show.", str | None] = None


@dataclass(frozen=True)
class VectorOptions:
    vectors: VectorsOption = None


@dataclass(frozen=True)
class QueryOptions(VectorOptions):
    top: Top = 10
    among: Annotated[int | None, _AMONG] = None

    def __post_init__(self) -> None:
        check_range("top", self.top, 1)
        if self.among is not None:
            check_range("among", self.among, 1)


@dataclass(frozen=True)
class NeighbourOptions(QueryOptions):
    together: Annotated[bool, "Neighbours of the words' mean."] = False


@dataclass(frozen=True)
class BenchmarkOptions(VectorOptions):
    among: Annotated[int, _AMONG] = 30_000

    def __post_init__(self) -> None:
        check_range("among", self.among, 1)


@dataclass(frozen=True)
class RatioOptions:
    probes: Annotated[str | Sequence[str] | None, "The words k, with commas.", str | None] = None
    top: Top = 10

    def __post_init__(self) -> None:
        check_range("top", self.top, 1)


@dataclass(frozen=True)
class ContextOptions:
    words: Annotated[str | Sequence[str] | None, "Only these words, with commas.", str | None] = (
        None
    )
    encoder: ContextModel = None


@dataclass(frozen=True)
class SenseOptions:
    senses: Annotated[
        int | None, "How many. Default: the clearest number.", Flag(("--senses", "-k"))
    ] = None
    encoder: ContextModel = None
    seed: Annotated[int, "Seed for the grouping."] = 0
