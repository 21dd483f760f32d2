"""SVG charts that know nothing of a study."""
