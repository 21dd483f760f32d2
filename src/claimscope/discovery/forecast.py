"""The time and disk that ``discover`` will take, from a trial on its texts."""

import numpy as np
import polars as pl

from claimscope.discovery.broad import MOST_CLAIMS, has_two_levels, readings
from claimscope.discovery.coverage import MOST_DRAWN, Budget
from claimscope.discovery.options import DiscoverSettings
from claimscope.encoders import forecast
from claimscope.encoders.forecast import Cost, announce, embedding_texts, judging
from claimscope.matching.forecast import embedding_passages
from claimscope.matching.matcher import Matcher
from claimscope.matching.passages import News
from claimscope.matching.posts import PostTexts
from claimscope.matching.prediction import pairs_to_fit
from claimscope.matching.stance import Judge
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import PASSAGES

_CLAIM_WORDS = 16
_CHOSEN = 0.4  # About what share of the candidates become claims.
_TRIAL_POSTS = 2000
_BYTES_PER_POST = 150  # In the study's tables.


def forecast_discovery(
    study: StudyFolder,
    texts: PostTexts,
    judge: Judge | None,
    settings: DiscoverSettings,
    given: int,
    then_news: bool,
) -> None:
    """The embedding, and the readings that find claims, unless so many are ``given``, and fit them.

    With ``then_news`` the study's passages count too, but for judging, which needs claims.
    """
    posts, encoder = texts.posts, texts.encoder
    passages = study.scan(PASSAGES).select(pl.len()).collect().item() if then_news else 0
    count = len(posts.texts)
    if count + passages < forecast.LONG:
        return
    costs = [embedding_texts(encoder, posts.texts, "posts")]
    if judge:
        budget = Budget.plan(min(count, MOST_DRAWN), settings)
        finding, expected = budget.candidates * budget.each, _CHOSEN * budget.candidates
        if has_two_levels(count, settings):
            finding, expected = readings(count, settings.effort), MOST_CLAIMS
        finding, expected = 0 if given else finding, given or settings.claims or expected
        fitting = expected * pairs_to_fit("posts", count)
        trial = posts.texts[:: count // 1000 + 1]
        claims = [" ".join(text.split()[:_CLAIM_WORDS]) for text in reversed(trial)]
        costs.append(judging(judge, claims, trial, finding + fitting))
    if passages:
        costs.append(embedding_passages(News(study, encoder)))
    announce(study.path, [*costs, Cost("", size=len(posts.rows) * _BYTES_PER_POST)])


def forecast_placing(study: StudyFolder, texts: PostTexts, matcher: Matcher | None) -> None:
    """The reading of the shortlists, whose lengths are known only once they are fitted."""
    count = len(texts.posts.texts)
    if count < forecast.LONG or matcher is None or matcher.judge is None:
        return
    trial = texts.at(np.unique(np.random.default_rng(0).integers(0, count, _TRIAL_POSTS)))
    vectors = trial.vectors()[0]
    text, claim = matcher.to_read(trial, vectors, *matcher.shortlisted(trial, vectors))
    if len(text):
        claims = [matcher.statements[number] for number in claim]
        pairs = len(text) * count / len(trial.rows)
        announce(study.path, [judging(matcher.judge, claims, trial.texts(text), pairs)])
