"""Drawing pairs to code, and listing all that a study has drawn."""

from pathlib import Path

import numpy as np
import polars as pl

from claimscope.cache.store import text_keys
from claimscope.codebook.storage import read_records
from claimscope.errors import ClaimscopeError, option
from claimscope.estimates.inputs import TracedNews, bears_on_claim
from claimscope.options import File
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyFolder, StudyPath, updating
from claimscope.study.schema import (
    ARTICLES,
    COLUMNS,
    DRAW_PROBABILITIES,
    DRAWN_ITEMS,
    INTRUSION_ITEMS,
    POSTS,
    CorpusName,
    DrawRecord,
)
from claimscope.validation.code_log import latest_codes
from claimscope.validation.coders import record_deal
from claimscope.validation.draw_log import (
    append_coding,
    read_coding,
    read_draws,
    record_draw,
    stance_fingerprint,
)
from claimscope.validation.options import SampleOptions
from claimscope.validation.population import IDENTITY, UNIT, Population, population_of
from claimscope.validation.priority_sampling import Bands, Design, bands_of
from claimscope.validation.sheets import LONGEST_CELL, MATCHING, pair_rows, plan_sheets
lazy from claimscope.validation.ranking import Ranking

_BELOW_THRESHOLD = 0.1
_LOWEST_FLOOR = 0.05
_ROW = ("text", "claim", "whole")


def draw_sample(study: StudyPath, n: int, output: File, chosen: SampleOptions) -> list[Path]:
    with plan_sheets(output, n, chosen) as sheets, updating(study) as draft:
        if chosen.uncoded:
            items = _uncoded(draft, chosen).head(n)
        else:
            items = _add_draw(draft, open_population(draft, chosen.corpus), n, chosen)
            if items.height < n:
                log.warning("Only %s pairs were left to draw.", f"{items.height:,}")
        rows, draws = pair_rows(draft, items.with_columns(claim="statement")), read_draws(draft)
        paths = sheets.write(rows, MATCHING, abs(draws[0]["seed"]) + len(draws))
        record_deal(draft, sheets)
        return paths


def open_population(study: StudyFolder, corpus: CorpusName | None) -> Population:
    """The named corpus; by default the news, or the posts if there is none."""
    population = population_of(study, corpus or "news")
    population = population or (None if corpus else population_of(study, "posts"))
    if population is None:
        step = "discover" if corpus == "posts" else "trace"
        raise ClaimscopeError(
            f"{study.path} has no matches to draw. Run `claimscope {step}` first."
        )
    if population.claims.height < population.matched_claims["statement"].n_unique():
        step = "trace" if population.news else "codebook apply"
        raise ClaimscopeError(
            f"The codebook has changed since the matches were made. Run `claimscope {step}` "
            "first, so that no coding is spent on old wordings."
        )
    return population


def aimed_claims(population: Population, claim_ids: list[int]) -> pl.DataFrame:
    """The population's claims that have these ids, or all if there are none."""
    if unknown := sorted(set(claim_ids) - set(population.claims["claim_id"])):
        raise ClaimscopeError(
            f"{option('claims')} names claim {unknown[0]}, which has not been matched in the "
            f"{population.corpus}. Use the numbers under claim_id in the codebook."
        )
    if population.claims.is_empty():
        raise ClaimscopeError("The codebook has no claims to draw for.")
    return population.claims.filter(pl.col("claim_id").is_in(claim_ids) | (not claim_ids))


