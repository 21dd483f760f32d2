"""A study's results, as tables."""

import polars as pl

from claimscope.codebook.storage import load_codebook
from claimscope.errors import ClaimscopeError
from claimscope.estimates.estimate import read_estimates
from claimscope.matching.uncovered import no_groups, read_uncovered
from claimscope.progress import log
from claimscope.reporting.notebook import study_html
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import ARTICLES, ASSIGNMENTS, MATCHES, POST_MATCHES, POSTS, UNCOVERED


class Study(StudyFolder):
    """A study folder. Each table is a Polars frame, read when it is asked for."""

    @property
    def claims(self) -> pl.DataFrame:
        return load_codebook(self)

    @property
    def posts(self) -> pl.DataFrame:
        return self.scan(POSTS).collect()

    @property
    def assignments(self) -> pl.DataFrame:
        return self.scan(ASSIGNMENTS).collect()

    @property
    def post_matches(self) -> pl.DataFrame:
        return self.scan(POST_MATCHES).collect()

    @property
    def uncovered(self) -> pl.DataFrame:
        """The largest groups of posts that make no claim, those that look like claims first."""
        table = read_uncovered(self)
        if table is None:
            log.warning("%s has no %s until its posts are next placed.", self.path, UNCOVERED)
        return no_groups() if table is None else table

    @property
    def articles(self) -> pl.DataFrame:
        return self.scan(ARTICLES).collect()

    @property
    def matches(self) -> pl.DataFrame:
        return self.scan(MATCHES).collect()

    @property
    def trends(self) -> pl.DataFrame:
        return self.estimates("trends")

    def estimates(self, name: str) -> pl.DataFrame:
        """``trends``, or one of the tables under ``estimates/``, such as ``uptake``."""
        table = read_estimates(self, name)
        if table is None:
            raise ClaimscopeError(f"{self.path} has no estimates named '{name}'.")
        return table

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"

    def _repr_html_(self) -> str:
        return study_html(self)
