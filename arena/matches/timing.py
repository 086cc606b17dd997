"""Charges each seat for its own time only.

A call is charged the time that passed, less the time that its processes waited for a core and the
time that the whole run was suspended. It is never charged less than the CPU time that they used.
A call of under two milliseconds is charged the time that passed, which needs no system call.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from math import inf
from operator import add
from time import monotonic
from typing import Final, NamedTuple

from arena.clock import Clock, Timer
from arena.matches.record import ForfeitError, MoveTime, timeout_detail
from arena.matches.scheduler_times import SchedulerReader
from arena.matches.shared_state import LENGTH, SharedMatchState

_SHORT_CALL: Final = 0.002
_SECONDS_BETWEEN_READINGS: Final = 0.02
"""Counters are read this often between short calls, so that a long call has a recent baseline."""
_LEAST_SHARE: Final = 1 / 50
"""The least share of the time that passed that is charged, so that a hang ends even if the agent
has lowered its own priority and never gets a core."""


class TimeLimits(NamedTuple):
    """How long one seat may take, in seconds."""

    move_time: float = inf
    startup_time: float = inf
    clock: Clock | None = None

    def scaled(self, odds: float) -> TimeLimits:
        """The limits of an entrant with time odds, which do not change its start-up time."""
        clock = self.clock.scaled(odds) if self.clock else None
        return TimeLimits(self.move_time * odds, self.startup_time, clock)

    def timeout_detail(self, limit: float) -> str:
        """The explanation of a forfeit for a call that took longer than `limit`."""
        is_fixed = limit in (self.move_time, self.startup_time)
        return timeout_detail(limit) if is_fixed else "its clock ran out"


class Usage(NamedTuple):
    """What became of a stretch of time, in seconds."""

    elapsed: float = 0.0
    """Without the time for which the run was suspended."""
    waiting: float = 0.0
    running: float = 0.0

    def plus(self, later: Usage) -> Usage:
        """Linux adds a wait to its counter when the wait ends, so only sums can be trusted."""
        return Usage(*map(add, self, later))

    @property
    def charge(self) -> float:
        return max(self.elapsed - self.waiting, self.elapsed * _LEAST_SHARE, self.running, 0.0)


_NO_USAGE: Final = Usage()


class Stopwatch:
    """Measures the usage of a process, together with any others that work for it."""

    def __init__(self, pid: int, shared: SharedMatchState) -> None:
        self._pid = pid
        self._shared = shared
        self._reader = SchedulerReader()
        self._suspended = 0.0
        self.reset_at = -inf

    def reset(self, others: Iterable[int] = ()) -> None:
        """Takes the baseline, so that nothing before now counts towards the next `usage`."""
        self._reader.reset((self._pid, *others))
        self._suspended = self._shared.seconds_suspended()
        self.reset_at = monotonic()

    def usage(self, elapsed: float, others: Iterable[int] = ()) -> Usage:
        """The usage since the last reading, which was `elapsed` seconds ago."""
        running, waiting = self._reader.read((self._pid, *others))
        before, self._suspended = self._suspended, self._shared.seconds_suspended()
        return Usage(elapsed - max(self._suspended - before, 0.0), waiting, running)


class SeatTimer(Timer):
    """Times one seat's calls, and keeps its game clock.

    The match loop sets `started` before each call. After one that took at most `unchecked` seconds
    it only adds that to `used`, and after any other it calls `end_call`.
    """

    __slots__ = (
        "_clock_before_move",
        "_limit",
        "_limits",
        "_measured_at",
        "_move_seconds",
        "_seat",
        "_shared",
        "_stopwatch",
        "_usage",
        "move_times",
        "process_ids",
        "unchecked",
        "used",
    )

    def __init__(
        self, seat: int, limits: TimeLimits, shared: SharedMatchState, stopwatch: Stopwatch | None
    ) -> None:
        self._seat, self._limits, self._shared, self._stopwatch = seat, limits, shared, stopwatch
        self.process_ids: Callable[[], Iterable[int]] = tuple
        """Lists the processes that think for the seat, apart from this one."""
        self.move_times: list[MoveTime] | None = None
        """Where each move that reaches `end_call` is noted, if anywhere."""
        self.used = shared.used[seat] = 0.0
        """The seconds that the seat has been charged in play."""
        self.started = self._measured_at = 0.0
        self._usage: Usage = _NO_USAGE
        self.start_round()

    def start_round(self) -> None:
        """Fills the game clock."""
        self._clock_before_move, self._move_seconds = self._limits.clock, 0.0
        self._allow_a_move()

    def is_late(self) -> bool:
        if monotonic() - self.started > min(self.allowed, _SECONDS_BETWEEN_READINGS):
            self._measure()
        return self.allowed < 0

    def end_call(self, *, moved: bool) -> None:
        """Charges the call that has just returned. Raises the forfeit if it was late."""
        seconds = self.charge_call()
        if seconds > self._limit:
            raise self.timeout()
        if clock := self._clock_before_move:
            self._move_seconds += seconds
            if moved:
                self._clock_before_move = clock = clock.after_move(self._move_seconds)
                seconds, self._move_seconds = self._move_seconds, 0.0
        if moved and self.move_times is not None:
            left = (round(clock.main_time, 3), clock.periods, clock.period_time) if clock else ()
            self.move_times.append(
                MoveTime(self._shared.counters[LENGTH], round(seconds, 3), *left)
            )
        self._allow_a_move()

    def charge_call(self) -> float:
        """Adds the present call to `used`, up to its limit, and returns all that it took."""
        if (unmeasured := monotonic() - self.started) > min(self.allowed, _SHORT_CALL):
            self._measure()
            unmeasured = 0.0
        seconds = self._usage.charge + unmeasured
        self._shared.used[self._seat] = self.used = self.used + min(seconds, self._limit)
        return seconds

    def next_call(self) -> None:
        self.end_call(moved=False)
        self._begin_call()

    def timeout(self) -> ForfeitError:
        """The forfeit for overrunning the present call."""
        return ForfeitError(self._seat, "timeout", self._limits.timeout_detail(self._limit))

    def shorten(self, share: float) -> None:
        """Leaves the call that is beginning only this share of its time."""
        self._allow(share * self._limit)

    def stop(self) -> None:
        """Lifts the limits on moves, once a stand-in has taken the seat."""
        self._limits = TimeLimits(startup_time=self._limits.startup_time)
        self.process_ids = tuple
        self.start_round()

    def call_on_startup_time(self, call: Callable[[], object]) -> None:
        """Makes or closes an agent. That time is not charged to its play."""
        self._allow(self._limits.startup_time)
        self._begin_call()
        try:
            call()
            if self.seconds_left < 0 and self.is_late():
                raise self.timeout()
        finally:
            self._shared.calls[self._seat] = 0.0
            self._allow_a_move()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._measure()
        limit, usage = self._limit, self._usage
        self._allow(self._limits.startup_time)
        self._begin_call()
        try:
            yield
        finally:
            self._measure()
            self._allow(limit)
            self.allowed, self.unchecked, self._usage = limit - usage.charge, -inf, usage
            self._begin_call()

    def _allow_a_move(self) -> None:
        limit = self._limits.move_time
        self.clock = clock = self._clock_before_move
        if clock:
            self.clock = clock._replace(main_time=max(clock.main_time - self._move_seconds, 0.0))
            limit = min(limit, clock.total - self._move_seconds)
        self._allow(limit)

    def _allow(self, seconds: float) -> None:
        self.allowed = self._limit = self._shared.limits[self._seat] = seconds
        self._usage = _NO_USAGE
        self.unchecked = -inf if self._clock_before_move else min(_SHORT_CALL, seconds)

    def _begin_call(self) -> None:
        self._shared.calls[self._seat] = self.started = monotonic()

    def _measure(self) -> None:
        """Adds the time since `started` to the call's usage, and times the rest of it from now."""
        usage = Usage(monotonic() - self.started)
        if stopwatch := self._stopwatch:
            usage = stopwatch.usage(usage.elapsed, self.process_ids())
            # The counters were last read a little before the call began.
            earlier = self.started - max(stopwatch.reset_at, self._measured_at)
            usage = usage._replace(running=max(usage.running - earlier, 0.0))
        self._usage = self._usage.plus(usage)
        self.allowed, self.unchecked = self._limit - self._usage.charge, -inf
        self.started = self._measured_at = monotonic()
        if self._shared.calls[self._seat]:  # Shows the supervisor that the worker is keeping time.
            self._shared.calls[self._seat] = self.started


def refresh_baseline(stopwatch: Stopwatch | None, timers: Iterable[SeatTimer]) -> float:
    """Reads every seat's processes between calls, and returns when that is next due."""
    if stopwatch is None:
        return inf
    if monotonic() - stopwatch.reset_at > _SECONDS_BETWEEN_READINGS:
        stopwatch.reset(pid for timer in timers for pid in timer.process_ids())
    return stopwatch.reset_at + _SECONDS_BETWEEN_READINGS
