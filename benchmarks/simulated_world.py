"""Invented posts, articles and matcher scores, with planted effects and known true shares."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
from scipy.special import expit

from claimscope.matching.cutoff import stance_of
from claimscope.matching.options import CUTOFF

THRESHOLD, FLOOR = 0.55, 0.45
SLOTS = 12
FIRST_DAY = date(2015, 1, 1)
_MARGIN = 120


@dataclass(frozen=True)
class Plan:
    """Effects are keyed by claim id. Spreads are standard deviations of log rates or log odds."""

    claims: int = 30
    posts: int = 40_000
    articles: int = 15_000
    days: int = 730
    accounts: int = 60
    outlets: int = 5
    seed: int = 0
    lags: dict[int, int] = field(default_factory=dict)  # Days by which the news follows the posts.
    jumps: dict[int, float] = field(default_factory=dict)  # The news' rate from the event on.
    outlet_gaps: dict[int, float] = field(default_factory=dict)  # The rate in all but outlet 1.
    uptake: dict[int, float] = field(default_factory=dict)  # The news' rate against the posts'.
    repeats: float = 0.6  # Claims that an article truly repeats, on average.
    bursts: float = 0.6
    memory: float = 0.85  # The bursts' correlation from one day to the next.
    shared: float = 0.5  # The correlation of the two corpora's bursts on the same day.
    trend: float = 0.4  # Of a slope over the whole span, which both corpora follow.
    spikes: float = 0.0  # The chance of a day with ten times the usual rate.
    account_spread: float = 0.5  # The coefficient of variation of a claim's rate across accounts.
    copied: float = 0.15  # The share of texts that copy another.
    claim_bias: float = 0.0  # Of the matcher's leniency across claims.
    outlet_bias: float = 0.0  # The same across outlets.

    @property
    def event(self) -> date:
        return FIRST_DAY + timedelta(self.days // 2)


@dataclass(frozen=True)
class Truth:
    """``pairs`` holds every candidate with its ``true_code``; ``start`` is its slot.

    A pair is ``shortlisted`` by a learned score, which follows the cosine only loosely.
    """

    plan: Plan
    posts: pl.DataFrame
    articles: pl.DataFrame
    pairs: pl.DataFrame
    post_rates: np.ndarray  # [days, claims]: the chance that a post of an average account says it.
    story_rates: np.ndarray  # [days, claims]: the chance that a story repeats it.
    kept: np.ndarray  # [outlets, claims]: the chance that an outlet then prints that part.

    def news_shares(self, rows: pl.DataFrame) -> np.ndarray:
        """Each claim's underlying share in some of ``articles``."""
        days, outlets = rows["day"].to_numpy(), rows["source"].to_numpy()
        return (self.story_rates[days] * self.kept[outlets]).mean(axis=0)


def simulate(plan: Plan) -> Truth:
    random = np.random.default_rng(plan.seed)
    in_posts, in_news = daily_rates(plan, random)
    posts = _texts(plan, plan.posts, plan.accounts, "account", random)
    posts = posts.with_columns(claim_id=_post_claims(plan, posts, in_posts, random))
    articles = _texts(plan, plan.articles, plan.outlets, "outlet", random)
    articles = articles.with_columns(windows=pl.lit(2 * SLOTS - 1, pl.UInt32))
    kept = np.ones((plan.outlets, plan.claims))
    for claim_id, gap in plan.outlet_gaps.items():
        kept[1:, claim_id - 1] = gap
    pairs = _pairs(plan, articles, in_news, kept, random)
    return Truth(plan, posts, articles, pairs, in_posts, 1 - np.exp(-in_news), kept)


