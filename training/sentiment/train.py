"""Train the default sentiment models. It needs the torch extra, and ten minutes on one core.

python -m training.sentiment.train DATA src/claimscope/nlp/framing/weights/sentiment.safetensors
"""

import sys
import zlib
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import save_file

from claimscope.encoders.loading import load_encoder
from claimscope.encoders.names import DEFAULT_ENCODER
from claimscope.nlp.framing.name_masking import mask_names
from claimscope.transformer.hub import ModelFiles
from training.sentiment import sources
from training.sentiment.teacher import blended_targets, review_logits
from training.sentiment.written import written_sentences


def labelled_examples(data: Path, ordinary: set[str]) -> pl.DataFrame:
    """``text`` with its names masked, ``target`` from -1 to 1, and ``kind``."""

    def masked(table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(text=pl.Series([mask_names(t, ordinary) for t in table["text"]]))

    ratings = pl.read_csv(sources.HERE / "ratings.csv").select("key", target=pl.col("rating") / 4)
    pool = masked(sources.sentence_pool(data)).join(ratings, "key", "left", maintain_order="left")
    tweets, lexicon = masked(sources.rated_tweets(data)), sources.hu_liu(data)
    words = pl.DataFrame({"text": list(lexicon), "target": list(lexicon.values()), "kind": "word"})
    words = words.with_columns(pl.col("target") / 2)
    encoder, texts = load_encoder(), pool["text"].to_list()
    others = pl.concat([tweets, words.gather_every(4)])
    targets = blended_targets(
        pool,
        encoder.encode(texts),
        review_logits(texts),
        (encoder.encode(others["text"].to_list()), others["target"].to_numpy().astype("f4")),
        lexicon,
    )
    # Rated sentences count twice, as their labels are better than the blend's.
    parts = [pool.with_columns(target=targets), pool.drop_nulls("target"), tweets, words]
    return pl.concat([*parts, masked(written_sentences())], how="diagonal_relaxed")


def save(tensors: dict[str, np.ndarray], ordinary: list[str], data: Path, out: Path) -> None:
    """Adds the word model and the list of ordinary words to the sentence model's tensors."""
    from claimscope.encoders.word_vectors import load_word_vectors
    from claimscope.nlp.framing.word_sentiment import fit_word_model

    by_word = fit_word_model(load_word_vectors(), sources.hu_liu(data))
    stored = {name: np.ascontiguousarray(array, np.float16) for name, array in tensors.items()}
    stored["words.weight"], stored["words.bias"] = by_word.linear
    stored["ordinary_words"] = np.frombuffer(zlib.compress(" ".join(ordinary).encode(), 9), "u1")
    base = ModelFiles(DEFAULT_ENCODER)
    save_file(stored, out, {"format_version": "1", "base": f"{base.name}@{base.revision}"})


def train(data: Path, out: Path) -> None:
    from training.sentiment.student import fit_student

    ordinary = sources.ordinary_words(data)
    examples = labelled_examples(data, set(ordinary))
    save(fit_student(ModelFiles(DEFAULT_ENCODER), examples), ordinary, data, out)


if __name__ == "__main__":
    train(*map(Path, sys.argv[1:]))
