"""The options of ``discover``."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

from claimscope.claims.trace_settings import ModelOptions
from claimscope.errors import ClaimscopeError

_CHOICES = {
    "method": ("claims", "kmeans", "dbscan", "hdbscan", "birch"),
    "reduce": ("none", "pca", "svd", "umap"),
    "tokenizer": ("words", "nouns", "chinese"),
    "weighting": ("ctfidf", "bm25", "normalised"),
    "refine": ("none", "similarity", "mmr"),
}
# What a user's own object must offer; a function does for the keyword stages.
_METHODS = {
    "method": ("fit_predict", "fit"),
    "reduce": ("fit_transform",),
    "tokenizer": ("build_analyzer", "__call__"),
    "weighting": ("fit_transform",),
    "refine": ("__call__",),
}
_SPELLINGS = {
    "normalized": "normalised",
    "default": "claims",
    "truncatedsvd": "svd",
    "nounphrases": "nouns",
}
_LEAST = {"claims": 1, "dimensions": 1, "min_size": 1, "ngrams": 1, "seed": 0}


@dataclass(frozen=True)
class DiscoverSettings(ModelOptions):
    claims: Annotated[int | None, "How many claims to find. By default the method decides."] = None
    method: Annotated[
        Any,
        "claims (reads stance), or plain clustering: kmeans, dbscan, hdbscan, birch.",
        str,
    ] = "claims"
    keep_all: Annotated[bool, "Set no post aside as chatter or as far from every claim."] = False
    seed: Annotated[int, "Seed for sampling and resampling."] = 0
    effort: Annotated[float, "Multiplies the judgements spent on finding and assigning."] = 1.0
    min_size: Annotated[int | None, "The fewest posts that make a claim."] = None
    radius: Annotated[float | None, "The neighbourhood of dbscan, or threshold of birch."] = None
    reduce: Annotated[Any, "Reduce vectors before clustering: none, pca, svd, umap.", str] = "none"
    dimensions: Annotated[int | None, "Dimensions after reducing: 50, or 5 for umap."] = None
    tokenizer: Annotated[
        Any, "Where keywords come from: words, nouns (English noun phrases) or chinese.", str
    ] = "words"
    ngrams: Annotated[int, "The most words in a keyword."] = 1
    weighting: Annotated[Any, "Keyword weights: ctfidf, bm25, normalised.", str] = "ctfidf"
    refine: Annotated[Any, "Rank keywords again: none, similarity, mmr.", str] = "none"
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
        for name in _CHOICES:
            object.__setattr__(self, name, _choice(name, getattr(self, name)))
        for name, least in _LEAST.items():
            value = getattr(self, name)
            if value is not None and (not hasattr(value, "__index__") or value < least):
                raise ClaimscopeError(
                    f"{_flag(name)} must be a whole number from {least}, not {value!r}."
                )
        if not 0 < self.effort <= 1000:
            raise ClaimscopeError(f"--effort must be above 0 and at most 1000, not {self.effort}.")
        if self.radius is not None and not self.radius > 0:
            raise ClaimscopeError(f"--radius must be above 0, not {self.radius}.")
        if self.radius is not None and self.method not in ("dbscan", "birch"):
            raise ClaimscopeError("--radius applies only to --method dbscan or birch.")
        if self.claims is not None and self.method not in ("claims", "kmeans", "birch"):
            raise ClaimscopeError(
                f"The method {_name(self.method)} chooses its own number of claims. Leave out "
                "--claims, or use --method claims, kmeans or birch."
            )
        if self.tokenizer == "nouns" and self.ngrams > 1:
            raise ClaimscopeError("Noun phrases have their own length. Leave out --ngrams.")
        if self.writer_url and not isinstance(self.writer, str):
            raise ClaimscopeError("--writer-url needs --writer, the model's name on that server.")

    @property
    def reads_stance(self) -> bool:
        return isinstance(self.method, str) and self.method == "claims"

    def record(self) -> dict[str, Any]:
        """For the manifest. Models are recorded apart, without their paths or addresses."""
        apart = ("encoder", "stance_model", "writer", "writer_url")
        return {f.name: _name(getattr(self, f.name)) for f in fields(self) if f.name not in apart}


def _choice(name: str, value: Any) -> Any:
    value = _CHOICES[name][0] if value is None else value
    if isinstance(value, str):
        spelled = "".join(filter(str.isalnum, value.lower()))
        spelled = _SPELLINGS.get(spelled, spelled)
        if spelled in _CHOICES[name]:
            return spelled
    elif any(hasattr(value, method) for method in _METHODS[name]):
        return value
    raise ClaimscopeError(
        f"{_flag(name)} cannot be {_name(value)!r}. Choose from {', '.join(_CHOICES[name])}, "
        f"or in Python pass an object with {_METHODS[name][0]}()."
    )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _name(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "__index__"):
        return int(value)
    return getattr(value, "__name__", type(value).__name__)
