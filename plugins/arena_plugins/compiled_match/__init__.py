"""Plays a whole match in compiled code, if its game and all its agents can be compiled.

The compiled loop calls the same methods as the ordinary one, so each rule and policy is written
once. docs/reference/compiled-matches.md describes the interface.

This package is not a plugin. Numba is imported only when a match is worth compiling.
"""

from __future__ import annotations

import sys
from typing import ClassVar, Final, NamedTuple

import arena

FEWEST_STEPS_IN_A_MATCH: Final = 100
"""A shorter match is over before the compiled loop could be set up for it."""
FEWEST_STEPS_IN_ALL: Final = 400_000
"""The ordinary loop plays about this many steps in the time that numba takes to start."""


class Copies(NamedTuple):
    """Many copies of one object, for `compiled_attributes`. `copies(index)` gives one of them."""

    original: object
    number: int


class CannotCompileError(arena.ArenaError):
    """This match is of a kind that the compiled loop does not play. Nobody has made a mistake."""


class CompiledMatchGame(arena.Game):
    """The base of the games that the compiled loop can play.

    Every seat moves at every step, and its legal actions are a range that never changes. Each class
    sets `compiles = True` for itself. Its State has the method `restart(rng)`, which makes it what
    `new_state(rng)` would return.
    """

    typical_steps: int = 1
    """About how many steps a round has. It decides whether a match is worth compiling."""

    _steps_so_far: ClassVar[int] = 0
    _reported: ClassVar[set[str]] = set()

    def play_compiled(self, match: arena.CompiledMatch) -> arena.State | None:
        if not (match.is_required or self._is_worth_compiling(match)):
            return None

        from arena_plugins.compiled_match.loop import play

        try:
            return play(self, match)
        except arena.ArenaError as error:
            if match.is_required:
                raise
            if not isinstance(error, CannotCompileError) and str(error) not in self._reported:
                self._reported.add(str(error))
                print(f"Playing without compiling. {error}", file=sys.stderr)
            return None

    def _is_worth_compiling(self, match: arena.CompiledMatch) -> bool:
        steps = match.rounds * self.typical_steps
        if steps < FEWEST_STEPS_IN_A_MATCH:
            return False
        expected = max(CompiledMatchGame._steps_so_far + steps, steps * match.similar_matches)
        CompiledMatchGame._steps_so_far += steps
        return expected >= FEWEST_STEPS_IN_ALL
