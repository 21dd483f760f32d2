"""Applying the researcher's edits of the codebook to the rest of the study."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from typing import Any

import polars as pl

from claimscope.codebook.claims import Codebook
from claimscope.codebook.options import KeywordSettings
from claimscope.codebook.rows import to_table
from claimscope.codebook.sheet import apply_table
from claimscope.codebook.storage import (
    Sheet,
    is_synced,
    read_records,
    read_sheet,
    save_codebook,
    saved_codebook,
    sheet_bytes,
)
from claimscope.corpus.writers import write_table
from claimscope.errors import ClaimscopeError, option
from claimscope.files import require_free
from claimscope.matching.assigning import Assigner, open_assigner
from claimscope.matching.earlier_places import EarlierPlaces, placing_digests
from claimscope.matching.posts import Posts, study_posts
from claimscope.matching.stance import Judge
from claimscope.matching.stance_model import DEFAULT_NAME
from claimscope.matching.uncovered import find_uncovered
from claimscope.matching.unjudged import placeable, write_unjudged
from claimscope.progress import log
from claimscope.study.folder import Draft
from claimscope.study.schema import (
    ASSIGNMENTS,
    CLAIM_RECORDS,
    CODEBOOK,
    POST_MATCHES,
    POSTS,
    UNCOVERED,
    matcher_fit,
)

_CHATTER = " A post that a linear filter took for chatter needed stronger evidence of any claim."
# How release 0.1.0 said that it placed the posts.
_OLD_PLACING = re.compile(
    r"A post was judged against .*? disagreeing\.|Every post went to .*? it\."
)


def sync_codebook(draft: Draft, source: Any = None) -> pl.DataFrame:
    """Apply ``claims.csv`` as last saved, or replace it by ``source``, and return the codebook.

    ``source`` is a table with a ``statement`` column, or a list of statements. New rows get
    permanent ids, edits are logged, and the posts are assigned again where that is needed.
    """
    if source is None and draft.has(CLAIM_RECORDS) and is_synced(draft, sheet_bytes(draft)):
        return to_table(read_records(draft))
    with editing(draft) as codebook:
        if source is not None:
            replace_claims(codebook, source)
        elif not codebook.claims:
            raise ClaimscopeError(
                f"{draft.path} has no {CODEBOOK}. Run `claimscope discover`, or name a codebook "
                f"with {option('codebook')}."
            )
    return to_table(codebook)


def replace_claims(codebook: Codebook, source: Any) -> None:
    """Make the live claims those of the researcher's own table, or list of statements."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The codebook"
    if isinstance(source, list | tuple) and all(isinstance(row, str) for row in source):
        source = pl.DataFrame({"statement": source}, {"statement": pl.String})
    apply_table(codebook, read_sheet(source), name)


def read_saved(draft: Draft) -> tuple[Codebook, Sheet | None]:
    """``saved_codebook``, for a step that will write the spreadsheet again."""
    require_free(draft.path / CODEBOOK)
    return saved_codebook(draft)


@contextmanager
def editing(draft: Draft) -> Iterator[Codebook]:
    """Yield the saved codebook to change; afterwards, bring the study into line with it."""
    codebook, sheet = read_saved(draft)
    yield codebook
    codebook.merge_twins()
    moves_posts = any(edit.moves_posts for edit in codebook.edits)
    if moves_posts and draft.has(POSTS):
        _place_posts(draft, codebook)
    save_codebook(draft, codebook, sheet)


def follow_shipped_model(draft: Draft, judge: Judge) -> None:
    """Place the posts again if an earlier release's model placed them, and ``judge`` succeeds it.

    Otherwise posts and news would be counted by different rules.
    """
    placed_by = draft.manifest["discover"]["stance_model"]
    if not placed_by or not placed_by["name"] == judge.model.name == DEFAULT_NAME:
        return
    if placed_by["revision"] != judge.model.revision:
        log.info("An earlier release placed the posts, so they are placed again.")
        place_posts_again(draft)


def place_posts_again(draft: Draft) -> None:
    with editing(draft) as codebook:
        _place_posts(draft, codebook)


def _place_posts(draft: Draft, codebook: Codebook) -> None:
    before = {claim.claim_id: (claim.size, claim.keywords) for claim in codebook.live()}
    posts = study_posts(draft)
    record = draft.manifest["discover"]
    placed_by = copy(record["stance_model"]) if draft.has(matcher_fit("posts")) else None
    assigner = open_assigner(draft, codebook, posts)
    if assigner.judge and record["stance_model"] != placed_by:
        write_unjudged(draft, "posts", assigner.judge)
    posts = placeable(draft, posts, assigner.judge, assigner.rule.keep_all)
    assign_and_save(draft, assigner, posts, _keyword_settings(draft))
    for claim in codebook.live():
        size, keywords = before[claim.claim_id]
        if claim.size == size:
            claim.keywords = keywords


def assign_and_save(
    draft: Draft, assigner: Assigner, posts: Posts, settings: KeywordSettings
) -> None:
    """Write together all that follows from where the posts lie, so that none of it goes stale."""
    record, codebook, earlier = draft.manifest["discover"], assigner.codebook, None
    if assigner.targets and assigner.matcher:
        digests = placing_digests(assigner.targets, assigner.matcher, assigner.encoder.fingerprint)
        earlier = EarlierPlaces.of(draft, posts, assigner.targets, assigner.matcher, digests)
        record["digests"] = digests
    else:
        record.pop("digests", None)
    assigned = assigner.assign(posts, settings, earlier)
    assigned.assignments.write_parquet(draft.new_file(ASSIGNMENTS))
    assigned.matches.write_parquet(draft.new_file(POST_MATCHES))
    uncovered = find_uncovered(posts, assigned.assignments, assigner, settings)
    write_table(uncovered, draft.new_file(UNCOVERED))
    reasons = assigned.assignments.group_by("reason").len().drop_nulls()
    if assigner.matcher:
        record["settings"]["cutoff"] = assigner.matcher.cutoff
        placing = placing_method(assigner.matcher.cutoff, keep_all=assigner.rule.keep_all)
        record["methods"] = _OLD_PLACING.sub(placing, record["methods"])
        if assigner.matcher.chatter_filter is not None and _CHATTER not in record["methods"]:
            record["methods"] += _CHATTER
    record["claims"] = len(codebook.live())
    record["themes"] = len({claim.theme_id for claim in codebook.live()} - {None})
    record["no_claim"] = dict(reasons.sort("len", "reason", descending=[True, False]).iter_rows())


def placing_method(cutoff: float, *, keep_all: bool) -> str:
    """How the matcher placed the posts, for a methods section."""
    return (
        "For each claim, a stance model read the posts on a shortlist that was learned from the "
        "corpus. Of a long shortlist it read a random sample and the doubtful posts, and a "
        "regression on the embeddings predicted the rest. A post made or denied each claim for "
        f"which that side was the likelier and had a probability of at least {cutoff:g}."
    ) + " A post that made none went to a near claim that it did not deny." * keep_all


def _keyword_settings(draft: Draft) -> KeywordSettings:
    settings = KeywordSettings()
    recorded: Mapping[str, Any] = draft.manifest["discover"]["settings"]
    for name, value in recorded.items():
        if name in vars(settings):
            with suppress(ClaimscopeError):  # A user's own object is recorded only by name.
                settings = replace(settings, **{name: value})
    return settings
