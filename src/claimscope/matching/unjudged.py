"""The texts that the study's models cannot read, which therefore leave the denominators."""

from collections.abc import Collection

import polars as pl

from claimscope.codebook.storage import read_records
from claimscope.corpus.language import detect_languages
from claimscope.encoders.names import CLAIM_ENCODER, DEFAULT_ENCODER
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.assignment_rule import UNEMBEDDABLE, UNREADABLE
from claimscope.matching.languages import MULTILINGUAL_ENCODER, foreign_language, in_languages
from claimscope.matching.posts import Posts
from claimscope.matching.stance import Judge
from claimscope.nlp.text.cleaning import clean
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import (
    ARTICLES,
    MATCHES,
    POST_MATCHES,
    POSTS,
    CorpusName,
    unjudged_texts,
)

_FILES = {"posts": (POSTS, POST_MATCHES), "news": (ARTICLES, MATCHES)}
_PART = 130  # Characters. Three of them are as much as a language is told from.
_AT_ONCE = 50_000
_SAMPLED = 300


def write_unjudged(draft: Draft, corpus: CorpusName, judge: Judge | None) -> None:
    """Record the rows in a language that ``judge`` does not know or, with none, the encoder."""
    draft.remove(unjudged_texts(corpus))
    if not (languages := _languages(draft, corpus, judge)):
        return
    texts = _excerpts(draft.scan(_FILES[corpus][0]), corpus)
    unread = _foreign_rows(texts, languages)
    if len(unread) == texts.height > 0:
        if judge:
            raise judge.language_error("Every text is")
        raise ClaimscopeError(
            "Every text is in another language than the claims. Write those in the texts' "
            f"language, or start with a multilingual {option('encoder')}, such as "
            f"{MULTILINGUAL_ENCODER}."
        )
    if len(unread):
        unread.to_frame().write_parquet(draft.new_file(unjudged_texts(corpus)))


def placeable(
    study: StudyFolder, posts: Posts, judge: Judge | None, keep_all: bool, *, own: bool = True
) -> Posts:
    """With the foreign posts set aside, where mere closeness would give them a claim.

    Those among the study's ``own`` posts are on record.
    """
    if judge and not keep_all:
        return posts
    table = posts.rows.select("id", "set_aside", text="original")
    rows, file = pl.Series(dtype=pl.UInt32), unjudged_texts("posts")
    if own and study.has(file):
        rows = study.scan(file).collect()["row"]
    elif not own and (languages := _languages(study, "posts", judge)):
        rows = _foreign_rows(_excerpts(table.lazy(), "posts"), languages)
    if not (reasons := table["set_aside"]).gather(rows).has_nulls():
        return posts
    reason = UNREADABLE if judge else UNEMBEDDABLE
    return Posts(table.with_columns(reasons.clone().scatter(rows, reason)))


def _languages(study: StudyFolder, corpus: CorpusName, judge: Judge | None) -> Collection[str]:
    """Those in which a text could match a claim; none where that is not known of the encoder.

    An encoder that relates no two languages still relates texts within one.
    """
    if judge:
        return judge.model.languages
    encoder = study.manifest["encoder"]
    english = ["en"] * (encoder["name"] in (CLAIM_ENCODER, DEFAULT_ENCODER))
    if corpus == "news" and (english or encoder["source"] == "fitted"):
        claims = read_records(study).counted().values()
        found = detect_languages(wording for wordings in claims for wording in wordings)
        return {*english, *filter(None, found)}
    if corpus == "posts" and english:
        used = study.scan(POSTS).filter(pl.col("set_aside").is_null()).select("text")
        sample = used.bottom_k(_SAMPLED, by=pl.col("text").hash()).collect()["text"]
        return {*english, foreign_language(clean(sample).to_list()) or "en"}
    return ()


def _excerpts(table: pl.LazyFrame, corpus: CorpusName) -> pl.DataFrame:
    """Each used ``row``, with enough of its ``text`` to tell its language."""
    text = pl.col("text")
    if corpus == "news":  # An article may open with a credit or a quotation in another language.
        length = text.str.len_chars().cast(pl.Int64)
        parts = (text.str.slice(length * sixths // 6 - _PART // 2, _PART) for sixths in (1, 3, 5))
        text = pl.when(length > 3 * _PART).then(pl.concat_str(parts, separator=" ")).otherwise(text)
    used = table.with_row_index("row").filter(pl.col("set_aside").is_null())
    texts = used.select("row", text=text).collect(engine="streaming")
    return texts.with_columns(text=clean(texts["text"])).filter(pl.col("text") != "")


def _foreign_rows(texts: pl.DataFrame, languages: Collection[str]) -> pl.Series:
    batches = texts.iter_slices(_AT_ONCE)
    foreign = (batch.filter(~in_languages(batch["text"].to_list(), languages)) for batch in batches)
    return pl.concat([texts.clear(), *foreign])["row"]


def unjudged_rows(study: StudyFolder, corpus: CorpusName) -> pl.Series:
    """A text that makes or denies a claim, as by an English passage or a code, was judged."""
    if not study.has(unjudged_texts(corpus)):
        return pl.Series("row", dtype=pl.UInt32)
    sided = study.scan(_FILES[corpus][1]).filter(pl.col("stance") != "neither").select("row")
    return study.scan(unjudged_texts(corpus)).join(sided, on="row", how="anti").collect()["row"]
