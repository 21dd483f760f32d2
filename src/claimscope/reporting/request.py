"""Where a report goes, and which of the study's kept settings it takes."""

from dataclasses import replace
from pathlib import Path

from claimscope.codebook.storage import load_codebook
from claimscope.corpus.guard import protect
from claimscope.errors import ClaimscopeError, option
from claimscope.options import File, Given
from claimscope.reporting.options import ReportSettings
from claimscope.settings import Settings
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import REPORT

_NO_SOURCE_TEXT = b'<meta name="source-text" content="none">'


def copy_path(study: StudyFolder, output: File | None) -> Path | None:
    """Where to write a copy of the report; None for the study's own page."""
    if output is None:
        return None
    path = Path(output).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise ClaimscopeError(
            f"The report is an HTML page, so it cannot be written to {path}. End the name with "
            f".html; for PDF or PNG figures use {option('figures')}."
        )
    if path.resolve() == (study.path / REPORT).resolve():
        return None
    protect(path)
    return path


def settle_report(
    settings: Settings, given: Given[ReportSettings], copy: Path | None
) -> ReportSettings:
    """A copy changes no setting of the study, and one that was made for sharing stays so."""
    settled = settings.settle("report", given, keep=copy is None)
    if copy is None or "source_text" in settings.named(given) or not _is_for_sharing(copy):
        return settled
    settings.reused[option("source_text", False)] = None
    return replace(settled, source_text=False)


def _is_for_sharing(page: Path) -> bool:
    return page.is_file() and _NO_SOURCE_TEXT in page.read_bytes().partition(b"<title>")[0]


def with_live_figures(
    study: StudyFolder, settings: ReportSettings, given: Given[ReportSettings]
) -> ReportSettings:
    """A claim that was chosen for a figure earlier may have been dropped since."""
    if "figure_claims" in given.values or not settings.claim_ids:
        return settings
    live = load_codebook(study)["claim_id"]
    return replace(settings, figure_claims=[each for each in settings.claim_ids if each in live])
