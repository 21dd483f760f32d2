"""Labelled pairs from every source, in one form. data/README.md describes the project's own."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from training.matcher.corpora import with_passages

FOLDER = Path(__file__).parent / "data"
# Whole subjects, on which the probabilities are calibrated.
HELD_OUT = ("us-guns", "news-housing", "news-diet", "us-labor", "forum-crypt")

type Target = tuple[float, float]  # The probabilities of agree and of disagree.
NEITHER: Target = (0.005, 0.003)
TARGETS: dict[str, Target] = {
    "agree": (0.98, 0.0),
    "partly agree": (0.55, 0.0),
    "disagree": (0.0, 0.98),
    "partly disagree": (0.0, 0.5),
    "neither": NEITHER,
}
_NEAR_MISS: Target = (0.06, 0.04)  # Nobody read these pairs.
_DENYING = (
    "FALSE: {}.|{}? Rubbish.|{}? Nonsense.|Myth: {}.|It is not true that {}.|{}? No.|"
    "Fact check: the claim that {} is false.|They say {}. They are wrong.|“{}” is a lie.|"
    "No, {} is not a thing anyone should believe.|DEBUNKED: {}|{}? Don't make me laugh.|"
    "The idea that {} is absurd, she said.|There is no evidence that {}.|{}. Yeah, right.|"
    "Officials denied that {}.|Stop saying {}. It's wrong.|Fake news: {}"
)
_AFFIRMING = (
    "FACT: {}.|{}? Absolutely.|{}? Yes.|TRUE: {}.|It is clear that {}.|Reminder: {}|"
    "Fact check: the claim that {} is true.|They say {}. They are right.|“{}”, he said.|"
    "Nobody can deny that {}.|CONFIRMED: {}|There is no doubt that {}.|Campaigners say {}.|"
    "It is no myth that {}.|{}. Anyone who says otherwise is talking rubbish.|{}"
)


class Claim(NamedTuple):
    wordings: tuple[str, ...]  # Whole sentences first, then any terse label.
    mined_share: float = 0.0  # Of the usual number of texts that the teacher reads for a claim.


class Example(NamedTuple):
    claim: Claim
    text: str
    target: Target
    rate: float  # How often a pass of training meets it. 0 holds it out.
    headline: str = ""


class Family(NamedTuple):
    """A claim, with the claims that teach what it does not mean."""

    claim: Claim
    opposite: Claim
    near_misses: tuple[Claim, ...]

    @classmethod
    def of(cls, wordings: tuple[str, ...], opposite: str, near_misses: str | None) -> Family:
        near = tuple(Claim((miss,), 0.25) for miss in (near_misses or "").split("|") if miss)
        return cls(Claim(wordings, 1.0), Claim((opposite,), 0.5), near)

    def examples(self, text: str, label: str, rate: float, headline: str = "") -> Iterator[Example]:
        target = TARGETS[label]
        yield Example(self.claim, text, target, rate, headline)
        if rate:
            yield Example(self.opposite, text, target[::-1], rate / 3, headline)
        if rate and label == "agree":
            for miss in self.near_misses:
                yield Example(miss, text, _NEAR_MISS, rate / 5, headline)

    def framed(self, rng: random.Random) -> Iterator[Example]:
        """The claim's own words, in frames that affirm or deny them."""
        for frames, label in ((_DENYING, "disagree"), (_AFFIRMING, "agree")):
            for frame in rng.sample(frames.split("|"), 2):
                text = frame.format(rng.choice(self.claim.wordings[:2]).rstrip("."))
                yield from self.examples(text, label, 0.4)


def coded_examples(data: Path) -> Iterator[Example]:
    """Texts that were coded against the whole codebook of their subject."""
    books: dict[str, dict[int, Family]] = {}
    rng = random.Random(0)
    for row in pl.read_csv(FOLDER / "codebooks.csv").iter_rows(named=True):
        wordings = row["statement"], row["rewording"], row["label"]
        family = Family.of(wordings, row["opposite"], row["near_miss"])
        if row["subject"] in HELD_OUT:
            family = family._replace(claim=Claim(wordings))
        else:
            yield from family.framed(rng)
        books.setdefault(row["subject"], {})[row["claim_id"]] = family
    real = with_passages(data, pl.read_csv(FOLDER / "coded.csv"))
    invented = pl.read_csv(FOLDER / "invented.csv").with_columns(headline=pl.lit(""))
    for table, unmarked_rate in ((real, 0.15), (invented, 0.4)):
        rows = table.select("subject", "codes", "text", "headline").iter_rows()
        for subject, codes, text, headline in rows:
            labels = labels_of(codes)
            for number, family in books[subject].items():
                rate = 0 if subject in HELD_OUT else 1 if number in labels else unmarked_rate
                yield from family.examples(text, labels.get(number, "neither"), rate, headline)


