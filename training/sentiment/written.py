"""Invented sentences: those in ``data/written.txt``, and plain and negated ones from patterns."""

import random

import polars as pl

from training.sentiment.sources import HERE

_SUBJECTS = (
    "The plan|The film|This policy|The food|The service|Her speech|The result|It|This|That"
    "|The new law|The book|Their answer|The hotel|The decision|His work|The deal|Our school"
)
# For each pattern, a rating from -4 to 4 with a favourable word and with an unfavourable one.
_ADJECTIVE_PATTERNS = {
    "{} is {}.": (2.2, -2.2),
    "{} was very {}.": (2.7, -2.7),
    "{} was really {}": (2.6, -2.6),
    "{} is slightly {}.": (1.1, -1.1),
    "{} is not {}.": (-1.7, 0.9),
    "{} isn't {}": (-1.7, 0.9),
    "{} was not {} at all.": (-2.2, 1.3),
    "{} wasn't very {}.": (-1.4, 0.6),
    "{} was never {}.": (-1.8, 1.0),
    "{} is far from {}.": (-1.8, 1.0),
    "{} is hardly {}.": (-1.4, 0.6),
    "{} is no longer {}.": (-1.7, 1.2),
}
_ADJECTIVES = (
    "good great helpful fair safe useful impressive pleasant enjoyable honest successful clever "
    "reliable effective beautiful funny interesting convincing satisfying nice excellent popular",
    "bad terrible awful unfair dangerous useless boring harmful dishonest stupid ugly cruel "
    "disappointing painful wrong horrible dull unpleasant poor weak corrupt",
)
_FEELING_PATTERNS = {
    "I {1} {0}.": (2.3, -2.3),
    "We really {1} {0}!": (2.8, -2.8),
    "I do not {1} {0}.": (-1.8, 0.7),
    "They don't {1} {0}": (-1.6, 0.7),
    "I didn't {1} {0} at all.": (-2.2, 1.0),
    "Nobody could {1} {0}.": (-1.8, 0.8),
}
_FEELINGS = ("love like enjoy trust admire recommend", "hate dislike regret fear resent despise")
_MOOD_PATTERNS = {
    "{} {}.": (2.4, -2.4),
    "{} not {}.": (-1.9, 0.9),
    "{} not {} about it": (-1.9, 0.9),
}
_MOODS = ("happy pleased proud hopeful satisfied excited", "sad angry worried upset afraid unhappy")
_PEOPLE = "I am|We are|She is|He was|Residents are|Alex is"
_FAMILIES = (
    (_ADJECTIVE_PATTERNS, _ADJECTIVES, _SUBJECTS, 600),
    (_FEELING_PATTERNS, _FEELINGS, "it|this|the plan|the film|this product|them|Alex", 200),
    (_MOOD_PATTERNS, _MOODS, _PEOPLE, 120),
)


def written_sentences() -> pl.DataFrame:
    lines = (HERE / "written.txt").read_text("utf-8").splitlines()
    rows = [(text, float(rating)) for rating, text in (line.split(" ", 1) for line in lines)]
    emoji = [row for row in rows if not row[0][0].isascii()]
    plain = [text for text, rating in rows if rating == 0 and text.isascii()]
    chance = random.Random(0)
    rows = 3 * rows + [
        (f"{chance.choice(plain)} {sign}", 0.7 * rating) for sign, rating in 3 * emoji
    ]
    for patterns, words, subjects, count in _FAMILIES:
        for _ in range(count):
            pattern, side = chance.choice(list(patterns)), chance.randrange(2)
            subject, word = chance.choice(subjects.split("|")), chance.choice(words[side].split())
            rows.append((pattern.format(subject, word), patterns[pattern][side]))
    table = pl.DataFrame(rows, {"text": pl.String, "target": pl.Float64}, orient="row")
    return table.with_columns(pl.col("target") / 4, kind=pl.lit("written"))
