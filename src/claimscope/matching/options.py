"""The options of ``trace``."""

from dataclasses import dataclass
from typing import Annotated, Any

from claimscope.errors import ClaimscopeError

# For the default encoder; docs/benchmarks.md gives the evidence.
STANCE_THRESHOLD = 0.5
PLAIN_THRESHOLD = 0.7
_LARGEST_WINDOW = 20

ENCODER_HELP = (
    "A sentence encoder's hub name or folder; counts, tfidf or lsa; bert; or mean:FILE or sum:FILE "
    "for word vectors."
)


@dataclass(frozen=True)
class ModelOptions:
    encoder: Annotated[Any, ENCODER_HELP, str | None] = None
    stance_model: Annotated[Any, "An entailment model's hub name or folder.", str | None] = None


@dataclass(frozen=True)
class ClusterOptions:
    cluster: Annotated[
        Any, "Embed and judge on the Dask scheduler at this address, tcp://HOST:PORT.", str | None
    ] = None


@dataclass(frozen=True)
class TraceSettings(ModelOptions):
    threshold: Annotated[
        float | None,
        f"The least cosine between passage and claim: {STANCE_THRESHOLD}, "
        f"or {PLAIN_THRESHOLD} with --no-stance.",
    ] = None
    window: Annotated[int, "Sentences in a passage."] = 2
    stance: Annotated[bool, "Judge whether each passage agrees with its claim."] = True

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold <= 1:
            raise ClaimscopeError(
                f"--threshold is a cosine, above 0 and at most 1, not {self.threshold}."
            )
        if self.window not in range(1, _LARGEST_WINDOW + 1):
            raise ClaimscopeError(
                f"--window is a number of sentences from 1 to {_LARGEST_WINDOW}, not {self.window}."
            )
