"""The public functions of a study: each takes its options, runs its steps and commits them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

import polars as pl

from claimscope.cache.cluster import on_cluster
from claimscope.codebook.editor import CodebookEditor
from claimscope.corpus.options import ReadOptions, Source
from claimscope.corpus.reader import read_corpus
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
from claimscope.matching.applying_edits import editing
from claimscope.matching.assigning import assign_new_posts
from claimscope.matching.options import CodebookOptions, SearchOptions, TraceSettings
from claimscope.matching.passages import cut_passages, read_news
from claimscope.matching.search import search_study
from claimscope.matching.trace import trace_into
from claimscope.options import File, with_options
from claimscope.reporting.options import ReportSettings
from claimscope.reporting.report import Report, page_path, write_copy, write_report
from claimscope.results import Study
from claimscope.study.folder import Draft, StudyFolder, StudyPath, updating
from claimscope.study.schema import ARTICLES, CODEBOOK, MANIFEST, MATCHES, REPORT, TRENDS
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
    own: CodebookOptions,
    discovering: DiscoverSettings,
    tracing: TraceSettings,
    enriching: EnrichSettings,
    estimating: EstimateSettings,
    reporting: ReportSettings,
    posts_reading: Annotated[ReadOptions, "posts_"],
    news_reading: Annotated[ReadOptions, "news_"],
    computing: ClusterOptions,
) -> Study:
    """``discover``, ``trace`` and ``report``, with all their options.

    ``posts`` and ``news`` are anything that ``read`` takes, and ``study`` is the folder to write.
    Reading options name their side, as in ``posts_text="tweet"`` or ``news_since="2019"``.
    """
    corpus = read_corpus(posts, posts_reading, option_prefix="posts_")
    with on_cluster(computing.cluster), updating(study, create=True) as draft:
        enrichment = Enrichment(draft, enriching)
        # Both sides are read first, so that a bad file stops the run at once.
        read_news(draft, news, news_reading, option_prefix="news_")
        cut_passages(draft, tracing.window)
        discover_into(draft, corpus, discovering, own.codebook, then_news=True)
        del corpus
        enrichment.apply(trace_into(draft, tracing))
        _refresh_estimates(draft, estimating)
        write_report(draft, reporting)
    return Study(study)


def demo(study: StudyPath = "demo-study") -> Study:
    """``run`` on a small bundled example of invented posts and articles."""
    example = Path(__file__).parent / "example"
    posts, news = example / "posts.csv", example / "news.csv"
    if (Path(study) / MANIFEST).exists():
        discovered = StudyFolder(study).manifest.get("discover")
        earlier = discovered["posts"]["files"] if discovered else []
        if [file["sha256"] for file in earlier] != [sha256(posts.read_bytes()).hexdigest()]:
            raise ClaimscopeError(
                f"{Path(study)} holds a study of your own. Give the demo another folder."
            )
    return run(posts, news, study, event=[_DEMO_PROTEST], title=_DEMO_TITLE)


@with_options
def discover(
    posts: Source,
    study: StudyPath,
    *,
    own: CodebookOptions,
    settings: DiscoverSettings,
    reading: ReadOptions,
    computing: ClusterOptions,
) -> Study:
    """Find the claims in posts, and write them to the study folder.

    On a study that has a codebook, it keeps every claim and edit, and adds only claims that are
    new. With ``codebook``, a table with a ``statement`` column or a list of
    statements, the posts are coded with those claims and none are found.
    """
    corpus = read_corpus(posts, reading)
    corpus.require_used("posts")
    with on_cluster(computing.cluster), updating(study, create=True) as draft:
        discover_into(draft, corpus, settings, own.codebook)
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
        check_output(Path(output), posts)
    placed = assign_new_posts(StudyFolder(study), posts, reading)
    if output is not None:
        write_table(placed, Path(output))
    return placed


@with_options
def trace(
    study: StudyPath,
    news: Source | None = None,
    *,
    own: CodebookOptions,
    settings: TraceSettings,
    enriching: EnrichSettings,
    estimating: EstimateSettings,
    reading: ReadOptions,
    computing: ClusterOptions,
) -> Study:
    """Find the passages of the news that repeat or deny the study's claims.

    ``news`` replaces the study's articles; without it they are traced again. ``codebook`` is a
    table with a ``statement`` column, or a list of statements, and needs no posts.
    """
    with (
        on_cluster(computing.cluster),
        updating(study, create=own.codebook is not None, or_holding=CODEBOOK) as draft,
    ):
        if news is not None:
            read_news(draft, news, reading)
        elif "news" not in draft.manifest or not draft.has(ARTICLES) or reading != ReadOptions():
            raise ClaimscopeError("Name the file of articles to trace.")
        enrichment = Enrichment(draft, enriching)
        enrichment.apply(trace_into(draft, settings, own.codebook))
        _refresh_estimates(draft, estimating)
    return Study(study)


@with_options
def search(
    study: StudyPath,
    wording: str,
    output: File | None = None,
    *,
    chosen: SearchOptions,
    reading: ReadOptions,
) -> pl.DataFrame:
    """The passages or posts nearest to ``wording``, with the stance that ``trace`` would give.

    A wording that ends in a question mark is a question, and gets no stance. ``encoder`` may
    differ from the study's; the passages are then embedded once with it. The reading
    options apply to ``news``.
    """
    found = search_study(study, wording, chosen, reading)
    if output is not None:
        write_table(found, Path(output))
    return found


@with_options
def enrich(study: StudyPath, *, settings: EnrichSettings) -> Study:
    """Add columns to a traced study's matches."""
    with updating(study) as draft:
        draft.scan(MATCHES)
        enrichment = Enrichment(draft, settings)
        if settings.speakers and not draft.manifest["trace"]["settings"]["stance"]:
            raise ClaimscopeError(
                f"Speakers need stance. Trace again without {option('stance', False)}."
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
    study: StudyPath, sheets: Source = (), *, coding: CoderOptions, settings: EstimateSettings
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
        _refresh_estimates(draft, settings)
    return read_validation(study) or {}


@with_options
def estimate(study: StudyPath, *, settings: EstimateSettings) -> Study:
    """Write the estimates again, with other settings, which the study then keeps."""
    with updating(study) as draft:
        _refresh_estimates(draft, settings)
    return Study(study)


@with_options
def report(
    study: StudyPath,
    output: File | None = None,
    *,
    settings: ReportSettings,
    estimating: EstimateSettings,
) -> Report:
    """Write the study's ``report.html``, and its figures under ``figures/``.

    With ``output``, an HTML file, a copy is written there instead, with its figures in a folder
    beside it. The options of ``estimate`` change the study's estimates first.
    """
    folder = StudyFolder(study)
    page = folder.path / REPORT if output is None else page_path(output)
    own = page.resolve() == (folder.path / REPORT).resolve()
    if estimating.given or not folder.has(TRENDS):
        with updating(study) as draft:
            _refresh_estimates(draft, estimating)
    if own:
        with updating(study) as draft:
            return write_report(draft, settings)
    return write_copy(StudyFolder(study), settings, page)


def _refresh_estimates(draft: Draft, settings: EstimateSettings | None = None) -> None:
    if drop_outdated_matches(draft) and "enrich" in draft.manifest:
        write_match_tables(draft)
    write_estimates(draft, write_validation, settings)
