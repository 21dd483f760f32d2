"""ArgKP's pairs, and the training pairs that are made from its train split."""

from pathlib import Path

import polars as pl

HELD_OUT_TOPICS = ("We should legalize cannabis", "We should subsidize vocational education")
# Targets are shares of agree, disagree and neither. The other side's key point is opposed to an
# argument, but is often about something else, so it is only half a denial.
MATCH = [0.97, 0.0, 0.03]
NO_MATCH = [0.04, 0.002, 0.958]  # It leans to its own side.
OTHER_SIDE = [0.0, 0.5, 0.5]
FOR_MOTION = [0.8, 0.0, 0.2]
AGAINST_MOTION = [0.0, 0.9, 0.1]


def argkp_pairs(data: Path, split: str) -> pl.DataFrame:
    """Every argument with every key point of its topic. `label` is null where nobody coded it."""
    folder = data / "agreement" / "argkp"
    arguments = pl.read_csv(folder / f"arguments_{split}.csv")
    points = pl.read_csv(folder / f"key_points_{split}.csv")
    labels = pl.read_csv(folder / f"labels_{split}.csv")
    return (
        arguments.rename({"argument": "text", "stance": "stance_of_text"})
        .join(points.rename({"key_point": "claim"}), on="topic", maintain_order="left_right")
        .join(labels, on=["arg_id", "key_point_id"], how="left", maintain_order="left")
        .with_columns(same_side=pl.col("stance") == pl.col("stance_of_text"))
        .drop("stance")
    )


def argument_pairs(data: Path, seed: int, motion_share: float = 0.12) -> pl.DataFrame:
    """For each argument: its key points, one or two others of its side, and some of the rest."""
    folder = data / "agreement" / "argkp"
    arguments = pl.read_csv(folder / "arguments_train.csv").rename({"argument": "text"})
    arguments = arguments.filter(~pl.col("topic").is_in(HELD_OUT_TOPICS))
    points = pl.read_csv(folder / "key_points_train.csv").rename({"key_point": "claim"})
    pairs = arguments.join(points, on="topic", suffix="_of_point", maintain_order="left_right")
    labels = pl.read_csv(folder / "labels_train.csv")
    pairs = pairs.join(labels, on=["arg_id", "key_point_id"], how="left", maintain_order="left")
    pairs = pairs.sample(fraction=1, shuffle=True, seed=seed)
    unmatched = pairs.filter(label=0).filter(pl.int_range(pl.len()).over("arg_id") < 2)
    opposed = pairs.filter(pl.col("stance") != pl.col("stance_of_point"))
    opposed = opposed.filter(pl.col("arg_id").is_first_distinct())
    motions = arguments.with_columns(claim="topic").sample(fraction=motion_share, seed=seed)
    parts = [
        (pairs.filter(label=1), MATCH),
        (unmatched.sample(fraction=0.7, seed=seed), NO_MATCH),
        (opposed.sample(fraction=0.55, seed=seed), OTHER_SIDE),
        (motions.filter(stance=1), FOR_MOTION),
        (motions.filter(stance=-1), AGAINST_MOTION),
    ]
    return pl.concat(part.select("claim", "text", target=target) for part, target in parts)


def peer_pairs(data: Path, seed: int, size: int) -> pl.DataFrame:
    """Arguments read against one another, since a discovered claim is worded like a post."""
    folder = data / "agreement" / "argkp"
    matched = (
        pl.read_csv(folder / "labels_train.csv")
        .filter(label=1)
        .filter(pl.len().over("arg_id") == 1)
        .join(pl.read_csv(folder / "arguments_train.csv"), on="arg_id", maintain_order="left")
        .filter(~pl.col("topic").is_in(HELD_OUT_TOPICS))
    )
    pairs = matched.rename({"argument": "text"}).join(
        matched.rename({"argument": "claim"}), on="topic", maintain_order="left_right"
    )
    pairs = pairs.filter(pl.col("arg_id") != pl.col("arg_id_right"))
    same_point = pl.col("key_point_id") == pl.col("key_point_id_right")
    same_side = pl.col("stance") == pl.col("stance_right")
    parts = [
        (same_point, [0.8, 0.0, 0.2]),
        (same_side & ~same_point, [0.07, 0.01, 0.92]),
        (~same_side, OTHER_SIDE),
    ]
    return pl.concat(
        pairs.filter(kind).sample(size // 3, seed=seed).select("claim", "text", target=target)
        for kind, target in parts
    )


def paraphrase_pairs(data: Path, seed: int, size: int) -> pl.DataFrame:
    """STS-B sentences that mean the same, and ones that share only a subject."""
    path = data / "agreement" / "stsb" / "train.csv"
    pairs = pl.read_csv(path, has_header=False, new_columns=["claim", "text", "score"])
    parts = [
        (pl.col("score") >= 4, [0.92, 0.0, 0.08]),
        (pl.col("score").is_between(0.8, 2.2), [0.02, 0.1, 0.88]),
    ]
    return pl.concat(
        pairs.filter(kind).sample(size // 2, seed=seed).select("claim", "text", target=target)
        for kind, target in parts
    )
