"""Counts and weights of terms."""
