"""The texts that the stance model cannot read, which therefore leave the denominators."""

import polars as pl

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


def write_unjudged(draft: Draft, corpus: CorpusName, judge: Judge | None) -> None:
    """Record which of the corpus's rows are in a language that ``judge`` does not know."""
    draft.remove(unjudged_texts(corpus))
    if judge is None:
        return
    text = pl.col("text")
    if corpus == "news":  # An article may open with a credit or a quotation in another language.
        length = text.str.len_chars().cast(pl.Int64)
        parts = (text.str.slice(length * sixths // 6 - _PART // 2, _PART) for sixths in (1, 3, 5))
        text = pl.when(length > 3 * _PART).then(pl.concat_str(parts, separator=" ")).otherwise(text)
    used = draft.scan(_FILES[corpus][0]).with_row_index("row").filter(pl.col("set_aside").is_null())
    texts = used.select("row", text=text).collect(engine="streaming")
    texts = texts.with_columns(text=clean(texts["text"])).filter(pl.col("text") != "")
    unread = pl.concat(
        [texts.clear()]
        + [
            batch.filter(~judge.can_read(batch["text"].to_list()))
            for batch in texts.iter_slices(_AT_ONCE)
        ]
    )
    if unread.height == texts.height > 0:
        raise judge.language_error("Every text is")
    if unread.height:
        unread.select("row").write_parquet(draft.new_file(unjudged_texts(corpus)))


def unjudged_rows(study: StudyFolder, corpus: CorpusName) -> pl.Series:
    """A text that makes or denies a claim, as by an English passage or a code, was judged."""
    if not study.has(unjudged_texts(corpus)):
        return pl.Series("row", dtype=pl.UInt32)
    sided = study.scan(_FILES[corpus][1]).filter(pl.col("stance") != "neither").select("row")
    return study.scan(unjudged_texts(corpus)).join(sided, on="row", how="anti").collect()["row"]
