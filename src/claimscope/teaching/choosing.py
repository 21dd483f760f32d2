"""Choosing the pairs whose codes would teach the matcher most."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import logit

from claimscope.cache.store import text_keys
from claimscope.codebook.storage import read_records
from claimscope.codebook.taught import PAIR
from claimscope.encoders.similarity import directions
from claimscope.errors import ClaimscopeError
from claimscope.matching.lessons import Posterior
from claimscope.matching.options import CUTOFF
from claimscope.matching.retrieval import retrieve
from claimscope.matching.teaching import Teacher, kept_apart
from claimscope.matching.texts import most_held, vectors_at
from claimscope.nlp.text.cleaning import clean
from claimscope.options import File
from claimscope.progress import log
from claimscope.study.folder import StudyPath, updating
from claimscope.study.schema import COLUMNS, TEACHING_ITEMS
from claimscope.teaching.codes import validation_pairs
from claimscope.teaching.refitting import open_teacher
from claimscope.threads import one_blas_thread
from claimscope.validation.coders import record_deal
from claimscope.validation.draw_log import append_coding
from claimscope.validation.options import AimOptions, SampleOptions
from claimscope.validation.population import Population
from claimscope.validation.sample import aimed_claims, open_population, with_texts
from claimscope.validation.sheets import TEACHING, pair_rows, plan_sheets

_BEYOND_SHORTLIST = 300  # For each claim, the least number of likely texts that are looked at.
_POOL = 2000  # Of those and the shortlist, a random part of at most this many.
_DOUBTFUL = 120
_CHECKS = 0.3  # The part of a claim's pairs that are counted texts, taken at random.


def draw_teaching(study: StudyPath, n: int, output: File, chosen: SampleOptions) -> list[Path]:
    with plan_sheets(output, n, chosen) as sheets, updating(study) as draft:
        pairs = Chooser(open_population(draft, chosen.corpus), chosen)(n)
        if pairs.is_empty():
            raise ClaimscopeError("Every likely pair has been taught, or drawn for validation.")
        if pairs.height < n:
            log.warning("Only %s pairs were left to draw.", f"{pairs.height:,}")
        items = pairs.with_columns(TEACHING.ids(pairs.select(PAIR).rows()))
        append_coding(draft, TEACHING_ITEMS, items.select(COLUMNS[TEACHING_ITEMS]))
        paths = sheets.write(pair_rows(draft, items), TEACHING, abs(chosen.seed or 0))
        record_deal(draft, sheets)
        return paths


@dataclass
class Chooser:
    """Each call goes by the study's codes as they then are."""

    population: Population
    aim: AimOptions

    def __call__(self, n: int, passed_over: pl.DataFrame | None = None) -> pl.DataFrame:
        """``n`` pairs, by the columns of ``TEACHING_ITEMS``. Claims with few codes go first."""
        teacher, wordings = self._teacher, self._wordings
        codes = teacher.codes()
        posteriors = teacher.posteriors(codes, wordings["position"].to_list())
        codes = codes.drop_nulls("code")
        used = pl.concat(
            [validation_pairs(teacher.study), *([] if passed_over is None else [passed_over])]
        )
        used = pl.concat(
            [
                used.join(wordings, on="claim").select("position", "passage"),
                codes.join(wordings, left_on="claim", right_on="stated").select(
                    "position", "passage"
                ),
            ]
        )
        pool = self._pool(posteriors, used.select("position", key=text_keys(used["passage"])))
        by_claim = wordings.with_row_index().group_by("claim_id", "stated", maintain_order=True)
        families = by_claim.agg("index", "position")
        shares = _share_out(
            n,
            [codes.filter(claim=stated).height for stated in families["stated"]],
            [_of(pool, places)["key"].n_unique() for places in families["position"].to_list()],
        )
        families = families.with_columns(share=pl.Series(shares)).filter(pl.col("share") > 0)
        if families.is_empty():
            return pool.clear()
        pool, picked = self._read(_of(pool, families["position"].explode().to_list())), []
        for numbers, places, share in families.select("index", "position", "share").rows():
            own = zip(numbers, places, strict=True)
            family = [(pool.filter(position=place), posteriors[number]) for number, place in own]
            picked.append(self._in_turn(family, share))
        return self._shown(pl.concat(picked))

    @cached_property
    def claims(self) -> pl.DataFrame:
        return aimed_claims(self.population, self.aim.claim_ids)

    @cached_property
    def _wordings(self) -> pl.DataFrame:
        """Each ``position`` in the matcher that counts for a claim aimed at: the nearest one.

        The statement is ``claim``. It comes first, and ``stated`` is its own position.
        """
        codebook, aimed = self._teacher.codebook, dict(self.claims.rows())
        rows = [(claim_id, statement, statement) for claim_id, statement in aimed.items()]
        for claim in codebook.claims.values():
            above = (each.claim_id for each in (claim, *codebook.broader(claim)))
            if owner := next(filter(aimed.__contains__, above), None):
                rows += [(owner, aimed[owner], wording) for wording in claim.all_wordings]
        schema = {"claim_id": pl.Int32, "claim": pl.String, "wording": pl.String}
        table = pl.DataFrame(rows, schema, orient="row")
        matched = pl.DataFrame({"wording": self._teacher.matcher.statements})
        matched = matched.with_columns(position=pl.int_range(pl.len())).unique(
            "wording", keep="first"
        )
        table = table.with_columns(wording=clean(table["wording"]))
        table = table.unique("wording", keep="first", maintain_order=True)
        table = table.join(matched, on="wording", maintain_order="left")
        return table.with_columns(stated=pl.first("position").over("claim_id"))

    def _in_turn(self, wordings: list[tuple[pl.DataFrame, Posterior]], count: int) -> pl.DataFrame:
        """One claim's pairs, from all its wordings, since any of them may be the one that errs."""
        picked = wordings[0][0].clear()
        for turn, (pool, posterior) in enumerate(sorted(wordings, key=lambda each: len(each[0]))):
            rows = pool.join(picked, on="key", how="anti", maintain_order="left")
            if share := min(rows.height, (count - picked.height) // (len(wordings) - turn)):
                picked = pl.concat([picked, self._most_telling(rows, posterior, share)])
        return picked

    @cached_property
    def _teacher(self) -> Teacher:
        return open_teacher(self.population, read_records(self.population.study))

    def _pool(self, posteriors: list[Posterior], used: pl.DataFrame) -> pl.DataFrame:
        """For each wording, some ``number``s of texts: shortlisted, or likely by its lesson."""
        teacher, places = self._teacher, self._wordings["position"].to_numpy()
        matcher, background = teacher.matcher, teacher.corpus.background
        weights = []
        for place, posterior in zip(places, posteriors, strict=True):
            taught = teacher.lesson(place, posterior).weights
            weights.append(taught if len(posterior.agrees) else matcher.shortlists[place].direction)
        units, floors = directions(np.array(weights)), []
        for place, unit in zip(places, units, strict=True):
            shortlist = matcher.shortlists[place]
            share = np.mean(background.vectors @ shortlist.direction >= shortlist.floor)
            part = 2 * share + _BEYOND_SHORTLIST / background.size
            floors.append(np.quantile(background.vectors @ unit, 1 - part) if part < 1 else -2)
        kept, start = list[pl.DataFrame](), 0
        last_keys = np.full(len(matcher.statements), 2**64 - 1, np.uint64)  # Of each full pool.
        for batch in teacher.corpus.batches("Choosing pairs"):
            vectors = batch.vectors()[0]
            text, own = retrieve(batch.passages, vectors, units, np.array(floors))
            listed = matcher.shortlisted(batch, vectors)
            text, claim = kept_apart(batch.passages, listed, (text, places[own]))
            rows = batch.passages[text].select("key", "row", number=start + text, position=claim)
            # The keys are hashes, so the first are a random sample.
            rows = rows.filter(rows["key"].to_numpy() < last_keys[claim])
            rows = pl.concat([*kept, rows.join(used, on=["position", "key"], how="anti")])
            rows = rows.sort("key", "number").unique(
                ["position", "key"], keep="first", maintain_order=True
            )
            kept = [rows.filter(pl.int_range(pl.len()).over("position") < _POOL)]
            last = kept[0].filter(pl.int_range(pl.len()).over("position") == _POOL - 1)
            last_keys[last["position"].to_numpy()] = last["key"].to_numpy()
            start += len(vectors)
        return kept[0]

    def _read(self, pool: pl.DataFrame) -> pl.DataFrame:
        """With ``readings``, for all wordings together, since each visit reads many articles."""
        parts = []
        for rows in pool.sort("number").iter_slices(most_held(self._teacher.corpus)):
            ascending, text = np.unique(rows["number"].to_numpy(), return_inverse=True)
            batch, claim = (
                self._teacher.corpus.at(ascending),
                rows["position"].to_numpy(writable=True),
            )
            readings = self._teacher.readings(batch, batch.vectors()[0], text, claim)
            parts.append(rows.with_columns(readings=readings))
        return pl.concat(parts).sort("key")

    def _most_telling(self, rows: pl.DataFrame, posterior: Posterior, count: int) -> pl.DataFrame:
        vectors = vectors_at(self._teacher.corpus, rows["number"].to_numpy())
        features = self._teacher.features(rows["readings"].to_numpy(), vectors)
        with one_blas_thread():
            odds = features @ posterior.weights - logit(CUTOFF)
            rows = rows.with_row_index("at").with_columns(odds=odds)
            # Doubt alone would never show what the matcher is sure of, and wrong about.
            checks = rows.filter(pl.col("odds") > 0).head(round(count * _CHECKS))
            ranked = rows.join(checks, on="at", how="anti").sort(pl.col("odds").abs(), "at")
            # Each article gives its most doubtful passage, before any gives a second.
            turn = pl.int_range(pl.len()).over("row")
            ranked = ranked.sort(turn, maintain_order=True).head(max(_DOUBTFUL, count))
            best = posterior.most_telling(features[ranked["at"].to_numpy()], count - checks.height)
        return pl.concat([checks, ranked[best]]).drop("at", "odds")

    def _shown(self, picked: pl.DataFrame) -> pl.DataFrame:
        population = self.population
        ascending, text = np.unique(picked["number"].to_numpy(), return_inverse=True)
        batch = self._teacher.corpus.at(ascending)
        picked = picked.with_columns(headline=pl.Series(batch.headlines(text), dtype=pl.String))
        if population.news:
            picked = picked.hstack(batch.passages[text].select("start", "end"))
        else:
            first = population.texts.select("row", key="article")
            picked = picked.drop("row").join(first, on="key", maintain_order="left")
        shown = with_texts(population, picked).join(
            self._wordings, on="position", maintain_order="left"
        )
        return shown.select("claim_id", *PAIR, "headline", corpus=pl.lit(population.corpus))


def _of(pool: pl.DataFrame, places: list[int]) -> pl.DataFrame:
    return pool.filter(pl.col("position").is_in(places))


def _share_out(n: int, coded: list[int], available: list[int]) -> list[int]:
    """Claims take turns, starting with those that have the fewest codes."""
    order = np.argsort(coded, kind="stable")
    turns = sorted(
        (turn, rank) for rank, claim in enumerate(order) for turn in range(min(available[claim], n))
    )
    return np.bincount([order[rank] for _, rank in turns[:n]], minlength=len(coded)).tolist()
