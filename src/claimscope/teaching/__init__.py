"""Teaching the matcher: choosing pairs, reading their codes, and asking a model for them."""
