"""Which claims' matches still hold after edits of the codebook, and taking out the others."""

import polars as pl

from claimscope.codebook.claims import Codebook
from claimscope.codebook.storage import read_records
from claimscope.codebook.taught import codes_by_wording
from claimscope.matching.models import reopen_judge
from claimscope.matching.wordings import counted_claims, labels_that_state
from claimscope.nlp.text.cleaning import clean
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import CLAIM_RECORDS, MATCHES, TRACED_CLAIMS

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
    holding = set(traced_claims(draft).filter("current")["claim_id"]) - _matched_otherwise(draft)
    current = pl.col("claim_id").is_in(holding)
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


def _matched_otherwise(draft: Draft) -> set[int]:
    """The claims for which the draft, without tracing, changed a matched label or what teaches."""
    if draft.is_changed(MATCHES) or not draft.is_changed(CLAIM_RECORDS):
        return set()
    study = StudyFolder(draft.path)
    then, now, settings = (
        read_records(study),
        read_records(draft),
        draft.manifest["trace"]["settings"],
    )
    changed = _relabelled(study, then, now) if settings["stance"] else set()
    if settings["threshold"] is None:
        codes = pl.concat([codes_by_wording(study, then), codes_by_wording(draft, now)])
        codes = codes.drop("distance")
        retaught = codes.filter(codes.is_unique())["wording"].implode()
        for claim in counted_claims(now):
            if clean(pl.Series([claim.statement, *claim.wordings])).is_in(retaught).any():
                changed.add(claim.claim_id)
    return changed | {above.claim_id for key in changed for above in now.broader(now.claims[key])}


def _relabelled(study: StudyFolder, then: Codebook, now: Codebook) -> set[int]:
    """A label that is only shown, such as "C4", changes no match."""
    versions = [
        version
        for claim in counted_claims(now)
        if (old := then.claims.get(claim.claim_id)) and old.label != claim.label
        for version in (old, claim)
        if version.label in set(version.all_wordings[1:]) - set(version.wordings)
    ]
    return labels_that_state(versions, reopen_judge(study)) if versions else set()
