"""Writing a study's report and its figures."""

from dataclasses import dataclass
from html import escape
from pathlib import Path

from claimscope.charts.exporting import export
from claimscope.errors import ClaimscopeError, option
from claimscope.files import replacing
from claimscope.reporting.contents import page_contents, page_figures
from claimscope.reporting.options import ReportSettings
from claimscope.reporting.overview import Overview, open_overview
from claimscope.reporting.pages import render_page
from claimscope.reporting.sharing import for_sharing
from claimscope.reporting.speakers_and_tone import read_speakers_and_tone
from claimscope.reporting.timing_figures import trend_figures
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import CODEBOOK, FIGURES, REPORT

_TREND_FILES = 5


@dataclass(frozen=True)
class Report:
    """Where the page and its figures were written. A notebook shows the page itself."""

    path: Path
    figures: list[Path]
    headline: str

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        page = escape(self.path.read_text(encoding="utf-8"))
        return (
            f'<iframe title="claimscope report" sandbox="allow-scripts" srcdoc="{page}" '
            'style="width: 100%; height: 720px; border: 1px solid #dcdfe3"></iframe>'
        )


def write_report(draft: Draft, settings: ReportSettings) -> Report:
    """Replace the study's page and figures. Figures from an earlier report are removed."""
    headline, page, figures = _render(draft, settings)
    names = [f"{FIGURES}/{name}" for name in figures]
    earlier = draft.manifest["report"]["figures"] if "report" in draft.manifest else []
    draft.remove(*(f"{FIGURES}/{Path(name).name}" for name in earlier))
    for name, content in zip([REPORT, *names], [page, *figures.values()], strict=True):
        draft.new_file(name).write_bytes(content)
    draft.manifest["report"] = {
        "title": settings.title,
        "source_text": settings.source_text,
        "figures": names,
    }
    return Report(draft.path / REPORT, [draft.path / name for name in names], headline)


def write_copy(study: StudyFolder, settings: ReportSettings, path: Path) -> Report:
    folder = path.with_name(f"{path.stem}-{FIGURES}")
    headline, page, figures = _render(study, settings)
    others = sorted({file.name for file in folder.glob("[!.]*")} - set(figures))
    if others and not settings.source_text:
        raise ClaimscopeError(
            f"{folder} holds other files, such as {others[0]}, which may quote the corpus. "
            f"Delete that folder, or choose another name with {option('output')}."
        )
    files = {folder / name: content for name, content in figures.items()}
    for target, content in (files | {path: page}).items():
        with replacing(target) as temporary:
            temporary.write_bytes(content)
    return Report(path, list(files), headline)


def _render(study: StudyFolder, settings: ReportSettings) -> tuple[str, bytes, dict[str, bytes]]:
    """The headline, the page, and the figure files by name."""
    overview, title = open_overview(study), settings.title
    if not settings.source_text:
        overview = for_sharing(overview, title)
    trends = list(trend_figures(overview, _figure_claims(overview, settings)))
    enriched = read_speakers_and_tone(overview)
    sections = page_figures(overview) | enriched.figures
    headline, title = overview.headline(), title and overview.shown(title, "")
    page = render_page(
        "study.html",
        title=title or headline,
        script="report.js",
        stylesheet="report.css",
        name=title,
        figures=sections,
        **page_contents(overview, enriched),
    )
    figures = {
        figure.name: figure for section in (*sections.values(), trends) for figure in section
    }
    files: dict[str, bytes] = {}
    for figure in figures.values() if settings.formats else ():
        files |= export(figure, settings.formats)
    return headline, page.encode(), files


def _figure_claims(overview: Overview, settings: ReportSettings) -> list[int]:
    known: list[int] = overview.claims["claim_id"].to_list()
    for claim_id in settings.claim_ids:
        if claim_id not in known:
            raise ClaimscopeError(f"There is no claim {claim_id}. See claim_id in {CODEBOOK}.")
    return settings.claim_ids or known[:_TREND_FILES]
