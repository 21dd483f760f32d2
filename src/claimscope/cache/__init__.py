"""Model outputs in shards on disk, computed here or on Dask."""
