"""The Corpus type, a reader per format, and writers."""
