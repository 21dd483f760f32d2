"""The whole job in one call."""

from hashlib import sha256
from pathlib import Path
from typing import Any

from claimscope.claims.settings import DiscoverSettings
from claimscope.claims.trace_settings import TraceSettings
from claimscope.corpus.options import ReadOptions, Source
from claimscope.corpus.reader import read_corpus
from claimscope.encoders.jobs import on_cluster
from claimscope.errors import ClaimscopeError
from claimscope.measure.settings import EstimateSettings
from claimscope.options import refuse_unknown, take_options
from claimscope.reporting.building import write_report
from claimscope.reporting.settings import ReportSettings
from claimscope.study.discovery import discover_into
from claimscope.study.enriching import Enrichment
from claimscope.study.estimates import write_estimates
from claimscope.study.folder import MANIFEST, StudyFolder, StudyPath, updating
from claimscope.study.passages import cut_passages, read_news
from claimscope.study.study import Study
from claimscope.study.tracing import trace_into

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
    take_options(options, DiscoverSettings)
    estimating = take_options(options, EstimateSettings)
    reporting = take_options(options, ReportSettings)
    refuse_unknown(options, DiscoverSettings, TraceSettings, EstimateSettings, ReportSettings)

    corpus = read_corpus(posts, posts_reading, option_prefix="posts-")
    with on_cluster(cluster), updating(study, create=True) as draft:
        Enrichment(draft, tracing)  # Checks its options.
        # Both sides are read first, so that a bad file stops the run at once.
        read_news(draft, news, news_reading, option_prefix="news-")
        cut_passages(draft, tracing.window)
        discover_into(draft, corpus, discovering, then_news=True)
        del corpus
        trace_into(draft, tracing)
        write_estimates(draft, estimating)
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
