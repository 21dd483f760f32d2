"""A study's results claim by claim, as the report and the notebook display present them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from claimscope.codebook.storage import is_synced, load_codebook, sheet_bytes
from claimscope.errors import ClaimscopeError
from claimscope.estimates.estimate import read_estimates
from claimscope.estimates.outdated import traced_claims
from claimscope.matching.uncovered import no_groups, read_uncovered
from claimscope.progress import log
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import (
    ALL,
    CLAIM_RECORDS,
    CODEBOOK,
    CORRECTED_COLUMNS,
    CorpusRecord,
)
from claimscope.validation.summary import read_validation
from claimscope.wording import counted, listed, named_claims

_NEWS_COUNTS = ("agree", "disagree", "neither", "not_judged", "total")
_NEWS_SHARES = ("share", "share_low", "share_high", *CORRECTED_COLUMNS)
_POSTED = {"made": pl.Int64, "denying_posts": pl.Int64, "corrected_posts": pl.Float64}
_UPTAKE = {"outlets": pl.Int64, "finding": pl.String, "ratio": pl.Float64}


@dataclass(frozen=True, eq=False)
class Overview:
    """``claims`` has a row per live claim, the most repeated and then the most posted first.

    Its news columns are null unless the claim is ``traced``: followed through the news in the
    words that it has now, and with the same claims under it. Earlier results are never passed on.
    ``name`` is its label, if it has one of its own, or else its statement.

    ``agree`` and ``posts`` are corrected where validation allows it, as ``is_corrected`` and
    ``posts_corrected`` say. The matcher's own counts are ``counted`` and ``counted_posts``.
    """

    study: StudyFolder
    claims: pl.DataFrame
    trends: pl.DataFrame | None
    notices: list[str]
    is_current: bool  # Whether the news was counted for exactly these claims.
    uncovered: pl.DataFrame
    # For a report without source text: all the free text that it may show, and groups' new names.
    allowed: frozenset[str] | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)

    @property
    def source_text(self) -> bool:
        return self.allowed is None

    def shown(self, text: str, otherwise: str) -> str:
        """For any words that are neither claimscope's own nor from this overview's tables."""
        return text if self.allowed is None or text in self.allowed else otherwise

    def with_aliases(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(pl.col("^group$").replace(self.aliases))

    @property
    def has_posts(self) -> bool:
        return "posts" in self.corpora

    @property
    def has_news(self) -> bool:
        return bool(self.claims["traced"].any())

    @property
    def judged(self) -> bool:
        """Whether matches were read for stance, and not only found to be similar."""
        traced = self.study.manifest.get("trace")
        return traced["settings"]["stance"] if traced else True

    @property
    def verb(self) -> str:
        return "repeat" if self.judged else "resemble"

    @property
    def corpora(self) -> dict[str, CorpusRecord]:
        estimated = self.study.manifest.get("estimates")
        return estimated["corpora"] if estimated else {}

    @property
    def size_notes(self) -> list[str]:
        """Those of the ``notices`` that concern the size of a table, and not the results."""
        estimated = self.study.manifest.get("estimates")
        return estimated.get("size_notes", []) if estimated else []

    @property
    def unit(self) -> str:
        """What is counted in the news: articles or passages."""
        return self.corpora["news"]["unit"] if "news" in self.corpora else "articles"

    def corrected_claims(self, corpus: str) -> list[int]:
        return _corrected_claims(self.study, corpus)

    def correction_note(self, *, beside_denials: bool = False) -> str:
        """Which counts are corrected, if any are."""
        parts = []
        for name, column in (("posts", "posts_corrected"), (self.unit, "is_corrected")):
            corrected = self.claims.filter(column)["claim_id"].sort().to_list()
            if corrected:
                some = len(corrected) < self.claims.height
                parts.append(name + f" ({named_claims(corrected)} only)" * some)
        if not parts:
            return ""
        note = f"Each claim’s number of {listed(parts)} is corrected by a coded sample."
        return note + " Denials are not." * beside_denials

    def group_count(self, corpus: str) -> int:
        """How many groups or outlets have a name."""
        record = self.corpora[corpus]
        return max(0, record["groups"] - bool(record["ungrouped"]))

    def estimates(self, name: str) -> pl.DataFrame | None:
        """One of the study's tables of estimates, or None when it has no rows that still hold."""
        table = _current(read_estimates(self.study, name), self.claims)
        return None if table is None else self.with_aliases(table)

    def named(self, table: pl.DataFrame) -> pl.DataFrame:
        """The table with each claim's statement and name beside its id."""
        statements = self.claims.select("claim_id", "statement", "name")
        return table.join(statements, on="claim_id", maintain_order="left")

    def validation(self) -> dict[str, Any] | None:
        return read_validation(self.study)

    def headline(self) -> str:
        if not self.has_news:
            claims = counted(self.claims.height, "claims") if self.claims.height else "no claims"
            return f"The posts make {claims}" if self.has_posts else f"The codebook has {claims}"
        traced = self.claims.filter("traced")
        repeated, total = traced["repeated"].sum(), traced.height
        origin = "found in the posts" if (traced["posts"] > 0).all() else "in the codebook"
        origin = origin if total == self.claims.height else "traced"
        does = "repeats" if self.judged else "has passages that resemble"
        if total == 1:
            return (
                f"The news {does if repeated else f'does not {self.verb}'} the one claim {origin}"
            )
        some = "all" if repeated == total else f"{repeated:,} of the" if repeated else "none of the"
        return f"The news {does} {some} {total:,} claims {origin}".replace("all 2 ", "both ")


