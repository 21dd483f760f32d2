"""How a text frames its subject: sentiment and metaphor."""
