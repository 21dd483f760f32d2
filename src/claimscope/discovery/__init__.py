"""From posts to proposed claims."""
