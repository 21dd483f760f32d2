import polars as pl
from polars.testing import assert_frame_equal


def assert_holds(table, path, ignoring=(), **tolerance):
    """``table`` has every row and column of the stored file. It may have gained columns."""
    if path.suffix == ".parquet":
        stored = pl.read_parquet(path)
    else:
        stored = pl.read_csv(path, schema_overrides=table.schema)
    stored = stored.drop(ignoring)
    assert stored.height
    assert_frame_equal(table.select(stored.columns), stored, **tolerance)
