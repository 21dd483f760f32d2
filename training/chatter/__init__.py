"""Training the chatter filter."""
