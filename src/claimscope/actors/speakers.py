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
from claimscope.nlp.text.stop_words import STOP_WORDS
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import ARTICLES, SPEAKER_CACHE, SPEAKER_COLUMNS, TRACED_CLAIMS

_SHARD_SENTENCES = 4096


def _parse(sentences: list[str]) -> list[Sentence]:
    from claimscope.nlp.syntax.model import load_syntax_model
    from claimscope.nlp.syntax.splitting import split_words

    return load_syntax_model().annotate(split_words(sentences))


def _stems(texts: pl.Series) -> pl.Series:
    """Each text's distinct words, cut to five letters, without the stop words."""
    word = pl.element()
    stems = word.filter(~word.is_in(list(STOP_WORDS))).str.head(5).unique()
    return texts.str.to_lowercase().str.extract_all(r"\w+").list.eval(stems)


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
        claims = claims.select("claim_id", wording=clean(claims["counted"]))
        self._wordings = claims.with_columns(stems=_stems(claims["wording"]))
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
        mixed = mixed.join(self._closest_wordings(mixed), on="match", maintain_order="left")
        lean = np.zeros(mixed.height, np.float32)
        if mixed.height:
            claims = mixed["wording"].to_list()
            probabilities = self._judge().judge(claims, clean(mixed["sentence"]).to_list())
            lean = probabilities[:, 0] - probabilities[:, 1]
            lean *= np.where(mixed["stance"] == "agree", 1, -1)
        leaning = mixed[np.argsort(-lean, kind="stable")].drop("wording")
        ranked = pl.concat([sentences.filter(~is_mixed), leaning])
        return ranked.unique("match", keep="first", maintain_order=True)

    def _closest_wordings(self, matches: pl.DataFrame) -> pl.DataFrame:
        """For each ``match``, the ``wording`` of its claim with which it shares the most words."""
        passages = matches.select("match", "claim_id", "passage").unique("match")
        passages = passages.with_columns(passage=_stems(passages["passage"]))
        pairs = passages.join(self._wordings, on="claim_id", maintain_order="left_right")
        stems = pl.col("stems").list
        shared = stems.set_intersection("passage").list.len() / stems.len().clip(1).sqrt()
        return pairs.group_by("match").agg(pl.col("wording").get(shared.arg_max()))
