"""The public functions of a study: each takes its options, runs its steps and commits them."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import polars as pl

from claimscope.cache.cluster import on_cluster
from claimscope.codebook.editor import CodebookEditor
from claimscope.corpus.guard import protect
from claimscope.corpus.options import ReadOptions, Source, TextOptions
from claimscope.corpus.writers import check_output, write_table
from claimscope.discovery.discover import discover_into
from claimscope.discovery.options import DiscoverSettings
from claimscope.discovery.splitting import split_claim
from claimscope.encoders.options import ClusterOptions
from claimscope.enrichment.enrich import Enrichment
from claimscope.enrichment.options import EnrichSettings
from claimscope.enrichment.tables import write_match_tables
from claimscope.errors import ClaimscopeError, option
from claimscope.estimates.estimate import write_estimates
from claimscope.estimates.options import EstimateSettings
from claimscope.estimates.outdated import drop_outdated_matches
from claimscope.files import file_sha256
from claimscope.matching.applying_edits import editing
from claimscope.matching.assigning import assign_new_posts
from claimscope.matching.options import CodebookOptions, SearchOptions, TraceSettings
from claimscope.matching.passages import cut_passages, read_news
from claimscope.matching.search import news_to_search, search_study
from claimscope.matching.trace import trace_into
from claimscope.options import File, Given, options_of, with_options
from claimscope.reporting.options import ReportSettings
from claimscope.reporting.report import Report, write_copy, write_report
from claimscope.reporting.request import copy_path, settle_report, with_live_figures
from claimscope.results import Study
from claimscope.settings import Settings, kept, remembering
from claimscope.study.corpora import read_posts
from claimscope.study.folder import Draft, StudyFolder, StudyPath, updating
from claimscope.study.options import GrowthOptions, ResetOptions
from claimscope.study.schema import ARTICLES, CODEBOOK, MANIFEST, MATCHES, TRENDS
from claimscope.teaching.choosing import draw_teaching
from claimscope.teaching.options import TeachOptions
from claimscope.teaching.rounds import teach_into
from claimscope.validation.code_log import listed_sheets, record_codes, withdraw_codes
from claimscope.validation.intrusion import draw_intrusion_test
from claimscope.validation.options import CoderOptions, IntrusionOptions, SampleOptions
from claimscope.validation.sample import draw_sample, drawn_items
from claimscope.validation.summary import read_validation, write_validation

_DEMO_TITLE = "A demonstration on invented posts and articles"
_DEMO_PROTEST = "2024-05-14"


@with_options
def run(
    posts: Source,
    news: Source,
    study: StudyPath,
    *,
    growth: GrowthOptions,
    own: CodebookOptions,
    discovering: Given[DiscoverSettings],
    tracing: Given[TraceSettings],
    enriching: Given[EnrichSettings],
    estimating: Given[EstimateSettings],
    reporting: Given[ReportSettings],
    posts_reading: Annotated[Given[ReadOptions], "posts_"],
    news_reading: Annotated[Given[ReadOptions], "news_"],
    resetting: ResetOptions,
    computing: ClusterOptions,
) -> Study:
    """``discover``, ``trace`` and ``report``, with all their options.

    ``posts`` and ``news`` are anything that ``read`` takes, and ``study`` is the folder to write.
    Reading options name their side, as in ``posts_text="tweet"`` or ``news_since="2019"``.
    """
    protect(Path(study))
    with on_cluster(computing.cluster), updating(study, create=True) as draft:
        with remembering(draft, resetting) as settings:
            discovery, finds = settings.discovery(discovering, own.codebook)
            matching = settings.tracing(tracing)
            added = settings.settle("enrich", enriching)
            estimation = settings.settle("estimate", estimating)
            shown = settings.settle("report", reporting)
            of_posts = settings.settle("posts", posts_reading)
            of_news = settings.settle("news", news_reading)
        # Both sides are read first, so that a bad file stops the run at once.
        corpus = read_posts(draft, posts, of_posts, growth, "posts_")
        enrichment = Enrichment(draft, added)
        read_news(draft, news, of_news, growth, "news_")
        cut_passages(draft, matching.window)
        discover_into(draft, corpus, discovery, own.codebook, then_news=True, finds=finds)
        del corpus
        enrichment.apply(trace_into(draft, matching))
        _refresh_estimates(draft, estimation)
        write_report(draft, with_live_figures(draft, shown, reporting))
    return Study(study)


def demo(study: StudyPath = "demo-study") -> Study:
    """``run`` on a small bundled example of invented posts and articles."""
    example = Path(__file__).parent / "example"
    posts, news = example / "posts.csv", example / "news.csv"
    if (Path(study) / MANIFEST).exists():
        discovered = StudyFolder(study).manifest.get("discover")
        earlier = discovered["posts"]["files"] if discovered else []
        if [file["sha256"] for file in earlier] != [file_sha256(posts)]:
            raise ClaimscopeError(
                f"{Path(study)} holds a study of your own. Give the demo another folder."
            )
    return run(posts, news, study, event=[_DEMO_PROTEST], title=_DEMO_TITLE)


@with_options
def discover(
    posts: Source,
    study: StudyPath,
    *,
    growth: GrowthOptions,
    own: CodebookOptions,
    discovering: Given[DiscoverSettings],
    reading: Given[ReadOptions],
    resetting: ResetOptions,
    computing: ClusterOptions,
) -> Study:
    """Find the claims in posts, and write them to the study folder.

    On a study that has a codebook, it keeps every claim and edit, and adds only claims that are
    new. With ``codebook``, a table with a ``statement`` column or a list of
    statements, the posts are coded with those claims and none are found.
    """
    protect(Path(study))
    with on_cluster(computing.cluster), updating(study, create=True) as draft:
        with remembering(draft, resetting) as settings:
            discovery, finds = settings.discovery(discovering, own.codebook)
            of_posts = settings.settle("posts", reading)
        corpus = read_posts(draft, posts, of_posts, growth)
        of_trace = draft.manifest.get("stance_model") if "trace" in draft.manifest else None
        discover_into(draft, corpus, discovery, own.codebook, finds=finds)
        if of_trace and "stance_model" not in settings.named(discovering):
            draft.manifest["stance_model"] = of_trace
        _refresh_estimates(draft)
    return Study(study)


@contextmanager
def edit_codebook(study: StudyPath) -> Iterator[CodebookEditor]:
    """Edit a study's claims. All the edits in the block are applied, or none.

    Edits saved in ``claims.csv`` are applied first. Afterwards the posts are assigned again and
    their trends are refreshed; run ``trace`` to refresh the matches.

    >>> with edit_codebook("study") as codebook:  # doctest: +SKIP
    ...     codebook.reword(3, "End subsidies for coal.")
    ...     codebook.merge(3, 17)
    """
    with updating(study) as draft:
        with editing(draft) as codebook:
            yield CodebookEditor(codebook, partial(split_claim, draft, codebook))
        _refresh_estimates(draft)


@with_options
def assign(
    study: StudyPath, posts: Source, output: File | None = None, *, reading: ReadOptions
) -> pl.DataFrame:
    """Place new posts by the rule that placed the study's own, which are left as they are.

    Returns the columns of ``assignments.parquet``, with each post's text and its claim's
    statement.
    """
    if output is not None:
        check_output(output)
    placed = assign_new_posts(StudyFolder(study), posts, reading)
    if output is not None:
        write_table(placed, Path(output))
    return placed


@with_options
def trace(
    study: StudyPath,
    news: Source | None = None,
    *,
    growth: GrowthOptions,
    own: CodebookOptions,
    tracing: Given[TraceSettings],
    enriching: Given[EnrichSettings],
    estimating: Given[EstimateSettings],
    reading: Given[ReadOptions],
    resetting: ResetOptions,
    computing: ClusterOptions,
) -> Study:
    """Find the passages of the news that repeat or deny the study's claims.

    Without ``news``, the study's articles are traced again. ``codebook`` is a table with a
    ``statement`` column, or a list of statements, and needs no posts.
    """
    protect(Path(study))
    with (
        on_cluster(computing.cluster),
        updating(study, create=own.codebook is not None, or_holding=CODEBOOK) as draft,
    ):
        if news is None:
            needs_files = (
                reading.values.keys() & options_of(TextOptions) or growth.add or growth.replace
            )
            if needs_files or "news" not in draft.manifest or not draft.has(ARTICLES):
                raise ClaimscopeError("Name the file of articles to trace.")
            growth = GrowthOptions(add=True)
        with remembering(draft, resetting) as settings:
            matching = settings.tracing(tracing)
            added = settings.settle("enrich", enriching)
            estimation = settings.settle("estimate", estimating)
            reads = settings.named(reading) or news is not None
            of_news = settings.settle("news", reading) if reads else None
        if of_news:
            read_news(draft, news, of_news, growth)
        enrichment = Enrichment(draft, added)
        enrichment.apply(trace_into(draft, matching, own.codebook))
        _refresh_estimates(draft, estimation)
    return Study(study)


@with_options
def search(
    study: StudyPath,
    wording: str,
    output: File | None = None,
    *,
    chosen: SearchOptions,
    reading: Given[ReadOptions],
) -> pl.DataFrame:
    """The passages or posts nearest to ``wording``, with the stance that ``trace`` would give.

    A wording that ends in a question mark is a question, and gets no stance. ``encoder`` may
    differ from the study's; the passages are then embedded once with it. The reading
    options apply to ``news``.
    """
    if output is not None:
        check_output(output)
    if chosen.news is not None:
        protect(Path(study))
        with updating(study, create=True) as draft:
            with remembering(draft) as settings:
                of_news = settings.settle("news", reading)
            news_to_search(draft, chosen.news, of_news)
    found = search_study(study, wording, chosen)
    if output is not None:
        write_table(found, Path(output))
    return found


@with_options
def enrich(study: StudyPath, *, enriching: Given[EnrichSettings], resetting: ResetOptions) -> Study:
    """Add columns to a traced study's matches."""
    with updating(study) as draft:
        draft.scan(MATCHES)
        enrichment = Enrichment(draft, _settled(draft, "enrich", enriching, resetting))
        if enriching.values.get("speakers") and not draft.manifest["trace"]["settings"]["stance"]:
            raise ClaimscopeError(
                f"Speakers need stance. Trace again with {option('stance', True)}."
            )
        enrichment.apply()
    return Study(study)


