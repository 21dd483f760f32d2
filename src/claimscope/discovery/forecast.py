"""The time and disk that ``discover`` will take, from a trial on its texts."""

import polars as pl

from claimscope.discovery.coverage import MOST_DRAWN, Budget
from claimscope.discovery.options import DiscoverSettings
from claimscope.encoders import forecast
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.forecast import Cost, announce, embedding_texts, judging
from claimscope.matching.assigning import Posts
from claimscope.matching.forecast import embedding_passages
from claimscope.matching.stance import Judge
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import PASSAGES

_CLAIM_WORDS = 16
_BYTES_PER_POST = 150  # In the study's tables.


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
        costs.append(embedding_passages(study, encoder))
    announce(study.path, [*costs, Cost("", size=len(posts.rows) * _BYTES_PER_POST)])
