"""The errors that users are meant to read."""

from collections.abc import Iterable


class ArenaError(Exception):
    """A fault with a known cause. The command line prints it as one line and exits with 1."""


class UsageError(ArenaError, ValueError):
    """Something that the user typed is wrong. The command line exits with 2."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to `word`, or else lists them all."""
    from difflib import get_close_matches

    known = sorted(choices)
    if nearest := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There are none."


def describe(error: BaseException) -> str:
    """One line that names an exception and the innermost line of plugin code that raised it."""
    import sysconfig
    import traceback
    from pathlib import Path

    if isinstance(error, ArenaError):
        return str(error)
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    engine = (str(Path(__file__).parent / "_")[:-1], "<frozen")
    libraries = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if not frame.filename.startswith(engine)]
    own = [frame for frame in outside if not frame.filename.startswith(libraries)] or outside
    place = f"{own[-1].filename}, line {own[-1].lineno}: " if own else ""
    return f"{place}{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")
