"""The checks of `arena check`, for a plugin's own tests.

`targets` finds what to check. `agents` seats each agent in a worker, inside a `probe`; `games`
plays each game under an `audit`, in a process `apart`. A `watchdog` finds a hang's line.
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
    """A game or an agent broke the contract."""

    def __init__(self, reports: Iterable[Report]) -> None:
        failed = [(report, failure) for report in reports for failure in report.failures]
        super().__init__("\n".join(f"{report.title}: {failure}" for report, failure in failed))
        self.failures = [failure for _, failure in failed]


def check_agent(
    agent: EntrantLike, game: str | type[Game] | None = None, **limits: Any
) -> list[Report]:
    """Raises `CheckError` unless an agent plays legally, promptly and repeatably.

    Without `game` it is tried on one installed game of each kind that it does not refuse.
    `limits` are the flags of `arena check`, such as `move_time=1`.
    """
    return _passed(examine(agent, Limits.checked(**limits), game, "agent"))


def check_game(game: str | os.PathLike[str] | type[Game], **limits: Any) -> list[Report]:
    """Raises `CheckError` unless a game's states keep the contract and its `spec` is true."""
    return _passed(examine(game, Limits.checked(**limits), kind="game"))


def _passed(coming: Iterable[Report]) -> list[Report]:
    reports = list(coming)
    if any(report.failures for report in reports):
        raise CheckError(reports)
    return reports
