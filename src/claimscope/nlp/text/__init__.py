"""Sentences, windows, tokens and stems."""
