"""Statements and labels by a language model: asked for once, checked, and kept on record."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from claimscope.chat import CachedChat, ChatError, Messages
from claimscope.codebook.claims import Claim, Codebook, Edit, wording_key
from claimscope.corpus.writers import write_table
from claimscope.discovery.options import DiscoverSettings
from claimscope.discovery.succession import is_untouched
from claimscope.discovery.writer import (
    label_in,
    label_prompt,
    load_writer,
    shares_a_word,
    statement_in,
    statement_prompt,
    writer_name,
)
from claimscope.matching.stance import Judge
from claimscope.progress import log, task
from claimscope.study.folder import Draft
from claimscope.study.schema import COLUMNS, STATEMENT_CACHE, WRITTEN_STATEMENTS, WriterRecord

_WRITTEN, _LABELLED = "used", "label used"
_MAKES = 0.5
_AS_WELL = 0.9  # The part of the narrower claims' agreement that a broad statement must keep.


@dataclass
class _Request:
    claim: Claim
    quoted: str  # The claim's statement when it was asked about.
    messages: Messages
    answer: str | None = None
    outcome: str = ""


class Restater:
    """Made before the fit, so that a mistyped model or address stops the run early."""

    def __init__(self, draft: Draft, settings: DiscoverSettings) -> None:
        self._draft = draft
        self.name = writer_name(settings.writer, settings.writer_url)
        self._answer = CachedChat(
            load_writer(settings.writer, settings.writer_url),
            draft.cache / STATEMENT_CACHE,
            None if callable(settings.writer) else [settings.writer_url, self.name],
        )
        self._requests: list[_Request] = []

    def restate(self, found: list[Claim], judge: Judge | None) -> None:
        """Replace each statement by the model's, if its examples and narrower claims make that."""
        taken = {wording_key(claim.statement) for claim in found}
        parents = {claim.parent_id for claim in found}
        with task("Writing statements", len(found), "claims") as advance:
            # A broad claim comes last, to cover those under it as they will be stated.
            for claim in sorted(found, key=lambda claim: claim.claim_id in parents):
                claim.examples = claim.examples or [claim.statement]
                narrower = [each.statement for each in found if each.parent_id == claim.claim_id]
                use = partial(_use_statement, claim, narrower, taken, judge)
                self._ask(claim, statement_prompt(claim.examples, narrower), use)
                advance(1)

    def label(self, codebook: Codebook, coded: set[str], judge: Judge | None) -> None:
        """Label the untouched claims, once the codebook has taken in those that were found."""
        found = {request.claim for request in self._requests}
        unstated = {request.quoted for request in self._requests if request.answer is None}
        claims = [c for c in codebook.live() if is_untouched(c, coded) and c.quoted not in unstated]
        with task("Writing labels", len(claims), "claims") as advance:
            # A broad claim comes first, as a narrower one could take its label.
            for claim in sorted(claims, key=lambda c: (c.parent_id is not None, c.claim_id)):
                before, use = claim.label, partial(_use_label, claim, codebook, judge)
                self._ask(claim, label_prompt(claim.statement), use)
                if claim.label != before and claim not in found:
                    codebook.edits.append(Edit(claim.claim_id, "relabelled", before, claim.label))
                advance(1)

    def record(self, codebook: Codebook) -> WriterRecord:
        """Write down each request, and what the codebook made of its answer."""
        held = {claim.found_statement for claim in codebook.claims.values()}
        for request in self._requests:
            if request.outcome == _WRITTEN and request.claim.statement not in held:
                request.outcome = "the codebook keeps its own"
        rows = [
            (each.quoted, each.answer, each.outcome, self.name, json.dumps(each.messages))
            for each in self._requests
        ]
        table = pl.DataFrame(
            rows, dict.fromkeys(COLUMNS[WRITTEN_STATEMENTS], pl.String), orient="row"
        )
        write_table(table, self._draft.new_file(WRITTEN_STATEMENTS))
        if failed := [each.outcome for each in self._requests if each.answer is None]:
            log.warning(
                f"For {len(failed)} of {len(rows)} statements and labels, asking {self.name} "
                f"{failed[0]}. They stay as they were; run again to ask only for those."
            )
        outcomes = [each.outcome for each in self._requests]
        return {
            "name": self.name,
            "written": outcomes.count(_WRITTEN),
            "labelled": outcomes.count(_LABELLED),
            "failed": len(failed),
        }

    def _ask(self, claim: Claim, messages: Messages, use: Callable[[str], str]) -> None:
        """``use`` takes the answer or refuses it, and gives the outcome."""
        self._requests.append(request := _Request(claim, claim.statement, messages))
        try:
            request.answer = self._answer(messages)
        except ChatError as error:
            request.outcome = f"failed: {error}"
        else:
            request.outcome = use(request.answer)


def _use_statement(
    claim: Claim, narrower: list[str], taken: set[str], judge: Judge | None, answer: str
) -> str:
    if (statement := statement_in(answer)) is None:
        return "not one short sentence"
    if wording_key(statement) in taken - {wording_key(claim.statement)}:
        return "repeats another claim"
    if judge is not None:
        stances = judge.judge([statement] * len(claim.examples), claim.examples).argmax(axis=1)
        if np.mean(stances == 0) <= 0.5:
            return "most examples do not agree"
        if not _covers_as_well(statement, claim.statement, narrower, judge):
            return "covers the narrower claims less well"
    # Figures show the label, so one that only repeats the posts' sentence would hide this one.
    if claim.label and statement != claim.statement:
        short = label_in(claim.label)
        claim.label = claim.label if short and _fits(short, statement, judge) else None
    taken.add(wording_key(statement))
    claim.statement = claim.found_statement = statement
    return _WRITTEN


def _covers_as_well(new: str, old: str, narrower: list[str], judge: Judge) -> bool:
    """The narrower claims agree nearly as much in all, and none is newly taken to deny it."""
    now, before = (judge.judge([broad] * len(narrower), narrower) for broad in (new, old))
    newly_denied = (now.argmax(axis=1) == 1) & (before.argmax(axis=1) != 1)
    return bool(now[:, 0].sum() >= _AS_WELL * before[:, 0].sum() and not newly_denied.any())


def _use_label(claim: Claim, codebook: Codebook, judge: Judge | None, answer: str) -> str:
    if (label := label_in(answer)) is None:
        return "label is not one line of a few words"
    # A dropped or merged claim keeps its words, as it may be restored.
    others = (c for c in codebook.claims.values() if c is not claim and c.status != "retired")
    if wording_key(label) in {wording_key(words) for c in others for words in c.all_wordings}:
        return "label repeats another claim"
    if not _fits(label, claim.statement, judge):
        return "label does not follow from the statement"
    claim.label = label
    return _LABELLED


def _fits(label: str, statement: str, judge: Judge | None) -> bool:
    if judge is None:
        return shares_a_word(label, statement)
    # Over a half for agreeing rules out a denial. A label in an unknown language reads as NaN.
    return bool(judge.read([label], [statement])[0, 0] > _MAKES)
