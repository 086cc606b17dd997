"""Formats counts, intervals and times for sentences and table cells."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """A number with its noun in the singular or plural, such as `1 match` or `2,000 matches`."""
    plural = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{plural}"


def span(interval: Sequence[float] | None, number_format: str) -> str:
    """Formats an interval as `0.2 to 0.5`, and None as an empty string."""
    return " to ".join(format(end, number_format) for end in interval or ())


def duration(seconds: float) -> str:
    """Formats a time as `0.4 ms`, `12 ms` or `3.5 s`."""
    if seconds >= 0.1:
        return f"{seconds:,.1f} s"
    return f"{1000 * seconds:.{0 if seconds >= 0.001 else 1}f} ms"
