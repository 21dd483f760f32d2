"""The study folder and the steps that fill it."""
