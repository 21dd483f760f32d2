"""How readily a language model puts animals, cargo and the like where a text names a group.

The method is that of Card et al. 2022, "Computational analysis of 140 years of US political
speeches reveals more positive but increasingly polarized framing of immigration", PNAS 119(31).
"""

import os
from collections.abc import Sequence

import numpy as np
import polars as pl

from claimscope.corpus.columns import listed
from claimscope.corpus.language import detect_languages
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.framing.mentions import SCHEMA, find_mentions, mention_pattern
from claimscope.nlp.framing.options import DEFAULT_MASKED_MODEL, Lists, Mentions
from claimscope.nlp.framing.word_lists import labelled_lists, shipped_lists
from claimscope.progress import log, task
from claimscope.transformer.devices import cached_models
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.masked_words import MaskedWords

CONTROL = "control"
_GAPS_AT_ONCE = 512


class MetaphorScorer:
    """``unscored`` lists, by category, the words that are not single tokens of the model."""

    def __init__(
        self,
        categories: Lists | None = None,
        model: str | os.PathLike[str] | None = None,
        control: bool = False,
    ) -> None:
        lists = shipped_lists("metaphors")
        random_nouns = lists.pop(CONTROL)
        if categories is not None:
            lists = labelled_lists(categories, "category", "word")
        if taken := [name for name in lists if name in (*SCHEMA, "id", "date", "group")]:
            raise ClaimscopeError(f"A category cannot be called {listed(taken)}. Rename it.")
        files = ModelFiles(model or DEFAULT_MASKED_MODEL)
        self._only_english = files.name == DEFAULT_MASKED_MODEL
        self._model = _load(files)
        word_id = self._model.tokenizer.word_id
        if control and CONTROL not in lists:
            used = {word for words in lists.values() for word in words}
            if nouns := [n for n in random_nouns if n not in used and word_id(n) is not None]:
                lists[CONTROL] = nouns
        self._ids = {name: {word_id(word) for word in words} for name, words in lists.items()}
        self.unscored = {
            name: [word for word in words if word_id(word) is None]
            for name, words in lists.items()
            if None in self._ids[name]
        }
        self._report_unscored(files.name)

    @property
    def categories(self) -> list[str]:
        return list(self._ids)

    def score(self, found: pl.DataFrame) -> pl.DataFrame:
        """The rows of ``find_mentions``, with probabilities in place of the sides of the gap."""
        distinct = found.unique(["before", "after"], keep="first", maintain_order=True)
        if self._only_english:
            distinct = _english(distinct)
        gaps = distinct.select("before", "after")
        ids = [sorted(n for n in numbers if n is not None) for numbers in self._ids.values()]
        sums = [np.zeros((0, len(ids)), np.float32)]
        with task("Scoring", len(gaps), "mentions") as advance:
            for part in gaps.iter_slices(_GAPS_AT_ONCE):
                sums.append(self._model.summed(part.rows(), ids))
                advance(len(part))
        scores = gaps.hstack(pl.DataFrame(np.vstack(sums), self.categories, orient="row"))
        return found.join(scores, gaps.columns, "left", maintain_order="left").drop(gaps.columns)

    def _report_unscored(self, model: str) -> None:
        for name, words in self.unscored.items():
            if self._ids[name] == {None}:
                raise ClaimscopeError(
                    f"No word for {name} is a single token of {model}: {listed(words)}. Add "
                    f"commoner words, or choose another {option('model')}."
                )
        if self.unscored:
            lists = "; ".join(f"{name}: {listed(w, 100)}" for name, w in self.unscored.items())
            log.warning("Not single tokens of %s, so not scored. %s.", model, lists)


def mention_metaphors(
    texts: Sequence[str],
    mentions: Mentions,
    *,
    categories: Lists | None = None,
    model: str | os.PathLike[str] | None = None,
) -> pl.DataFrame:
    """``row``, ``start``, ``end``, ``mention``, ``passage``, then a probability per category."""
    found = find_mentions(texts, mention_pattern(mentions))
    return MetaphorScorer(categories, model).score(found)


@cached_models(1)
def _load(files: ModelFiles) -> MaskedWords:
    return MaskedWords(files)


def _english(found: pl.DataFrame) -> pl.DataFrame:
    languages = pl.Series(detect_languages(found["passage"]), dtype=pl.String)
    english = found.filter(languages.fill_null("en") == "en")
    if others := len(found) - len(english):
        problem = (
            f"{others:,} of {len(found):,} passages are not in English. For those, give your own "
            f"{option('categories')} and a {option('model')} such as "
            "google-bert/bert-base-multilingual-cased."
        )
        if english.is_empty():
            raise ClaimscopeError(problem)
        log.warning("%s Their scores are left empty.", problem)
    return english
