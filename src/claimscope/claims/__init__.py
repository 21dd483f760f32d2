"""Finding claims, stating them, and judging passages against them."""
