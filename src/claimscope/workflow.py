"""The public functions of a study: each takes its options, runs its steps and commits them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import polars as pl

from claimscope.cache.jobs import on_cluster
from claimscope.codebook.editor import CodebookEditor
from claimscope.codebook.storage import SHEET
from claimscope.corpus.options import ReadOptions, Source
from claimscope.corpus.reader import read_corpus
from claimscope.corpus.writers import check_output, write_table
from claimscope.discovery.discover import discover_into
from claimscope.discovery.options import DiscoverSettings
from claimscope.discovery.splitting import split_claim
from claimscope.enrichment.enrich import Enrichment
from claimscope.enrichment.options import EnrichSettings
from claimscope.errors import ClaimscopeError
from claimscope.estimates.estimate import write_estimates
from claimscope.estimates.options import EstimateSettings
from claimscope.matching.applying_edits import editing
from claimscope.matching.assigning import assign_new_posts
from claimscope.matching.options import TraceSettings
from claimscope.matching.passages import ARTICLES, cut_passages, read_news
from claimscope.matching.search import search_study
from claimscope.matching.trace import MATCHES, trace_into
from claimscope.options import refuse_unknown, take_options
from claimscope.reporting.options import ReportSettings
from claimscope.reporting.report import PAGE, Report, page_path, write_copy, write_report
from claimscope.results import Study
from claimscope.study.folder import MANIFEST, Draft, StudyFolder, StudyPath, updating
from claimscope.validation.code_log import KINDS, listed_sheets, record_codes, withdraw_codes
from claimscope.validation.sample import drawn_items
from claimscope.validation.summary import read_validation, write_validation

_DEMO_TITLE = "A demonstration on invented posts and articles"
_DEMO_PROTEST = "2024-05-14"


def run(
    posts: Source, news: Source, study: StudyPath, *, cluster: Any = None, **options: Any
) -> Study:
    """``discover``, ``trace`` and ``report``, with all their options.

    Reading options name their side, as in ``posts_text="tweet"`` or ``news_since="2019"``.
    """
    posts_reading = take_options(options, ReadOptions, "posts_")
    news_reading = take_options(options, ReadOptions, "news_")
    discovering = take_options(dict(options), DiscoverSettings)
    tracing = take_options(options, TraceSettings)
    enriching = take_options(options, EnrichSettings)
    take_options(options, DiscoverSettings)
    estimating = take_options(options, EstimateSettings)
    reporting = take_options(options, ReportSettings)
    refuse_unknown(
        options, DiscoverSettings, TraceSettings, EnrichSettings, EstimateSettings, ReportSettings
    )

    corpus = read_corpus(posts, posts_reading, option_prefix="posts-")
    with on_cluster(cluster), updating(study, create=True) as draft:
        enrichment = Enrichment(draft, enriching)
        # Both sides are read first, so that a bad file stops the run at once.
        read_news(draft, news, news_reading, option_prefix="news-")
        cut_passages(draft, tracing.window)
        discover_into(draft, corpus, discovering, then_news=True)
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
        earlier = StudyFolder(study).manifest.get("discover", {}).get("posts", {}).get("files", [])
        if [file["sha256"] for file in earlier] != [sha256(posts.read_bytes()).hexdigest()]:
            raise ClaimscopeError(
                f"{Path(study)} holds a study of your own. Give the demo another folder with -o."
            )
    return run(posts, news, study, event=[_DEMO_PROTEST], title=_DEMO_TITLE)


def discover(posts: Source, study: StudyPath, *, cluster: Any = None, **options: Any) -> Study:
    """Find the claims in posts, and write them to the study folder.

    The options are those of ``ReadOptions`` and ``DiscoverSettings``. Running again on the same
    folder keeps the ids of claims that are found again, and all of the researcher's edits.
    ``cluster`` is a Dask client or a scheduler's address.
    """
    settings = take_options(options, DiscoverSettings)
    reading = take_options(options, ReadOptions)
    refuse_unknown(options, DiscoverSettings, ReadOptions)
    corpus = read_corpus(posts, reading)
    corpus.require_used("posts")
    with on_cluster(cluster), updating(study, create=True) as draft:
        discover_into(draft, corpus, settings)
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


def assign(
    study: StudyPath, posts: Source, output: str | PathLike[str] | None = None, **options: Any
) -> pl.DataFrame:
    """Place new posts by the rule that placed the study's own, which are left as they are.

    Returns the columns of ``assignments.parquet``, with each post's text and its claim's
    statement. The options are those of ``ReadOptions``.
    """
    reading = take_options(options, ReadOptions)
    refuse_unknown(options, ReadOptions)
    if output is not None:
        check_output(Path(output), posts)
    placed = assign_new_posts(StudyFolder(study), posts, reading)
    if output is not None:
        write_table(placed, Path(output))
    return placed


def trace(
    study: StudyPath,
    news: Source | None = None,
    *,
    codebook: Source | None = None,
    cluster: Any = None,
    **options: Any,
) -> Study:
    """Find the passages of the news that repeat or deny the study's claims.

    ``news`` replaces the study's articles; without it they are traced again. ``codebook`` is a
    table with a ``statement`` column, or a list of statements, and needs no posts. ``cluster``
    is a Dask client or a scheduler's address.
    The options are those of ``TraceSettings``, ``ReadOptions`` and ``EstimateSettings``.
    """
    groups = TraceSettings, EnrichSettings, ReadOptions, EstimateSettings
    settings = take_options(options, TraceSettings)
    enriching = take_options(options, EnrichSettings)
    reading = take_options(options, ReadOptions)
    estimating = take_options(options, EstimateSettings)
    refuse_unknown(options, *groups)
    with (
        on_cluster(cluster),
        updating(study, create=codebook is not None, or_holding=SHEET) as draft,
    ):
        if news is not None:
            read_news(draft, news, reading)
        elif "news" not in draft.manifest or not draft.has(ARTICLES) or reading != ReadOptions():
            raise ClaimscopeError("Name the file of articles to trace.")
        enrichment = Enrichment(draft, enriching)
        enrichment.apply(trace_into(draft, settings, codebook))
        _refresh_estimates(draft, estimating)
    return Study(study)


def search(
    study: StudyPath,
    wording: str,
    output: str | os.PathLike[str] | None = None,
    *,
    top: int = 10,
    stance: bool = True,
    news: Source | None = None,
    encoder: Any = None,
    stance_model: Any = None,
    **options: Any,
) -> pl.DataFrame:
    """The passages nearest to ``wording``, with their stance and the sentences around them.

    A wording that ends in a question mark is a question, and gets no stance. ``encoder`` may
    differ from the study's; the passages are then embedded once with it. ``news``, with
    ``ReadOptions``, gives a study that has not been traced its articles.
    """
    reading = take_options(options, ReadOptions)
    refuse_unknown(options, ReadOptions)
    found = search_study(study, wording, top, stance, news, reading, encoder, stance_model)
    if output is not None:
        write_table(found, Path(output))
    return found


def enrich(study: StudyPath, **options: Any) -> Study:
    """Add columns to a traced study's matches. The options are those of ``EnrichSettings``."""
    settings = take_options(options, EnrichSettings)
    refuse_unknown(options, EnrichSettings)
    with updating(study) as draft:
        draft.scan(MATCHES)
        enrichment = Enrichment(draft, settings)
        if settings.speakers and not draft.manifest["trace"]["settings"]["stance"]:
            raise ClaimscopeError("Speakers need stance. Trace again without --no-stance.")
        enrichment.apply()
    return Study(study)


