"""From a codebook and articles to matches."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from claimscope.codebook.storage import read_records
from claimscope.codebook.taught import standing_codes
from claimscope.corpus.options import Source
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.names import CLAIM_ENCODER, DEFAULT_ENCODER
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.applying_edits import follow_shipped_model, sync_codebook
from claimscope.matching.fitting import fitted_matcher
from claimscope.matching.forecast import forecast_fitting, forecast_matching
from claimscope.matching.languages import for_language
from claimscope.matching.matcher import Matcher, cosine_matcher, digest_of
from claimscope.matching.models import open_encoder, record_precisions, reopen_encoder, reopen_judge
from claimscope.matching.options import (
    PLAIN_THRESHOLD,
    TraceSettings,
)
from claimscope.matching.passages import (
    News,
    article_sample,
    cut_passages,
    passages_per_article,
    with_text,
)
from claimscope.matching.stance import Judge
from claimscope.matching.teaching import Teacher
from claimscope.matching.unjudged import write_unjudged
from claimscope.matching.wordings import Wordings, counted_claims, wordings_of
from claimscope.nlp.text.cleaning import clean
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import (
    ARTICLE_WINDOWS,
    ARTICLES,
    CODEBOOK,
    COLUMNS,
    MATCHES,
    PASSAGES,
    TRACED_CLAIMS,
)
from claimscope.transformer.runtime import calibration_texts

# Texts that say the same thing often share few words.
_BAG_THRESHOLDS = {"counts": 0.3, "tfidf": 0.3, "lsa": 0.6}


def trace_into(draft: Draft, settings: TraceSettings, source: Source | None = None) -> Judge | None:
    """Match the draft's articles to its codebook, as edited or as ``source`` gives it.

    Returns the judge, if stance was read, for the steps that follow.
    """
    discovered, no_encoder = "discover" in draft.manifest, "encoder" not in draft.manifest
    new_encoder = not discovered and (no_encoder or settings.encoder is not None)
    no_judge = settings.stance and "stance_model" not in draft.manifest
    sample = article_sample(draft) if new_encoder or no_judge else []
    settings = for_language(settings, sample, encoder=no_encoder, stance=no_judge)
    if not new_encoder:
        encoder = reopen_encoder(draft, settings.encoder)
    judge = reopen_judge(draft, settings.stance_model) if settings.stance else None
    codebook = sync_codebook(draft, source)
    if discovered and judge:
        follow_shipped_model(draft, judge)
    statements = clean(codebook["statement"])
    if new_encoder:
        encoder = open_encoder(draft, settings.encoder, [*statements, *sample])
    records = read_records(draft)
    if not records.live():
        raise ClaimscopeError(f"{draft.path / CODEBOOK} holds no claims. Write one in each row.")
    wordings = wordings_of(records, encoder, judge, counted_claims(records))
    worded, vectors = wordings.statements, wordings.anchors
    if judge:
        judge.require_readable(worded)
    cut_passages(draft, settings.window)
    if not draft.scan(PASSAGES).select(pl.len()).collect().item():
        raise ClaimscopeError(
            f"No article has any words. Name the right column with {option('text')}."
        )
    news, embedded_before = News(draft, encoder), encoder.embedded
    threshold, cutoff = settings.threshold, settings.cutoff
    if judge and threshold is None:
        forecast = partial(forecast_fitting, news, judge)
        matcher = fitted_matcher(draft, "news", news, worded, vectors, judge, cutoff, forecast)
        matcher = Teacher(draft, "news", news, matcher, records).taught_matcher()
    else:
        if standing_codes(draft).height:
            log.warning("With a cosine threshold, the matcher ignores what it was taught.")
        threshold = threshold or plain_threshold(draft, encoder)
        matcher = cosine_matcher(worded, vectors, threshold, judge, cutoff)
    digests = _digests(news, wordings, matcher)
    cut = _write_matches(draft, news, wordings, matcher, digests)
    traced = codebook.with_columns(
        vector=pl.Series(vectors[wordings.statement_of]),
        counted=pl.Series(list(records.counted().values())),
    )
    traced.select(COLUMNS[TRACED_CLAIMS]).write_parquet(draft.new_file(TRACED_CLAIMS))
    per_article = passages_per_article(draft)
    per_article.write_parquet(draft.new_file(ARTICLE_WINDOWS))
    candidates, not_judged = _count(draft, judge)
    draft.manifest["trace"] = {
        "settings": {
            "threshold": threshold,
            "cutoff": cutoff,
            "window": settings.window,
            "stance": settings.stance,
        },
        "articles": draft.manifest["news"],
        "windows": int(per_article["windows"].sum()),
        "windows_cut": cut,
        "candidates": candidates,
        "not_judged": not_judged,
        "digests": digests,
    }
    record_precisions(draft, encoder, judge)
    embedded, judged = encoder.embedded - embedded_before, judge.judged if judge else 0
    log.info("Embedded %s new passages and judged %s new pairs.", f"{embedded:,}", f"{judged:,}")
    return judge


def has_last_trace(draft: Draft) -> bool:
    """Whether the articles and their matches are still as the last trace left them."""
    tables = (ARTICLES, PASSAGES, MATCHES, TRACED_CLAIMS)
    if "trace" not in draft.manifest or not draft.keeps(*tables):
        return False
    try:  # Every page is read, since tracing again must mend a damaged file.
        read = draft.scan(MATCHES).select(pl.len(), pl.all().hash().max())
        rows = read.collect(engine="streaming")["len"].item()
    except pl.exceptions.PolarsError:
        return False
    return bool(rows == draft.manifest["trace"]["candidates"])


def _digests(news: News, wordings: Wordings, matcher: Matcher) -> dict[str, str]:
    """By a live claim's id, a hash of all that decides its matches in the same passages."""
    models = [matcher.models, news.encoder.fingerprint]
    counting, digests = wordings.counts_for.rows_by_key("live"), {}
    for live, claim in enumerate(wordings.codebook.live()):
        own = [(matcher.parameters(wording), inherited) for wording, inherited in counting[live]]
        digests[str(claim.claim_id)] = digest_of([models, own])
    return digests


