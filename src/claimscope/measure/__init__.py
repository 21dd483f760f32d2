"""Trends, coding samples, coder agreement and error correction."""
