"""How long a search may think about one move."""

from collections.abc import Iterator
from math import ceil, inf
from time import monotonic

import arena

CLOCK_SHARE = 0.8
CLOCK_RESERVE = 0.02
"""A search leaves a fifth of the move's clock and these seconds for hiccups and for replying."""


class Budget:
    """Some simulations or some seconds, whichever ends first, and always within the clock."""

    def __init__(self, view: arena.View, simulations: int | None, seconds: float | None) -> None:
        self.spent = 0
        """The simulations handed out so far."""
        self._start = monotonic()
        self._simulations, self._clock = simulations, view.seconds_left
        self._seconds = min(seconds or inf, CLOCK_SHARE * view.seconds_left - CLOCK_RESERVE)

    @property
    def is_late(self) -> bool:
        """Whether the time is up, even for a simulation that has begun."""
        return monotonic() > self._start + self._seconds

    @property
    def clock_left(self) -> float:
        """The seconds until the move would be forfeited."""
        return self._start + self._clock - monotonic()

    def chunks(self, size: int, share: float = 1.0) -> Iterator[int]:
        """Counts of up to `size` simulations to run, until `share` of the whole budget is spent.

        A budget always yields a first portion, so that there is a move to choose.
        """
        last = inf if self._simulations is None else ceil(share * self._simulations)
        deadline = self._start + share * self._seconds
        while self.spent < last and (self.spent == 0 or monotonic() < deadline):
            count = int(min(size, last - self.spent))
            self.spent += count
            yield count