def open_overview(study: StudyFolder) -> Overview:
    codebook = load_codebook(study)
    traced = traced_claims(study)
    label = pl.col("label")
    claims = codebook.select(
        "claim_id",
        "statement",
        "parent_id",
        "opposite_id",
        "wordings",
        "theme_id",
        "theme",
        "keywords",
        "density",
        "stability",
        posts="size",
        name=pl.coalesce(pl.when(label.is_unique()).then(label), "statement"),
        traced=pl.col("claim_id").is_in(traced.filter("current")["claim_id"].implode()),
    ).with_columns(pl.col("posts").fill_null(0))
    stored = read_estimates(study, "trends")
    trends = _current(stored, claims)
    totals = None if trends is None else trends.filter(corpus="news", group=ALL, period=ALL)
    posted = None if trends is None else trends.filter(corpus="posts", group=ALL, period=ALL)
    if posted is not None:
        corrected = best_share(posted, study, "posts", otherwise=None) * pl.col("total")
        if "corrected_low" in posted.columns:
            corrected *= _shows_some(corrected)
        posted = posted.select(
            "claim_id",
            made="agree",
            denying_posts="disagree",
            corrected_posts=corrected,
        )
    claims = _with_columns_of(claims, posted, _POSTED)
    claims = claims.with_columns(posts=pl.coalesce("made", "posts")).drop("made")
    columns = dict.fromkeys(_NEWS_COUNTS, pl.Int64) | dict.fromkeys(_NEWS_SHARES, pl.Float64)
    claims = _with_corrected_counts(_with_columns_of(claims, totals, columns), study)
    claims = _with_columns_of(claims, _current(read_estimates(study, "uptake"), claims), _UPTAKE)
    claims = claims.sort("agree", "posts", descending=True, nulls_last=True, maintain_order=True)
    # An earlier release left the rows of dropped claims in the tables.
    is_current = claims["traced"].all() and _rows(stored) == _rows(trends)
    notices = _notices(study, claims, traced)
    return Overview(study, claims, trends, notices, is_current, _uncovered(study))


def _rows(table: pl.DataFrame | None) -> int:
    return 0 if table is None else table.height


def _uncovered(study: StudyFolder) -> pl.DataFrame:
    try:
        groups = read_uncovered(study)
    except ClaimscopeError as error:  # No result rests on this table.
        log.warning("%s Until then, the report leaves it out.", error)
        groups = None
    return no_groups() if groups is None else groups


