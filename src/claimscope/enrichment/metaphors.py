"""Metaphor scores for a study's matches, and the record from which to score new ones alike."""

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


def choose_metaphors(
    given: EnrichSettings, earlier: MetaphorRecord | None
) -> MatchMetaphors | None:
    """The earlier choice as ``given`` changes it. The record holds word lists, never paths."""
    mentions, categories, model = given.mentions, given.metaphor_categories, given.metaphor_model
    if isinstance(mentions, str) and mentions.lower() == "none":
        return None
    if mentions is None and not earlier:
        if categories is not None or model is not None:
            raise ClaimscopeError(
                f"Metaphors need {option('mentions')}, the words that name the group."
            )
        return None
    record = (
        earlier.copy()
        if earlier
        else MetaphorRecord(
            categories=None, model=DEFAULT_MASKED_MODEL, local=False, pattern="", mentions=""
        )
    )
    if mentions is not None:
        terms = [mentions] if isinstance(mentions, str | os.PathLike) else list(mentions)
        record["pattern"] = mention_pattern(mentions)
        record["mentions"] = ", ".join(distinct_words(Path(term).name for term in terms))
    if categories is not None:
        record["categories"] = labelled_lists(categories, "category", "word")
    if model is not None:
        record["local"] = Path(model).expanduser().exists()
        record["model"] = Path(model).resolve().name if record["local"] else str(model)
    elif record["local"]:
        raise ClaimscopeError(
            f"This study scores metaphors with the model '{record['model']}', which it does not "
            f"hold. Give its path with {option('metaphor_model')}, or stop with "
            f"{option('mentions', 'none')}."
        )
    return MatchMetaphors(record, model or record["model"])
