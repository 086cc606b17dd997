"""Who plays whom, and in which seats."""

from collections.abc import Mapping

from arena.schedules.adaptive import adaptive
from arena.schedules.duel import duel
from arena.schedules.fixed import gauntlet, round_robin
from arena.schedules.plan import Fixture, Plan, Schedule
from arena.schedules.swiss import swiss

__all__ = ["SCHEDULES", "Fixture", "Plan", "Schedule"]

SCHEDULES: Mapping[str, Schedule] = {
    "round-robin": round_robin,
    "gauntlet": gauntlet,
    "swiss": swiss,
    "adaptive": adaptive,
    "compare": duel,
}
