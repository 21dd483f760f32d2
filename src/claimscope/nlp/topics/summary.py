"""Everything that is reported of a topic model on a corpus."""

from dataclasses import dataclass
from typing import Any

import polars as pl


@dataclass(frozen=True, eq=False)
class TopicTables:
    """Each table is written to the file of its name. Topics are numbered from 1."""

    topics: pl.DataFrame
    """A row for each topic: its words, share, coherence and examples."""
    words: pl.DataFrame
    """Each topic's ranked terms, with their probabilities or loadings."""
    documents: pl.DataFrame
    """A row for each input row, with a column ``topic_N`` for each topic."""
    shares: pl.DataFrame | None
    """Mean shares by group and period, with 95% intervals."""
    trace: pl.DataFrame | None
    """The log likelihood, or its lower bound, by iteration."""
    comparison: pl.DataFrame | None
    """Perplexity and coherence at each number of topics that was tried."""
    record: dict[str, Any]
    """The settings, the input's account and the overall scores."""
