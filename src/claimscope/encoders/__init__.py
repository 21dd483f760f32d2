"""Everything that turns texts into vectors."""
