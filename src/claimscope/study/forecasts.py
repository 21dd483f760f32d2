"""The time and disk that ``discover`` and ``trace`` will take, from a trial on their texts."""

import numpy as np
import polars as pl

from claimscope.claims.finding import MOST_DRAWN, Budget
from claimscope.claims.retrieval import retrieve
from claimscope.claims.settings import DiscoverSettings
from claimscope.claims.stance import Judge
from claimscope.encoders import forecast
from claimscope.encoders.cache import VectorCache
from claimscope.encoders.forecast import Cost, announce, embedding, embedding_texts, judging
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.store import Positions
from claimscope.study.assigning import Posts
from claimscope.study.folder import StudyFolder
from claimscope.study.passages import PASSAGES, Batch, with_text
from claimscope.text.cleaning import clean

# Runs of neighbours, since of overlapping passages only one is judged.
_TRIAL_RUNS, _RUN_PASSAGES = 200, 6
_CLAIM_WORDS = 16
_BYTES_PER_POST = 150  # In the study's tables.
_BYTES_PER_MATCH = 200  # In matches.parquet, and in the parts that it is joined from.


def forecast_discovery(
    study: StudyFolder,
    posts: Posts,
    encoder: VectorCache,
    judge: Judge | None,
    settings: DiscoverSettings,
    then_news: bool,
) -> None:
    """With ``then_news`` the study's passages count too, but for judging, which needs claims."""
    passages = study.scan(PASSAGES).select(pl.len()).collect().item() if then_news else 0
    count = len(posts.texts)
    if count + passages < forecast.LONG:
        return
    costs = [embedding_texts(encoder, posts.texts, "posts")]
    if judge:
        budget = Budget.plan(min(count, MOST_DRAWN), count, settings)
        texts = posts.texts[:: count // 1000 + 1]
        claims = [" ".join(text.split()[:_CLAIM_WORDS]) for text in reversed(texts)]
        pairs = budget.candidates * budget.each + min(budget.placing, 8 * count)
        costs.append(judging(judge, claims, texts, pairs))
    if passages:
        costs.append(_embedding_passages(study, encoder))
    announce(study.path, [*costs, Cost("", size=len(posts.rows) * _BYTES_PER_POST)])


def forecast_tracing(
    study: StudyFolder,
    encoder: VectorCache,
    judge: Judge | None,
    claims: tuple[pl.Series, Vectors],
    threshold: float,
) -> None:
    """``claims`` are the statements and their vectors."""
    total = study.scan(PASSAGES).select(pl.len()).collect().item()
    if total < forecast.LONG:
        return
    costs = [_embedding_passages(study, encoder)]
    # Another draw as the cache grows, or a resumed run would try only what is already judged.
    random = np.random.default_rng(round(costs[0].size))
    starts = random.integers(0, total, (_TRIAL_RUNS, 1))
    trial = _batch_at(study, encoder, np.unique((starts + np.arange(_RUN_PASSAGES)) % total))
    found = retrieve(trial.passages, trial.vectors()[0], claims[1], threshold)
    matches = len(found) * total / len(trial.passages)
    if judge and len(found):
        pairs = with_text(found, trial.articles)
        statements = claims[0].gather(pairs["claim"]).to_list()
        costs.append(judging(judge, statements, clean(pairs["passage"]).to_list(), matches))
    announce(study.path, [*costs, Cost("", size=matches * _BYTES_PER_MATCH)])


def _embedding_passages(study: StudyFolder, encoder: VectorCache) -> Cost:
    keys = study.scan(PASSAGES).select("key").collect()["key"].to_numpy()
    return embedding(encoder, keys, lambda at: _batch_at(study, encoder, at).texts(), "passages")


def _batch_at(study: StudyFolder, encoder: VectorCache, ascending: Positions) -> Batch:
    numbered = study.scan(PASSAGES).with_row_index("number")
    chosen = numbered.filter(pl.col("number").is_in(ascending.tolist())).drop("number")
    return Batch(study, encoder, chosen.collect(engine="streaming"))