def daily_rates(plan: Plan, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each claim's rate per post and per story, as [days, claims]."""
    shape = 2, plan.days + 2 * _MARGIN, plan.claims
    waves = random.normal(size=shape)
    for day in range(1, shape[1]):
        waves[:, day] = (
            plan.memory * waves[:, day - 1] + (1 - plan.memory**2) ** 0.5 * waves[:, day]
        )
    ours, theirs = waves[0], plan.shared * waves[0] + (1 - plan.shared**2) ** 0.5 * waves[1]
    for claim_id, lag in plan.lags.items():
        theirs[:, claim_id - 1] = np.roll(ours[:, claim_id - 1], lag)
    slopes = np.linspace(-1, 1, plan.days)[:, None] * random.normal(0, plan.trend, plan.claims)
    popularity = 1 / (np.arange(plan.claims) + 5)
    in_posts, in_news = (
        np.exp(plan.bursts * wave[_MARGIN:-_MARGIN] + slopes)
        * np.where(random.random(slopes.shape) < plan.spikes, 10, 1)
        for wave in (ours, theirs)
    )
    in_posts, in_news = (
        r / r.mean(axis=0) * popularity / popularity.sum() for r in (in_posts, in_news)
    )
    for claim_id, factor in plan.uptake.items():
        in_news[:, claim_id - 1] *= factor
    for claim_id, factor in plan.jumps.items():
        in_news[plan.days // 2 :, claim_id - 1] *= factor
    return in_posts * min(0.3, 0.5 / in_posts.sum(axis=1).max()), in_news * plan.repeats


def _texts(
    plan: Plan, count: int, sources: int, name: str, random: np.random.Generator
) -> pl.DataFrame:
    """Volume doubles over the span and halves at weekends; a few sources write most of it."""
    days = np.arange(plan.days)
    volume = (1 + days / plan.days) * np.where((days + FIRST_DAY.weekday()) % 7 < 5, 1, 0.5)
    originals = round(count * (1 - plan.copied))
    # Only one story in ten is ever copied, so copies come several at a time.
    copied = random.integers(0, originals // 10 + 1, count - originals)
    story = random.permutation(np.concatenate([np.arange(originals), copied]))
    day = random.choice(plan.days, originals, p=volume / volume.sum())[story]
    output = 1 / np.arange(2, sources + 2)
    source = random.choice(sources, count, p=output / output.sum())
    start = datetime.combine(FIRST_DAY, datetime.min.time(), UTC)
    table = pl.DataFrame({"story": story, "day": day, "source": source}).with_row_index("row")
    return table.with_columns(
        date=start + pl.duration(days="day", hours=12),
        group=pl.format(name + " {}", pl.col("source") + 1),
        copy_of=pl.when(pl.len().over("story") > 1).then(pl.min("row").over("story")),
    )


def _post_claims(
    plan: Plan, posts: pl.DataFrame, rates: np.ndarray, random: np.random.Generator
) -> pl.Series:
    """Offer each story a claim at twice its rate; its account accepts half on average."""
    stories = posts.unique("story", keep="first", maintain_order=True)
    day, account = stories["day"].to_numpy(), stories["source"].to_numpy()
    steps = np.arange(plan.days)[:, None] + (2 * rates).cumsum(axis=1)
    offered = np.searchsorted(steps.ravel(), day + random.random(len(day))) - day * plan.claims
    shape = (1 / max(plan.account_spread, 1e-3) ** 2 - 1) / 2
    liking = random.beta(shape, shape, (plan.accounts, plan.claims + 1))
    accepted = (offered < plan.claims) & (random.random(len(day)) < liking[account, offered])
    claims = pl.Series(np.where(accepted, offered + 1, 0), dtype=pl.Int32).replace(0, None)
    return posts["story"].replace_strict(stories["story"], claims)


def _pairs(
    plan: Plan,
    articles: pl.DataFrame,
    rates: np.ndarray,
    kept: np.ndarray,
    random: np.random.Generator,
) -> pl.DataFrame:
    """True repeats, four times as many mentions, and what a biased matcher makes of them."""
    stories = articles.unique("story", keep="first", maintain_order=True).sort("day", "story")
    per_day = np.bincount(stories["day"], minlength=plan.days)
    parts = []
    for repeats, scaled in ((True, rates), (False, 4 * rates + 0.1 * rates.mean())):
        cells = np.repeat(np.arange(rates.size), random.poisson(scaled * per_day[:, None]).ravel())
        day, claim = np.divmod(cells, plan.claims)
        place = per_day.cumsum()[day] - 1 - (random.random(len(day)) * per_day[day]).astype(int)
        story = stories["story"].to_numpy()[place]
        parts.append(pl.DataFrame({"story": story, "claim": claim, "repeats": repeats}))
    units = pl.concat(parts).unique(["story", "claim"], keep="first", maintain_order=True)
    counts = np.minimum(1 + random.poisson(np.where(units["repeats"], 1.0, 0.3)), SLOTS)
    turn = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    slot = (np.repeat(random.integers(0, SLOTS, len(counts)), counts) + turn) % SLOTS
    pairs, size = units[np.repeat(np.arange(len(counts)), counts)], len(turn)
    agrees = pairs["repeats"].to_numpy() & ((turn == 0) | (random.random(size) < 0.4))
    denies = ~agrees & (random.random(size) < 0.1)
    similarity = np.where(
        agrees | denies, random.beta(2, 3, size) * 0.5, random.beta(1, 4, size) * 0.45
    )
    lenient = random.normal(0, plan.claim_bias, plan.claims)[pairs["claim"]]
    pairs = pairs.with_columns(
        start=slot,
        similarity=FLOOR + similarity,
        true_code=np.select([agrees, denies], ["agree", "disagree"], "neither"),
        score=np.where(agrees, 1.0, -1.0) + lenient + random.normal(0, 1.2, size),
        denial=expit(np.where(denies, 1.5, -2.5) + random.normal(0, 1.2, size)),
    ).join(articles.select("row", "story", "source"), on="story", maintain_order="left_right")
    outlet, claim = pairs["source"].to_numpy(), pairs["claim"].to_numpy()
    unit = pairs.select(pl.struct("row", "claim").rank("dense")).to_series().to_numpy()
    printed = random.random(len(unit) + 1)[unit] < kept[outlet, claim]
    agreement = expit(
        pairs["score"].to_numpy() + random.normal(0, plan.outlet_bias, plan.outlets)[outlet]
    )
    disagreement = (1 - agreement) * pairs["denial"].to_numpy()
    bears = (pairs["true_code"] != "neither").to_numpy()
    learned = pairs["similarity"].to_numpy() + 0.05 * bears + random.normal(0, 0.08, len(bears))
    return (
        pairs.select(
            *("row", "start", "similarity", "true_code"),
            claim_id=(pl.col("claim") + 1).cast(pl.Int32),
            agreement=agreement.astype(np.float32),
            disagreement=disagreement.astype(np.float32),
            shortlisted=learned >= THRESHOLD,
        )
        .with_columns(stance_of(CUTOFF))
        .filter(printed)
        .sort("row", "claim_id", "start")
    )
