"""A study's articles as passages with vectors, a batch of articles at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from claimscope.cache.store import Keys, Positions, text_keys
from claimscope.corpus.corpus import require_used
from claimscope.corpus.options import ReadOptions, Source
from claimscope.corpus.reader import spool
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.protocol import Vectors
from claimscope.matching.texts import Background, most_held
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.windows import windows
from claimscope.progress import task
from claimscope.study.corpora import Arrival
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.options import GrowthOptions
from claimscope.study.schema import ARTICLES, PASSAGES, InputRecord

_FEWEST_PASSAGES, _MOST_PASSAGES = 8192, 65_536  # In a batch.
_BATCH_ARTICLES = 512
_SAMPLED_ARTICLES = 5000


def read_news(
    draft: Draft, news: Source | None, reading: ReadOptions, growth: GrowthOptions, prefix: str = ""
) -> None:
    """When adding, ``news`` may be None: the study's articles are then only filtered again."""
    arrival = Arrival(draft, "news", growth)
    table = draft.new_file(ARTICLES)
    account = spool(news, reading, table, option_prefix=prefix, earlier=arrival.extended)
    require_used(account, "articles")
    arrival.check(draft.scan(ARTICLES), account)
    draft.manifest["news"] = cast(InputRecord, account)
    draft.remove(PASSAGES)


def cut_passages(draft: Draft, size: int) -> None:
    """Write where each window of the used articles lies, and the key of its vector."""
    if draft.manifest.get("passages") == {"window": size} and draft.has_whole(PASSAGES):
        return
    articles = draft.scan(ARTICLES).select("text", "set_aside")
    total = articles.select(pl.len()).collect().item()
    parts: list[Path] = []
    earlier = _as_last_cut(draft, size)
    with task("Splitting articles", total, "articles") as advance:
        for first in range(0, total, _BATCH_ARTICLES):
            batch = articles.slice(first, _BATCH_ARTICLES).with_row_index("row", first).collect()
            used = batch.filter(pl.col("set_aside").is_null())
            kept = [_still_holding(earlier, used, first)] if earlier else []
            used = used.join(kept[0], on="row", how="anti") if kept else used
            found = windows(used["text"].to_list(), size)
            cleaned = clean(found["passage"])
            part = found.select(
                pl.lit(used["row"].gather(found["document"])),
                pl.col("first_sentence", "last_sentence", "start", "end").cast(pl.UInt32),
                key=pl.Series(text_keys(cleaned)),
            )
            parts.append(draft.new_file(f"{PASSAGES}.{len(parts)}"))
            part = pl.concat([*kept, part.filter(cleaned != "")])
            part.sort("row", maintain_order=True).write_parquet(parts[-1])
            advance(batch.height)
    draft.join_parts(PASSAGES, parts)
    draft.manifest["passages"] = {"window": size}


def _as_last_cut(draft: Draft, size: int) -> StudyFolder | None:
    """The study without the draft's changes, if it has passages of this size."""
    study = draft.before()
    if study is None or study.manifest.get("passages") != {"window": size}:
        return None
    return study if study.has_whole(ARTICLES) and study.has_whole(PASSAGES) else None


def _still_holding(earlier: StudyFolder, used: pl.DataFrame, first: int) -> pl.DataFrame:
    """The earlier passages of those in a batch of articles that have the same row and text."""
    then = earlier.scan(ARTICLES).select("text").slice(first, _BATCH_ARTICLES)
    same = then.with_row_index("row", first).join(used.lazy(), on=["row", "text"]).select("row")
    near = earlier.scan(PASSAGES).filter(pl.col("row").is_between(first, first + _BATCH_ARTICLES))
    return near.join(same, on="row", how="semi", maintain_order="left").collect()


def article_sample(study: StudyFolder) -> list[str]:
    """Some of the used articles, whatever their order, to choose or fit an encoder by."""
    used = study.scan(ARTICLES).filter(pl.col("set_aside").is_null()).select("text")
    sample = used.bottom_k(_SAMPLED_ARTICLES, by=pl.col("text").hash()).collect(engine="streaming")
    return clean(sample["text"]).sort().to_list()


