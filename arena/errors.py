"""The errors that users are meant to read."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeGuard


class ArenaError(Exception):
    """A fault with a known cause. The command line prints it as one line and exits with 1."""


class UsageError(ArenaError, ValueError):
    """Something that the user typed is wrong. The command line exits with 2."""


class ClusterError(ArenaError):
    """A fault of a cluster, after which a tournament can be resumed."""


class DiskFullError(ArenaError):
    """There is no room for a file, which is no fault of the bot that it belongs to."""


def is_disk_full(error: BaseException | None) -> TypeGuard[OSError]:
    """Whether a write failed for lack of room: on the disk, in a quota or under `ulimit -f`."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to `word`, or else lists them all."""
    from difflib import get_close_matches

    known = sorted(choices)
    if nearest := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There are none."


def missing_extra(extra: str, module: str) -> str | None:
    """Advice on how to install one of arena's extras, or None if its module is installed."""
    from importlib.util import find_spec

    if find_spec(module) is None:
        return f"{module} is not installed: run pip install 'arena-tournament[{extra}]'"
    return None


@contextmanager
def as_load_failure(name: str) -> Iterator[None]:
    """Reports an exception from a game's or an agent's own code as a failure to load it."""
    try:
        yield
    except ArenaError:
        raise
    except (Exception, SystemExit) as error:
        raise ArenaError(f"{name} failed to load: {describe(error)}") from error


def with_notes(message: str, error: BaseException) -> str:
    """A message, followed by the notes that `add_note` attached to an exception."""
    return ". ".join([message, *getattr(error, "__notes__", ())])


def describe(error: BaseException) -> str:
    """One line that names an exception and the innermost line of plugin code that raised it."""
    import traceback
    from itertools import takewhile

    from arena.origins import is_engine, is_installed, is_own

    if isinstance(error, ArenaError):
        return str(error)
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    frames = [
        # A class that was pickled by value keeps its file's name only in its globals.
        (frame.f_globals.get("__file__") or frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    own = [frame for frame in frames if is_own(frame[0])]
    # With no frame in the user's own code, name the installed package that the engine called.
    called = takewhile(lambda frame: not is_engine(frame[0]), reversed(frames))
    own = own or [frame for frame in called if is_installed(frame[0])][::-1]
    place = "{}, line {}: ".format(*own[-1]) if own else ""
    return f"{place}{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")
