"""The public functions that need no study."""
