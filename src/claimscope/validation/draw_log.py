"""The samples that a study has drawn, and what each one could have reached."""

import json
from dataclasses import dataclass

import numpy as np
import polars as pl

from claimscope.errors import ClaimscopeError, option
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import (
    ARTICLES,
    COLUMNS,
    DRAW_PROBABILITIES,
    DRAWN_ITEMS,
    DRAWS,
    DrawRecord,
    draw_frame,
)
from claimscope.validation.priority_sampling import UNIT, draw, strata
from claimscope.validation.sampling_frame import IDENTITY, PLACE, SamplingFrame, apart_from
from claimscope.validation.sheets import MATCHING

# A claim's vector moves a little with each new fit, and a lot when claims are merged.
_SAME_VECTOR = 0.98


def read_coding(study: StudyFolder, name: str) -> pl.DataFrame:
    try:
        return pl.read_parquet(study.file(name), glob=False)
    except (FileNotFoundError, pl.exceptions.PolarsError) as error:
        raise _damaged(study, name) from error


def append_coding(draft: Draft, name: str, rows: pl.DataFrame) -> None:
    earlier = [read_coding(draft, name)] if draft.has(name) else []
    pl.concat([*earlier, rows], how="diagonal_relaxed").write_parquet(draft.new_file(name))


def read_draws(study: StudyFolder) -> list[DrawRecord]:
    if not study.has(DRAWN_ITEMS):
        return []
    try:
        return list(json.loads(study.file(DRAWS).read_text(encoding="utf-8"))["draws"])
    except (FileNotFoundError, ValueError, KeyError) as error:
        raise _damaged(study, DRAWS) from error


def _damaged(study: StudyFolder, name: str) -> ClaimscopeError:
    return ClaimscopeError(f"{study.path / name} is missing or damaged. Restore it from a copy.")


def add_draw(frame: SamplingFrame, n: int) -> pl.DataFrame:
    """Draw ``n`` pairs that no earlier sheet held, and record every drawn pair's probability."""
    draft, news = frame.draft, frame.news
    draws = read_draws(draft)
    number, pairs = len(draws) + 1, frame.with_random_numbers(_with_history(frame, draws))
    drawn = frame.identified(draw(pairs, strata(news.settings, frame.floor), n)).sort(PLACE)
    drawn = drawn.with_columns(MATCHING.ids(drawn.select(IDENTITY).rows()), draw=number)
    new = drawn.filter("is_new")
    if new.is_empty():
        raise ClaimscopeError(
            "Every pair has been drawn already. For those without a code, add "
            f"{option('uncoded', True)}."
            if drawn.height
            else f"There are no matches or near misses to draw. Give a lower {option('floor')}."
        )
    append_coding(draft, DRAW_PROBABILITIES, drawn.select(COLUMNS[DRAW_PROBABILITIES]))
    new = _with_stance(frame, _with_text(draft, new)).select(COLUMNS[DRAWN_ITEMS])
    new = new.cast({"stratum": pl.String})
    append_coding(draft, DRAWN_ITEMS, new)
    frame.articles.select("article").write_parquet(draft.new_file(draw_frame(number, "articles")))
    frame.claims.write_parquet(draft.new_file(draw_frame(number, "claims")))
    if news.threshold is None:
        matches = frame.identified(news.matches).select(IDENTITY).sort(IDENTITY)
        matches.write_parquet(draft.new_file(draw_frame(number, "matches")))
    record: DrawRecord = {
        "draw": number,
        "items": new.height,
        "seed": frame.seed,
        "floor": frame.floor,
        **news.settings,
        "stance_model": stance_fingerprint(draft),
    }
    text = json.dumps({"format_version": 1, "draws": [*draws, record]}, indent=2)
    draft.new_file(DRAWS).write_text(text + "\n", encoding="utf-8")
    return new


def stance_fingerprint(study: StudyFolder) -> str | None:
    model = study.manifest.get("stance_model")
    return model["fingerprint"] if model else None