def _corrected_claims(study: StudyFolder, corpus: str) -> list[int]:
    """A correction that leaves out most of the matcher's misses is shown only beside the counts."""
    estimated = study.manifest.get("estimates")
    correction = estimated["correction"] if estimated else None
    return correction.get("whole_corpus_claims", {}).get(corpus, []) if correction else []


def best_share(
    trends: pl.DataFrame, study: StudyFolder, corpus: str, otherwise: str | None = "share"
) -> pl.Expr:
    corrected = "corrected_share" if "corrected_share" in trends.columns else None
    usable = pl.col("claim_id").is_in(_corrected_claims(study, corpus))
    return pl.coalesce(pl.when(usable).then(corrected).cast(pl.Float64), otherwise)


def _shows_some(corrected: pl.Expr) -> pl.Expr:
    """Any claim may have been missed somewhere, so an estimate above zero does not show a text."""
    found = (pl.col("agree") > 0) & (corrected >= 0.5)
    return found | (pl.col("corrected_low") * pl.col("total") >= 1)


def _with_corrected_counts(claims: pl.DataFrame, study: StudyFolder) -> pl.DataFrame:
    corrected = best_share(claims, study, "news", otherwise=None) * pl.col("total")
    is_corrected, posts = corrected.is_not_null(), pl.col("corrected_posts")
    shown = _shows_some(corrected)
    return claims.with_columns(
        counted="agree",
        counted_posts="posts",
        is_corrected=is_corrected,
        posts_corrected=posts.is_not_null(),
        repeated=pl.when(is_corrected).then(shown).otherwise(pl.col("agree") > 0).fill_null(False),
        agree=pl.coalesce((corrected * shown).round().cast(pl.Int64), "agree"),
        posts=pl.coalesce(posts.round().cast(pl.Int64), "posts"),
    )


def _current(table: pl.DataFrame | None, claims: pl.DataFrame) -> pl.DataFrame | None:
    if table is not None and "claim_id" in table.columns:
        holds = pl.col("claim_id").is_in(claims.filter("traced")["claim_id"].implode())
        if "corpus" in table.columns:
            live = pl.col("claim_id").is_in(claims["claim_id"].implode())
            holds |= live & (pl.col("corpus") == "posts")
        table = table.filter(holds)
    return None if table is None or table.is_empty() else table


def _with_columns_of(
    claims: pl.DataFrame, table: pl.DataFrame | None, columns: dict[str, Any]
) -> pl.DataFrame:
    """Join the columns on, with nulls for any that the table does not have."""
    if table is not None:
        table = table.select("claim_id", *(name for name in columns if name in table.columns))
        claims = claims.join(table, on="claim_id", how="left", maintain_order="left")
    absent = {name: kind for name, kind in columns.items() if name not in claims.columns}
    return claims.with_columns(pl.lit(None, kind).alias(name) for name, kind in absent.items())


def _notices(study: StudyFolder, claims: pl.DataFrame, traced: pl.DataFrame) -> list[str]:
    notices = []
    if (
        study.has(CLAIM_RECORDS)
        and study.has(CODEBOOK)
        and not is_synced(study, sheet_bytes(study))
    ):
        notices.append(
            f"{CODEBOOK} has been saved since these results were made. They show the codebook as "
            "it was then; run claimscope trace to apply the edits."
        )
    if not traced.is_empty():
        if behind := claims.filter(~pl.col("traced"))["claim_id"].sort().to_list():
            notices.append(
                f"Changed or added since the news was traced: {named_claims(behind)}. There are "
                "no news figures for the present version until claimscope trace is run again."
            )
        if gone := traced.join(claims, on="claim_id", how="anti")["claim_id"].sort().to_list():
            notices.append(
                f"Merged, split or dropped since the news was traced: {named_claims(gone)}. "
                "Passages matched to them are left out until claimscope trace is run again."
            )
    if "trace" in study.manifest and "denial_cutoff" in study.manifest["trace"]["settings"]:
        notices.append(
            "These matches are from claimscope 0.1.0, whose matcher misses most repeats. Run "
            "claimscope trace to match the news again; the codebook and all codes are kept."
        )
    if estimated := study.manifest.get("estimates"):
        notices += estimated["notes"]
    return notices
