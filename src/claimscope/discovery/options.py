"""The options of ``discover``."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Annotated, Any, Protocol

from claimscope.codebook.options import KeywordSettings, Transformer
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.options import CutoffOptions, ModelOptions
from claimscope.options import File, check_whole_numbers, recorded_value, settle_stages

_STAGES = {
    "method": (("claims", "kmeans", "dbscan", "hdbscan", "birch"), ("fit_predict", "fit")),
    "reduce": (("none", "pca", "svd", "umap"), ("fit_transform",)),
}
_SPELLINGS = {"default": "claims", "truncatedsvd": "svd"}
FOR_FINDING = ("claims", "method", "effort", "min_size", "reduce", "dimensions", "writer")


class Clusterer(Protocol):
    """A scikit-learn clusterer, or anything else that labels rows."""

    def fit_predict(self, rows: Any, /) -> Any: ...


class Predictor(Protocol):
    """A clusterer that labels rows once it is fitted."""

    def fit(self, rows: Any, /) -> Any: ...

    def predict(self, rows: Any, /) -> Any: ...


class Labeller(Protocol):
    """A clusterer that leaves its result in ``labels_``."""

    labels_: Any

    def fit(self, rows: Any, /) -> Any: ...


@dataclass(frozen=True)
class DiscoverSettings(KeywordSettings, CutoffOptions, ModelOptions):
    claims: Annotated[int | None, "How many claims to find. By default the method decides."] = None
    method: Annotated[
        str | Clusterer | Predictor | Labeller,
        "claims (reads stance), or plain clustering: kmeans, dbscan, hdbscan, birch.",
        str,
    ] = "claims"
    keep_all: Annotated[bool, "Give a post that makes no claim its nearest one."] = False
    effort: Annotated[float, "Multiplies the judgements spent on finding claims."] = 1.0
    min_size: Annotated[int | None, "The fewest posts that make a claim."] = None
    radius: Annotated[float | None, "The neighbourhood of dbscan, or threshold of birch."] = None
    reduce: Annotated[
        str | Transformer, "Reduce vectors before clustering: none, pca, svd, umap.", str
    ] = "none"
    dimensions: Annotated[int | None, "Dimensions after reducing: 50, or 5 for umap."] = None
    writer: Annotated[
        File | Callable[[list[dict[str, str]]], str] | None,
        "A language model that writes the statements and labels: a hub name, a folder, or its "
        "name on the writer's server.",
        str | None,
    ] = None
    writer_url: Annotated[
        str | None,
        "The writer's OpenAI-compatible server, which is sent each claim and its examples.",
    ] = None

    def __post_init__(self) -> None:
        KeywordSettings.__post_init__(self)
        CutoffOptions.__post_init__(self)
        settle_stages(self, _STAGES, _SPELLINGS)
        check_whole_numbers(self, claims=1, dimensions=1, min_size=1)
        if not 0 < self.effort <= 1000:
            raise ClaimscopeError(
                f"{option('effort')} must be above 0 and at most 1000, not {self.effort}."
            )
        if self.radius is not None and not self.radius > 0:
            raise ClaimscopeError(f"{option('radius')} must be above 0, not {self.radius}.")
        if self.radius is not None and self.method not in ("dbscan", "birch"):
            raise ClaimscopeError(
                f"{option('radius')} applies only to {option('method', 'dbscan')} or birch."
            )
        if self.claims is not None and self.method not in ("claims", "kmeans", "birch"):
            raise ClaimscopeError(
                f"The method {recorded_value(self.method)} chooses its own number of claims. "
                f"Leave out {option('claims')}, "
                f"or use {option('method', 'claims')}, kmeans or birch."
            )
        if self.writer_url and not isinstance(self.writer, str):
            raise ClaimscopeError(
                f"{option('writer_url')} needs {option('writer')}, the model's name on that server."
            )

    @property
    def reads_stance(self) -> bool:
        return isinstance(self.method, str) and self.method == "claims"

    def refuse_finding(self) -> None:
        """With the researcher's own codebook, an option for finding claims would do nothing."""
        for name in FOR_FINDING:
            if getattr(self, name) != getattr(DiscoverSettings, name):
                raise ClaimscopeError(
                    f"{option(name)} is for finding claims, and with {option('codebook')} none "
                    "are found. Leave out one of them."
                )

    def record(self) -> dict[str, Any]:
        """For the manifest. Models are recorded apart, without their paths or addresses."""
        apart = ("encoder", "stance_model", "writer", "writer_url")
        return {
            f.name: recorded_value(getattr(self, f.name))
            for f in fields(self)
            if f.name not in apart
        }
