"""The default sentiment of texts: an adapted encoder that reads each sentence without its names."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from claimscope.corpus.language import detect_languages
from claimscope.errors import option
from claimscope.nlp.framing import shipped
from claimscope.nlp.framing.name_masking import WORD, mask_names
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.windows import windows
from claimscope.progress import log, task
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.devices import cached_models
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.runtime import Runtime
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tokenizer import ModelTokenizer

# The model learnt from whole posts, so a text of that length is not split.
_READ_WHOLE = 300
_MAX_TOKENS = 512
_PASSAGES_AT_ONCE = 2048
_WORD = re.compile(WORD)


class ScoreHead:
    """A linear function of the mean of a text's states."""

    first_token_only = False

    def __init__(self) -> None:
        self._score = shipped.linear("score")

    def pool(self, states: Floats) -> Floats:
        return self._score(states.mean(axis=0))

    def finish(self, rows: Floats) -> Floats:
        return rows.clip(-1, 1)

    def sample_inputs(self, texts: list[str]) -> list[str]:
        return [mask_names(text, shipped.ordinary_words()) for text in texts]

    def faithful(self, exact: Floats, quantized: Floats) -> bool:
        shifts = np.abs(exact - quantized)
        return bool(shifts.mean() <= 0.01 and shifts.max() <= 0.06)


def text_sentiment(texts: Sequence[str]) -> Floats:
    """A score from -1 to 1 for each text; NaN if it is empty or clearly not English.

    A long text gets the mean of its sentences' scores, weighted by their lengths.
    """
    given = pl.Series(texts, dtype=pl.String).fill_null("")
    distinct = given.unique(maintain_order=True)
    passages = _passages(distinct)
    scored = passages["passage"].unique(maintain_order=True)
    scores = pl.DataFrame([scored, pl.Series("score", _scores(scored))])
    length = pl.col("passage").str.len_chars()
    means = (
        passages.join(scores, "passage", maintain_order="left")
        .group_by("text")
        .agg((pl.col("score").cast(pl.Float64) * length).sum() / length.sum())
    )
    found = given.to_frame("text").join(means, "text", "left", maintain_order="left")
    return found["score"].cast(pl.Float32).to_numpy(writable=True)


def _passages(texts: pl.Series) -> pl.DataFrame:
    """Each readable ``text``, beside every ``passage`` of it as the model is to read it."""
    ordinary = shipped.ordinary_words()
    table = pl.DataFrame({"text": texts, "passage": clean(texts)})
    table = table.filter(~_is_foreign(table["passage"]))
    is_long = pl.col("passage").str.len_chars() > _READ_WHOLE
    long = table.filter(is_long)["text"]
    # Split before cleaning, which takes out the line breaks that end headlines.
    sentences = windows(long.to_list(), 1)
    split = pl.DataFrame(
        {"text": long[sentences["document"]], "passage": clean(sentences["passage"])}
    )
    table = pl.concat([table.filter(~is_long), split])
    masked = pl.Series([mask_names(text, ordinary) for text in table["passage"]], dtype=pl.String)
    return table.with_columns(passage=masked).filter(pl.col("passage") != "")


def _is_foreign(texts: pl.Series) -> pl.Series:
    """Only texts with many unknown words are looked into, so that names alone never count."""
    ordinary = shipped.ordinary_words()

    def doubtful(text: str) -> bool:
        words = [word for word in _WORD.findall(text[:400]) if not word[0].isupper()]
        return 3 * sum(word not in ordinary for word in words) > len(words)

    rows = [row for row, text in enumerate(texts) if doubtful(text)]
    languages = zip(rows, detect_languages(texts[rows]) if rows else [], strict=True)
    foreign = np.zeros(len(texts), bool)
    foreign[[row for row, language in languages if language not in (None, "en")]] = True
    if foreign.any():
        log.warning(
            "%s texts are not in English, and get no sentiment. For another language, give a "
            "%s in it, and %s such as paraphrase-multilingual-MiniLM-L12-v2.",
            f"{foreign.sum():,}",
            option("lexicon"),
            option("vectors"),
        )
    return pl.Series(foreign)


def _scores(passages: pl.Series) -> Floats:
    scores = np.zeros(len(passages), np.float32)
    with task("Scoring", len(passages), "passages") as advance:
        for start in range(0, len(passages), _PASSAGES_AT_ONCE):
            part = passages[start : start + _PASSAGES_AT_ONCE].to_list()
            scores[start : start + len(part)] = _runtime().run(part)[0][:, 0]
            advance(len(part))
    return scores


@cached_models(1)
def _runtime() -> Runtime:
    files = ModelFiles(shipped.base_model())
    return Runtime(
        Checkpoint(files, shipped.WEIGHTS), ModelTokenizer(files, _MAX_TOKENS), ScoreHead()
    )
