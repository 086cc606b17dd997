"""Makes text that users or bots wrote safe to show."""

import re
from typing import Final

_CONTROL: Final = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """Escapes control characters, newlines included, so that a terminal shows them as text."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def printable_lines(text: str) -> str:
    """Escapes control characters like `printable`, but keeps the line breaks."""
    return "\n".join(map(printable, text.splitlines()))
