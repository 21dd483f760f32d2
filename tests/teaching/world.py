"""Posts and news that the planted stance model gets wrong in two ways, and a coder who knows."""

import numpy as np
import polars as pl

COAL, BEES = "end coal", "save bees"
# The stance model misses the second kind, and is taken in by the third.
KINDS = {
    "stated": "end coal subsidies mines",
    "missed": "shut coal pits collieries",
    "joke": "end coal satire joke",
    "bees": "save bees hives pollen",
    "other": "buses fares routes",
}


def texts(each, seed):
    random = np.random.default_rng(seed)
    rows = [
        (f"{words} w{random.integers(40)} w{seed}x{kind}{n}.".capitalize(), kind)
        for kind, words in KINDS.items()
        for n in range(each * (4 if kind == "other" else 1))
    ]
    return pl.DataFrame(rows, ["text", "kind"], orient="row")


def true_code(claim, passage):
    kinds = ("stated", "missed") if claim == COAL else ("bees",)
    return "agree" if any(KINDS[kind] in passage.lower() for kind in kinds) else "neither"


def filled(path):
    sheet = pl.read_csv(path)
    codes = [true_code(*pair) for pair in sheet.select("claim", "passage").rows()]
    sheet.with_columns(code=pl.Series(codes)).write_csv(path)
    return path


def counted(study, claim_id=1, corpus="posts"):
    """For each kind of text, the share that is counted for the claim."""
    table, matches = (
        (study.posts, study.post_matches) if corpus == "posts" else (study.articles, study.matches)
    )
    rows = matches.filter(stance="agree", claim_id=claim_id)["row"].implode()
    shares = table.with_row_index("row").group_by("kind").agg(pl.col("row").is_in(rows).mean())
    return dict(shares.rows())