def _add_draw(draft: Draft, population: Population, n: int, chosen: SampleOptions) -> pl.DataFrame:
    """Draw ``n`` rows that no earlier sheet held, and record every drawn row's probability."""
    draws, claims = read_draws(draft), aimed_claims(population, chosen.claim_ids)
    record = _describe(population, draws, claims["statement"].to_list(), chosen)
    claims, ranking = claims.with_row_index("claim"), Ranking(population, record["statements"])
    design = design_of(population, ranking, record["seed"])
    earlier = _earlier_items(population, claims)
    drawn = design.draw(n, earlier).cast({"text": pl.UInt32, "claim": pl.UInt32})
    new = drawn.filter("is_new").join(claims, on="claim").join(population.texts, on="text")
    if new.is_empty():
        raise ClaimscopeError(
            "Every pair has been drawn already. For those without a code, add "
            f"{option('uncoded', True)}."
        )
    new = _with_passages(population, ranking, new).sort(*IDENTITY, "whole")
    # The posts' ids differ from those of articles with the same words.
    named = new.select(*IDENTITY, *() if population.news else [pl.lit("posts")])
    bands = [design.bands[claim][text] for claim, text in new.select("claim", "text").rows()]
    new = new.with_columns(
        MATCHING.ids(named.rows()),
        draw=record["draw"],
        corpus=pl.lit(population.corpus),
        stratum="band " + pl.Series(bands).cast(pl.String),
    )
    probability = pl.col("probability") * pl.col("depth")
    probabilities = pl.concat(
        rows.select("item", draw=record["draw"], probability=probability).sort("item")
        for rows in (earlier.join(drawn, on=_ROW), new)
    )
    append_coding(draft, DRAW_PROBABILITIES, probabilities)
    append_coding(draft, DRAWN_ITEMS, new.select(COLUMNS[DRAWN_ITEMS]))
    record["items"] = new.height
    record_draw(draft, [*draws, record], population.texts["article"], list(design.bands))
    return new


def design_of(population: Population, ranking: Ranking, seed: int) -> Design:
    texts, bands, denials = population.texts, list[Bands](), []
    for statement, scores in zip(ranking.statements, ranking.scores(), strict=True):
        matched = population.matches.filter(statement=statement).group_by("text")
        units = matched.agg(
            pl.max("agreement").fill_null(0),
            pl.any("flagged"),
            denies=(pl.col("stance") == "disagree").any(),
        )
        at, flagged = units["text"].to_numpy(), np.zeros(texts.height, bool)
        flagged[at], ranked = units["flagged"], scores.astype(np.float32)
        ranked[at] += units["agreement"].to_numpy()
        bands.append(bands_of(ranked, flagged))
        denials.append(units.filter("denies")["text"].to_numpy())
    keys = text_keys(f"{seed} {statement}" for statement in ranking.statements)
    articles, sizes, long = (texts[name].to_numpy() for name in ("article", "size", "long"))
    return Design(articles, sizes.astype(float), long, keys, bands, denials)


def _describe(
    population: Population, draws: list[DrawRecord], statements: list[str], chosen: SampleOptions
) -> DrawRecord:
    if draws and chosen.seed not in (None, draws[0]["seed"]):
        raise ClaimscopeError(
            f"This study's sample has the seed {draws[0]['seed']}, and new draws extend it. "
            f"Leave out {option('seed')}."
        )
    includes = read_records(population.study).includes()
    return {
        "draw": len(draws) + 1,
        "corpus": population.corpus,
        "items": 0,
        "seed": draws[0]["seed"] if draws else chosen.seed or 0,
        "floor": (chosen.floor or _default_floor(population.news)) if population.news else None,
        "stance_model": stance_fingerprint(population.study),
        "whole_corpus": True,
        "statements": statements,
        "includes": {name: includes[name] for name in statements if name in includes},
    }


def _default_floor(news: TracedNews) -> float:
    """Without a threshold, the matches show what a low cosine is for this encoder and corpus."""
    if news.threshold is not None:
        return round(max(news.threshold - _BELOW_THRESHOLD, news.threshold / 2), 4)
    bearing = news.matches.filter(bears_on_claim(news.settings))
    cosines = (bearing if bearing.height else news.matches)["similarity"]
    return max(round(cosines.quantile(0.25) or 0, 2), _LOWEST_FLOOR)


def _earlier_items(population: Population, claims: pl.DataFrame) -> pl.DataFrame:
    kinds = {"item": pl.String, "depth": pl.Float64, "text": pl.UInt32, "claim": pl.UInt32}
    empty = pl.DataFrame(schema=kinds | {"whole": pl.Boolean})
    if not population.study.has(DRAWN_ITEMS):
        return empty
    items = read_coding(population.study, DRAWN_ITEMS).filter(corpus=population.corpus)
    items = items.join(population.texts, on="article").join(claims, on="statement")
    return items.select(empty.columns)


