"""Statements read off dependency trees: who says what, and about what."""
