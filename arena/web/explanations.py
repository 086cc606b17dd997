"""The sentences with which pages explain a tournament's clock, order, columns and verdict."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Final

import numpy as np

from arena.clock import Clock
from arena.display.tables import Table
from arena.display.words import counted
from arena.matches.conditions import Conditions
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.leaderboards.suites import Suite
from arena.store import StoredMatch
from arena.tournaments.comparisons import Comparison
from arena.web.charts import figure

_COLUMNS: Final = {
    "Reached": "The last round that it played in, or else its place in its group.",
    "Score": "The mean reward for a round, over all of the entrant's matches.",
    "95% interval": "The range in which the entrant's true {figure} probably lies.",
    "± 95%": "How far the true value may lie from the figure to its left, with 95% confidence.",
    "Chance best": "The probability that this entrant is truly the best, given these matches.",
    "Score, last 10%": "The mean reward for a round in the last tenth of each match, which shows "
    "what an entrant had learnt by then. It does not affect the order.",
    "Skill": "The strength that best explains who beat whom, ± one standard deviation.",
    "Self-play": "The mean reward for a round against only copies of itself.",
    "Seconds a match": "The thinking time that it was charged in an average match.",
    "Group": "Entrants in different groups were never compared, even through other entrants.",
    "Forfeits": "The matches in which it made an illegal move, ran out of time or crashed.",
}
_ELO: Final = "Elo, fitted to all results at once. A lead of 400 means odds of ten to one."
_TRUESKILL: Final = (
    "A cautious figure for skill: TrueSkill's estimate less three standard deviations."
)


def clock_phrase(text: str) -> str:
    """Puts a stored clock, such as `60+0.5`, into words."""
    clock = Clock.parse(text)
    phrase = f"a clock of {clock.main_time:g} s"
    if clock.periods:
        return f"{phrase}, then {counted(clock.periods, 'period')} of {clock.period_time:g} s"
    return f"{phrase}, plus {clock.increment:g} s a move" if clock.increment else phrase


def suite_name(suite: Suite) -> str:
    """Names a suite after its game if that is always the same one, with different options."""
    names = {each.game.partition(":")[0] for each in suite.games}
    return f"{names.pop()} suite" if len(names) == 1 else f"Suite of {len(suite.games)} games"


def order_sentence(leaderboard: Leaderboard) -> str:
    """Says why the standings are in the order that they are."""
    if leaderboard.bracket:
        return "Ordered by how far each went. Entrants that went equally far share a rank."
    if leaderboard.table.by_score:
        opponents = "average opponents" if leaderboard.results.sampled else "the same opponents"
        opponents = "all the others" if leaderboard.results.ladders else opponents
        against = f", against {opponents}" if leaderboard.conditions.players > 1 else ""
        return f"Ordered by score: the mean reward for a round{against}."
    if leaderboard.table.ordered_by == "mu":
        return "Ordered by skill, which counts whom an entrant beat as well as how often."
    if leaderboard.table.rating == "elo":
        return "Ordered by Elo rating, which counts whom an entrant beat as well as how often."
    return (
        "Ordered by rating: estimated skill, less an allowance for doubt that shrinks as an "
        "entrant plays more."
    )


def forfeit_rule(conditions: Conditions) -> str:
    """Says what a forfeit costs."""
    if conditions.by_outcome and conditions.players == 2:
        return "A forfeit counts as a loss."
    cost = (
        "comes last in that match"
        if conditions.by_outcome
        else "gets the game's lowest score for that match (in a game with no lowest, the worst "
        "score in the tournament)"
    )
    others = " The others play on, and keep what they earn." if conditions.players > 1 else ""
    return f"An entrant that forfeits {cost}.{others}"


def column_meanings(
    leaderboard: Leaderboard, table: Table, measures: Mapping[str, str]
) -> list[tuple[str, str]]:
    """Each heading of the standings that needs it, with what it means."""
    estimated = "skill" if leaderboard.conditions.by_outcome else "score"
    meanings = {header: text.format(figure=estimated) for header, text in _COLUMNS.items()}
    meanings["Rating"] = _ELO if leaderboard.table.rating == "elo" else _TRUESKILL
    if leaderboard.table.ordered_by != "rating":
        meanings["Rating"] += " It does not affect the order."
    meanings["Forfeits"] += f" {forfeit_rule(leaderboard.conditions)}"
    return [
        (column.header, meaning)
        for column in {each.header: each for each in table.columns}.values()
        if (meaning := meanings.get(column.header) or measures.get(str(column.show)))
    ]


def comparison_of(leaderboard: Leaderboard) -> Comparison | None:
    """What a finished comparison found, or None for any other leaderboard."""
    is_finished = leaderboard.schedule == "compare" and not leaderboard.unfinished
    if is_finished and len(leaderboard.standings) > 1:
        return Comparison.of(leaderboard)
    return None


def verdict_sentence(comparison: Comparison) -> str:
    """Says who is ahead of whom and by how much, with the interval from the leader's side."""
    games = counted(comparison.games, "match")
    if comparison.difference is None:
        return f"After {games}, nothing tells {comparison.a} from {comparison.b}."
    leader, other, (low, high) = comparison.a, comparison.b, comparison.interval
    if comparison.difference < 0:
        leader, other = other, leader
        low, high = (None if end is None else -end for end in (high, low))
    style, unit = {
        "elo": ("z,.0f", "Elo"),
        "score": ("z.4g", "in mean score"),
        "share": ("z.1%", "of the points"),
    }[comparison.unit]
    sentence = (
        f"Over {games}, {leader} leads {other} by {abs(comparison.difference):{style}} {unit}."
    )
    if low is not None and high is not None:
        sentence += f" With 95% confidence its true lead is {low:{style}} to {high:{style}}."
    elif low is not None:
        sentence += f" With 95% confidence its true lead is at least {low:{style}}."
    if comparison.against:
        sentence += f" Both played {', '.join(comparison.against)}, and not each other."
    return sentence


def result_sentence(match: StoredMatch, conditions: Conditions) -> str:
    """Says who won a match, or in a game ranked by score, what each player scored."""
    record = match.record
    if not conditions.by_outcome:
        seats = zip(match.labels, record.scores, strict=True)
        each = ", ".join(
            f"{label} has no score" if math.isnan(score) else f"{label} scored {figure(score)}"
            for label, score in seats
        )
        if conditions.end_chance:
            return f"{each}, on average over the rounds until the match ended by chance."
        if conditions.rounds > 1:
            return f"{each}, on average over {counted(conditions.rounds, 'round')}."
        return f"{each}."
    forfeited = {forfeit.seat for forfeit in record.forfeits}
    finishers = [seat for seat in range(conditions.players) if seat not in forfeited]
    if not finishers:
        return "Nobody won."
    scores = np.nan_to_num(record.scores)  # Version 0.1.0 left some matches unscored.
    best = max(scores[seat] for seat in finishers)
    winners = [match.labels[seat] for seat in finishers if scores[seat] == best]
    return f"{winners[0]} won." if len(winners) == 1 else f"{' and '.join(winners)} drew."
