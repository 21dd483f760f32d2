"""Treebank sentences dressed as posts, as no treebank here has handles, hashtags or emoji.

What is added is labelled by rule, after Tweebank (Liu et al. 2018) and EWT's emoticons.
"""

import random
from collections.abc import Sequence

from claimscope.nlp.syntax.sentence import ROOT, Sentence

_EMOJI = "🌍🔥👇😂🙏💚👉✅🚨➡"
# A word, its Penn and universal tags, and its relation to the sentence's root.
_Added = tuple[str, str, str, str]
_HANDLE: _Added = ("@name", "NNP", "PROPN", "vocative")
_LINK: _Added = ("https://example.org", "ADD", "PROPN", "list")


def as_posts(sentences: Sequence[Sentence]) -> list[Sentence]:
    chance = random.Random(0)
    nouns = [
        word
        for sentence in sentences
        for word, tag in zip(sentence.words, sentence.tags, strict=True)
        if tag in ("NN", "NNS") and word.isalpha() and word.islower()
    ]
    chosen = (s for s in sentences if 3 <= len(s.words) <= 22 and s.entity_tags)
    return [_as_post(sentence, nouns, chance) for sentence in chosen]


def _as_post(sentence: Sentence, nouns: list[str], chance: random.Random) -> Sentence:
    def hashtag() -> _Added:
        words = chance.sample(nouns, chance.choice([1, 2, 2, 3]))
        recase = chance.choice([str.title, str.title, str.lower])
        return "#" + "".join(map(recase, words)), "NNP", "PROPN", "discourse"

    def emoji() -> _Added:
        return chance.choice(_EMOJI), "NFP", "SYM", "discourse"

    words, names = list(sentence.words), list(sentence.entity_tags)
    alone = {name.start: name.type for name in sentence.entities if name.end - name.start == 1}
    for place, tag in enumerate(sentence.tags):
        if alone.get(place) in ("per", "org") and chance.random() < 0.7:
            words[place], names[place] = _HANDLE[0], "O"
        elif tag.startswith("NN") and words[place].isalpha() and chance.random() < 0.1:
            words[place] = f"#{words[place]}"
    retweet = [("RT", "NN", "NOUN", "discourse"), _HANDLE, (":", ":", "PUNCT", "punct")]
    before = chance.choice([[], [], [], retweet, [_HANDLE], [_HANDLE, _HANDLE], [emoji()]])
    after = [chance.choice([hashtag, hashtag, emoji])() for _ in range(chance.randrange(3))]
    after += [_LINK] * (chance.random() < 0.4)
    root = sentence.heads.index(ROOT) + len(before)
    heads = [head if head == ROOT else head + len(before) for head in sentence.heads]
    own = zip(words, sentence.tags, sentence.universal_tags, sentence.labels, strict=True)
    columns = [list(column) for column in zip(*before, *own, *after, strict=True)]
    post = Sentence.of_words(columns[0])
    post.tags, post.universal_tags, post.labels = columns[1:]
    post.heads = [root] * len(before) + heads + [root] * len(after)
    post.entity_tags = ["O"] * len(before) + names + ["O"] * len(after)
    return post
