"""Trying any wording against a study's articles."""

import numpy as np
import polars as pl

from claimscope.corpus.options import ReadOptions, Source
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.options import EncoderSource
from claimscope.encoders.protocol import Vectors, encode_checked, encode_questions
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.models import open_encoder, reopen_encoder, reopen_judge
from claimscope.matching.options import SearchOptions, TraceSettings
from claimscope.matching.passages import (
    batches,
    cut_passages,
    read_news,
    with_text,
)
from claimscope.matching.retrieval import retrieve
from claimscope.matching.stance import with_stance
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.sentences import sentence_spans
from claimscope.progress import log
from claimscope.study.folder import StudyFolder, StudyPath, updating
from claimscope.study.schema import ARTICLES, PASSAGES, VECTOR_CACHE


def search_study(
    study: StudyPath, wording: str, chosen: SearchOptions, reading: ReadOptions
) -> pl.DataFrame:
    wording = clean(pl.Series([wording]))[0]
    if not wording or chosen.top < 1:
        raise ClaimscopeError(f"Give some words to search for, and a {option('top')} of 1 or more.")
    if chosen.news is not None:
        _add_news(study, chosen.news, reading)
    folder = StudyFolder(study)
    if not folder.has(PASSAGES):
        raise ClaimscopeError(
            f"{folder.path} has no articles yet. Name them with {option('news')}."
        )
    vectors = _open_vectors(folder, chosen.encoder)
    question = wording.endswith(("?", "？", "؟"))
    model = vectors.encoder
    query = encode_questions(model, [wording]) if question else encode_checked(model, [wording])[0]
    found = _in_context(folder, _nearest(folder, vectors, query, chosen.top))
    judge = reopen_judge(folder, chosen.stance_model) if chosen.stance and not question else None
    if judge:
        judge.require_readable([wording])
    found = with_stance(found, [wording] * len(found), judge)
    if judge and (unread := found["stance"].null_count()):
        log.warning("%s", judge.language_error(f"{unread} of the passages are"))
    return found


def _add_news(study: StudyPath, news: Source, reading: ReadOptions) -> None:
    with updating(study, create=True) as draft:
        if "trace" in draft.manifest:
            raise ClaimscopeError(
                f"{draft.path} already has traced articles. Leave out {option('news')} to search "
                "them, or change them with `claimscope trace`."
            )
        read_news(draft, news, reading)
        cut_passages(draft, TraceSettings.window)
        if "encoder" not in draft.manifest:
            open_encoder(draft, None, ())


def _open_vectors(study: StudyFolder, encoder: EncoderSource | None) -> VectorCache:
    if encoder is None or encoder == study.manifest["encoder"]["name"]:
        return reopen_encoder(study)
    sample = study.scan(ARTICLES).head(5000).select("text").collect()["text"]
    return VectorCache(study.cache / VECTOR_CACHE, load_encoder(encoder, clean(sample).to_list()))


def _nearest(study: StudyFolder, encoder: VectorCache, query: Vectors, top: int) -> pl.DataFrame:
    """The ``top`` passages, leaving out overlapping ones and later copies of the same words."""
    best: list[pl.DataFrame] = []
    floor = -1.0
    for batch in batches(study, encoder, "Searching"):
        found = pl.concat([*best, retrieve(batch.passages, batch.vectors()[0], query, floor)])
        found = found.sort("similarity", descending=True, maintain_order=True)
        best = [found.unique("key", keep="first", maintain_order=True).head(top)]
        floor = best[0]["similarity"][-1] if len(best[0]) == top else floor
    if not best:
        raise ClaimscopeError(f"No article in {study.path} has any words.")
    return best[0].select("row", pl.col("start", "end").cast(pl.Int64), "similarity")


def _in_context(study: StudyFolder, found: pl.DataFrame) -> pl.DataFrame:
    table = study.scan(ARTICLES)
    about = [name for name in ("date", "group", "headline") if name in table.collect_schema()]
    rows = np.unique(found["row"]).tolist()
    chosen = table.select("id", "text", *about)
    slices = [chosen.slice(row, 1).with_row_index("row", row) for row in rows]
    articles = pl.concat(slices).collect()
    found = with_text(found, articles).join(articles.drop("id"), on="row", maintain_order="left")
    around = [_neighbours(*hit) for hit in found.select("text", "start", "end").iter_rows()]
    found = found.hstack(pl.DataFrame(around, ["before", "after"], orient="row"))
    return found.select("id", *about, "start", "end", "before", "passage", "after", "similarity")


def _neighbours(text: str, start: int, end: int) -> tuple[str, str]:
    spans = sentence_spans(text)
    before = [text[left:right] for left, right in spans if right <= start]
    after = [text[left:right] for left, right in spans if left >= end]
    return "".join(before[-1:]), "".join(after[:1])
