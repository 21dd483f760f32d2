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
from claimscope.validation.priority_sampling import draw
from claimscope.validation.sampling_frame import IDENTITY, SamplingFrame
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
    draws, keys = read_draws(draft), ["row", "start", "end", "claim_id"]
    number, pairs = len(draws) + 1, frame.with_random_numbers(frame.pairs)
    if draws:
        items = read_coding(draft, DRAWN_ITEMS)
        held = frame.located(items).select("item", *keys)
        pairs = pairs.join(held.join(items.select("item", "depth"), on="item"), on=keys, how="left")
    else:
        pairs = pairs.with_columns(depth=pl.lit(None, pl.Float64))
    drawn = frame.identified(draw(pairs, news.threshold, n)).sort(keys)
    drawn = drawn.with_columns(MATCHING.ids(drawn.select(IDENTITY).rows()), draw=number)
    new = drawn.filter("is_new")
    if new.is_empty():
        raise ClaimscopeError(
            "Every pair has been drawn already. For those without a code, add "
            f"{option('uncoded', True)}."
            if drawn.height
            else "There are no matches or near misses to draw. Trace with a lower "
            f"{option('threshold')}."
        )
    append_coding(draft, DRAW_PROBABILITIES, drawn.select(COLUMNS[DRAW_PROBABILITIES]))
    new = _with_stance(frame, _with_text(draft, new)).select(COLUMNS[DRAWN_ITEMS])
    new = new.cast({"stratum": pl.String})
    append_coding(draft, DRAWN_ITEMS, new)
    frame.articles.select("article").write_parquet(draft.new_file(draw_frame(number, "articles")))
    frame.claims.write_parquet(draft.new_file(draw_frame(number, "claims")))
    record: DrawRecord = {
        "draw": number,
        "items": new.height,
        "seed": frame.seed,
        "floor": frame.floor,
        **draft.manifest["trace"]["settings"],
    }
    text = json.dumps({"format_version": 1, "draws": [*draws, record]}, indent=2)
    draft.new_file(DRAWS).write_text(text + "\n", encoding="utf-8")
    return new


def _with_text(draft: Draft, pairs: pl.DataFrame) -> pl.DataFrame:
    from claimscope.matching.passages import with_text

    articles = draft.scan(ARTICLES).select("id", "text").with_row_index("row")
    wanted = articles.filter(pl.col("row").is_in(pairs["row"].implode()))
    return with_text(pairs, wanted.collect(engine="streaming"))


def _with_stance(frame: SamplingFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Judge the drawn near misses too, so that lower thresholds can be scored."""
    from claimscope.matching.models import reopen_judge
    from claimscope.nlp.text.cleaning import clean

    is_near = (pl.col("similarity") < frame.news.threshold) & pl.col("stance").is_null()
    near = pairs.filter(is_near)
    if near.is_empty() or not frame.news.judged:
        return pairs
    texts = (clean(near[name]).to_list() for name in ("statement", "passage"))
    judged = reopen_judge(frame.draft).stance_columns(*texts)
    return pl.concat([pairs.filter(~is_near), near.with_columns(judged["agreement", "stance"])])


@dataclass(frozen=True)
class Reach:
    """The articles and claims, as they are now, that some draws could have taken pairs from."""

    rows: pl.Series
    claims: pl.Series

    def holds(self) -> pl.Expr:
        in_claims = pl.col("claim_id").is_in(self.claims.implode())
        return pl.col("row").is_in(self.rows.implode()) & in_claims


def reach_of(draws: list[DrawRecord], frame: SamplingFrame) -> Reach:
    draft, now = frame.draft, frame.claims
    window = draft.manifest["trace"]["settings"]["window"]
    articles, claims = [frame.articles["article"].clear()], [now["claim_id"].clear()]
    for record in draws:
        if record["window"] != window or record["floor"] > frame.floor:
            continue
        then = read_coding(draft, draw_frame(record["draw"], "claims"))
        both = now.join(then, on="statement", suffix="_then")
        ours, theirs = (both[name].to_numpy() for name in ("vector", "vector_then"))
        if both.height and ours.shape == theirs.shape:
            claims.append(both["claim_id"].filter(np.sum(ours * theirs, axis=1) >= _SAME_VECTOR))
            articles.append(read_coding(draft, draw_frame(record["draw"], "articles"))["article"])
    reached = frame.articles.filter(pl.col("article").is_in(pl.concat(articles).implode()))
    return Reach(reached["row"], pl.concat(claims).unique())