def _with_history(frame: SamplingFrame, draws: list[DrawRecord]) -> pl.DataFrame:
    """The frame's pairs, with the ``depth`` and ``passed_over`` that earlier draws gave them."""
    if not draws:
        return frame.pairs.with_columns(depth=pl.lit(None, pl.Float64), passed_over=False)
    items = read_coding(frame.draft, DRAWN_ITEMS)
    # An item that has left the frame still shows that its unit was drawn.
    held = frame.placed(items.select(*IDENTITY, "depth", "draw"))
    passed_over = pl.concat(
        _reach_of_one(record, frame)
        .pairs.select(PLACE)
        .join(held.filter(pl.col("draw") <= record["draw"]), on=UNIT, how="semi")
        for record in draws
    )
    pairs = frame.pairs.join(held.select(*PLACE, "depth"), on=PLACE, how="left")
    pairs = pairs.join(passed_over.unique().with_columns(passed_over=True), on=PLACE, how="left")
    return pairs.with_columns(pl.col("passed_over").fill_null(False))


def _with_text(draft: Draft, pairs: pl.DataFrame) -> pl.DataFrame:
    from claimscope.matching.passages import with_text

    articles = draft.scan(ARTICLES).select("id", "text").with_row_index("row")
    wanted = articles.filter(pl.col("row").is_in(pairs["row"].implode()))
    return with_text(pairs, wanted.collect(engine="streaming"))


def _with_stance(frame: SamplingFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Judge the drawn near misses too, so that lower thresholds can be scored."""
    is_near = ~pl.col("shortlisted") & pl.col("stance").is_null()
    near = pairs.filter(is_near)
    if near.is_empty() or not frame.news.judged:
        return pairs
    from claimscope.validation.near_misses import judged

    return pl.concat([pairs.filter(~is_near), judged(frame.draft, near)])


@dataclass(frozen=True)
class Reach:
    """The articles, claims and pairs, as they are now, that some draws could have taken."""

    rows: pl.Series
    claims: pl.Series
    pairs: pl.DataFrame


def reach_of(draws: list[DrawRecord], frame: SamplingFrame) -> Reach:
    each = [_reach_of_one(record, frame) for record in draws]
    reached = pl.concat(reach.pairs.select(PLACE) for reach in each)
    return Reach(
        pl.concat(reach.rows for reach in each).unique(),
        pl.concat(reach.claims for reach in each).unique(),
        frame.pairs.join(reached, on=PLACE, how="semi"),
    )


def _reach_of_one(record: DrawRecord, frame: SamplingFrame) -> Reach:
    """A draw's frame was its matches, and the closest windows from its floor that lay apart."""
    draft, number = frame.draft, record["draw"]
    both = frame.claims.join(
        read_coding(draft, draw_frame(number, "claims")), on="statement", suffix="_then"
    )
    ours, theirs = (both[name].to_numpy() for name in ("vector", "vector_then"))
    same_windows = record["window"] == frame.news.settings["window"]
    if not (same_windows and both.height and ours.shape == theirs.shape):
        return Reach(frame.articles["row"].clear(), both["claim_id"].clear(), frame.pairs.clear())
    claims = both["claim_id"].filter(np.sum(ours * theirs, axis=1) >= _SAME_VECTOR)
    articles = read_coding(draft, draw_frame(number, "articles"))
    rows = frame.articles.join(articles, on="article", how="semi")["row"]
    within = frame.pairs.filter(is_within(rows, claims))
    pairs = within.filter("closest", pl.col("similarity") >= record["floor"])
    if record["threshold"] is None:
        matches = frame.placed(read_coding(draft, draw_frame(number, "matches")))
        pairs = pl.concat([apart_from(pairs, matches), within.join(matches, on=PLACE, how="semi")])
    return Reach(rows, claims, pairs)


def is_within(rows: pl.Series, claims: pl.Series) -> pl.Expr:
    return pl.col("row").is_in(rows.implode()) & pl.col("claim_id").is_in(claims.implode())
