"""The intrusion test: can a reader tell which post was not grouped with the others?"""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from claimscope.codebook.storage import read_records
from claimscope.errors import ClaimscopeError
from claimscope.nlp.text.cleaning import clean
from claimscope.options import File
from claimscope.study.folder import StudyFolder, StudyPath, updating
from claimscope.study.schema import ASSIGNMENTS, COLUMNS, INTRUSION_ITEMS, POST_MATCHES, POSTS
from claimscope.validation.coders import record_deal
from claimscope.validation.draw_log import append_coding, read_coding
from claimscope.validation.options import IntrusionOptions
from claimscope.validation.rates import weighted_rate
from claimscope.validation.reliability import consensus, krippendorff_alpha
from claimscope.validation.sheets import INTRUSION, plan_sheets

_POSTS = [f"post_{code}" for code in INTRUSION.codes]
_MEMBERS = len(_POSTS) - 1
_LARGEST_POOL = 400


def draw_intrusion_test(
    study: StudyPath, n: int, output: File, chosen: IntrusionOptions
) -> list[Path]:
    with plan_sheets(output, n, chosen) as sheets, updating(study) as draft:
        earlier = read_coding(draft, INTRUSION_ITEMS).height if draft.has(INTRUSION_ITEMS) else 0
        random = np.random.default_rng([abs(chosen.seed), earlier])
        pools, makes = _pools(draft, random)
        claims = [
            claim
            for claim, posts in pools.items()
            if len(posts) >= _MEMBERS and any(claim not in made for made in makes.values())
        ]
        if not claims:
            raise ClaimscopeError(
                f"An intrusion test needs two claims, one of them with {_MEMBERS} different posts."
            )
        rows = []
        for claim in np.resize(random.permutation(claims), n).tolist():
            # A post that makes this claim as well as its own would be no intruder.
            others = [k for k, pool in pools.items() if any(claim not in makes[p] for p in pool)]
            other = int(random.choice(others))
            strangers = [post for post in pools[other] if claim not in makes[post]]
            posts = [pools[claim][at] for at in random.choice(len(pools[claim]), _MEMBERS, False)]
            place = int(random.integers(len(_POSTS)))
            posts.insert(place, strangers[random.integers(len(strangers))])
            rows.append((claim, other, INTRUSION.codes[place], *posts))
        items = pl.DataFrame(rows, COLUMNS[INTRUSION_ITEMS][1:], orient="row")
        items.insert_column(0, INTRUSION.ids(enumerate(rows, earlier)))
        append_coding(draft, INTRUSION_ITEMS, items)
        # Links and retweet prefixes could give the intruder away.
        shown = items.select("item", *(clean(items[name]).alias(name) for name in _POSTS))
        paths = sheets.write(shown, INTRUSION, abs(chosen.seed) + earlier)
        record_deal(draft, sheets)
        return paths


def _assigned(study: StudyFolder) -> pl.LazyFrame:
    claims = study.scan(ASSIGNMENTS).select("claim_id")
    return pl.concat([study.scan(POSTS).select("text", "copy_of"), claims], how="horizontal")


def _pools(
    study: StudyFolder, random: np.random.Generator
) -> tuple[dict[int, list[str]], dict[str, set[int]]]:
    """Each claim's posts in random order, by ``_with_broader``, and all that each post makes.

    Copies are left out, as they would be too easy to pair.
    """
    posts = _assigned(study).with_row_index("row").drop_nulls("claim_id").collect()
    posts = posts[random.permutation(posts.height)]
    posts = posts.filter(pl.coalesce("copy_of", "row").is_first_distinct())
    posts = posts.filter(pl.int_range(pl.len()).over("claim_id") < _LARGEST_POOL)
    posts = posts.filter(clean(posts["text"]).str.to_lowercase().is_first_distinct())
    makes = {text: {claim} for text, claim in posts.select("text", "claim_id").rows()}
    made = study.scan(POST_MATCHES).filter(stance="agree").join(posts.lazy(), on="row")
    for text, claim in made.select("text", "claim_id").collect().rows():
        makes[text].add(claim)
    pooled = _with_broader(study, posts).filter(
        pl.int_range(pl.len()).over("claim_id") < _LARGEST_POOL
    )
    return dict(pooled.group_by("claim_id").agg("text").sort("claim_id").rows()), makes


def _with_broader(study: StudyFolder, posts: pl.DataFrame) -> pl.DataFrame:
    """Each post under its best claim, and again under each that is ``height`` levels above it."""
    codebook = read_records(study)
    rows = [
        (claim.claim_id, each.claim_id, height)
        for claim in codebook.live()
        for height, each in enumerate([claim, *codebook.broader(claim)])
    ]
    levels = pl.DataFrame(
        rows, dict.fromkeys(("best", "claim_id", "height"), pl.Int32), orient="row"
    )
    return posts.rename({"claim_id": "best"}).join(levels, on="best", maintain_order="left")


def intrusion_record(study: StudyFolder, codes: pl.DataFrame) -> dict[str, Any]:
    """An item is stale once its four posts have parted, or the intruder has joined them."""
    items = read_coding(study, INTRUSION_ITEMS)
    coded = items.join(codes, on="item", how="semi")
    shown = coded.unpivot(_POSTS, index=["item", "answer"], value_name="text")
    now = _assigned(study).filter(pl.col("text").is_in(shown["text"].implode())).collect()
    shown = shown.join(now.unique("text", keep="first"), on="text", how="left")
    intrudes = pl.col("variable").str.ends_with(pl.col("answer"))
    fresh = (
        _with_broader(study, shown)
        .group_by("item", "claim_id")
        .agg(pl.first("answer"), pl.max("height"), holds=(pl.len() == _MEMBERS) & ~intrudes.any())
        .filter("holds")
        .sort("height")
        .unique("item", keep="first")
    )
    # Each deciding coder counts by themselves: a majority would be right more often than a reader.
    answers = consensus(codes, by_majority=False).join(fresh, on="item")
    right = pl.col("vote").filter(pl.col("code") == pl.col("answer")).sum()
    by_claim = (
        answers.group_by("claim_id").agg(items=pl.n_unique("item"), correct=right).sort("claim_id")
    )
    truth = pl.col("correct") / pl.col("items")
    rate = weighted_rate(by_claim.select(weight="items", truth=truth), most=fresh.height)
    return {
        "drawn": items.height,
        "coded": coded.height,
        "stale": coded.height - fresh.height,
        "chance": 1 / len(_POSTS),
        "accuracy": rate.record(),
        "alpha": krippendorff_alpha(codes.join(fresh, on="item", how="semi")),
        "by_claim": by_claim.to_dicts(),
    }
