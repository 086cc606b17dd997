"""Messages for the user. They go to standard error, so that standard output holds only results."""

import os
import sys
from typing import TextIO

from arena.display.escaping import printable


def say(message: str) -> None:
    """Prints one line on standard error. If that stream is closed, the work goes on without it."""
    try:
        print(printable(message), file=sys.stderr, flush=True)
    except OSError:
        discard_output(sys.stderr)


def discard_output(stream: TextIO) -> None:
    """Redirects a broken stream to /dev/null, so that Python can flush it on exit."""
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
