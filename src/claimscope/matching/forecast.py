"""The time and disk that ``trace`` will take, from a trial on its passages."""

import numpy as np

from claimscope.cache.store import Positions
from claimscope.encoders import forecast
from claimscope.encoders.forecast import Cost, announce, embedding, judging
from claimscope.matching.matcher import Matcher
from claimscope.matching.passages import News
from claimscope.matching.prediction import pairs_to_fit
from claimscope.matching.stance import Judge

# Runs of neighbours, since of overlapping passages only one is judged. Which one depends on
# those around it too, so a run is shortlisted with a margin on each side.
_TRIAL_RUNS, _RUN_PASSAGES, _MARGIN = 200, 6, 4
_BYTES_PER_MATCH = 200  # In matches.parquet, and in the parts that it is joined from.


def forecast_fitting(news: News, judge: Judge, statements: list[str]) -> None:
    """The embedding, and the readings that fitting these claims takes."""
    total = news.passages.height
    if total < forecast.LONG:
        return
    trial = news.at(_trial(total, 0)).texts()
    claims = [statements[number % len(statements)] for number in range(len(trial))]
    fitting = judging(judge, claims, trial, pairs_to_fit("news", total) * len(statements))
    announce(news.study.path, [embedding_passages(news), fitting])


def forecast_matching(news: News, matcher: Matcher) -> None:
    """Any embedding that is left, and the reading of the shortlists."""
    total = news.passages.height
    if total < forecast.LONG:
        return
    costs = [embedding_passages(news)]
    # Another draw as the cache grows, or a resumed run would try only what is already judged.
    runs, widened = (_trial(total, round(costs[0].size), margin) for margin in (0, _MARGIN))
    trial = news.at(widened)
    vectors, scale = trial.vectors()[0], total / len(runs)
    text, claim = matcher.shortlisted(trial, vectors)
    inside = np.isin(widened[text], runs)
    matches = inside.sum() * scale
    text, claim = matcher.to_read(trial, vectors, text[inside], claim[inside])
    if matcher.judge and len(text):
        claims = [matcher.statements[number] for number in claim]
        # As they are read, or none would be found among those that were judged before.
        texts = matcher.judge.with_headlines(trial.texts(text), trial.headlines(text))
        costs.append(judging(matcher.judge, claims, texts, len(text) * scale))
    announce(news.study.path, [*costs, Cost("", size=matches * _BYTES_PER_MATCH)])


def embedding_passages(news: News) -> Cost:
    keys = news.passages["key"].to_numpy()
    return embedding(news.encoder, keys, lambda at: news.at(at).texts(), "passages")


def _trial(total: int, seed: int, margin: int = 0) -> Positions:
    starts = np.random.default_rng(seed).integers(0, total, (_TRIAL_RUNS, 1))
    return np.unique((starts + np.arange(-margin, _RUN_PASSAGES + margin)) % total)
