"""Trains the default sentiment models."""