def labels_of(codes: str | None) -> dict[int, str]:
    """
    >>> labels_of("+3 -12?")
    {3: 'agree', 12: 'partly disagree'}
    """
    return {
        int(code[1:].rstrip("?")): "partly " * code.endswith("?")
        + ("agree" if code[0] == "+" else "disagree")
        for code in (codes or "").split()
    }


def paired_examples(data: Path) -> Iterator[Example]:
    """Passages that were labelled for one claim each."""
    families = {
        number: Family.of((statement, rewording), *others)
        for number, statement, rewording, *others in pl.read_csv(FOLDER / "claims.csv").iter_rows()
    }
    for name in ("labels.csv", "mined.csv"):
        labels = with_passages(data, pl.read_csv(FOLDER / name))
        for number, text, label, headline in labels["claim_id", "text", "label", "headline"].rows():
            yield from families[number].examples(text, label, 0.6, headline)


def written_examples() -> Iterator[Example]:
    """Every invented passage of ``written/`` against every claim of its group."""
    for path in sorted((FOLDER / "written").glob("*.txt")):
        for group in f"\n{path.read_text('utf-8')}".split("\n# ")[1:]:
            families: dict[str, Family] = {}
            for line in group.splitlines()[1:]:
                first, rest = line.split(" ", 1)
                if first.isalpha():
                    statement, rewording, opposite, *near = rest.split("|")
                    families[first] = Family.of((statement, rewording), opposite, "|".join(near))
                    continue
                marks = {first}
                while rest[0] in "+-":
                    mark, rest = rest.split(" ", 1)
                    marks.add(mark)
                for key, family in families.items():
                    if sided := {f"+{key}", f"-{key}"} & marks:
                        label = "agree" if f"+{key}" in sided else "disagree"
                        yield from family.examples(rest, label, 1.0)
                    else:
                        yield Example(family.claim, rest, (0.05, 0.05), 0.3)


def argkp_pairs(data: Path, split: str) -> pl.DataFrame:
    """Every argument with every key point of its topic. ``label`` is null where nobody coded it."""
    arguments, points, labels = (
        pl.read_csv(data / f"agreement/argkp/{name}_{split}.csv")
        for name in ("arguments", "key_points", "labels")
    )
    return (
        arguments.rename({"argument": "text", "stance": "stance_of_text"})
        .join(points.rename({"key_point": "claim"}), on="topic", maintain_order="left_right")
        .join(labels, on=["arg_id", "key_point_id"], how="left", maintain_order="left")
        .with_columns(same_side=pl.col("stance") == pl.col("stance_of_text"))
        .drop("stance")
    )


def argkp_examples(data: Path) -> Iterator[Example]:
    """The other side's key point is opposed to an argument, but is mostly about something else."""
    for row in argkp_pairs(data, "train").iter_rows(named=True):
        claim = Claim((row["claim"],), 0.6)
        if not row["same_side"]:
            yield Example(claim, row["text"], (0.0, 0.3), 0.1)
        elif row["label"] is not None:
            target, rate = ((0.98, 0.0), 1.3) if row["label"] else ((0.04, 0.003), 0.6)
            yield Example(claim, row["text"], target, rate)


def reason_examples(data: Path) -> Iterator[Example]:
    """Reasons for and against a motion, from the train splits, without ArgKP's dev topics."""
    dev = pl.read_csv(data / "agreement/argkp/key_points_dev.csv")["topic"].unique()
    subjects = "|".join(" ".join(topic.split()[-2:]) for topic in dev) + "|uniform|libertarian"
    for name, rate in (("perspectrum", 0.5), ("ibm_claim_stance", 0.6), ("valueeval", 0.3)):
        table = pl.read_parquet(data / f"agreement/pairs/{name}.parquet").filter(split="train")
        table = table.filter(~pl.col("claim").str.contains(f"(?i){subjects}"))
        for claim, text, label in table["claim", "text", "label"].rows():
            target = (0.8, 0.0) if label == "agree" else (0.0, 0.8)
            yield Example(Claim((claim,), 0.4), text, target, rate)


def fact_examples(data: Path) -> Iterator[Example]:
    """Strict entailment, to keep evidence for a fact apart from evidence against it."""
    table = pl.read_parquet(data / "agreement/pairs/nli_protocols.parquet").filter(split="train")
    for claim, text, label in table.sample(9000, seed=0)["claim", "text", "label"].rows():
        target = (0.15, 0.05) if label == "neither" else TARGETS[label]
        yield Example(Claim((claim,)), text, target, 0.5)


def uncoded_claims() -> Iterator[Claim]:
    """Claims for which only the teacher reads texts."""
    for label, statement, opposite in pl.read_csv(FOLDER / "uncoded.csv").iter_rows():
        yield from (Claim((statement, label), 1.0), Claim((opposite,), 0.35))
