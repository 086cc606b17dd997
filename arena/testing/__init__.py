"""The checks of `arena check`, for a plugin's own tests.

`targets` finds the games and agents to check. `agents` chooses games for each agent, which
`agent_checks` plays in a worker, wrapped in a `traced_agent`. `games` plays each game, wrapped in a
`checked_game`, in a child process that `subprocess_runner` starts. `watchdog` records the line at
which code hangs or dies.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from arena.entrants.entrant import EntrantLike
from arena.game import Game
from arena.testing.reports import Failure, Limits, Report
from arena.testing.targets import examine

__all__ = ["CheckError", "Failure", "Report", "check_agent", "check_game"]


class CheckError(AssertionError):
    """A game or an agent failed a check. `failures` lists what was wrong."""

    def __init__(self, reports: Iterable[Report]) -> None:
        failed = [(report, failure) for report in reports for failure in report.failures]
        super().__init__("\n".join(f"{report.title}: {failure}" for report, failure in failed))
        self.failures = [failure for _, failure in failed]


def check_agent(
    agent: EntrantLike, game: str | type[Game] | None = None, **limits: Any
) -> list[Report]:
    """Raises `CheckError` unless an agent plays legally, promptly and repeatably.

    Without `game`, the agent is tried on one installed game of each kind that it accepts.
    `limits` are the flags of `arena check`, such as `move_time=1`.
    """
    return _raise_if_failed(examine(agent, Limits.checked(**limits), game, "agent"))


def check_game(game: str | os.PathLike[str] | type[Game], **limits: Any) -> list[Report]:
    """Raises `CheckError` unless a game's states keep the contract and its `spec` is true."""
    return _raise_if_failed(examine(game, Limits.checked(**limits), kind="game"))


def _raise_if_failed(pending: Iterable[Report]) -> list[Report]:
    reports = list(pending)
    if any(report.failures for report in reports):
        raise CheckError(reports)
    return reports