def _write_matches(
    draft: Draft, news: News, wordings: Wordings, matcher: Matcher, digests: dict[str, str]
) -> int:
    """A claim with the digest of the last trace keeps its matches. Returns the passages cut."""
    earlier = draft.manifest["trace"].get("digests", {}) if has_last_trace(draft) else {}
    claims = pl.DataFrame(
        [(n, int(key), earlier.get(key) == digests[key]) for n, key in enumerate(digests)],
        {"live": pl.Int64, "claim_id": pl.Int32, "same": pl.Boolean},
        orient="row",
    )
    settled, changed = claims.filter(same=True), claims.filter(same=False)
    if settled.height and matcher.judge:
        matcher.judge.store.precisions.update(draft.manifest["stance_model"].get("precisions", []))
    else:
        write_unjudged(draft, "news", matcher.judge)
    matcher = matcher.only(set(wordings.counts_for.join(changed, on="live")["claim"]))
    forecast_matching(news, matcher)
    parts, cut, columns = list[Path](), 0, [*COLUMNS[MATCHES], "live"]
    for batch in news.batches("Tracing"):
        vectors, cut_here = batch.vectors()
        found = wordings.by_passage(matcher.match(batch, vectors), batch.passages)
        found = with_text(found.join(changed, on="live"), batch.articles)
        found = found.with_columns(pl.col("start", "end").cast(pl.Int64)).select(columns)
        if settled.height:
            rows = pl.col("row").is_between(*batch.passages["row"][[0, -1]])
            kept = draft.scan(MATCHES).filter(rows).collect().join(settled, on="claim_id")
            found = found.vstack(kept.select(columns))
        parts.append(draft.new_file(f"{MATCHES}.{len(parts)}"))
        found.sort("row", "start", "live").drop("live").write_parquet(parts[-1], compression="lz4")
        cut += cut_here
    draft.join_parts(MATCHES, parts)
    return cut


def plain_threshold(study: StudyFolder, encoder: VectorCache) -> float:
    """Some models put even unrelated texts at a cosine of 0.7, so the scale starts from there."""
    threshold = PLAIN_THRESHOLD
    record = study.manifest["encoder"]
    if record["source"] == "fitted":
        return _BAG_THRESHOLDS[record["name"]]
    if record["name"] in (CLAIM_ENCODER, DEFAULT_ENCODER) or record["source"] == "object":
        return threshold
    unrelated = encoder.encode(calibration_texts())
    base = float(np.median(unrelated @ unrelated.T))
    return round(threshold if base < 0.1 else base + threshold * (1 - base), 2)


def _count(draft: Draft, judge: Judge | None) -> tuple[int, int]:
    """How many matches there are, and how many the judge could not read."""
    counts = draft.scan(MATCHES).select(pl.len(), pl.col("stance").null_count()).collect()
    candidates, unread = counts.row(0)
    if judge is None or not unread:
        return candidates, 0
    problem = judge.language_error(f"{unread:,} of {candidates:,} matching passages are")
    log.warning("%s They are kept, and counted as not judged.", problem)
    return candidates, unread
