"""Wraps an agent under check, in its own process, to time its moves and record its lines."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from time import monotonic
from types import FrameType
from typing import Any, Final

from arena import options
from arena.agent import Agent, Seat, Step, View
from arena.entrants.agents import agent_parameters
from arena.entrants.sources import InFile, Source
from arena.errors import ArenaError
from arena.runtime.bots.source import BotSource
from arena.testing.reports import Limits, Place
from arena.testing.watchdog import Watchdog

CUT_SHORT: Final = "the check has seen enough of this match"
"""The message of the error that a traced agent raises to end a long match early."""


@dataclass(frozen=True)
class TraceFiles:
    """The files in which a traced agent leaves what it has recorded."""

    folder: Path

    @property
    def stack(self) -> Path:
        """The stack of the agent's current or latest call."""
        return self.folder / "stack"

    @property
    def move_times(self) -> Path:
        """A line with the seconds of each move that was slower than all before it."""
        return self.folder / "move-times"


@dataclass(frozen=True, eq=False)
class TracedSource:
    """A source that loads another source's agent, wrapped in a `_TracedAgent`."""

    source: Source
    options: Mapping[str, Any]
    limits: Limits
    files: TraceFiles

    def load(self) -> Any:
        return type("TracedAgent", (_TracedAgent,), {"traced": self})


@dataclass(frozen=True, kw_only=True)
class TracedFile(BotSource):
    """A `TracedSource` for a bot's file. Being a `BotSource`, it gets a process of its own."""

    traced: TracedSource

    @classmethod
    def of(cls, source: BotSource, traced: TracedSource) -> TracedFile:
        writable = (traced.files.stack, traced.files.move_times)
        return cls(**vars(replace(source, writable=writable)), traced=traced)

    def in_folder(self, folder: Path) -> InFile:
        moved = super().in_folder(folder)
        traced = replace(self.traced, source=moved)
        return TracedFile(moved.path, moved.class_name, confined=self.confined, traced=traced)

    def load(self) -> Any:
        return self.traced.load()


class _TracedAgent(Agent):
    traced: TracedSource

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        traced, limits = self.traced, self.traced.limits
        self._watchdog = _watchdog(traced.files.stack)
        # The stack is recorded at half time, since a late agent is killed without warning.
        self._trace_after = limits.move_time / 2
        trace_after = limits.startup_seconds(is_file=isinstance(traced.source, InFile)) / 2
        plugin = self._watchdog.call(trace_after, traced.source.load)
        given = options.convert("", agent_parameters(plugin, traced.options), traced.options)
        self._agent: Agent = self._watchdog.call(trace_after, plugin, seat, **given)
        self._end = monotonic() + limits.seconds
        self._slowest = 0.0

    def act(self, view: View) -> int:
        if self._slowest and monotonic() > self._end:
            raise ArenaError(CUT_SHORT)
        # The move's own timer leaves out work that is done off the agent's clock.
        act, seconds_left = self._agent.act, view.seconds_left
        with _frames_of(act) as frames:
            action = self._watchdog.call(self._trace_after, act, view)
        # A finished frame still knows its line: the `return` that gave the action.
        self._watchdog.record([Place(f.f_code.co_filename, f.f_lineno) for f in frames])
        if (seconds := seconds_left - view.seconds_left) > self._slowest:
            self._slowest = seconds
            with self.traced.files.move_times.open("a") as file:
                print(seconds, file=file)
        return action

    def observe(self, step: Step) -> None:
        self._watchdog.call(self._trace_after, self._agent.observe, step)

    def close(self) -> None:
        self._agent.close()


@cache
def _watchdog(trace: Path) -> Watchdog:
    return Watchdog(trace, fatal=False)


@contextmanager
def _frames_of(function: Callable[..., Any]) -> Iterator[list[FrameType]]:
    """Captures the frame of a function's next call. Profiling then stops, so it is not slowed."""
    caught: list[FrameType] = []
    code = getattr(function, "__code__", None)

    def catch(frame: FrameType, *_: Any) -> None:
        if frame.f_code is code:
            caught.append(frame)
            sys.setprofile(None)

    sys.setprofile(catch)
    try:
        yield caught
    finally:
        sys.setprofile(None)