@with_options
def sample(study: StudyPath, n: int, output: File, *, chosen: SampleOptions) -> list[Path]:
    """Draw ``n`` new claim and passage pairs, and write them as a blind sheet for each coder.

    ``output`` is a ``.csv``, or an ``.xlsx`` with a drop-down. Returns the sheets' paths. They are
    random samples for ``validate`` or, with ``teach``, the pairs that would teach the most.
    """
    return (draw_teaching if chosen.teach else draw_sample)(study, n, output, chosen)


@with_options
def teach(study: StudyPath, sheets: Source = (), *, chosen: TeachOptions) -> pl.DataFrame:
    """Teach the matcher from codes, and refresh the matches and estimates.

    ``sheets`` are filled sheets of ``sample(teach=True)``, tables of ``claim``, ``passage`` and
    ``code``, or other studies. With ``model``, that codes the pairs itself. Returns, for each
    taught claim and corpus, how its count changed and whether more coding is likely to pay.
    """
    with updating(study) as draft:
        changes = teach_into(draft, sheets, chosen)
        _refresh_estimates(draft)
    return changes


@with_options
def intrusion_test(
    study: StudyPath, n: int, output: File, *, chosen: IntrusionOptions
) -> list[Path]:
    """Write blind sheets of ``n`` items: four random posts of a claim, and one of another.

    Claims take turns in random order, so each counts equally. ``validate`` reads the sheets.
    """
    return draw_intrusion_test(study, n, output, chosen)


