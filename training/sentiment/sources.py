"""The lexicon, the rated texts, the unlabelled sentences and the list of ordinary words."""

import re
import zlib
from pathlib import Path

import polars as pl

from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.sentences import sentence_spans

HERE = Path(__file__).parent / "data"
_ARTS = ["film", "tv-and-radio", "stage", "music", "books", "food", "games"]
_UNLABELLED = {"review": 11_000, "opinion": 8_000, "news": 3_500, "post": 1_500}
_WHOLE_SENTENCE = re.compile(r"[\"“‘]?[A-Z][^•|]{20,190}[.!?][\"”’]?")
# Always capitalised, but a reader takes the tone from them.
_NOT_NAMES = (
    "holocaust nazi nazis ebola covid alzheimer ptsd rip omg wtf lmfao lol yay woohoo ok god"
)


def hu_liu(data: Path) -> dict[str, float]:
    """+1 or -1 for each word that is in only one of the lists."""
    sides = [
        set(re.findall(r"(?m)^[^;\s]\S*", (data / f"sentiment/hu_liu/{name}").read_text("latin-1")))
        for name in ("positive-words.txt", "negative-words.txt")
    ]
    return {word: 1.0 if word in sides[0] else -1.0 for word in sorted(sides[0] ^ sides[1])}


def rated_tweets(data: Path) -> pl.DataFrame:
    table = pl.read_csv(
        data / "sentiment/vader_tweets.tsv",
        separator="\t",
        quote_char=None,
        has_header=False,
        new_columns=["id", "rating", "text"],
    )
    return pl.DataFrame({"text": clean(table["text"]), "target": table["rating"] / 4}).with_columns(
        kind=pl.lit("tweet")
    )


def sentence_pool(data: Path) -> pl.DataFrame:
    """``kind``, ``key`` and ``text`` of Guardian sentences and of posts by members of Congress.

    The key is the text's CRC-32, and the lowest keys of each kind are taken.
    """
    section = pl.col("section")
    articles = pl.read_parquet(data / "news/guardian.parquet")
    sources = {
        "review": articles.filter(section.is_in(_ARTS) & pl.col("title").str.contains("review")),
        "opinion": articles.filter(section == "commentisfree").gather_every(2),
        "news": articles.filter(~section.is_in([*_ARTS, "commentisfree"])).gather_every(20),
    }
    texts = {kind: _sentences(table["text"]) for kind, table in sources.items()}
    posts = pl.read_parquet(data / "posts/us_congress.parquet")["text"].gather_every(150)
    texts["post"] = [post for post in clean(posts) if 30 < len(post) < 220]
    rows = [
        (kind, key, text)
        for kind, found in texts.items()
        for key, text in sorted({zlib.crc32(t.encode()): t for t in found}.items())[
            : _UNLABELLED[kind]
        ]
    ]
    return pl.DataFrame(rows, ["kind", "key", "text"], orient="row").unique(
        "key", keep="first", maintain_order=True
    )


def _sentences(articles: pl.Series) -> list[str]:
    found = [
        text[start:end] for text in articles.drop_nulls() for start, end in sentence_spans(text)
    ]
    return [text for text in clean(pl.Series(found)) if _WHOLE_SENTENCE.fullmatch(text)]


def ordinary_words(data: Path) -> list[str]:
    """Words that are mostly in lower case inside a sentence, or that carry an opinion."""
    edited = pl.concat(
        pl.read_parquet(data / name)["text"]
        for name in ("news/guardian.parquet", "words/wikipedia.parquet")
    )
    # Posts capitalise anything, so they only add slang and stock openings such as "Congrats".
    slang = _case_counts(rated_tweets(data)["text"]).filter(pl.col("lower") > 0)["word"]
    counts = _case_counts(edited)
    lower, upper, word = pl.col("lower"), pl.col("upper"), pl.col("word")
    lexicon = hu_liu(data)
    names = set(counts.filter(upper > 10 * lower + 2)["word"])
    ordinary = set(counts.filter(lower >= 4, lower > upper)["word"])
    informal = set(slang) - set(counts.filter(upper > 2 * lower + 2).select(word).to_series())
    return sorted(ordinary | informal | (set(lexicon) - names) | set(_NOT_NAMES.split()))


def _case_counts(texts: pl.Series) -> pl.DataFrame:
    """How often each word, after a word in lower case, is in ``lower`` and ``upper`` case."""
    run, word = pl.col("text"), pl.col("word")
    runs = texts.to_frame("text").lazy().select(run.str.split(" ").explode())
    counts = runs.filter(run.shift(1).str.contains("^[a-z]+,?$")).group_by(run).len()
    spelt = run.str.replace_all("’", "'").str.extract(r"^(\p{L}+(?:'\p{L}+)*)")
    is_lower = word == word.str.to_lowercase()
    return (
        counts.select("len", word=spelt.str.strip_suffix("'s"))
        .drop_nulls()
        .group_by(word.str.to_lowercase().alias("folded"))
        .agg(
            lower=pl.col("len").filter(is_lower).sum(), upper=pl.col("len").filter(~is_lower).sum()
        )
        .rename({"folded": "word"})
        .collect()
    )
