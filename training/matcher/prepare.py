"""Write the tables that training reads, check them by hash, and download the base models.

python -m training.matcher.prepare DATA PREPARED
"""

import hashlib
import os
import re
import sys
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from huggingface_hub import snapshot_download

import claimscope
from training.matcher import examples
from training.matcher.corpora import TEST_SUBJECTS, may_train_on, unlabelled
from training.matcher.examples import Claim
from training.matcher.prepared import BASES

# Of the tables from which the shipped weights were trained.
SHA256 = "67e3206c8f5728b7a07988f029b86d6dde5051bbdfd324c6c25e06c038aae21f"
_SENTENCES_AS_CLAIMS = 3500
_SAME_CLAIM = 0.85


def tables(data: Path) -> dict[str, pl.DataFrame]:
    labelled = list(
        chain(
            examples.coded_examples(data),
            examples.paired_examples(data),
            examples.written_examples(),
            examples.argkp_examples(data),
            examples.reason_examples(data),
            examples.fact_examples(data),
        )
    )
    claims = [example.claim for example in labelled]
    claims += [*examples.uncoded_claims(), *_sentences_as_claims(labelled)]
    claims = _not_evaluated(data, list(dict.fromkeys(claims)))
    numbers = {claim: number for number, claim in enumerate(claims)}
    pairs = pl.DataFrame(
        [
            (numbers[e.claim], e.text, e.headline, *e.target, float(e.rate))
            for e in labelled
            if e.claim in numbers
        ],
        ["claim", "text", "headline", "agree", "disagree", "rate"],
        orient="row",
    ).filter(may_train_on(data))
    held_out = pairs.filter(rate=0)["text"].implode()
    # Entailment's premises are about nothing that a mined claim is.
    mined = [number for claim, number in numbers.items() if claim.mined_share]
    texts = pl.concat(
        [
            unlabelled(data).filter(may_train_on(data)).with_columns(minable=True),
            pairs.select("text", "headline", minable=pl.col("claim").is_in(mined)),
        ]
    ).unique(["text", "headline"], keep="first", maintain_order=True)
    texts = texts.with_columns(pl.col("minable") & ~pl.col("text").is_in(held_out))
    pairs = pairs.join(texts.with_row_index(), on=["text", "headline"], maintain_order="left")
    return {
        "texts": texts,
        "claims": pl.DataFrame(
            {
                "wordings": [list(claim.wordings) for claim in claims],
                "mined_share": [claim.mined_share for claim in claims],
            }
        ),
        "pairs": pairs.select("claim", "agree", "disagree", "rate", text=pl.col("index").cast(int)),
    }


def _sentences_as_claims(labelled: list[examples.Example]) -> list[Claim]:
    """A discovered claim is worded as a post words it."""
    stating = (
        e.text for e in labelled if e.target[0] >= 0.8 and e.rate >= 0.5 and e.claim.mined_share
    )
    sentences = {part for text in stating for part in re.split(r"(?<=[.!]) ", text)}
    short = sorted(part for part in sentences if 35 < len(part) < 130 and "@" not in part)
    chosen = np.random.default_rng(0).permutation(short)[:_SENTENCES_AS_CLAIMS]
    return [Claim((str(sentence),), 0.3) for sentence in chosen]


def _not_evaluated(data: Path, claims: list[Claim]) -> list[Claim]:
    """Without claims on a test subject, or that say what an evaluation set's claim does."""
    books = [pl.read_csv(file) for file in sorted(data.glob("claims/*/codebook.csv"))]
    evaluated = _embed(pl.concat(book["statement"] for book in books).to_list())
    claims = [c for c in claims if not re.search(TEST_SUBJECTS, " ".join(c.wordings))]
    wordings = sorted({wording for c in claims if c.mined_share for wording in c.wordings})
    nearest = (_embed(wordings) @ evaluated.T).max(axis=1)
    taken = {
        wording for wording, cosine in zip(wordings, nearest, strict=True) if cosine >= _SAME_CLAIM
    }
    return [claim for claim in claims if taken.isdisjoint(claim.wordings)]


def _embed(texts: list[str]) -> np.ndarray:
    os.environ["CLAIMSCOPE_PRECISION"] = "float32"  # So that every processor makes the same cut.
    return claimscope.embed(texts, encoder=BASES["encoder"])


def prepare(data: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    for name, table in tables(data).items():
        table.write_parquet(out / f"{name}.parquet")
        digest.update(table.write_ndjson().encode())
        print(f"{name}: {table.height:,}")
    for role, base in BASES.items():
        name, _, revision = base.partition("@")
        files = ["config.json", "model.safetensors", "tokenizer.json"]
        snapshot_download(name, revision=revision, allow_patterns=files, local_dir=out / role)
    if digest.hexdigest() != SHA256:
        sys.exit(f"These are not the shipped weights' tables: their hash is {digest.hexdigest()}.")


if __name__ == "__main__":
    prepare(*map(Path, sys.argv[1:]))
