"""From probabilities to a stance. It loads no model, so the estimates can use it too."""

import polars as pl


def stance_of(cutoff: float) -> pl.Expr:
    """The likelier of ``agreement`` and ``disagreement``, if it reaches ``cutoff``."""
    agreement, disagreement = pl.col("agreement"), pl.col("disagreement")
    return (
        pl.when(pl.max_horizontal(agreement, disagreement) < cutoff)
        .then(pl.lit("neither"))
        .when(agreement >= disagreement)
        .then(pl.lit("agree"))
        .when(agreement < disagreement)
        .then(pl.lit("disagree"))
        .alias("stance")
    )
