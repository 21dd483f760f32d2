"""Trying any wording against a study's articles or posts."""

from contextlib import suppress

import numpy as np
import polars as pl

from claimscope.codebook.claims import Claim
from claimscope.codebook.storage import claim_vectors, read_records
from claimscope.corpus.options import ReadOptions, Source
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.loading import bag_of_words, load_encoder
from claimscope.encoders.options import EncoderSource
from claimscope.encoders.protocol import Vectors, encode_questions
from claimscope.encoders.similarity import Indices
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.assigning import anchors_of, posts_cutoff, posts_judge
from claimscope.matching.languages import for_language
from claimscope.matching.matcher import Matcher, cosine_matcher, fitted_matcher
from claimscope.matching.models import open_encoder, open_judge, reopen_encoder, reopen_judge
from claimscope.matching.options import CUTOFF, ModelOptions, SearchOptions, TraceSettings
from claimscope.matching.passages import News, article_sample, cut_passages, read_news, with_text
from claimscope.matching.posts import Posts, PostTexts, study_posts
from claimscope.matching.retrieval import nearby
from claimscope.matching.stance import Judge
from claimscope.matching.teaching import Teacher
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.sentences import sentence_spans
from claimscope.progress import log
from claimscope.study.folder import StudyFolder, StudyPath, updating
from claimscope.study.schema import ARTICLES, PASSAGES, POSTS, VECTOR_CACHE, CorpusName

type _Searched = News | PostTexts

_ABOUT = ("date", "group", "headline")


def search_study(
    study: StudyPath, wording: str, chosen: SearchOptions, reading: ReadOptions
) -> pl.DataFrame:
    wording = clean(pl.Series([wording]))[0]
    if not wording or chosen.top < 1:
        raise ClaimscopeError(f"Give some words to search for, and a {option('top')} of 1 or more.")
    if chosen.news is not None:
        _add_news(study, chosen.news, reading)
    folder = StudyFolder(study)
    texts, in_own_space = _open_texts(folder, chosen)
    if wording.endswith(("?", "？", "؟")):
        matcher = _only_ranking(wording, encode_questions(texts.encoder.encoder, [wording]))
    else:
        matcher = _matcher(folder, texts, wording, chosen, in_own_space=in_own_space)
    hits = _nearest(folder, texts, matcher, chosen.top)
    numbers, ranks = np.unique(hits["number"], return_inverse=True)
    batch = texts.at(numbers)
    verdicts = matcher.verdicts(batch, batch.vectors()[0], ranks, np.zeros_like(ranks))
    if matcher.judge and (unread := verdicts["stance"].null_count()):
        log.warning("%s", matcher.judge.language_error(f"{unread} of the passages are"))
    shown = (
        _in_context(folder, hits) if isinstance(texts, News) else _whole(folder, texts.posts, hits)
    )
    return shown.hstack(verdicts)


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


def _matcher(
    study: StudyFolder, texts: _Searched, wording: str, chosen: SearchOptions, *, in_own_space: bool
) -> Matcher:
    """What the study would use if the wording were in its codebook, as it may already be."""
    live = read_records(study).live() if in_own_space else []
    worded = clean(pl.Series([claim.statement for claim in live], dtype=pl.String))
    same = (claim for claim, statement in zip(live, worded, strict=True) if statement == wording)
    claim = next(same, Claim(wording))
    vectors, cutoff, threshold = _as_traced(study, texts, claim)
    if not chosen.stance:
        return _only_ranking(wording, vectors)
    judge = _judge(study, texts, chosen)
    judge.require_readable([wording])
    if threshold and in_own_space:
        return cosine_matcher([wording], vectors, threshold, judge, cutoff)
    corpus: CorpusName = "news" if isinstance(texts, News) else "posts"
    matcher = fitted_matcher(study, corpus, texts, [wording], vectors, judge, cutoff)
    return Teacher(study, corpus, texts, matcher, read_records(study)).taught_matcher()


def _only_ranking(wording: str, vectors: Vectors) -> Matcher:
    return cosine_matcher([wording], vectors, np.inf, None)


def _as_traced(
    study: StudyFolder, texts: _Searched, claim: Claim
) -> tuple[Vectors, float, float | None]:
    """The claim's vector, the cutoff and any threshold."""
    if isinstance(texts, PostTexts):
        return anchors_of([claim], texts.encoder, judged=True), posts_cutoff(study), None
    row = pl.DataFrame({"claim_id": [claim.claim_id], "statement": [claim.statement]})
    vectors = claim_vectors(study, row, texts.encoder)
    traced = study.manifest.get("trace")
    if not traced or not traced["settings"]["stance"]:
        return vectors, CUTOFF, None
    return vectors, traced["settings"].get("cutoff", CUTOFF), traced["settings"]["threshold"]


def _judge(study: StudyFolder, texts: _Searched, chosen: SearchOptions) -> Judge:
    as_placed = isinstance(texts, PostTexts) and chosen.stance_model is None
    return (posts_judge(study) if as_placed else None) or reopen_judge(study, chosen.stance_model)


def _nearest(study: StudyFolder, texts: _Searched, matcher: Matcher, top: int) -> pl.DataFrame:
    """The ``top`` passages, leaving out overlapping ones and later copies of the same words.

    Adds ``number``, a position among all the texts.
    """
    best: list[pl.DataFrame] = []
    floor, start = -1.0, 0
    for batch in texts.batches("Searching"):
        vectors = batch.vectors()[0]
        passages = batch.passages.with_row_index("number", start)
        start += len(passages)
        shown = _unrivalled(passages, matcher.shortlisted(batch, vectors)[0])
        found = pl.concat([*best, nearby(passages[shown], vectors[shown], matcher.vectors, floor)])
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
