"""Checks, which several schedules share, that a game and its entrants suit them."""

from arena.display.words import counted
from arena.errors import UsageError
from arena.matches.conditions import Conditions
from arena.schedule import Change


def require_entrants(conditions: Conditions, entrants: int) -> None:
    """Raises `UsageError` unless there are enough entrants to fill the game's seats."""
    if entrants < (fewest := 2 if conditions.copies else conditions.players):
        least = counted(fewest, "entrant")
        raise UsageError(f"{conditions.title} needs at least {least}, and has {entrants}")


def require_outcomes(conditions: Conditions, schedule: str) -> None:
    """Raises `UsageError` unless the game is ranked by outcome, as uneven schedules need."""
    if conditions.players == 1:
        raise UsageError(
            f"the {schedule} schedule chooses opponents, and {conditions.title} has one player. "
            "Use round-robin"
        )
    if conditions.ranking == "score":
        raise UsageError(
            f"{conditions.title} is ranked by score, and the {schedule} schedule would give "
            "entrants different fields, whose scores cannot be compared. Use round-robin or sampled"
        )


def require_pairs(conditions: Conditions, entrants: int, schedule: str) -> None:
    """Raises `UsageError` unless the game and the entrants suit a schedule that pairs entrants."""
    require_outcomes(conditions, schedule)
    require_entrants(conditions, entrants)
    if conditions.players != 2:
        raise UsageError(
            f"the {schedule} schedule pairs entrants, and {conditions.title} has "
            f"{conditions.players} players. Use round-robin, sampled or gauntlet"
        )


def refuse_new_entrants(change: Change, what: str) -> None:
    """Raises `UsageError` if anybody has joined or left, since `what` depends on who plays."""
    reason = f"{what} depends on who was entered at the start"
    if change.joined:
        raise UsageError(
            f"{change.joined[0]} cannot join, since {reason}. Start another tournament"
        )
    if change.left:
        raise UsageError(
            f"the tournament cannot go on without {change.left[0]}, since {reason}. "
            "Keep that entrant, or start another tournament"
        )
