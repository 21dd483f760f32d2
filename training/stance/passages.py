"""Model-labelled pairs: real passages found by offset, and invented ones. See data/README.md."""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from claimscope.nlp.text.cleaning import clean

FOLDER = Path(__file__).parent / "data"
CORPORA = {"congress": "posts/us_congress.parquet", "guardian": "news/guardian.parquet"}
HOLD_OUT_EVERY = 8
TARGETS = {
    "agree": [0.96, 0.0, 0.04],
    "disagree": [0.0, 0.96, 0.04],
    "neither": [0.015, 0.015, 0.97],
    "partly agree": [0.3, 0.0, 0.7],
    "partly disagree": [0.0, 0.45, 0.55],
}
SHORT_POST = 130
# A post says more than the bare claim, so another passage repeats it less surely.
POST_TARGETS = {
    **{label: TARGETS[label] for label in ("disagree", "neither")},
    "agree": [0.75, 0.0, 0.25],
}


class Claim(NamedTuple):
    statement: str
    rewording: str
    opposite: str
    near_misses: str | None = None  # Other claims in the same mood, separated by "|".


class Example(NamedTuple):
    claim: Claim
    text: str
    label: str
    held_out: bool


def labelled_passages(data: Path, name: str) -> pl.DataFrame:
    """A table of labels from the data folder, with the `text` that its offsets point to."""
    parts = []
    for (corpus,), labels in pl.read_csv(FOLDER / name).group_by("corpus", maintain_order=True):
        whole = pl.read_parquet(data / CORPORA[corpus], columns=["text"])["text"]
        passages = whole[labels["row"]].str.slice(labels["start"], labels["end"] - labels["start"])
        parts.append(labels.with_columns(text=clean(passages)))
    return pl.concat(parts)


def real_examples(data: Path, name: str) -> list[Example]:
    claims = {row[0]: Claim(*row[1:]) for row in pl.read_csv(FOLDER / "claims.csv").iter_rows()}
    passages = labelled_passages(data, name).select("claim_id", "text", "label")
    return [
        Example(claims[claim_id], text, label, claim_id % HOLD_OUT_EVERY == 0)
        for claim_id, text, label in passages.iter_rows()
    ]


def written_examples(pattern: str = "written/*.txt") -> list[Example]:
    """Every invented passage against every claim of its group."""
    return [
        Example(claim, text, label, number % HOLD_OUT_EVERY == 0)
        for path in sorted(FOLDER.glob(pattern))
        for number, group in enumerate(f"\n{path.read_text('utf-8')}".split("\n# ")[1:], start=1)
        for claim, text, label in _group_examples(group.splitlines()[1:])
    ]


def _group_examples(lines: list[str]) -> Iterator[tuple[Claim, str, str]]:
    claims: dict[str, Claim] = {}
    sides: list[str] = []
    for line in lines:
        first, rest = line.split(" ", 1)
        if first == "sides":
            sides = rest.split()
        elif first.isalpha():
            claims[first] = Claim(*rest.split("|", 3))
        else:
            marks = {first}
            while rest[0] in "+-":
                mark, rest = rest.split(" ", 1)
                marks.add(mark)
            own_side = next((s for s in sides if any(f"+{key}" in marks for key in s)), None)
            for key, claim in claims.items():
                unmarked = "partly disagree" if own_side and key not in own_side else "neither"
                marked = "agree" if f"+{key}" in marks else "disagree"
                yield claim, rest, marked if {f"+{key}", f"-{key}"} & marks else unmarked


def worded_pairs(
    examples: list[Example], rng: random.Random, weights: tuple[int, int, int] = (4, 3, 3)
) -> pl.DataFrame:
    """Each example with one of its claim's three wordings. The opposite swaps the two sides."""
    rows = []
    for claim, text, label, _ in examples:
        agree, disagree, neither = TARGETS[label]
        (wording,) = rng.choices(claim[:3], weights)
        if wording == claim.opposite:
            agree, disagree = disagree, agree
        rows.append((wording, text, [agree, disagree, neither]))
    return pl.DataFrame(rows, schema=["claim", "text", "target"], orient="row")


def restatements(examples: list[Example], rng: random.Random) -> pl.DataFrame:
    """Each claim read against its own rewording and its opposite."""
    rows = []
    for claim in dict.fromkeys(example.claim for example in examples):
        rows.append((*rng.sample(claim[:2], 2), TARGETS["agree"]))
        rows.append((*rng.sample([rng.choice(claim[:2]), claim.opposite], 2), TARGETS["disagree"]))
    return pl.DataFrame(rows, schema=["claim", "text", "target"], orient="row")


def posts_as_claims(examples: list[Example], rng: random.Random) -> pl.DataFrame:
    """Passages read against a short post that states their claim, as a discovered one would."""
    posts = defaultdict(list)
    for example in examples:
        if example.label == "agree" and len(example.text) <= SHORT_POST:
            posts[example.claim].append(example.text)
    rows = []
    for claim, text, label, _ in examples:
        if label in POST_TARGETS and (others := [post for post in posts[claim] if post != text]):
            rows.append((rng.choice(others), text, POST_TARGETS[label]))
    return pl.DataFrame(rows, schema=["claim", "text", "target"], orient="row")


def strangers(examples: list[Example], rng: random.Random, size: int) -> list[Example]:
    """Passages given to a claim a few places away in claims.csv, which is ordered by subject."""
    claims = list(dict.fromkeys(example.claim for example in examples))
    nearby = [*range(-12, -3), *range(4, 13)]
    return [
        example._replace(
            claim=claims[(claims.index(example.claim) + rng.choice(nearby)) % len(claims)],
            label="neither",
        )
        for example in rng.sample(examples, size)
    ]


def near_misses(examples: list[Example], rng: random.Random) -> pl.DataFrame:
    """Passages that take a side, read against a claim with one key term changed."""
    rows = [
        (rng.choice(claim.near_misses.split("|")), text, TARGETS["neither"])
        for claim, text, label, _ in examples
        if claim.near_misses and label != "neither"
    ]
    return pl.DataFrame(rows, schema=["claim", "text", "target"], orient="row")
