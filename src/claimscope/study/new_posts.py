"""Giving claims to posts that the study was not fitted on."""

from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from claimscope.corpus.options import ReadOptions, Source
from claimscope.corpus.reader import read_corpus
from claimscope.corpus.writers import check_output, write_table
from claimscope.options import refuse_unknown, take_options
from claimscope.study.assigning import Posts, open_assigner
from claimscope.study.codebook import applied_codebook
from claimscope.study.folder import StudyFolder, StudyPath


def assign(
    study: StudyPath, posts: Source, output: str | PathLike[str] | None = None, **options: Any
) -> pl.DataFrame:
    """Place new posts by the rule that placed the study's own, which are left as they are.

    Returns the columns of ``assignments.parquet``, with each post's text and its claim's
    statement. The options are those of ``ReadOptions``.
    """
    reading = take_options(options, ReadOptions)
    refuse_unknown(options, ReadOptions)
    if output is not None:
        check_output(Path(output), posts)
    folder = StudyFolder(study)
    folder.scan("assignments.parquet")
    codebook = applied_codebook(folder)
    table = read_corpus(posts, reading).table
    statements = {claim.claim_id: claim.statement for claim in codebook.live()}
    placed = open_assigner(folder, codebook).assign(Posts(table))
    placed = placed.insert_column(1, table["text"]).with_columns(
        statement=pl.col("claim_id").replace_strict(
            statements, default=None, return_dtype=pl.String
        )
    )
    if output is not None:
        write_table(placed, Path(output))
    return placed
