"""Recording a round of teaching, matching again, and saying what changed."""

import polars as pl

from claimscope.codebook.claims import Codebook
from claimscope.codebook.storage import read_records
from claimscope.codebook.taught import codes_by_claim
from claimscope.enrichment.enrich import Enrichment
from claimscope.enrichment.options import EnrichSettings
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.applying_edits import place_posts_again
from claimscope.matching.assigning import open_assigner
from claimscope.matching.fitting import fitted_matcher
from claimscope.matching.models import reopen_encoder, reopen_judge
from claimscope.matching.options import TraceSettings
from claimscope.matching.passages import News
from claimscope.matching.posts import PostTexts
from claimscope.matching.teaching import Teacher, untaught
from claimscope.matching.trace import trace_into
from claimscope.matching.wordings import counted_claims, wordings_of
from claimscope.nlp.text.cleaning import clean
from claimscope.settings import kept
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import MATCHES, POST_MATCHES, CorpusName
from claimscope.validation.population import Population

_TABLES: dict[CorpusName, str] = {"posts": POST_MATCHES, "news": MATCHES}
# More coding is likely to pay below so many codes, or while a round changes this part of a count.
_FEW_CODES, _UNSETTLED = 30, 0.15


def teachable(study: StudyFolder) -> list[CorpusName]:
    """The corpora that were matched with learned shortlists, which are what teaching changes."""
    discovered, traced = study.manifest.get("discover"), study.manifest.get("trace")
    learned = {
        "posts": discovered
        and discovered.get("stance_model")
        and "cutoff" in discovered["settings"],
        "news": traced and traced["settings"]["threshold"] is None,
    }
    return [corpus for corpus in _TABLES if learned[corpus]]


def require_teachable(study: StudyFolder, corpus: CorpusName | None = None) -> None:
    if not (corpus in teachable(study) if corpus else teachable(study)):
        raise ClaimscopeError(
            "Teaching needs matches from this version's default matcher. Run `claimscope trace` "
            f"with {option('reset', 'threshold,stance')}, or for posts `claimscope discover` with "
            f"{option('reset', 'method')}."
        )


def open_teacher(population: Population, codebook: Codebook) -> Teacher:
    study = population.study
    require_teachable(study, population.corpus)
    if not population.news:
        assigner = open_assigner(study, codebook, population.posts)
        assert assigner.matcher
        posts = PostTexts(population.posts, assigner.encoder)
        return Teacher(study, "posts", posts, untaught(assigner.matcher), codebook)
    news, judge = News(study, reopen_encoder(study)), reopen_judge(study)
    wordings = wordings_of(codebook, news.encoder, judge, counted_claims(codebook))
    matcher = fitted_matcher(study, "news", news, wordings.statements, wordings.anchors, judge)
    return Teacher(study, "news", news, matcher, codebook)


def match_again(draft: Draft) -> None:
    """With the study's own settings. Only what a lesson can move is matched again."""
    corpora = teachable(draft)
    if "posts" in corpora:
        place_posts_again(draft)
    if "news" in corpora:
        traced = draft.manifest["trace"]["settings"]
        settings = TraceSettings(cutoff=traced["cutoff"], window=traced["window"])
        Enrichment(draft, kept(draft, "enrich", EnrichSettings)).apply(trace_into(draft, settings))


class Changes:
    """Made before a round of teaching, and asked after it."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._codes, self._counted = self._now()

    def _now(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        draft = self._draft
        counted = pl.concat(
            draft.scan(_TABLES[corpus])
            .filter(stance="agree")
            .select("claim_id", "row", corpus=pl.lit(corpus))
            for corpus in teachable(draft)
        )
        return codes_by_claim(draft, read_records(draft)), counted.unique().collect()

    def table(self) -> pl.DataFrame:
        """A row for each corpus and each claim that has codes, or had, or whose count moved."""
        codes, counted = self._now()
        live = read_records(self._draft).live()
        claims = pl.DataFrame(
            {"claim_id": [c.claim_id for c in live], "statement": [c.statement for c in live]}
        )
        claims = claims.with_columns(
            pl.col("claim_id").cast(pl.Int32), claim=clean(claims["statement"])
        )
        fresh = codes.join(self._codes, on=["claim", "passage", "code"], how="anti")
        for name, table in (("codes", codes), ("new_codes", fresh), ("earlier", self._codes)):
            claims = claims.join(table.group_by("claim").len(name), on="claim", how="left")
        both = self._counted.with_columns(before=True).join(
            counted.with_columns(after=True), on=counted.columns, how="full", coalesce=True
        )
        before, after = pl.col("before", "after").fill_null(False), pl.col("after")
        sums = (
            both.with_columns(before)
            .group_by("claim_id", "corpus")
            .agg(
                pl.sum("before", "after"),
                gained=(after & ~pl.col("before")).sum(),
                lost=(~after).sum(),
            )
        )
        rows = claims.join(pl.DataFrame({"corpus": teachable(self._draft)}), how="cross")
        rows = rows.join(sums, on=["claim_id", "corpus"], how="left").fill_null(0)
        moved = (pl.col("gained") + pl.col("lost")) / pl.max_horizontal("before", "after", 1)
        pays = (pl.col("codes") < _FEW_CODES) | (moved > _UNSETTLED).any().over("claim_id")
        advice = (
            pl.when(pays & (pl.col("codes") + pl.col("earlier") > 0))
            .then(pl.lit("likely"))
            .when(pl.col("new_codes") > 0)
            .then(pl.lit("unlikely"))
        )
        counts = pl.col("codes", "new_codes", "before", "after", "gained", "lost").cast(pl.Int64)
        touched = pl.sum_horizontal("codes", "earlier", "gained", "lost").sum().over("claim_id")
        rows = rows.filter(touched > 0).sort("claim_id", "corpus")
        return rows.select("claim_id", "statement", "corpus", counts, more_coding_pays=advice)
