"""One module per family of file formats; each yields its rows as batches."""
