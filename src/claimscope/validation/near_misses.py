"""The part of validation that runs models: finding near misses, and judging those drawn."""

from collections.abc import Iterator

import polars as pl

from claimscope.matching.models import reopen_encoder, reopen_judge
from claimscope.matching.passages import News
from claimscope.matching.retrieval import nearby
from claimscope.matching.stance import stance_table
from claimscope.nlp.text.cleaning import clean
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import ARTICLES, TRACED_CLAIMS


def scan_pairs(study: StudyFolder, floor: float) -> Iterator[pl.DataFrame]:
    """What tracing with the threshold ``floor`` would match."""
    claims = study.scan(TRACED_CLAIMS).collect()
    for batch in News(study, reopen_encoder(study)).batches("Finding near misses"):
        found = nearby(batch.passages, batch.vectors()[0], claims["vector"].to_numpy(), floor)
        yield found.select(
            "row",
            pl.col("start", "end").cast(pl.Int64),
            claim_id=claims["claim_id"].gather(found["claim"]),
            similarity="similarity",
        )


def judged(study: StudyFolder, pairs: pl.DataFrame) -> pl.DataFrame:
    """Read each ``passage`` against its ``statement`` as tracing does, headline included."""
    articles, headlines = study.scan(ARTICLES), list[str | None]()
    if "headline" in articles.collect_schema():
        given = articles.select("headline").collect()["headline"]
        headlines = clean(given.gather(pairs["row"])).to_list()
    statements, passages = (clean(pairs[name]).to_list() for name in ("statement", "passage"))
    read = reopen_judge(study).read(statements, passages, headlines)
    return pairs.with_columns(stance_table(read, study.manifest["trace"]["settings"]["cutoff"]))
