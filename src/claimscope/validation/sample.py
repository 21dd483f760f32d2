"""Drawing pairs to code, and listing all that a study has drawn."""

from pathlib import Path

import polars as pl

from claimscope.errors import ClaimscopeError, option
from claimscope.estimates.inputs import TracedNews, bears_on_claim, traced_news
from claimscope.options import File
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyPath, updating
from claimscope.study.schema import DRAWN_ITEMS, INTRUSION_ITEMS
from claimscope.validation.code_log import latest_codes
from claimscope.validation.draw_log import add_draw, read_coding, read_draws
from claimscope.validation.options import SampleOptions
from claimscope.validation.sampling_frame import SamplingFrame
from claimscope.validation.sheets import MATCHING, plan_sheets

_BELOW_THRESHOLD = 0.1
_LOWEST_FLOOR = 0.05


def draw_sample(study: StudyPath, n: int, output: File, chosen: SampleOptions) -> list[Path]:
    with plan_sheets(output, n, chosen) as sheets, updating(study) as draft:
        frame = _frame(draft, chosen.floor, chosen.seed)
        items = _uncoded(frame).head(n) if chosen.uncoded else add_draw(frame, n)
        if items.height < n and not chosen.uncoded:
            log.warning("Only %s pairs were left to draw.", f"{items.height:,}")
        rows = items.select("item", claim="statement", passage="passage")
        return sheets.write(rows, MATCHING, abs(frame.seed) + len(read_draws(draft)))


def _frame(draft: Draft, floor: float | None, seed: int | None) -> SamplingFrame:
    news, draws = traced_news(draft), read_draws(draft)
    if news is None:
        raise ClaimscopeError(f"{draft.path} has no matches to draw. Run `claimscope trace` first.")
    if floor is None:
        floor = min([_default_floor(news), *(record["floor"] for record in draws[-1:])])
    if not 0 < floor <= (news.threshold or 1):
        most = f"the threshold, {news.threshold}" if news.threshold else 1
        raise ClaimscopeError(
            f"{option('floor')} is a cosine above 0 and at most {most}; not {floor}."
        )
    if draws and seed not in (None, draws[0]["seed"]):
        raise ClaimscopeError(
            f"This study's sample has the seed {draws[0]['seed']}, and new draws extend it. "
            f"Leave out {option('seed')}."
        )
    frame = SamplingFrame(draft, news, floor, draws[0]["seed"] if draws else seed or 0)
    if frame.claims.height < news.claims["statement"].n_unique():
        raise ClaimscopeError(
            "The codebook has changed since the news was traced. Run `claimscope trace` first, so "
            "that no coding is spent on old wordings."
        )
    return frame


def _default_floor(news: TracedNews) -> float:
    """Without a threshold, the matches show what a low cosine is for this encoder and corpus."""
    if news.threshold is not None:
        return round(max(news.threshold - _BELOW_THRESHOLD, news.threshold / 2), 4)
    bearing = news.matches.filter(bears_on_claim(news.settings))
    cosines = (bearing if bearing.height else news.matches)["similarity"]
    return max(round(cosines.quantile(0.25) or 0, 2), _LOWEST_FLOOR)


def _uncoded(frame: SamplingFrame) -> pl.DataFrame:
    draft = frame.draft
    if draft.has(DRAWN_ITEMS):
        items = read_coding(draft, DRAWN_ITEMS).join(latest_codes(draft), on="item", how="anti")
        items = items.join(frame.located(items), on="item", how="semi")
        if items.height:
            return items.sort("item")
    raise ClaimscopeError(f"No drawn pair is waiting for a code. Leave out {option('uncoded')}.")


def drawn_items(draft: Draft) -> pl.DataFrame:
    tables = [
        read_coding(draft, name) for name in (DRAWN_ITEMS, INTRUSION_ITEMS) if draft.has(name)
    ]
    if not tables:
        raise ClaimscopeError(f"{draft.path} has drawn no sheets. Run `claimscope sample` first.")
    items = pl.concat(
        [pl.DataFrame(schema={"passage": pl.String}), *tables], how="diagonal_relaxed"
    )
    return items.select("item", "passage")
