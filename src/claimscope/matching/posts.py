"""A table of posts as distinct texts, which the matcher takes as one passage each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from claimscope.cache.store import Keys, Positions, text_keys
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.sample import Sample
from claimscope.encoders.similarity import Indices, Numbers, directions
from claimscope.matching.texts import MOST_NUMBERS, Background, most_held
from claimscope.nlp.text.cleaning import clean
from claimscope.progress import task
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import POSTS

NO_WORDS = "no words"
_TEXTS_AT_ONCE = 20_000


class Posts:
    """A table of posts as its distinct cleaned texts, sorted so that row order cannot matter."""

    def __init__(self, table: pl.DataFrame) -> None:
        cleaned = clean(table["text"])
        wordless = ~cleaned.str.contains(r"[\p{L}\p{N}]")
        self.rows = table.select(
            "id",
            original="text",
            text=cleaned,
            set_aside=pl.col("set_aside").fill_null(pl.when(wordless).then(pl.lit(NO_WORDS))),
        )
        used = self.rows.filter(pl.col("set_aside").is_null())
        distinct = used.group_by("text").agg(pl.len(), pl.col("original").min()).sort("text")
        self.distinct, self._originals = distinct["text"], distinct["original"]
        self.texts: list[str] = self.distinct.to_list()
        self.weights: Numbers = distinct["len"].to_numpy().astype(np.float64)
        self.cut = np.zeros(len(self.texts), bool)  # Too long for the encoder, once embedded.

    @cached_property
    def keys(self) -> Keys:
        return text_keys(self.texts)

    @cached_property
    def positions(self) -> pl.DataFrame:
        """Each post's ``row`` and ``id``, and its text's ``position``: null if it is set aside."""
        used = pl.when(pl.col("set_aside").is_null()).then("text")
        numbered = self.distinct.to_frame().with_row_index("position")
        posts = self.rows.select("id", text=used).with_row_index("row")
        return posts.join(numbered, on="text", how="left", maintain_order="left").drop("text")

    def vectors(self, rows: Indices, encoder: VectorCache) -> Vectors:
        vectors, self.cut[rows] = encoder.by_key(
            self.keys[rows], lambda wanted: [self.texts[row] for row in rows[wanted].tolist()]
        )
        return vectors

    def sample(self, rows: Indices, encoder: VectorCache) -> Sample:
        texts, originals = (
            each.gather(rows).to_list() for each in (self.distinct, self._originals)
        )
        return Sample(texts, originals, directions(self.vectors(rows, encoder)), self.weights[rows])


@dataclass(frozen=True)
class PostBatch:
    """The distinct texts at ``rows``."""

    posts: Posts
    encoder: VectorCache
    rows: Indices

    @property
    def passages(self) -> pl.DataFrame:
        table = pl.DataFrame({"row": self.rows, "key": self.posts.keys[self.rows]})
        return table.with_columns(first_sentence=0, last_sentence=0)

    def vectors(self) -> tuple[Vectors, int]:
        return self.posts.vectors(self.rows, self.encoder), int(self.posts.cut[self.rows].sum())

    def texts(self, positions: Positions | slice = slice(None)) -> list[str]:
        return [self.posts.texts[row] for row in self.rows[positions].tolist()]

    def headlines(self, positions: Positions) -> list[str | None]:
        return [None] * len(positions)


@dataclass(frozen=True)
class PostTexts:
    """The distinct posts, as the matcher's ``Texts``."""

    posts: Posts
    encoder: VectorCache

    @cached_property
    def background(self) -> Background:
        return Background(self)

    def keys(self) -> Keys:
        return self.posts.keys

    def batches(self, activity: str, claims: int = 0) -> Iterator[PostBatch]:
        """A batch's vectors fit in a little memory, as do their products with so many claims."""
        count = len(self.posts.texts)
        step = min(_TEXTS_AT_ONCE, most_held(self), MOST_NUMBERS // max(claims, 1))
        with task(activity, count, "posts") as advance:
            for start in range(0, count, step):
                batch = self.at(np.arange(start, min(count, start + step)))
                yield batch
                advance(len(batch.rows))

    def at(self, ascending: Positions) -> PostBatch:
        return PostBatch(self.posts, self.encoder, ascending)


def study_posts(study: StudyFolder) -> Posts:
    return Posts(study.scan(POSTS).select("id", "text", "set_aside").collect())
