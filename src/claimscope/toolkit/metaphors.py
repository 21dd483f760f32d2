"""Metaphor scores for each mention of a group, compared between groups and over time."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from claimscope.corpus.layout import free_name
from claimscope.corpus.options import ReadOptions, Source
from claimscope.corpus.reader import read_corpus
from claimscope.corpus.writers import check_output, write_table
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.framing.mentions import find_mentions, mention_pattern
from claimscope.nlp.framing.metaphor_scores import MetaphorScorer
from claimscope.nlp.framing.options import ComparisonOptions, MetaphorOptions
from claimscope.options import with_options
from claimscope.toolkit.metaphors_tables import Comparisons, unit_column

SIDE_TABLES = ("top", "groups", "periods", "trends")


@dataclass(frozen=True, eq=False)
class Metaphors:
    """``mentions`` has a row per mention, and a probability for each of ``categories``.

    ``top`` lists each category's highest passages. ``groups``, ``periods`` and ``trends`` hold the
    permutation tests, which keep the texts of one ``unit`` together. ``unscored`` names the words
    that are not single tokens of the model.
    """

    mentions: pl.DataFrame
    categories: list[str]
    unscored: dict[str, list[str]]
    unit: str
    top: pl.DataFrame
    groups: pl.DataFrame
    periods: pl.DataFrame
    trends: pl.DataFrame

    def __repr__(self) -> str:
        return f"Metaphors: {len(self.mentions):,} mentions, for {', '.join(self.categories)}"


@with_options
def metaphors(
    source: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    chosen: MetaphorOptions,
    comparing: ComparisonOptions,
    reading: ReadOptions,
) -> Metaphors:
    """Mask each of the ``mentions``, and sum a language model's probabilities by category.

    ``output`` gets the mentions, and the other tables go beside it as ``NAME.top.csv`` and so on.
    """
    mentions = chosen.mentions
    paths = {} if output is None else _paths(Path(output))
    pattern = mention_pattern(mentions)
    corpus = read_corpus(source, reading)
    corpus.require_used()
    texts = corpus.used
    found = find_mentions(texts["text"], pattern)
    if found.is_empty():
        raise ClaimscopeError(
            f"None of the {len(texts):,} texts mentions the group. {option('mentions')} matches "
            "whole words; end one with * to match any ending."
        )
    about = texts.drop("text", "copy_of", "set_aside")[found["row"]]
    unit = unit_column(about, comparing.unit, corpus.account["columns"])
    scorer = MetaphorScorer(chosen.categories, chosen.model, control=True)
    scores = scorer.score(found).drop("row")
    taken = {*scores.columns, *about.columns}
    own = {name: free_name(name, taken) for name in about.columns if name in scores.columns}
    table = pl.concat([about.select("id"), scores, about.drop("id").rename(own)], how="horizontal")

    # Retweets and syndicated copies are one piece of evidence, and ids may repeat.
    stories = texts["copy_of"].fill_null(corpus.table["set_aside"].is_null().arg_true())
    units = stories[found["row"]].cast(pl.String)
    if unit != "id":
        units = about[unit].cast(pl.String).fill_null(units)
    tests = Comparisons(table, scorer.categories, units, comparing)
    tables = (tests.top(), tests.groups(), tests.periods(), tests.trends())
    result = Metaphors(table, scorer.categories, scorer.unscored, unit, *tables)
    for name, path in paths.items():
        write_table(getattr(result, name), path)
    return result


def _paths(output: Path) -> dict[str, Path]:
    extension = check_output(output)
    stem = output.name[: -len(extension)]
    paths = {name: output.with_name(f"{stem}.{name}{extension}") for name in SIDE_TABLES}
    for path in paths.values():
        check_output(path)
    return {"mentions": output, **paths}