def validate(
    study: StudyPath,
    sheets: Any = (),
    *,
    coder: str | Sequence[str] | None = None,
    coder_kind: Literal["human", "model"] | None = None,
    withdraw: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Add the codes of filled ``sheets`` (paths or tables), and return ``validation.json``.

    A sheet's coder is its file's name, unless ``coder`` or a column of that name says otherwise.
    ``withdraw`` names a coder whose codes should stop counting. The other options are those of
    ``EstimateSettings``.
    """
    settings = take_options(options, EstimateSettings)
    refuse_unknown(options, EstimateSettings)
    sheets = listed_sheets(sheets)
    coders = [coder] if isinstance(coder, str) else list(coder or [])
    coders *= len(sheets) if len(coders) == 1 else 1
    if coders and len(coders) != len(sheets):
        raise ClaimscopeError(f"Give --coder once, or once for each of the {len(sheets)} sheets.")
    if coder_kind not in (None, *KINDS):
        raise ClaimscopeError(f"--coder-kind is human or model, not '{coder_kind}'.")
    with updating(study) as draft:
        items = drawn_items(draft)
        if withdraw:
            withdraw_codes(draft, withdraw)
        record_codes(draft, sheets, coders, coder_kind, items)
        _refresh_estimates(draft, settings)
    return read_validation(study) or {}


def estimate(study: StudyPath, **options: Any) -> Study:
    """Write the estimates again, with other ``EstimateSettings``, which the study then keeps."""
    settings = take_options(options, EstimateSettings)
    refuse_unknown(options, EstimateSettings)
    with updating(study) as draft:
        _refresh_estimates(draft, settings)
    return Study(study)


def report(study: StudyPath, output: str | PathLike[str] | None = None, **options: Any) -> Report:
    """Write the study's ``report.html``, and its figures under ``figures/``.

    With ``output``, an HTML file, a copy is written there instead, with its figures in a folder
    beside it. The options are those of ``ReportSettings``, and of ``EstimateSettings``, which
    change the study's estimates first.
    """
    settings = take_options(options, ReportSettings)
    estimating = take_options(options, EstimateSettings)
    refuse_unknown(options, ReportSettings, EstimateSettings)
    folder = StudyFolder(study)
    page = folder.path / PAGE if output is None else page_path(output)
    own = page.resolve() == (folder.path / PAGE).resolve()
    if estimating.given or not folder.has("trends.csv"):
        with updating(study) as draft:
            _refresh_estimates(draft, estimating)
    if own:
        with updating(study) as draft:
            return write_report(draft, settings)
    return write_copy(StudyFolder(study), settings, page)


def _refresh_estimates(draft: Draft, settings: EstimateSettings | None = None) -> None:
    write_estimates(draft, write_validation, settings)
