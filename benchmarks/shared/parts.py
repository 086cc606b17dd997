"""Runs the parts of a benchmark that its command line names."""

import sys
from collections.abc import Callable, Collection, Sequence


def chosen(known: Collection[str], names: Sequence[str] | None = None) -> Sequence[str]:
    """The names, by default those on the command line. It exits if one of them is not known."""
    names = sys.argv[1:] if names is None else names
    if unknown := set(names) - set(known):
        sys.exit(f"There is no {min(unknown)}. Choose from: {', '.join(known)}.")
    return names


def run_named(*parts: Callable[[], None], default: Sequence[Callable[[], None]] = ()) -> None:
    """Runs the parts that the command line names; with none named, the default ones or all."""
    known = {part.__name__: part for part in parts}
    for part in [known[name] for name in chosen(known)] or default or parts:
        part()
