"""Who makes a claim."""
