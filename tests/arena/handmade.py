"""Results written out by hand, or simulated, for the tests of ratings and schedules."""

from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from arena.entrants.entry import Identity
from arena.matches.conditions import Conditions
from arena.store.penalties import penalised_measures, penalised_scores
from arena.store.results import FORFEIT_REASONS, Results

GO = Conditions("go9", "go", "{}", "1", 1, 60.0, 2, "outcome", zero_sum=True)
DILEMMA = Conditions("traveler", "traveler", "{}", "1", 1, 60.0, 2, "score")
BANDIT = replace(DILEMMA, title="bandit", game="bandit", players=1)


@dataclass(frozen=True)
class HandmadeMatch:
    seats: str
    """One letter for each entrant."""
    scores: tuple
    repetition: int = 0
    tournament: int = 1
    seed: int = 0
    moves: int | None = None
    forfeits: tuple = ()
    measures: tuple = ()


def results(conditions, matches, entrants=None, finished=True):
    matches = sorted(matches, key=lambda match: (match.tournament, match.repetition))
    entrants = entrants or sorted({name for match in matches for name in match.seats})
    shape = (len(matches), conditions.players)

    def column(read, dtype, *more):
        return np.array([read(match) for match in matches], dtype).reshape(len(matches), *more)

    def forfeits(match):
        return [FORFEIT_REASONS.index(r) for r in match.forfeits or [None] * conditions.players]

    moves = [1000 + i if match.moves is None else match.moves for i, match in enumerate(matches)]
    tournament = column(lambda match: match.tournament, np.int32)
    earned = column(lambda match: match.scores, float, shape[1])
    reasons = column(forfeits, np.uint8, shape[1])
    measures = column(lambda match: match.measures, float, shape[1], len(conditions.measures))
    scores = earned.copy()
    for own in (tournament == number for number in set(tournament)):
        scores[own] = penalised_scores(earned[own], reasons[own])
        measures[own] = penalised_measures(measures[own], reasons[own], conditions.measures)
    return Results(
        conditions=conditions,
        entrants=[Identity(name, name, "{}", "1") for name in entrants],
        match=np.arange(len(matches)),
        finished=dict.fromkeys(tournament.tolist(), finished),
        tournament=tournament,
        repetition=column(lambda match: match.repetition, np.int32),
        game_seed=column(lambda match: match.seed << 32 | match.repetition, np.uint64),
        moves=np.array(moves, np.uint64),
        seats=column(lambda match: [entrants.index(n) for n in match.seats], np.int32, shape[1]),
        scores=scores,
        earned=earned,
        seconds=np.full(shape, np.nan),
        forfeits=reasons,
        measures=measures,
    )


def games(*outcomes):
    """Games such as `A>B` and `A=B`, each in a repetition of its own."""
    scores = {">": (1, -1), "=": (0, 0), "<": (-1, 1)}
    return [HandmadeMatch(a + b, scores[sign], i) for i, (a, sign, b) in enumerate(outcomes)]


def travelers(claims, repetitions=1, **more):
    """A round robin of the traveler's dilemma between constant claims."""

    def earns(mine, theirs):
        return min(mine, theirs) + 2 * np.sign(theirs - mine)

    return [
        HandmadeMatch(
            a + b, (earns(claims[a], claims[b]), earns(claims[b], claims[a])), repetition, **more
        )
        for repetition in range(repetitions)
        for a, b in permutations(claims, 2)
    ]


def by_agent(table):
    return {row.agent: row for row in table.rows}
