"""Speakers, sentiment and metaphor scores for the matches."""
