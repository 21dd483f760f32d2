"""Writing a study's estimates, and reading them back."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import cast

import polars as pl

from claimscope.corpus.cells import unguard_formulas
from claimscope.corpus.writers import write_table
from claimscope.errors import ClaimscopeError
from claimscope.estimates import notes as estimate_notes
from claimscope.estimates.events import event_windows
from claimscope.estimates.groups import group_claims, no_claim_shares
from claimscope.estimates.inputs import TracedNews, posts_tally, traced_news
from claimscope.estimates.lead_lag import overlap
from claimscope.estimates.options import EstimateSettings
from claimscope.estimates.periods import choose_periods
from claimscope.estimates.questions import Questions, other_values, sensitivity
from claimscope.estimates.tally import Tally
from claimscope.estimates.trends import Corrector, trends
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyFolder, StudyPath
from claimscope.study.schema import (
    ESTIMATE_FILES,
    CorpusName,
    CorpusRecord,
    CorrectionRecord,
    EstimateChoices,
    LeadLagRecord,
)

Tables = dict[str, pl.DataFrame]

_NAMES_BY_TYPE = {
    pl.String: "corpus group period unit status finding lag_unit question varied",
    pl.Date: "period_start period_end event",
    pl.Boolean: "partial in_trends",
    pl.Int32: "claim_id parent_id",
    pl.Int64: "total agree disagree neither not_judged no_claim count top_rank distinctive_rank "
    "posts articles stories outlets disagreeing lag lag_days periods days before before_total "
    "after after_total",
}
_TYPES = {name: kind for kind, names in _NAMES_BY_TYPE.items() for name in names.split()}


@dataclass
class ValidationResult:
    """What validation adds to the estimates."""

    correct: dict[str, Corrector] = field(default_factory=dict)  # By corpus.
    # The same, for only the claims whose correction takes in every miss.
    correct_whole: dict[CorpusName, Corrector] = field(default_factory=dict)
    correction: CorrectionRecord | None = None
    notes: list[str] = field(default_factory=list)


def write_estimates(
    draft: Draft,
    validate: Callable[[Draft, dict[CorpusName, Tally]], ValidationResult],
    settings: EstimateSettings,
    asked: bool = True,
) -> None:
    """Make every estimate again from the draft's matches and codes.

    ``validate`` scores each corpus's matches against the codes.
    """
    earlier = draft.manifest.get("estimates")
    chosen = cast(EstimateChoices, asdict(settings) | {"event": settings.event or []})
    posts = posts_tally(draft, chosen["account"], required=asked)
    traced = traced_news(draft)
    news = traced.tally(chosen["unit"]) if traced else None
    tallies = [tally for tally in (posts, news) if tally]

    checked = validate(draft, {tally.corpus: tally for tally in reversed(tallies)})
    tables, corpora = _describe(tallies, chosen, checked.correct)
    shared = overlap(posts, news) if posts and news else None
    windows = [chosen["event_days"]] if chosen["event_days"] else event_windows(*tallies)
    events = [date.fromisoformat(day) for day in chosen["event"]]
    questions = Questions(posts, shared, events, windows, checked.correct_whole)
    answered, together = _answer(questions, traced, news)
    tables |= answered
    if traced and not traced.is_whole:
        tables |= _without_wholes(tables)
    _write(draft, tables)

    notes = estimate_notes.timing_notes(shared, together) + checked.notes
    size_notes = []
    for tally, (name, corpus) in zip(tallies, corpora.items(), strict=True):
        left_out = estimate_notes.size_notes(name, corpus)
        size_notes += left_out
        notes += estimate_notes.unjudged_notes(name, corpus)
        notes += estimate_notes.undated_notes(name, corpus) + left_out
        notes += estimate_notes.span_notes(tally, questions.events, windows[0])
    notes += estimate_notes.event_notes(tables.get("events"))
    draft.manifest["estimates"] = {
        "settings": chosen,
        "corpora": corpora,
        "overlap": shared.record() if shared else None,
        "lead_lag": together,
        "correction": checked.correction,
        "notes": notes,
        "methods": estimate_notes.methods(tallies, tables, windows),
    }
    if size_notes:
        draft.manifest["estimates"]["size_notes"] = size_notes
    for note in notes:
        # A step that was asked for no estimates, such as an edit, repeats no old notes.
        if asked or not earlier or note not in earlier["notes"]:
            log.warning("%s", note)


def read_estimates(study: StudyPath, name: str) -> pl.DataFrame | None:
    """One of the ``ESTIMATE_FILES``, or None if the study could not have it."""
    study = study if isinstance(study, StudyFolder) else StudyFolder(study)
    if name not in ESTIMATE_FILES:
        raise ClaimscopeError(
            f"There is no table '{name}'. Choose from {', '.join(ESTIMATE_FILES)}."
        )
    if not study.has(ESTIMATE_FILES[name]):
        return None
    path = study.file(ESTIMATE_FILES[name])
    try:
        if path.suffix == ".parquet":
            return pl.read_parquet(path, glob=False)
        columns = pl.read_csv(path, n_rows=0, glob=False, infer_schema=False).columns
        schema = {column: _TYPES.get(column, pl.Float64) for column in columns}
        table = pl.read_csv(path, schema=schema, glob=False)
        if not {"claim_id", "corpus"} & set(columns):
            raise pl.exceptions.ColumnNotFoundError
    except pl.exceptions.PolarsError as error:
        raise ClaimscopeError(
            f"{path} has been changed. Run `claimscope estimate` to write it again."
        ) from error
    return table.with_columns(map(unguard_formulas, table.select(pl.col("^group$"))))


def _describe(
    tallies: list[Tally], chosen: EstimateChoices, correct: dict[str, Corrector]
) -> tuple[Tables, dict[str, CorpusRecord]]:
    """The tables that describe each corpus by itself."""
    parts: dict[str, list[pl.DataFrame]] = {}
    corpora, room = {}, chosen["max_rows"]
    periods = [chosen["period"]] * len(tallies)
    if tallies and chosen["period"] == "auto":
        periods = choose_periods(*(tally.texts["day"] for tally in tallies))
    # The news goes first, with two thirds of the rows; those that it leaves fall to the posts.
    for waiting, (tally, period) in reversed(list(enumerate(zip(tallies, periods, strict=True)))):
        found = trends(
            tally,
            period,
            room * 2 // 3 if waiting else room,
            correct.get(tally.corpus),
            coarsen=chosen["period"] == "auto",
        )
        room = max(room - found.table.height, 0)
        made = {"trends": found.table, "denominators": found.denominators, "counts": found.counts}
        made["groups"] = no_claim_shares(tally)
        if tally.has_groups:
            made["group_claims"] = group_claims(tally)
        for name, table in made.items():
            parts.setdefault(name, []).insert(0, table)
        corpora[tally.corpus] = estimate_notes.describe_corpus(tally, period, found)
    tables = {name: pl.concat(each, how="diagonal_relaxed") for name, each in parts.items()}
    return tables, dict(reversed(corpora.items()))


def _answer(
    questions: Questions, traced: TracedNews | None, news: Tally | None
) -> tuple[Tables, LeadLagRecord | None]:
    tables, together = {}, None
    if traced and news:
        varied, used = traced.deciding
        answers = {used: questions.ask(news)} | {
            value: questions.ask(traced.tally(news.unit, value))
            for value in other_values(varied, used)
        }
        tables = answers[used].tables | {"thresholds": sensitivity(varied, answers)}
        if questions.correct:
            tables["uptake"] = questions.corrected_uptake(news)
        together = answers[used].lead_of_all_claims
    if changes := questions.changes(questions.posts):
        tables["events"] = pl.concat(
            [*changes, *([tables["events"]] if "events" in tables else [])]
        )
    return tables, together


def _without_wholes(tables: Tables) -> Tables:
    """While a claim is not traced, nothing is known of all the claims together in the news."""

    def blank(name: str, columns: str, where: pl.Expr) -> pl.DataFrame:
        return tables[name].with_columns(pl.when(~where).then(pl.col(f"^({columns})$")))

    return {
        "groups": blank("groups", "no_claim.*", pl.col("corpus") == "news"),
        "uptake": blank("uptake", "ratio.*|q_value|finding", pl.lit(True)),
        "thresholds": blank("thresholds", "q_value|finding", pl.col("question") == "uptake"),
    }


def _write(draft: Draft, tables: Tables) -> None:
    for name, file in ESTIMATE_FILES.items():
        if name in tables:
            rounded = tables[name].with_columns(pl.col(pl.Float64).round_sig_figs(6))
            write_table(rounded, draft.new_file(file))
        else:
            draft.remove(file)
