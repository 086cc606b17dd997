"""What is said on standard error, apart from the results."""

import os
import sys
from typing import TextIO

from arena.display.tables import printable


def say(message: str) -> None:
    """Tells the user something. The work goes on even if nobody is listening any more."""
    try:
        print(printable(message), file=sys.stderr, flush=True)
    except OSError:
        abandon(sys.stderr)


def abandon(stream: TextIO) -> None:
    """Sends the rest of a stream nowhere, or Python would fail again to flush it on exit."""
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
