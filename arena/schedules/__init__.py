"""Who plays whom, and in which seats."""

from collections.abc import Mapping

from arena.schedules.fixed import gauntlet, round_robin
from arena.schedules.plan import Fixture, Plan, Schedule

__all__ = ["SCHEDULES", "Fixture", "Plan", "Schedule"]

SCHEDULES: Mapping[str, Schedule] = {
    "round-robin": round_robin,
    "gauntlet": gauntlet,
}
