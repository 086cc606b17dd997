"""Game clocks, and the timer through which an agent learns how long it may think."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from math import inf
from time import monotonic
from typing import Final, NamedTuple

from arena.errors import UsageError

MAX_SECONDS: Final = 86_400
MAX_PERIODS: Final = 1_000

_MOVES_TO_PLAN_FOR: Final = 25
_SAFE_SHARE: Final = 0.8

_SECONDS: Final = r"([0-9]{1,9}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})"
_CLOCK: Final = re.compile(
    rf"{_SECONDS}(?: ?\+ ?{_SECONDS}| ?/ ?([0-9]{{1,9}}) ?x ?{_SECONDS})?", re.IGNORECASE
)


class Clock(NamedTuple):
    """One seat's game clock, in seconds. Each round starts with a full one."""

    main_time: float
    """What is left of the main time."""
    increment: float = 0.0
    """Added to the main time after each move (Fischer's clock)."""
    periods: int = 0
    """The byo-yomi periods that are left. They begin when the main time has run out."""
    period_time: float = 0.0
    """The length of a period. A move that takes longer uses one up; a quicker one does not."""

    @classmethod
    def parse(cls, text: str) -> Clock:
        """Reads `60`, `60+0.5` or `600/5x30`."""
        found = _CLOCK.fullmatch(text.strip())
        if found is None:
            raise UsageError(
                "clock must be seconds with an increment, such as 60+0.5, or with byo-yomi "
                f"periods, such as 600/5x30, not {text!r:.60}"
            )
        main_time, increment, periods, period_time = found.groups("0")
        clock = cls(float(main_time), float(increment), int(periods), float(period_time))
        longest = max(clock.main_time, clock.increment, clock.period_time)
        if longest > MAX_SECONDS or clock.periods > MAX_PERIODS:
            raise UsageError(
                f"a clock's times are at most {MAX_SECONDS:,} s, and its periods {MAX_PERIODS:,}"
            )
        if not clock.total or (found[3] and not clock.periods * clock.period_time):
            raise UsageError(f"the clock {text.strip()} leaves no time for a move")
        return clock

    def __str__(self) -> str:
        main_time = _written(self.main_time)
        if self.periods:
            return f"{main_time}/{self.periods}x{_written(self.period_time)}"
        return f"{main_time}+{_written(self.increment)}"

    @property
    def total(self) -> float:
        """The longest that the next move can take: the main time and every period."""
        return self.main_time + self.periods * self.period_time

    def allowance(self) -> float:
        """A safe time to spend on the next move, for an agent that does not know the game's length.

        It leans on the increment less as the main time runs low, so that overruns are made up for.
        """
        increment = min(_SAFE_SHARE * self.increment, self.main_time / 20)
        period = _SAFE_SHARE * self.period_time if self.periods else 0.0
        return self.main_time / _MOVES_TO_PLAN_FOR + increment + period

    def scaled(self, odds: float) -> Clock:
        """The clock with each of its times multiplied by `odds`."""
        main_time, increment, periods, period_time = self
        return Clock(main_time * odds, increment * odds, periods, period_time * odds)

    def after_move(self, seconds: float) -> Clock:
        """The clock after a move that took this long, which must be at most `total`."""
        overtime = seconds - self.main_time
        if overtime <= 0 or not self.periods:
            return self._replace(main_time=max(-overtime, 0.0) + self.increment)
        used_up = min(int(overtime / self.period_time), self.periods - 1)
        return self._replace(main_time=0.0, periods=self.periods - used_up)


def _written(seconds: float) -> str:
    """Seconds without an exponent, which `Clock.parse` would not read."""
    return f"{Decimal(repr(float(seconds))):f}".removesuffix(".0")


class Timer:
    """The time limit on the call that an agent is in. This one is a fixed deadline.

    In a tournament the referee supplies one that leaves out the time spent waiting for a core.
    """

    __slots__ = ("allowed", "clock", "started")

    def __init__(self, seconds: float = inf, clock: Clock | None = None) -> None:
        self.started = monotonic()
        self.allowed = seconds
        self.clock = clock

    @property
    def seconds_left(self) -> float:
        """How much longer the call may take."""
        return self.started + self.allowed - monotonic()

    def is_late(self) -> bool:
        """Whether the time is up. An agent that waits for another program asks every 50 ms."""
        return self.seconds_left < 0

    def next_call(self) -> None:
        """Ends a call and begins another, for an agent that makes several in one request."""
        self.started = monotonic()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stops the timer while an agent asks its program a question on the referee's behalf."""
        seconds_left, self.allowed = self.seconds_left, inf
        try:
            yield
        finally:
            self.started, self.allowed = monotonic(), seconds_left
