"""The training sentences, and how often each source is drawn."""

from dataclasses import replace
from pathlib import Path

from claimscope.nlp.syntax.sentence import Sentence
from training.syntax import corpora
from training.syntax.names import names_from_mentions, refine, teacher_names
from training.syntax.places import news_with_places
from training.syntax.posts import as_posts
from training.syntax.renaming import renamed

# The share of each source in one pass.
SHARES = {"ewt": 1.0, "gum": 0.9, "masc": 1.0, "btc": 0.25, "wnut": 0.45, "wikigold": 0.6}
SHARES |= {"posts": 0.1, "news": 0.35, "renamed": 0.22}


def training_sentences(data: Path, teacher: str) -> dict[str, list[Sentence]]:
    gum, mentions = zip(*corpora.gum(data), strict=True)
    tweets = [s for path in sorted(data.glob("entities/btc/*.gz")) for s in corpora.named(path)]
    sources = {
        "gum": list(gum),
        "ewt": corpora.ewt(data, "train"),
        "btc": [_joined(tweet) if number % 4 else tweet for number, tweet in enumerate(tweets)],
        "wnut": corpora.named(data / "entities/wnut17/train.conll.gz"),
        "wikigold": corpora.named(data / "entities/wikigold/wikigold.conll.txt.gz"),
    }
    named = [*gum, *(s for sentences in sources.values() for s in sentences if s.entity_tags)]
    taught = teacher_names(named, teacher)
    for sentence, found, names in zip(gum, mentions, taught, strict=False):
        sentence.entity_tags = names_from_mentions(sentence, found, names)
    refine(named, taught)
    return sources | {
        "masc": corpora.masc(data, "train"),
        "posts": as_posts(sources["ewt"]),
        "news": news_with_places(data, teacher),
        "renamed": renamed(sources["ewt"], named),
    }


def _joined(tweet: Sentence) -> Sentence:
    """BTC cuts the sign off handles and hashtags; claimscope does not."""
    words: list[str] = []
    tags: list[str] = []
    for word, tag in zip(tweet.words, tweet.entity_tags, strict=True):
        if words[-1:] in (["@"], ["#"]) and word[0].isalnum():
            words[-1] += word
            tags[-1] = tag if tags[-1] == "O" else tags[-1]
        else:
            words.append(word)
            tags.append(tag)
    return replace(Sentence.of_words(words), entity_tags=tags)
