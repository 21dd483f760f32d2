"""Metaphor scores for a study's matches."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from claimscope.enrichment.options import EnrichSettings
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.framing.mentions import find_mentions, mention_pattern
from claimscope.nlp.framing.options import DEFAULT_MASKED_MODEL
from claimscope.nlp.framing.word_lists import distinct_words, labelled_lists
from claimscope.study.schema import MENTIONS, METAPHOR_PREFIX, MetaphorRecord


class MatchMetaphors:
    def __init__(self, record: MetaphorRecord, model: Any) -> None:
        from claimscope.nlp.framing.metaphor_scores import MetaphorScorer

        self.record = record
        self._scorer = MetaphorScorer(record["categories"], model)

    def columns(self, matches: pl.DataFrame) -> pl.DataFrame:
        """The number of mentions in each passage, and their mean probability in each category."""
        scores = self._scorer.score(find_mentions(matches["passage"], self.record["pattern"]))
        means = scores.group_by("row").agg(
            pl.len().alias(MENTIONS),
            *(
                pl.col(name).mean().alias(METAPHOR_PREFIX + name)
                for name in self._scorer.categories
            ),
        )
        rows = pl.DataFrame({"row": pl.int_range(matches.height, dtype=pl.UInt32, eager=True)})
        found = rows.join(means, on="row", how="left", maintain_order="left")
        return found.drop("row").with_columns(pl.col(MENTIONS).fill_null(0))


def held_mentions(mentions: Any) -> dict[str, str] | str:
    """The terms, or a file of them, as a study holds them: their names and their pattern."""
    if isinstance(mentions, dict):
        return mentions
    if isinstance(mentions, str) and mentions.lower() == "none":
        return "none"
    terms: list[Any] = [mentions] if isinstance(mentions, str | os.PathLike) else list(mentions)
    names = ", ".join(distinct_words(Path(term).name for term in terms))
    return {"mentions": names, "pattern": mention_pattern(terms)}


def choose_metaphors(settings: EnrichSettings) -> MatchMetaphors | None:
    """The record holds word lists, never paths."""
    categories, model = settings.metaphor_categories, settings.metaphor_model
    if settings.mentions is None:
        if categories is not None or model is not None:
            raise ClaimscopeError(
                f"Metaphors need {option('mentions')}, the words that name the group."
            )
        return None
    if isinstance(mentions := held_mentions(settings.mentions), str):
        return None
    model = model or DEFAULT_MASKED_MODEL
    local = Path(model).expanduser().exists()
    record = MetaphorRecord(
        categories=None if categories is None else labelled_lists(categories, "category", "word"),
        model=Path(model).resolve().name if local else str(model),
        local=local,
        pattern=mentions["pattern"],
        mentions=mentions["mentions"],
    )
    return MatchMetaphors(record, model)
