"""Trying any wording against a study's articles or posts."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl

from claimscope.codebook.claims import Claim, Codebook
from claimscope.codebook.storage import read_records
from claimscope.corpus.options import ReadOptions, Source
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.loading import bag_of_words, load_encoder
from claimscope.encoders.options import EncoderSource
from claimscope.encoders.protocol import Vectors, encode_questions
from claimscope.encoders.similarity import Indices
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.assigning import posts_cutoff, posts_judge
from claimscope.matching.fitting import fitted_matcher
from claimscope.matching.languages import for_language
from claimscope.matching.matcher import Matcher, cosine_matcher
from claimscope.matching.models import open_encoder, open_judge, reopen_encoder, reopen_judge
from claimscope.matching.options import CUTOFF, ModelOptions, SearchOptions, TraceSettings
from claimscope.matching.passages import News, article_sample, cut_passages, read_news, with_text
from claimscope.matching.posts import Posts, PostTexts, study_posts
from claimscope.matching.retrieval import nearby
from claimscope.matching.stance import Judge
from claimscope.matching.teaching import Teacher
from claimscope.matching.texts import TextBatch
from claimscope.matching.wordings import Wordings, counted_claims, wordings_of
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.sentences import sentence_spans
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyFolder, StudyPath
from claimscope.study.options import GrowthOptions
from claimscope.study.schema import ARTICLES, PASSAGES, POSTS, VECTOR_CACHE, CorpusName

type _Searched = News | PostTexts

_ABOUT = ("date", "group", "headline")


def search_study(study: StudyPath, wording: str, chosen: SearchOptions) -> pl.DataFrame:
    wording = clean(pl.Series([wording]))[0]
    if not wording or chosen.top < 1:
        raise ClaimscopeError(f"Give some words to search for, and a {option('top')} of 1 or more.")
    folder = StudyFolder(study)
    texts, in_own_space = _open_texts(folder, chosen)
    if wording.endswith(("?", "？", "؟")):
        book = Codebook({0: (claim := Claim(wording))})
        wordings = Wordings(book, [claim], encode_questions(texts.encoder.encoder, [wording]))
        matcher = _only_ranking(wordings)
    else:
        book, claim = _as_claim(folder, wording, in_own_space=in_own_space)
        judge = _judge(folder, texts, chosen) if chosen.stance else None
        wordings = wordings_of(book, texts.encoder, judge, counted_claims(book, claim))
        matcher = _matcher(folder, texts, wordings, judge, in_own_space=in_own_space)
    hits = _nearest(
        folder, texts, matcher, partial(_deciding, matcher, wordings, claim), chosen.top
    )
    numbers, ranks = np.unique(hits["number"], return_inverse=True)
    batch, worded = texts.at(numbers), hits["claim"].to_numpy(writable=True)
    verdicts = matcher.verdicts(batch, batch.vectors()[0], ranks, worded)
    passed_over = hits["deciding"].is_null() & verdicts["stance"].is_not_null()
    verdicts = verdicts.with_columns(
        stance=pl.when(passed_over).then(pl.lit("neither")).otherwise("stance")
    )
    if matcher.judge and (unread := verdicts["stance"].null_count()):
        log.warning("%s", matcher.judge.language_error(f"{unread} of the passages are"))
    shown = (
        _in_context(folder, hits) if isinstance(texts, News) else _whole(folder, texts.posts, hits)
    )
    return shown.hstack(verdicts)


def news_to_search(draft: Draft, news: Source, reading: ReadOptions) -> None:
    # The settings outlast the matches, which a new encoder removes.
    if "trace" in draft.manifest or "trace" in draft.manifest.get("settings", {}):
        raise ClaimscopeError(
            f"{draft.path} already has traced articles. Leave out {option('news')} to search "
            "them, or change them with `claimscope trace`."
        )
    read_news(draft, news, reading, GrowthOptions(replace=True))
    cut_passages(draft, TraceSettings.window)
    if "encoder" not in draft.manifest:
        models = for_language(ModelOptions(), article_sample(draft))
        open_encoder(draft, models.encoder, ())
        if models.stance_model:
            open_judge(draft, models.stance_model)


def _open_texts(study: StudyFolder, chosen: SearchOptions) -> tuple[_Searched, bool]:
    """What to search, and whether its encoder is the study's own."""
    has_news = study.has(PASSAGES)
    of_posts = chosen.corpus == "posts" or (not chosen.corpus and not has_news and study.has(POSTS))
    if not of_posts and not has_news:
        raise ClaimscopeError(f"{study.path} has no articles yet. Name them with {option('news')}.")
    table = study.scan(POSTS if of_posts else ARTICLES)
    encoder = own = _own_encoder(study, chosen.encoder)
    if encoder is None:
        sample = clean(table.head(5000).select("text").collect()["text"]).to_list()
        encoder = VectorCache(study.cache / VECTOR_CACHE, load_encoder(chosen.encoder, sample))
    return PostTexts(study_posts(study), encoder) if of_posts else News(study, encoder), bool(own)


