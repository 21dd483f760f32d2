"""Who speaks in a study's matches and in what tone, by claim and outlet."""

import polars as pl
from scipy.special import stdtrit

from claimscope.corpus.writers import write_table
from claimscope.estimates.inputs import bears_on_claim
from claimscope.estimates.intervals import LEVEL, interval_columns
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import (
    ALL,
    ARTICLES,
    FRAMING,
    MATCHES,
    METAPHOR_PREFIX,
    NO_GROUP,
    SPEAKERS,
)

_FEWEST_FOR_INTERVAL = 3


def with_outlets(study: StudyFolder) -> pl.DataFrame:
    """The matches that bear on their claims, without text, each with its article's ``group``."""
    group = pl.col("group").cast(pl.String).replace(ALL, f"{ALL} (a group)").fill_null(NO_GROUP)
    outlets = study.scan(ARTICLES).select(group).with_row_index("row")
    bears = bears_on_claim(study.manifest["trace"]["settings"])
    matches = study.scan(MATCHES).filter(bears).drop("id", "passage")
    return matches.join(outlets, on="row", maintain_order="left").collect()


def write_match_tables(draft: Draft) -> pl.DataFrame:
    """Sum up the speakers and scores that the matches have. Returns ``with_outlets``."""
    matches = with_outlets(draft)
    draft.remove(SPEAKERS, FRAMING)
    if "voice" in matches.columns:
        write_table(speaker_counts(matches), draft.new_file(SPEAKERS))
    if (means := framing_means(matches)) is not None:
        write_table(means, draft.new_file(FRAMING))
    return matches


def speaker_counts(matches: pl.DataFrame) -> pl.DataFrame:
    """Articles and passages by claim, side and speaker. Names that differ in case are one."""
    name = pl.col("speaker").str.to_lowercase().str.strip_prefix("the ")
    return (
        matches.drop_nulls("voice")
        .group_by("claim_id", "stance", own_voice=pl.col("voice") == "own", name=name)
        .agg(
            pl.col("speaker").mode().sort().last(),
            articles=pl.col("row").n_unique(),
            passages=pl.len(),
        )
        .sort("claim_id", "stance", "articles", "name", descending=[False, False, True, False])
        .drop("name")
    )


def own_voice_shares(matches: pl.DataFrame, by: str) -> pl.DataFrame:
    """Of the articles that repeat a claim, the share that ever do so in their own voice."""
    repeats = matches.filter(pl.col("voice").is_not_null(), stance="agree")
    articles = repeats.group_by(by, "row").agg(own=(pl.col("voice") == "own").any())
    counts = articles.group_by(by).agg(pl.col("own").sum(), articles=pl.len())
    share = pl.col("own") / pl.col("articles")
    return counts.with_columns(
        *interval_columns(share, pl.col("articles"), "share"), share=share
    ).sort("articles", by, descending=[True, False])


def framing_means(matches: pl.DataFrame) -> pl.DataFrame | None:
    """Each score's mean by claim, by outlet, by both and overall, where the matches have any.

    Passages of one article are alike, so each article counts once, with its own mean, and the
    interval is Student's over articles.
    """
    measures = [
        name for name in matches.columns if name == "sentiment" or name.startswith(METAPHOR_PREFIX)
    ]
    if not measures:
        return None
    scores = matches.unpivot(
        measures, index=["claim_id", "group", "row", "start"], variable_name="measure"
    ).drop_nulls("value")
    # A passage may match several claims.
    any_claim = scores.with_columns(claim_id=pl.lit(None, scores["claim_id"].dtype)).unique(
        ["row", "start", "measure"], maintain_order=True
    )
    keys = "measure", "claim_id", "group"
    articles = pl.concat([scores, any_claim]).group_by(*keys, "row", maintain_order=True)
    means = articles.agg(pl.col("value").cast(pl.Float64).mean())
    table = (
        pl.concat([means, means.with_columns(group=pl.lit(ALL))])
        .group_by(keys)
        .agg(articles=pl.len(), mean=pl.col("value").mean(), spread=pl.col("value").std())
        .sort(keys)
    )
    count, mean = pl.col("articles"), pl.col("mean")
    factor = pl.Series(stdtrit(table["articles"].to_numpy() - 1.0, 1 - LEVEL / 2))
    half = pl.when(count >= _FEWEST_FOR_INTERVAL).then(pl.col("spread") * factor / count.sqrt())
    floor = pl.when(pl.col("measure") == "sentiment").then(-1).otherwise(0)
    bounds = {"mean_low": (mean - half).clip(floor), "mean_high": (mean + half).clip(None, 1)}
    return table.with_columns(**bounds).drop("spread")