@with_options
def validate(
    study: StudyPath,
    sheets: Source = (),
    *,
    coding: CoderOptions,
    estimating: Given[EstimateSettings],
) -> dict[str, Any]:
    """Add the codes of filled ``sheets`` (paths or tables), and return ``validation.json``.

    Who coded is given by ``coder`` or a column of that name. A sheet with neither goes under its
    file's name, unless it matters who that is: then nothing is recorded, and the error asks.
    """
    sheets = listed_sheets(sheets)
    with updating(study) as draft:
        items = drawn_items(draft)
        if coding.withdraw:
            withdraw_codes(draft, coding.withdraw)
        record_codes(draft, sheets, coding, items)
        _refresh_estimates(draft, _settled(draft, "estimate", estimating))
    return read_validation(study) or {}


@with_options
def estimate(
    study: StudyPath, *, estimating: Given[EstimateSettings], resetting: ResetOptions
) -> Study:
    """Write the estimates again, with other settings, which the study then keeps."""
    with updating(study) as draft:
        _refresh_estimates(draft, _settled(draft, "estimate", estimating, resetting))
    return Study(study)


@with_options
def report(
    study: StudyPath,
    output: File | None = None,
    *,
    reporting: Given[ReportSettings],
    estimating: Given[EstimateSettings],
    resetting: ResetOptions,
) -> Report:
    """Write the study's ``report.html``, and its figures under ``figures/``.

    With ``output``, an HTML file, a copy is written there instead, with its figures in a folder
    beside it. The options of ``estimate`` change the study's estimates first.
    """
    folder = StudyFolder(study)
    copy = copy_path(folder, output)
    estimates = Settings(folder, resetting.keywords).named(estimating) or not folder.has(TRENDS)
    with nullcontext(folder) if copy and not estimates else updating(study) as opened:
        with remembering(opened, resetting) as settings:
            shown = settle_report(settings, reporting, copy)
            estimation = settings.settle("estimate", estimating) if estimates else None
        shown = with_live_figures(opened, shown, reporting)
        if isinstance(opened, Draft) and estimation:
            _refresh_estimates(opened, estimation)
        if isinstance(opened, Draft) and not copy:
            return write_report(opened, shown)
    assert copy
    return write_copy(StudyFolder(study), shown, copy)


def _settled[Group](
    draft: Draft, step: str, given: Given[Group], resetting: ResetOptions | None = None
) -> Group:
    with remembering(draft, resetting) as settings:
        return settings.settle(step, given)


def _refresh_estimates(draft: Draft, settings: EstimateSettings | None = None) -> None:
    if drop_outdated_matches(draft) and "enrich" in draft.manifest:
        write_match_tables(draft)
    chosen = settings or kept(draft, "estimate", EstimateSettings)
    write_estimates(draft, write_validation, chosen, asked=settings is not None)