def _own_encoder(study: StudyFolder, named: EncoderSource | None) -> VectorCache | None:
    recorded = study.manifest["encoder"]
    if named is None or named == recorded["name"]:
        return reopen_encoder(study)
    if recorded["source"] in ("object", "local") and not bag_of_words(named):
        with suppress(ClaimscopeError):  # It is another one.
            return reopen_encoder(study, named)
    return None


def _as_claim(study: StudyFolder, wording: str, *, in_own_space: bool) -> tuple[Codebook, Claim]:
    """The study's codebook with the wording in it, as it may already be."""
    codebook = read_records(study) if in_own_space else Codebook()
    live = codebook.live()
    worded = clean(pl.Series([claim.statement for claim in live], dtype=pl.String))
    same = (claim for claim, statement in zip(live, worded, strict=True) if statement == wording)
    return codebook, next(same, None) or codebook.include(Claim(wording))


def _matcher(
    study: StudyFolder,
    texts: _Searched,
    wordings: Wordings,
    judge: Judge | None,
    *,
    in_own_space: bool,
) -> Matcher:
    """What the study would use for these wordings."""
    if judge is None:
        return _only_ranking(wordings)
    worded, vectors = wordings.statements, wordings.anchors
    judge.require_readable(worded)
    cutoff, threshold = _as_traced(study, texts)
    if threshold and in_own_space:
        return cosine_matcher(worded, vectors, threshold, judge, cutoff)
    corpus: CorpusName = "news" if isinstance(texts, News) else "posts"
    matcher = fitted_matcher(study, corpus, texts, worded, vectors, judge, cutoff)
    return Teacher(study, corpus, texts, matcher, read_records(study)).taught_matcher()


def _only_ranking(wordings: Wordings) -> Matcher:
    return cosine_matcher(wordings.statements, wordings.anchors, np.inf, None)


def _as_traced(study: StudyFolder, texts: _Searched) -> tuple[float, float | None]:
    """The cutoff and any threshold."""
    if isinstance(texts, PostTexts):
        return posts_cutoff(study), None
    traced = study.manifest.get("trace")
    if not traced or not traced["settings"]["stance"]:
        return CUTOFF, None
    return traced["settings"].get("cutoff", CUTOFF), traced["settings"]["threshold"]


def _judge(study: StudyFolder, texts: _Searched, chosen: SearchOptions) -> Judge:
    as_placed = isinstance(texts, PostTexts) and chosen.stance_model is None
    return (posts_judge(study) if as_placed else None) or reopen_judge(study, chosen.stance_model)


def _deciding(
    matcher: Matcher, wordings: Wordings, claim: Claim, batch: TextBatch, vectors: Vectors
) -> pl.DataFrame:
    """Each ``text`` that tracing would keep, with the wording whose verdict is ``deciding``."""
    if len(wordings.claims) == 1:  # Then nothing need be read to tell.
        text, worded = matcher.shortlisted(batch, vectors)
        return pl.DataFrame({"text": text, "deciding": worded})
    found = wordings.by_passage(matcher.match(batch, vectors), batch.passages)
    return found.filter(live=wordings.codebook.live().index(claim)).select("text", deciding="claim")


