"""Trains the shipped stance adapter."""
