"""Statements written by a language model: asked for once, checked, and kept on record."""

import json

import numpy as np
import polars as pl

from claimscope.chat import CachedChat, ChatError
from claimscope.codebook.claims import Claim
from claimscope.corpus.writers import write_table
from claimscope.discovery.options import DiscoverSettings
from claimscope.discovery.writer import (
    load_writer,
    prompt,
    statement_in,
    writer_name,
)
from claimscope.matching.stance import Judge
from claimscope.progress import log, task
from claimscope.study.folder import Draft
from claimscope.study.schema import COLUMNS, STATEMENT_CACHE, WRITTEN_STATEMENTS, WriterRecord

_WRITTEN = "used"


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

    def restate(self, claims: list[Claim], judge: Judge | None) -> WriterRecord:
        """Replace each statement by the model's, if its examples agree with that one."""
        rows, failed, taken = [], [], {claim.statement for claim in claims}
        with task("Writing statements", len(claims), "claims") as advance:
            for claim in claims:
                claim.examples = claim.examples or [claim.statement]
                quoted, messages, answer = claim.statement, prompt(claim.examples), None
                try:
                    answer = self._answer(messages)
                    outcome = _adopt(claim, statement_in(answer), taken, judge)
                except ChatError as error:
                    outcome = f"failed: {error}"
                    failed.append(outcome)
                rows.append((quoted, answer, outcome, self.name, json.dumps(messages)))
                advance(1)
        table = pl.DataFrame(
            rows, dict.fromkeys(COLUMNS[WRITTEN_STATEMENTS], pl.String), orient="row"
        )
        write_table(table, self._draft.new_file(WRITTEN_STATEMENTS))
        if failed:
            log.warning(
                f"For {len(failed)} of {len(claims)} claims, asking {self.name} {failed[0]}. "
                "They keep a statement from the posts; run again to ask only for those."
            )
        written = int((table["outcome"] == _WRITTEN).sum())
        return {"name": self.name, "written": written, "failed": len(failed)}


def _adopt(claim: Claim, statement: str | None, taken: set[str], judge: Judge | None) -> str:
    if statement is None:
        return "not one short sentence"
    if statement in taken and statement != claim.statement:
        return "repeats another claim"
    if judge is not None:
        stances = judge.judge([statement] * len(claim.examples), claim.examples).argmax(axis=1)
        if np.mean(stances == 0) <= 0.5:
            return "most examples do not agree"
    taken.add(statement)
    claim.statement = claim.found_statement = statement
    claim.label = None  # It came from the posts' words, which figures would show instead.
    return _WRITTEN
