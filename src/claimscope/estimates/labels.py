"""The names of rows that stand for no single group or period."""

ALL = "(all)"
NO_GROUP = "(no group)"
UNDATED = "(undated)"
