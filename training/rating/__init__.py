"""Training the rating of statements."""
