"""Which claims' matches still hold after edits of the codebook, and taking out the others."""

import polars as pl

from claimscope.codebook.storage import read_records
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import MATCHES, TRACED_CLAIMS

_SCHEMA = pl.Schema(
    {"claim_id": pl.Int32, "statement": pl.String, "parent_id": pl.Int32, "current": pl.Boolean}
)


def traced_claims(study: StudyFolder) -> pl.DataFrame:
    """Each ``claim_id`` and its ``statement`` as traced, with today's ``parent_id``.

    It is ``current`` if it is live, and the same statement and wordings count for it as then.
    """
    if not study.has(TRACED_CLAIMS):
        return pl.DataFrame(schema=_SCHEMA)
    codebook, rows = read_records(study), []
    now = codebook.counted()
    traced = study.scan(TRACED_CLAIMS).select("claim_id", "statement", "counted").collect()
    for claim_id, statement, then in traced.rows():
        claim = codebook.claims[claim_id] if then == now.get(claim_id) else None
        holds = claim is not None and claim.statement == statement
        rows.append((claim_id, statement, claim.parent_id if claim else None, holds))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def drop_outdated_matches(draft: Draft) -> bool:
    """Whether there were any. Their claims then have no news until they are traced again."""
    if "trace" not in draft.manifest or not draft.has(MATCHES):
        return False
    current = pl.col("claim_id").is_in(traced_claims(draft).filter("current")["claim_id"].implode())
    traced = draft.scan(TRACED_CLAIMS).collect()
    if not traced.filter(~current, pl.col("counted").list.len() > 0).height:
        return False
    # With nothing counted, a claim whose former wording returns is still not taken for traced.
    counted = pl.when(current).then("counted").otherwise(pl.col("counted").list.head(0))
    traced.with_columns(counted).write_parquet(draft.new_file(TRACED_CLAIMS))
    record = draft.manifest["trace"]
    for claim_id in traced.filter(~current)["claim_id"]:
        record.get("digests", {}).pop(str(claim_id), None)
    kept = draft.new_file(f"{MATCHES}.0")
    draft.scan(MATCHES).filter(current).sink_parquet(kept)
    draft.join_parts(MATCHES, [kept])
    record["candidates"] = draft.scan(MATCHES).select(pl.len()).collect().item()
    return True
