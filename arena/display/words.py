"""Numbers as people read them."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """Such as `1 match` or `2,000 matches`."""
    plural = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{plural}"


def span(interval: Sequence[float] | None, number_format: str) -> str:
    """Such as `0.2 to 0.5`; empty for no interval."""
    return " to ".join(format(end, number_format) for end in interval or ())
