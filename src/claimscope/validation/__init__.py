"""Blind samples, the researcher's codes, and the matcher's errors."""
