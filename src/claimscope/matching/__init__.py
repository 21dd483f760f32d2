"""Which posts and passages make or deny each claim."""
