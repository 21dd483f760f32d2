"""The report on the largest groups of posts that no claim covers."""

from typing import Any

from claimscope.errors import ClaimscopeError
from claimscope.matching.uncovered import DENIAL, read_uncovered
from claimscope.progress import log
from claimscope.reporting.overview import Overview
from claimscope.reporting.withholding import keywords_to_share
from claimscope.study.schema import EXAMPLE_COLUMNS


def uncovered_cards(overview: Overview, *, source_text: bool) -> list[dict[str, Any]]:
    """A claim is named as in the overview, which may withhold it, and never as in the table."""
    try:
        groups = read_uncovered(overview.study)
    except ClaimscopeError as error:  # No result rests on this table.
        log.warning("%s Until then, the report leaves it out.", error)
        return []
    if groups is None:
        return []
    if not source_text:
        groups = groups.with_columns(keywords_to_share(overview.study, groups["keywords"]))
    claims = {claim["claim_id"]: claim for claim in overview.claims.iter_rows(named=True)}
    return [
        {name: group[name] for name in ("kind", "posts", "share", "keywords")}
        | {
            "claim": claims.get(group["nearest_claim_id"]),
            "denies": group["kind"] == DENIAL,
            "example": group[EXAMPLE_COLUMNS[0]] if source_text else None,
        }
        for group in groups.iter_rows(named=True)
    ]
