"""The speaker of each passage that agrees or disagrees with a claim."""

from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimscope import __version__
from claimscope.cache.store import Positions, RowStore, text_keys
from claimscope.corpus.language import detect_languages
from claimscope.matching.stance import Judge
from claimscope.nlp.relations.speakers import VOICES, Article, credits
from claimscope.nlp.syntax.sentence import Sentence
from claimscope.nlp.text.cleaning import clean
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import ARTICLES, SPEAKER_CACHE, SPEAKER_COLUMNS, TRACED_CLAIMS

_SHARD_SENTENCES = 4096


def _parse(sentences: list[str]) -> list[Sentence]:
    from claimscope.nlp.syntax.model import load_syntax_model
    from claimscope.nlp.syntax.splitting import split_words

    return load_syntax_model().annotate(split_words(sentences))


class SpeakerFinder:
    """Each sentence's credit is kept in the study's cache, so none is parsed for it twice."""

    def __init__(self, study: StudyFolder, judge: Callable[[], Judge]) -> None:
        self._study, self._judge = study, cache(judge)
        claims = (
            study.scan(TRACED_CLAIMS)
            .select("claim_id", "counted")
            .collect()
            .explode("counted", empty_as_null=False)
        )
        self._wordings = claims.select("claim_id", wording=clean(claims["counted"]))
        folder = study.cache / SPEAKER_CACHE / __version__  # The rules and weights ship with it.
        self._store = RowStore(folder, _SHARD_SENTENCES, "Finding speakers", "sentences")

    def columns(self, matches: pl.DataFrame) -> pl.DataFrame:
        """``SPEAKER_COLUMNS`` for each match; null unless it takes a side and is in English."""
        numbered = matches.with_row_index("match")
        sided = numbered.filter(pl.col("stance").is_in(["agree", "disagree"]))
        english = [code in ("en", None) for code in detect_languages(sided["passage"])]
        sided = sided.filter(pl.Series(english, dtype=pl.Boolean))
        if sided.is_empty():
            return matches.with_columns(
                pl.lit(None, pl.String).alias(name) for name in SPEAKER_COLUMNS
            ).select(SPEAKER_COLUMNS)
        chosen = self._deciding(sided.join(self._sentences(sided), on="match"))
        found = numbered.select("match").join(chosen, on="match", how="left", maintain_order="left")
        return found.select(SPEAKER_COLUMNS)

    def _sentences(self, matches: pl.DataFrame) -> pl.DataFrame:
        """A row for each sentence of each match, with who says it."""
        first, last = matches.select(first=pl.col("row").min(), last=pl.col("row").max()).row(0)
        table = self._study.scan(ARTICLES).select("text").slice(first, last - first + 1)
        texts = table.with_row_index("row", first).filter(
            pl.col("row").is_in(matches["row"].implode())
        )
        articles = {row: Article(text) for row, text in texts.collect().iter_rows()}
        hashes = dict(zip(articles, text_keys(a.text for a in articles.values()), strict=True))
        wanted = [
            (match, row, number)
            for match, row, start, end in matches.select("match", "row", "start", "end").rows()
            for number in range(
                articles[row].sentence_at(start), articles[row].sentence_at(end - 1) + 1
            )
        ]

        def compute(positions: Positions) -> NDArray[np.int32]:
            asked = [(articles[wanted[at][1]], wanted[at][2]) for at in positions.tolist()]
            rows = [
                (VOICES.index(voice), *(speaker or (0, 0)), *(verb or (0, 0)))
                for voice, speaker, verb in credits(asked, _parse)
            ]
            return np.array(rows, np.int32)

        keys = text_keys(f"{hashes[row]} {articles[row].sentences[n]}" for _, row, n in wanted)
        rows = []
        for (match, row, number), stored in zip(
            wanted, self._store.get(keys, compute), strict=True
        ):
            article, (voice, *offsets) = articles[row], stored.tolist()
            spans = article.sentences[number], offsets[:2], offsets[2:]
            words = (" ".join(article.text[start:end].split()) or None for start, end in spans)
            rows.append((match, VOICES[voice], *words))
        names = ("voice", "sentence", "speaker", "speaker_verb")
        return pl.DataFrame(
            rows, {"match": pl.UInt32} | dict.fromkeys(names, pl.String), orient="row"
        )

    def _deciding(self, sentences: pl.DataFrame) -> pl.DataFrame:
        """Where a passage has several voices, the sentence most on the passage's side decides.

        "Campaigners say it is unsafe. That is nonsense." disagrees in the paper's own voice.
        """
        is_mixed = pl.struct("voice", "speaker").n_unique().over("match") > 1
        mixed = sentences.filter(is_mixed)
        # Any of a claim's wordings may be the one that the passage makes.
        mixed = mixed.join(self._wordings, on="claim_id", maintain_order="left_right")
        lean = np.zeros(mixed.height, np.float32)
        if mixed.height:
            claims = mixed["wording"].to_list()
            probabilities = self._judge().judge(claims, clean(mixed["sentence"]).to_list())
            lean = probabilities[:, 0] - probabilities[:, 1]
            lean *= np.where(mixed["stance"] == "agree", 1, -1)
        leaning = mixed[np.argsort(-lean, kind="stable")].drop("wording")
        ranked = pl.concat([sentences.filter(~is_mixed), leaning])
        return ranked.unique("match", keep="first", maintain_order=True)