def _with_passages(population: Population, ranking: Ranking, drawn: pl.DataFrame) -> pl.DataFrame:
    """Add what each row shows. ``depth`` is the probability of that passage, given its text."""
    units, scores = drawn.filter(~pl.col("whole")), ("similarity", "agreement", "stance")
    matches = units.join(
        population.matches.select(*IDENTITY, *scores, "disagreement", "flagged"), on=UNIT
    )
    # One of the counted passages at random, which measures their precision, or else the likeliest.
    counted = pl.sum("flagged").over(UNIT)
    sureness = pl.max_horizontal("agreement", "disagreement")
    matches = matches.sort(*UNIT, ~pl.col("flagged"), -sureness, "start", nulls_last=True)
    turn = (pl.col("random_number") * 2**26 % 1 * counted).floor()
    matches = matches.with_columns(depth=1 / counted.clip(1))
    parts = [matches.filter(pl.int_range(pl.len()).over(UNIT) == turn), drawn.filter("whole")]
    if (others := units.join(matches, on=UNIT, how="anti")).height:
        parts.append(others.join(ranking.best_passages(others), on=["text", "claim"]))
    rows = pl.concat(parts, how="diagonal_relaxed").with_columns(pl.col("depth").fill_null(1))
    rows = with_texts(population, rows)
    unread = pl.col("flagged").is_null() & ~pl.col("whole")
    if population.news and population.judged and rows.filter(unread).height:
        # So that lower thresholds can be scored.
        judged = ranking.judged(rows.filter(unread))
        return pl.concat([rows.filter(~unread), judged], how="diagonal_relaxed")
    return rows


def with_texts(population: Population, rows: pl.DataFrame) -> pl.DataFrame:
    """Add the ``id`` and ``passage`` of each ``row``. One with no ``end`` is shown whole."""
    corpus = population.study.scan(ARTICLES if population.news else POSTS)
    wanted = pl.col("row").is_in(rows["row"].implode())
    held = corpus.select("id", passage="text").with_row_index("row").filter(wanted)
    rows = rows.join(held.collect(engine="streaming"), on="row", maintain_order="left")
    if not population.news:
        return rows
    start, text = pl.col("start").fill_null(0), pl.col("passage")
    end = pl.col("end").fill_null(text.str.len_chars().clip(upper_bound=LONGEST_CELL))
    return rows.with_columns(start, end, text.str.slice(start, end - start))


def _uncoded(draft: Draft, chosen: SampleOptions) -> pl.DataFrame:
    waiting: list[str] = []
    for corpus in {record["corpus"] for record in read_draws(draft)}:
        if chosen.corpus in (None, corpus):
            population = open_population(draft, corpus)
            claims = aimed_claims(population, chosen.claim_ids).with_row_index("claim")
            waiting.extend(_earlier_items(population, claims)["item"])
    if waiting := sorted(set(waiting) - set(latest_codes(draft)["item"])):
        return read_coding(draft, DRAWN_ITEMS).filter(pl.col("item").is_in(waiting)).sort("item")
    raise ClaimscopeError(f"No drawn pair is waiting for a code. Leave out {option('uncoded')}.")


def drawn_items(draft: Draft) -> pl.DataFrame:
    tables = [
        read_coding(draft, name) for name in (DRAWN_ITEMS, INTRUSION_ITEMS) if draft.has(name)
    ]
    if not tables:
        raise ClaimscopeError(
            f"{draft.path} has drawn no sheets for validation. Run `claimscope sample` first, or "
            "read a teaching sheet with `claimscope teach`."
        )
    items = pl.concat(
        [pl.DataFrame(schema={"passage": pl.String, "draw": pl.Int32}), *tables],
        how="diagonal_relaxed",
    )
    return items.select("item", "passage", "draw")
