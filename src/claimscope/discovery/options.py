"""The options of ``discover``."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

from claimscope.codebook.options import KeywordSettings
from claimscope.errors import ClaimscopeError
from claimscope.matching.options import ModelOptions
from claimscope.options import check_whole_numbers, recorded_value, settle_stages

_STAGES = {
    "method": (("claims", "kmeans", "dbscan", "hdbscan", "birch"), ("fit_predict", "fit")),
    "reduce": (("none", "pca", "svd", "umap"), ("fit_transform",)),
}
_SPELLINGS = {"default": "claims", "truncatedsvd": "svd"}


@dataclass(frozen=True)
class DiscoverSettings(KeywordSettings, ModelOptions):
    claims: Annotated[int | None, "How many claims to find. By default the method decides."] = None
    method: Annotated[
        Any,
        "claims (reads stance), or plain clustering: kmeans, dbscan, hdbscan, birch.",
        str,
    ] = "claims"
    keep_all: Annotated[bool, "Set no post aside as chatter or as far from every claim."] = False
    effort: Annotated[float, "Multiplies the judgements spent on finding and assigning."] = 1.0
    min_size: Annotated[int | None, "The fewest posts that make a claim."] = None
    radius: Annotated[float | None, "The neighbourhood of dbscan, or threshold of birch."] = None
    reduce: Annotated[Any, "Reduce vectors before clustering: none, pca, svd, umap.", str] = "none"
    dimensions: Annotated[int | None, "Dimensions after reducing: 50, or 5 for umap."] = None
    writer: Annotated[
        Any,
        "A language model that writes the statements: a hub name, a folder, or its name "
        "on the server at --writer-url.",
        str | None,
    ] = None
    writer_url: Annotated[
        str | None, "An OpenAI-compatible server, which is sent each claim's examples."
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        settle_stages(self, _STAGES, _SPELLINGS)
        check_whole_numbers(self, claims=1, dimensions=1, min_size=1)
        if not 0 < self.effort <= 1000:
            raise ClaimscopeError(f"--effort must be above 0 and at most 1000, not {self.effort}.")
        if self.radius is not None and not self.radius > 0:
            raise ClaimscopeError(f"--radius must be above 0, not {self.radius}.")
        if self.radius is not None and self.method not in ("dbscan", "birch"):
            raise ClaimscopeError("--radius applies only to --method dbscan or birch.")
        if self.claims is not None and self.method not in ("claims", "kmeans", "birch"):
            raise ClaimscopeError(
                f"The method {recorded_value(self.method)} chooses its own number of claims. "
                "Leave out --claims, or use --method claims, kmeans or birch."
            )
        if self.writer_url and not isinstance(self.writer, str):
            raise ClaimscopeError("--writer-url needs --writer, the model's name on that server.")

    @property
    def reads_stance(self) -> bool:
        return isinstance(self.method, str) and self.method == "claims"

    def record(self) -> dict[str, Any]:
        """For the manifest. Models are recorded apart, without their paths or addresses."""
        apart = ("encoder", "stance_model", "writer", "writer_url")
        return {
            f.name: recorded_value(getattr(self, f.name))
            for f in fields(self)
            if f.name not in apart
        }
