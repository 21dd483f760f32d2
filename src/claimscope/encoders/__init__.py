"""Everything that turns texts into vectors, and the cache of their results."""
