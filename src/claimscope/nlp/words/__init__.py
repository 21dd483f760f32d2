"""Word vectors: their files, queries and benchmarks, and GloVe."""
