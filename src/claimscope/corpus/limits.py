"""Sizes past which input is refused. All are far above real posts, articles and exports."""

TEXT_BYTES = 10_000_000
RECORD_BYTES = 256 * 2**20  # One line or CSV row, or a document that must be parsed whole.
NESTING = 100
COLUMNS = 20_000
SHEET_CELLS = 200_000_000
ARCHIVE_DEPTH = 3

# Text packs to about a quarter, and one slogan repeated to a few hundredths.
UNPACKED_RATIO = 200
UNPACKED_ALWAYS_BYTES = 256 * 2**20


def unpacked_bytes(packed_bytes: int) -> int:
    """The most that a compressed file, archive or office document may unpack to."""
    return max(UNPACKED_ALWAYS_BYTES, UNPACKED_RATIO * packed_bytes)
