"""Stands between the match loop and an agent under check, in the agent's own process."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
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
from arena.testing.reports import Limits, Place
from arena.testing.watchdog import Watchdog

ENOUGH: Final = "the check has seen enough of this match"
"""The detail of the forfeit by which a probe cuts a long match short."""


@dataclass(frozen=True)
class Notes:
    """The files through which a probe reports."""

    folder: Path

    @property
    def trace(self) -> Path:
        """Where the agent is, or last was."""
        return self.folder / "trace"

    @property
    def slowest(self) -> Path:
        """The seconds of each move that was the slowest so far."""
        return self.folder / "slowest"


@dataclass(frozen=True, eq=False)
class Probed:
    """A source that loads its agent inside a probe."""

    source: Source
    options: Mapping[str, Any]
    limits: Limits
    notes: Notes

    def load(self) -> Any:
        return type("Probe", (_Probe,), {"probed": self})


@dataclass(frozen=True)
class ProbedFile(InFile):
    """The same for a file, so that the referee still gives it a process of its own."""

    probed: Probed

    def load(self) -> Any:
        return self.probed.load()


class _Probe(Agent):
    probed: Probed

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        probed, limits = self.probed, self.probed.limits
        self._watchdog = _watchdog(probed.notes.trace)
        # The stack is taken early, since the referee ends an overrun at once.
        self._patience = limits.move_time / 2
        patience = limits.to_load(is_file=isinstance(probed.source, InFile)) / 2
        plugin = self._watchdog.call(patience, probed.source.load)
        given = options.convert("", agent_parameters(plugin), probed.options)
        self._agent: Agent = self._watchdog.call(patience, plugin, seat, **given)
        self._end = monotonic() + limits.seconds
        self._slowest = 0.0

    def act(self, view: View) -> int:
        start = monotonic()
        if self._slowest and start > self._end:
            raise ArenaError(ENOUGH)
        act = self._agent.act
        with _frames_of(act) as frames:
            action = self._watchdog.call(self._patience, act, view)
        # A finished frame still knows its line: the `return` that gave the action.
        self._watchdog.note([Place(f.f_code.co_filename, f.f_lineno) for f in frames])
        if (seconds := monotonic() - start) > self._slowest:
            self._slowest = seconds
            with self.probed.notes.slowest.open("a") as file:
                print(seconds, file=file)
        return action

    def observe(self, step: Step) -> None:
        self._watchdog.call(self._patience, self._agent.observe, step)

    def close(self) -> None:
        self._agent.close()


@cache
def _watchdog(trace: Path) -> Watchdog:
    return Watchdog(trace, fatal=False)


@contextmanager
def _frames_of(function: Callable[..., Any]) -> Iterator[list[FrameType]]:
    """Catches the frame of a function's next call, and then lets it run at full speed."""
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