def _nearest(
    study: StudyFolder,
    texts: _Searched,
    matcher: Matcher,
    deciding: Callable[[TextBatch, Vectors], pl.DataFrame],
    top: int,
) -> pl.DataFrame:
    """The ``top`` passages, leaving out overlapping ones and later copies of the same words.

    Adds ``number``, a position among all the texts, and the wording as ``claim`` and ``deciding``.
    """
    best: list[pl.DataFrame] = []
    floor, start = -1.0, 0
    for batch in texts.batches("Searching"):
        vectors = batch.vectors()[0]
        passages = batch.passages.with_row_index("number", start)
        kept = deciding(batch, vectors)
        shown = _unrivalled(passages, kept["text"].to_numpy())
        near = nearby(passages[shown], vectors[shown], matcher.vectors, floor)
        kept = kept.select("deciding", number=(pl.col("text") + start).cast(near["number"].dtype))
        near = near.join(kept, on="number", how="left", maintain_order="left")
        start += len(passages)
        found = pl.concat([*best, near.filter(pl.coalesce("deciding", "claim") == pl.col("claim"))])
        found = found.sort("similarity", descending=True, maintain_order=True)
        best = [found.unique("key", keep="first", maintain_order=True).head(top)]
        floor = best[0]["similarity"][-1] if len(best[0]) == top else floor
    if not best:
        raise ClaimscopeError(f"No article in {study.path} has any words.")
    return best[0]


def _unrivalled(passages: pl.DataFrame, shortlisted: Indices) -> Indices:
    """All but those that share a sentence with a shortlisted one, which ``trace`` would keep."""
    table = passages.with_columns(listed=np.isin(np.arange(len(passages)), shortlisted))
    listed, first, last = map(pl.col, ("listed", "first_sentence", "last_sentence"))
    overlaps = (pl.when(listed).then(last).forward_fill() >= first) | (
        pl.when(listed).then(first).backward_fill() <= last
    )
    return np.flatnonzero(table.select(listed | ~overlaps.over("row").fill_null(False)).to_series())


def _rows_of(table: pl.LazyFrame, rows: pl.Series) -> pl.DataFrame:
    about = [name for name in _ABOUT if name in table.collect_schema()]
    chosen = table.select("id", "text", *about)
    slices = [chosen.slice(row, 1).with_row_index("row", row) for row in rows]
    return pl.concat(slices).collect()


def _in_context(study: StudyFolder, hits: pl.DataFrame) -> pl.DataFrame:
    articles = _rows_of(study.scan(ARTICLES), hits["row"].unique())
    found = with_text(hits.select("row", pl.col("start", "end").cast(pl.Int64)), articles)
    found = found.join(articles.drop("id"), on="row", maintain_order="left")
    around = [_neighbours(*hit) for hit in found.select("text", "start", "end").iter_rows()]
    return _shown(found.hstack(pl.DataFrame(around, ["before", "after"], orient="row")))


def _whole(study: StudyFolder, posts: Posts, hits: pl.DataFrame) -> pl.DataFrame:
    """The first post with each text."""
    first = posts.positions.unique("position", keep="first")
    rows = hits.select(position="number").join(first, on="position", maintain_order="left")["row"]
    found = _rows_of(study.scan(POSTS), rows).with_columns(
        start=pl.lit(0, pl.Int64),
        end=pl.col("text").str.len_chars().cast(pl.Int64),
        before=pl.lit(""),
        passage="text",
        after=pl.lit(""),
    )
    return _shown(found)


def _shown(found: pl.DataFrame) -> pl.DataFrame:
    about = [name for name in _ABOUT if name in found.columns]
    return found.select("id", *about, "start", "end", "before", "passage", "after")


def _neighbours(text: str, start: int, end: int) -> tuple[str, str]:
    spans = sentence_spans(text)
    before = [text[left:right] for left, right in spans if right <= start]
    after = [text[left:right] for left, right in spans if left >= end]
    return "".join(before[-1:]), "".join(after[:1])
