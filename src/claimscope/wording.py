"""Numbers, dates and lists as a reader would say them."""

from collections.abc import Sequence
from datetime import date

MISSING = "–"


def count(number: float | None) -> str:
    return MISSING if number is None else f"{number:,.0f}"


def counted(number: int, plural: str) -> str:
    """``counted(1, "articles")`` is "1 article"."""
    return f"{number:,} {plural.removesuffix('s') if number == 1 else plural}"


def percent(share: float | None) -> str:
    """Two significant figures at most, never rounding a few to none or most to all."""
    if share is None:
        return MISSING
    if 0 < share < 0.0001:
        return "<0.01%"
    if 0.995 <= share < 1:
        return ">99%"
    decimals = 0 if share >= 0.0995 or share == 0 else 1 if share >= 0.00995 else 2
    return f"{share:.{decimals}%}"


def decimal(number: float | None) -> str:
    return MISSING if number is None else f"{number:.2f}".replace("-", "−")


def day(when: date | str) -> str:
    when = date.fromisoformat(when[:10]) if isinstance(when, str) else when
    return f"{when.day} {when:%B %Y}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def shortened(text: str, limit: int) -> str:
    """At most ``limit`` characters on one line, cut between words where there are any."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    kept = text[: limit - 1]
    whole_words = kept.rpartition(" ")[0]
    return (whole_words if len(whole_words) > limit * 0.7 else kept).rstrip(" ,;:") + "…"


def quoted(statement: str) -> str:
    return f"“{shortened(statement, 140).removesuffix('.')}”"


def named_claims(claim_ids: list[int]) -> str:
    names = [str(claim_id) for claim_id in claim_ids[:8]]
    if len(claim_ids) > 8:
        names.append(f"{len(claim_ids) - 8:,} more")
    return f"claim{'s' * (len(claim_ids) > 1)} {listed(names)}"
