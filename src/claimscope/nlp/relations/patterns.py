"""Learning a relation from a few pairs, after Snowball (Agichtein and Gravano 2000)."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import polars as pl

from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.relations.context import AFFIRMS
from claimscope.nlp.relations.verbs import stem
from claimscope.nlp.text.stop_words import word_set

_ROUNDS = 3
_SURE = 0.6  # A pair this likely becomes a seed for the next round.
_LEAST = 0.2
_UNTELLING = word_set("""
    a an the is are was were be been being am s has have had do does did also now then
    not n t never
""")
_PLACES = {"gpe": "place", "loc": "place", "fac": "place"}

Key = tuple[str, str]


def by_seeds(found: pl.DataFrame, seeds: Iterable[Key]) -> pl.DataFrame:
    """The rows of pairs that match a learned pattern, with its confidence and the pair's.

    A pattern is a relation's stems with the types on either side. Its confidence is
    ``right / (right + wrong + log(1 + new) / 4 + 1 / 2)``, where it joins ``right`` known pairs
    and ``new`` others, and gives ``wrong`` known first members another partner. A pair's
    confidence is the probability that one of its patterns is right. What is negated, denied or
    conditional teaches nothing.
    """
    given = {(_key(first), _key(second)) for first, second in seeds}
    table = _both_ways(found)
    is_evidence = (
        ~pl.col("negated")
        & pl.col("condition").is_null()
        & (pl.col("source_stance").fill_null(AFFIRMS) == AFFIRMS)
    )
    joined: dict[str, set[Key]] = defaultdict(set)
    for pattern, *pair in table.filter(is_evidence).select("shape", "one", "other").iter_rows():
        joined[pattern].add((pair[0], pair[1]))

    known = dict.fromkeys(given, 1.0)
    for _ in range(_ROUNDS):
        patterns = _score_patterns(joined, known)
        doubts: dict[Key, float] = defaultdict(lambda: 1.0)
        for pattern in sorted(patterns):
            for key in joined[pattern]:
                doubts[key] *= 1 - patterns[pattern]
        likely = {key: 1 - doubt for key, doubt in doubts.items()} | dict.fromkeys(given, 1.0)
        known = {key: probability for key, probability in likely.items() if probability >= _SURE}
    if not patterns:
        raise ClaimscopeError(
            "No statement joins a seed pair in a way that sets it apart from other pairs. Spell "
            f"the pairs as the texts do, or add more; relations with {option('entities', True)} "
            "lists those there are."
        )
    table = table.filter(pl.col("shape").is_in(list(patterns)))
    keys = table.select("one", "other").rows()
    return (
        table.with_columns(
            pattern_confidence=pl.col("shape")
            .replace_strict(patterns, return_dtype=pl.Float64)
            .round(3),
            pair_confidence=pl.Series(
                [likely.get(key, 0.0) for key in keys], dtype=pl.Float64
            ).round(3),
            seed=pl.Series([key in given for key in keys], dtype=pl.Boolean),
            pattern=pl.col("pattern").first().over("shape"),
        )
        .sort("pair_confidence", "pattern_confidence", descending=True, maintain_order=True)
        .drop("shape", "one", "other")
    )


def _score_patterns(joined: dict[str, set[Key]], known: dict[Key, float]) -> dict[str, float]:
    firsts, scores = {first for first, _ in known}, {}
    for pattern, keys in joined.items():
        if right := sum(sorted(known[key] for key in keys if key in known)):
            others = [key for key in keys if key not in known]
            wrong = len({first for first, _ in others} & firsts)
            scores[pattern] = right / (right + wrong + math.log1p(len(others)) / 4 + 0.5)
    return {pattern: score for pattern, score in scores.items() if score >= _LEAST}


def _both_ways(found: pl.DataFrame) -> pl.DataFrame:
    """Each row twice, since "X bought Y" and "Y was bought by X" both relate X to Y."""
    wording, key = cache(_wording), cache(_key)
    table = found.with_columns(
        stems=pl.Series(map(wording, found["relation"]), dtype=pl.String),
        **{
            f"{side}_key": pl.Series(map(key, found[side]), dtype=pl.String)
            for side in ("subject", "object")
        },
    )
    types = [
        pl.col(f"{side}_type").replace(_PLACES).fill_null("") for side in ("subject", "object")
    ]
    ways = [
        table.with_columns(
            first=first,
            second=second,
            one=f"{first}_key",
            other=f"{second}_key",
            pattern=pl.format(form, "relation"),
            shape=pl.concat_str(pl.format(form, "stems"), *types, separator="|"),
        )
        for first, second, form in (
            ("subject", "object", "X {} Y"),
            ("object", "subject", "Y {} X"),
        )
    ]
    return pl.concat(ways).drop("stems", "subject_key", "object_key")


def _wording(relation: str) -> str:
    words = re.findall(r"\w+", relation.lower().replace("n't", "").replace("n’t", ""))
    return " ".join(stem(word) for word in words if word not in _UNTELLING)


def _key(name: str) -> str:
    return " ".join(re.findall(r"\w+", name.casefold().replace(".", ""))).removeprefix("the ")
