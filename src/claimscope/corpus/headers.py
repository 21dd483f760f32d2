"""Find the header of a table that a person laid out."""

from collections.abc import Collection, Sequence

from claimscope.corpus.columns import plain_name

ROWS_SEARCHED = 100


def header_score(row: Sequence[str], header_names: Collection[str]) -> int:
    """How many of the names that we look for are in the row."""
    return len({plain_name(cell) for cell in row if len(cell) < 200} & set(header_names))


def find_header(rows: Sequence[Sequence[str]], header_names: Collection[str]) -> int:
    """The position of the header, which may be under a title, notes and blank rows."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    scores = [header_score(row, header_names) for row in rows]
    usual_width = sorted(filled)[len(filled) // 2] if (filled := [w for w in widths if w]) else 0
    for place, (width, score) in enumerate(zip(widths, scores, strict=True)):
        # A note such as "Date: | 3 May" has a usual name too, but the real header has more.
        if score and (width >= usual_width or score == max(scores)):
            if score > 1 or max(scores[place : place + 10]) < 2 or width > 2:
                return place
    return next((place for place, width in enumerate(widths) if width >= min(usual_width, 2)), 0)


def unique_names(header: Sequence[str]) -> list[str]:
    """Column names that are trimmed, never empty and never repeated."""
    names: dict[str, None] = {}
    for place, cell in enumerate(header, start=1):
        name = " ".join(cell.split()) or f"column_{place}"
        while name in names:
            name = f"{name}_{place}"
        names[name] = None
    return list(names)
