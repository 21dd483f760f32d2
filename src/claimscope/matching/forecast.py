"""The time and disk that ``trace`` will take, from a trial on its passages."""

import numpy as np
import polars as pl

from claimscope.cache.store import Positions
from claimscope.encoders import forecast
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.forecast import Cost, announce, embedding, judging
from claimscope.encoders.protocol import Vectors
from claimscope.matching.passages import Batch, with_text
from claimscope.matching.retrieval import retrieve
from claimscope.matching.stance import Judge
from claimscope.nlp.text.cleaning import clean
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import PASSAGES

# Runs of neighbours, since of overlapping passages only one is judged.
_TRIAL_RUNS, _RUN_PASSAGES = 200, 6
_BYTES_PER_MATCH = 200  # In matches.parquet, and in the parts that it is joined from.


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
    costs = [embedding_passages(study, encoder)]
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


def embedding_passages(study: StudyFolder, encoder: VectorCache) -> Cost:
    keys = study.scan(PASSAGES).select("key").collect()["key"].to_numpy()
    return embedding(encoder, keys, lambda at: _batch_at(study, encoder, at).texts(), "passages")


def _batch_at(study: StudyFolder, encoder: VectorCache, ascending: Positions) -> Batch:
    numbered = study.scan(PASSAGES).with_row_index("number")
    chosen = numbered.filter(pl.col("number").is_in(ascending.tolist())).drop("number")
    return Batch(study, encoder, chosen.collect(engine="streaming"))
