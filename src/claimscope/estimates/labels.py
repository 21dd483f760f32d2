"""The names of rows that stand for no single group or period."""

from claimscope.study.schema import ALL, NO_GROUP, UNDATED

__all__ = ["ALL", "NO_GROUP", "UNDATED"]
