"""Records in a file which line a plugin is running, in case it hangs or dies with no traceback."""

from __future__ import annotations

import faulthandler
import os
import re
import signal
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Final, TypeVar

from arena.origins import is_engine, is_own
from arena.runtime.sandbox.scratch import original_path
from arena.testing.reports import Place

T = TypeVar("T")

_SECONDS_BETWEEN_CALLS: Final = 10.0
"""The time limit for plugin code that runs outside `Watchdog.call`, such as a property."""
_HEADING: Final = "most recent call first"
_FRAME: Final = re.compile(r'File "(.+)", line (\d{1,9})')
_UNSEEDED: Final = re.compile(
    r"\b(default_rng|Random|RandomState|seed|uuid4)\(\)"
    r"|\b(SystemRandom|urandom|secrets\.|time\.\w+\(\)|seconds_left)"
)


class Watchdog:
    """Times calls with a signal, whose handler writes the stack even from inside compiled code."""

    def __init__(self, trace: Path, *, fatal: bool) -> None:
        """If `fatal`, a call that runs out of time also ends this process."""
        self._trace = os.open(trace, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._between_calls = _SECONDS_BETWEEN_CALLS if fatal else 0
        faulthandler.enable(self._trace)
        faulthandler.register(signal.SIGALRM, self._trace, all_threads=False, chain=fatal)

    def call(self, seconds: float, function: Callable[..., T], /, *values: Any, **named: Any) -> T:
        """Calls a function, and records its stack if it raises or runs for `seconds`."""
        self.record([Place.of(function)])
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            return function(*values, **named)
        except BaseException as error:
            frames = traceback.extract_tb(error.__traceback__)
            stack = [Place(frame.filename, frame.lineno or 0) for frame in reversed(frames)]
            self.record([*stack, Place.of(function)])  # A bad signature has no frame.
            raise
        finally:
            signal.setitimer(signal.ITIMER_REAL, self._between_calls)

    def record(self, stack: Iterable[Place]) -> None:
        """Overwrites the file with a stack, innermost first, in `faulthandler`'s format."""
        lines = [_HEADING, *(f'File "{place.file}", line {place.line}' for place in stack), ""]
        os.ftruncate(self._trace, 0)
        os.write(self._trace, "\n".join(lines).encode("ascii", "backslashreplace"))


def last_place(trace: Path, fallback: Place) -> Place:
    """The innermost line of plugin code in the last stack that a watchdog wrote."""
    stack = trace.read_bytes().decode("unicode_escape", "replace").rpartition(_HEADING)[2]
    folder = Path(fallback.file).parent
    places = [Place(original_path(file, folder), int(line)) for file, line in _FRAME.findall(stack)]
    outside = [
        place for place in places if not is_engine(place.file) and "<frozen" not in place.file
    ]
    own = [place for place in outside if is_own(place.file)]
    return next(iter(own or outside), fallback)


def unseeded_line(near: Place) -> Place:
    """The first line in the file that uses the clock or unseeded randomness, or else `near`."""
    return _search(near, _UNSEEDED)


def class_line(near: Place, message: str) -> Place:
    """The line in the file that defines a class which the message names, or else `near`."""
    names = "|".join(re.findall(r"\w+", message))
    return _search(near, re.compile(rf"^\s*class ({names})\b"))


def _search(near: Place, pattern: re.Pattern[str]) -> Place:
    path = Path(near.file)
    lines = path.read_text(errors="replace").split("\n") if path.is_file() else []
    found = (n for n, line in enumerate(lines, 1) if pattern.search(line.partition("#")[0]))
    return near._replace(line=next(found, near.line))
