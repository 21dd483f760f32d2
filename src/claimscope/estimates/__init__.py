"""From matches to counts, shares, trends and tests."""