def passages_per_article(study: StudyFolder) -> pl.DataFrame:
    """``row`` and ``windows`` for each article that has any."""
    counts = study.scan(PASSAGES).group_by("row").len("windows")
    return counts.sort("row").collect(engine="streaming")


def with_text(passages: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    """Add each passage's article ``id`` and its ``passage``, as the article has it."""
    quoted = passages.with_columns(passage=_quoted(passages, articles))
    return quoted.join(articles.select("row", "id"), on="row", maintain_order="left")


def _quoted(passages: pl.DataFrame, articles: pl.DataFrame) -> pl.Series:
    held = dict(zip(articles["row"].to_list(), articles["text"].to_list(), strict=True))
    spans = zip(*(passages[name].to_list() for name in ("row", "start", "end")), strict=True)
    return pl.Series([held[row][start:end] for row, start, end in spans], dtype=pl.String)


@dataclass
class Batch:
    """The passages of some articles, in order."""

    study: StudyFolder
    encoder: VectorCache
    passages: pl.DataFrame
    _cleaned: dict[int, str] = field(default_factory=dict, init=False)

    @cached_property
    def articles(self) -> pl.DataFrame:
        first, last = self.passages["row"][0], self.passages["row"][-1]
        chosen = _with_headlines(self.study).select("id", "text", "headline")
        chosen = chosen.slice(first, last - first + 1)
        wanted = pl.col("row").is_in(self.passages["row"].unique().implode())
        return chosen.with_row_index("row", first).filter(wanted).collect(engine="streaming")

    def texts(self, positions: Positions | slice = slice(None)) -> list[str]:
        """What is embedded for the passages, or for some of them."""
        wanted = np.arange(self.passages.height)[positions].tolist()
        if new := sorted(set(wanted).difference(self._cleaned)):
            quoted = _quoted(self.passages[new], self.articles)
            self._cleaned.update(zip(new, clean(quoted).to_list(), strict=True))
        return [self._cleaned[position] for position in wanted]

    def headlines(self, positions: Positions) -> list[str | None]:
        at = self.articles["row"].search_sorted(self.passages["row"].gather(positions))
        return clean(self.articles["headline"]).gather(at).to_list()

    def vectors(self) -> tuple[Vectors, int]:
        """The passages' vectors, and how many were cut at the encoder's length limit."""
        vectors, cut = self.encoder.by_key(self.passages["key"].to_numpy(), self.texts)
        return vectors, int(cut.sum())


@dataclass(frozen=True)
class News:
    """The passages of a study's articles, as the matcher's ``Texts``."""

    study: StudyFolder
    encoder: VectorCache

    @cached_property
    def background(self) -> Background:
        return Background(self)

    @cached_property
    def passages(self) -> pl.DataFrame:
        """Held in memory, at 28 bytes each."""
        return self.study.scan(PASSAGES).collect().rechunk()

    def keys(self) -> Keys:
        passages = self.passages
        headlines = _with_headlines(self.study).select("headline").collect()["headline"]
        mixed_in = text_keys(f"headline {headline}" for headline in clean(headlines))
        return np.asarray(passages["key"].to_numpy() ^ mixed_in[passages["row"].to_numpy()])

    def batches(self, activity: str) -> Iterator[Batch]:
        rows, total, start = self.passages["row"], self.passages.height, 0
        # What a batch costs besides its passages favours large ones, as does a cluster.
        least = max(most_held(self) if total > _FEWEST_PASSAGES else 0, _FEWEST_PASSAGES)
        with task(activity, total, "passages") as advance:
            while start < total:
                size = min(max(least, 1024 * self.encoder.store.slots()), _MOST_PASSAGES)
                end = rows.search_sorted(rows[min(start + size, total) - 1], "right")
                yield Batch(self.study, self.encoder, self.passages[start:end])
                advance(end - start)
                start = end

    def at(self, ascending: Positions) -> Batch:
        return Batch(self.study, self.encoder, self.passages[ascending])


def _with_headlines(study: StudyFolder) -> pl.LazyFrame:
    articles = study.scan(ARTICLES)
    given = "headline" in articles.collect_schema()
    return articles if given else articles.with_columns(headline=pl.lit(None, pl.String))
