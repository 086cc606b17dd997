"""Gets the payoff of every pair from a leaderboard, or says what must be played first."""

import numpy as np

from arena.display.words import counted
from arena.errors import UsageError
from arena.standings import head_to_head
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ratings.arrays import Floats


def payoff_matrix(leaderboard: Leaderboard) -> Floats:
    """What each row of the standings earns against each, itself included, in both seats.

    In a game ranked by outcome, a win is 1 and a loss is -1. A forfeit costs what it does in the
    standings. Raises `UsageError` if any payoff is unknown.
    """
    conditions, agents = leaderboard.conditions, [row.agent for row in leaderboard.standings]
    if conditions.players != 2:
        raise UsageError(
            f"a population needs a game for two players, and {leaderboard.game} has "
            f"{counted(conditions.players, 'player')}"
        )
    if len(agents) < 2:
        raise UsageError("a population needs at least two entrants")
    record = head_to_head(leaderboard.table)
    payoffs = record.share - record.share.T if conditions.by_outcome else record.payoff
    if conditions.by_outcome or conditions.zero_sum:
        # Over both seats, a copy wins from itself exactly what it loses.
        np.fill_diagonal(payoffs, np.nan_to_num(payoffs.diagonal()))

    unknown = np.isnan(payoffs)
    if len(pairs := np.argwhere(np.triu(unknown | unknown.T, 1))):
        one, other = (agents[row] for row in pairs[0])
        raise UsageError(
            f"a population needs a result for every pair, and has none for "
            f"{counted(len(pairs), 'pair')}, such as {one} and {other}: {_for_pairs(leaderboard)}"
        )
    if unknown.any():
        raise UsageError(
            f"in a population of {leaderboard.game}, it matters what an entrant earns against its "
            f"own kind, and {agents[unknown.diagonal().argmax()]} has not played itself: "
            f"{_for_self_play(leaderboard)}"
        )
    return payoffs


def _for_pairs(leaderboard: Leaderboard) -> str:
    if leaderboard.conditions.imported:
        return "import games between them"
    for each in leaderboard.tournaments:
        if not each.finished and each.settings.schedule == "round-robin":
            return f"run `arena resume {each.id}`"
    return _get_a_round_robin(leaderboard)


def _for_self_play(leaderboard: Leaderboard) -> str:
    if leaderboard.schedule == "round-robin":
        return f"run `arena resume {leaderboard.tournament} --self-play`"
    return _get_a_round_robin(leaderboard)


def _get_a_round_robin(leaderboard: Leaderboard) -> str:
    if leaderboard.tournament is None:
        return "choose one round robin with --tournament"
    return "play these entrants with `arena tournament --schedule round-robin --self-play`"
