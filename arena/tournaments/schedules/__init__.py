"""Schedules, which decide who plays whom and in which seats."""

from collections.abc import Mapping

from arena.tournaments.schedules.adaptive import adaptive
from arena.tournaments.schedules.compare import comparison
from arena.tournaments.schedules.fixed import gauntlet, round_robin
from arena.tournaments.schedules.plan import Fixture, Plan, Schedule
from arena.tournaments.schedules.swiss import swiss

__all__ = ["SCHEDULES", "Fixture", "Plan", "Schedule"]

SCHEDULES: Mapping[str, Schedule] = {
    "round-robin": round_robin,
    "gauntlet": gauntlet,
    "swiss": swiss,
    "adaptive": adaptive,
    "compare": comparison,
}
