"""From a codebook and articles to matches."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from claimscope.codebook.storage import claim_vectors
from claimscope.corpus.options import Source
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.names import DEFAULT_ENCODER
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.applying_edits import sync_codebook
from claimscope.matching.forecast import forecast_tracing
from claimscope.matching.models import open_encoder, record_precisions, reopen_encoder, reopen_judge
from claimscope.matching.options import (
    PLAIN_THRESHOLD,
    STANCE_THRESHOLD,
    TraceSettings,
)
from claimscope.matching.passages import (
    Batch,
    batches,
    cut_passages,
    passages_per_article,
    with_text,
)
from claimscope.matching.retrieval import retrieve
from claimscope.matching.stance import Judge, with_stance
from claimscope.nlp.text.cleaning import clean
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import ARTICLE_WINDOWS, ARTICLES, COLUMNS, MATCHES, TRACED_CLAIMS
from claimscope.transformer.runtime import calibration_texts

# Without stance, and with it. Texts that say the same thing often share few words.
_BAG_THRESHOLDS = {"counts": (0.3, 0.2), "tfidf": (0.3, 0.2), "lsa": (0.6, 0.45)}


def trace_into(draft: Draft, settings: TraceSettings, source: Source | None = None) -> Judge | None:
    """Match the draft's articles to its codebook, as edited or as ``source`` gives it.

    Returns the judge, if stance was read, for the steps that follow.
    """
    discovered = "discover" in draft.manifest
    if discovered:
        encoder = reopen_encoder(draft, settings.encoder)
    judge = reopen_judge(draft, settings.stance_model) if settings.stance else None
    codebook = sync_codebook(draft, source)
    statements = clean(codebook["statement"])
    if not discovered:
        encoder = _encoder_without_posts(draft, settings.encoder, statements)
    if judge:
        judge.require_readable(statements.to_list())
    vectors = claim_vectors(draft, codebook, encoder)
    threshold = settings.threshold or _default_threshold(draft, encoder, settings.stance)
    cut_passages(draft, settings.window)
    embedded_before = encoder.embedded
    forecast_tracing(draft, encoder, judge, (statements, vectors), threshold)

    parts: list[Path] = []
    cut = 0
    for batch in batches(draft, encoder, "Tracing"):
        passage_vectors, cut_here = batch.vectors()
        found = retrieve(batch.passages, passage_vectors, vectors, threshold)
        parts.append(draft.new_file(f"{MATCHES}.{len(parts)}"))
        _as_matches(found, batch, codebook["claim_id"], statements, judge).write_parquet(parts[-1])
        cut += cut_here
    if not parts:
        raise ClaimscopeError(
            f"No article has any words. Name the right column with {option('text')}."
        )
    draft.join_parts(MATCHES, parts)
    traced = codebook.select("claim_id", "statement", vector=pl.Series(vectors))
    traced.write_parquet(draft.new_file(TRACED_CLAIMS))
    per_article = passages_per_article(draft)
    per_article.write_parquet(draft.new_file(ARTICLE_WINDOWS))
    candidates, not_judged = _count(draft, judge)
    draft.manifest["trace"] = {
        "settings": {"threshold": threshold, "window": settings.window, "stance": settings.stance},
        "articles": draft.manifest["news"],
        "windows": int(per_article["windows"].sum()),
        "windows_cut": cut,
        "candidates": candidates,
        "not_judged": not_judged,
    }
    record_precisions(draft, encoder, judge)
    embedded, judged = encoder.embedded - embedded_before, judge.judged if judge else 0
    log.info("Embedded %s new passages and judged %s new pairs.", f"{embedded:,}", f"{judged:,}")
    return judge


def _encoder_without_posts(draft: Draft, spec: Any, statements: pl.Series) -> VectorCache:
    if spec is None and "encoder" in draft.manifest:
        return reopen_encoder(draft)
    articles = draft.scan(ARTICLES).head(5000).select("text").collect()["text"]
    return open_encoder(draft, spec, [*statements, *clean(articles)])


def _default_threshold(study: StudyFolder, encoder: VectorCache, stance: bool) -> float:
    """Some models put even unrelated texts at a cosine of 0.7, so the scale starts from there."""
    threshold = STANCE_THRESHOLD if stance else PLAIN_THRESHOLD
    record = study.manifest["encoder"]
    if record["source"] == "fitted":
        return _BAG_THRESHOLDS[record["name"]][stance]
    if record["name"] == DEFAULT_ENCODER or record["source"] == "object":
        return threshold
    unrelated = encoder.encode(calibration_texts())
    base = float(np.median(unrelated @ unrelated.T))
    return round(threshold if base < 0.1 else base + threshold * (1 - base), 2)


def _as_matches(
    found: pl.DataFrame, batch: Batch, ids: pl.Series, statements: pl.Series, judge: Judge | None
) -> pl.DataFrame:
    found = with_text(found, batch.articles).with_columns(
        pl.col("start", "end").cast(pl.Int64), claim_id=ids.gather(found["claim"])
    )
    claims = statements.gather(found["claim"]).to_list()
    return with_stance(found, claims, judge).select(COLUMNS[MATCHES])


def _count(draft: Draft, judge: Judge | None) -> tuple[int, int]:
    """How many matches there are, and how many the judge could not read."""
    counts = draft.scan(MATCHES).select(pl.len(), pl.col("stance").null_count()).collect()
    candidates, unread = counts.row(0)
    if judge is None or not unread:
        return candidates, 0
    problem = judge.language_error(f"{unread:,} of {candidates:,} matching passages are")
    if unread > candidates / 2:
        raise problem
    log.warning("%s They are kept, and counted as not judged.", problem)
    return candidates, unread
