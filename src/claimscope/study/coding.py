"""The validation loop: draw a sample, have it coded, and estimate again."""

from collections.abc import Sequence
from glob import glob
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import polars as pl

from claimscope.errors import ClaimscopeError
from claimscope.measure.settings import EstimateSettings
from claimscope.options import refuse_unknown, take_options
from claimscope.progress import log
from claimscope.study import intrusion
from claimscope.study.candidates import Candidates
from claimscope.study.codes import KINDS, latest_codes, record_codes, withdraw_codes
from claimscope.study.draws import ITEMS, add_draw, read_coding, read_draws
from claimscope.study.estimates import write_estimates
from claimscope.study.folder import Draft, StudyPath, updating
from claimscope.study.sheets import MATCHING, Coders, plan_sheets
from claimscope.study.study import Study
from claimscope.study.tallies import traced_news
from claimscope.study.validation import read_validation

_BELOW_THRESHOLD = 0.1


def sample(
    study: StudyPath,
    n: int,
    output: str | PathLike[str],
    *,
    coders: Coders = 1,
    overlap: float = 0.2,
    floor: float | None = None,
    seed: int | None = None,
    uncoded: bool = False,
) -> list[Path]:
    """Draw ``n`` new claim and passage pairs, and write them as a blind sheet for each coder.

    Every coder gets the ``overlap`` share of them. Pairs are drawn down to a cosine of ``floor``.
    With ``uncoded``, nothing is drawn: the sheets hold earlier pairs that still lack a code.
    """
    with plan_sheets(output, n, coders, overlap) as sheets, updating(study) as draft:
        candidates = _candidates(draft, floor, seed)
        items = _uncoded(candidates).head(n) if uncoded else add_draw(candidates, n)
        if items.height < n and not uncoded:
            log.warning("Only %s pairs were left to draw.", f"{items.height:,}")
        rows = items.select("item", claim="statement", passage="passage")
        return sheets.write(rows, MATCHING, abs(candidates.seed) + len(read_draws(draft)))


def _candidates(draft: Draft, floor: float | None, seed: int | None) -> Candidates:
    news, draws = traced_news(draft), read_draws(draft)
    if news is None:
        raise ClaimscopeError(f"{draft.path} has no matches to draw. Run `claimscope trace` first.")
    if floor is None:
        below = round(max(news.threshold - _BELOW_THRESHOLD, news.threshold / 2), 4)
        floor = min([below, *(record["floor"] for record in draws[-1:])])
    if not 0 < floor <= news.threshold:
        raise ClaimscopeError(
            f"--floor is a cosine above 0 and at most the threshold, {news.threshold}; not {floor}."
        )
    if draws and seed not in (None, draws[0]["seed"]):
        raise ClaimscopeError(
            f"This study's sample has the seed {draws[0]['seed']}, and new draws extend it. "
            "Leave out --seed."
        )
    candidates = Candidates(draft, news, floor, draws[0]["seed"] if draws else seed or 0)
    if candidates.claims.height < news.claims["statement"].n_unique():
        raise ClaimscopeError(
            "The codebook has changed since the news was traced. Run `claimscope trace` first, so "
            "that no coding is spent on old wordings."
        )
    return candidates


def _uncoded(candidates: Candidates) -> pl.DataFrame:
    draft = candidates.draft
    if draft.has(ITEMS):
        items = read_coding(draft, ITEMS).join(latest_codes(draft), on="item", how="anti")
        items = items.join(candidates.located(items), on="item", how="semi")
        if items.height:
            return items.sort("item")
    raise ClaimscopeError("No drawn pair is waiting for a code. Leave out --uncoded.")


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
    sheets = _listed(sheets)
    coders = [coder] if isinstance(coder, str) else list(coder or [])
    coders *= len(sheets) if len(coders) == 1 else 1
    if coders and len(coders) != len(sheets):
        raise ClaimscopeError(f"Give --coder once, or once for each of the {len(sheets)} sheets.")
    if coder_kind not in (None, *KINDS):
        raise ClaimscopeError(f"--coder-kind is human or model, not '{coder_kind}'.")
    with updating(study) as draft:
        items = _drawn_items(draft)
        if withdraw:
            withdraw_codes(draft, withdraw)
        record_codes(draft, sheets, coders, coder_kind, items)
        write_estimates(draft, settings)
    return read_validation(study) or {}


def _listed(sheets: Any) -> list[Any]:
    found: list[Any] = []
    for sheet in sheets if isinstance(sheets, list | tuple) else [sheets]:
        if isinstance(sheet, str | PathLike) and not Path(sheet).is_file():
            # Each file is one coder's, so a folder or a pattern is not read as one table.
            path = Path(sheet).expanduser()
            names = path.iterdir() if path.is_dir() else map(Path, glob(str(path)))  # noqa: PTH207
            files = [name for name in names if name.is_file() and name.name[0] not in ".~"]
            found += sorted(files) or [sheet]
        else:
            found.append(sheet)
    return found


def _drawn_items(draft: Draft) -> pl.DataFrame:
    tables = [read_coding(draft, name) for name in (ITEMS, intrusion.ITEMS) if draft.has(name)]
    if not tables:
        raise ClaimscopeError(f"{draft.path} has drawn no sheets. Run `claimscope sample` first.")
    items = pl.concat(
        [pl.DataFrame(schema={"passage": pl.String}), *tables], how="diagonal_relaxed"
    )
    return items.select("item", "passage")


def estimate(study: StudyPath, **options: Any) -> Study:
    """Write the estimates again, with other ``EstimateSettings``, which the study then keeps."""
    settings = take_options(options, EstimateSettings)
    refuse_unknown(options, EstimateSettings)
    with updating(study) as draft:
        write_estimates(draft, settings)
    return Study(study)
