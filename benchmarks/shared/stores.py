"""Databases of simulated matches, which take less time to store than real ones take to play."""

from pathlib import Path

import numpy as np

import arena
from arena.matches.record import MatchRecord, pack_actions
from arena.store import Matches, open_database
from tests.arena import simulated

BY_OUTCOME, BY_SCORE = "connect-four", "prisoners-dilemma"


def store_sampled(db: Path, game: str, entrants: int, matches: int) -> None:
    """A sampled tournament among entrants of unlike skill, in which one repetition is real."""
    real = arena.tournament(
        game, ["random"] * entrants, schedule="sampled", budget=entrants, rounds=1, seed=1, db=db
    )
    rng, budget = np.random.default_rng(1), matches - real.matches
    if real.conditions.by_outcome:
        made = simulated.scheduled(rng, simulated.draw_skills(rng, entrants), "sampled", 1, budget)
    else:
        made = simulated.sampled_scores(rng, simulated.pair_payoffs(rng, entrants), 2, budget)
    with open_database(db) as connection:
        ids = np.array(connection.execute("SELECT id FROM entrants").fetchall()).ravel()
        repetitions = made.repetition + real.results.repetition.max() + 1
        columns = (repetitions.tolist(), ids[made.seats].tolist(), made.scores.tolist())
        rows = (
            # Games with the same moves would count as repeats, so each has its own move.
            (repetition, seating, MatchRecord(scores, {}, {}, pack_actions([number], matches)))
            for number, (repetition, seating, scores) in enumerate(zip(*columns, strict=True))
        )
        Matches(connection).add(real.tournaments[0], rows)
