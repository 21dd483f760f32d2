"""Trains the model behind ``annotate``."""
