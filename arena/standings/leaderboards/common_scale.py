"""Puts each entrant's results in a game on a scale that other games share."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from arena.standings.evidence import outcomes
from arena.standings.meetings import are_even, count_meetings
from arena.standings.ratings import rate
from arena.standings.ratings.arrays import Floats
from arena.standings.ratings.elo import ELO_PER_LOGIT, expected_share
from arena.standings.samples import Samples, value_range
from arena.standings.table import Standings
from arena.store.results import Results


class SeedScores(NamedTuple):
    """One entrant's scores in one game."""

    means: Floats
    """Its mean on each seed. Shape (seeds,)."""
    matches: int
    repeats: float = 1.0
    """How many times over it played its distinct games."""


def normalised_scores(table: Standings, measure: str | None = None) -> dict[str, SeedScores]:
    """Each entrant's scores by its label. It is empty if they cannot be compared.

    They are the game's own `measure` if one is named. Otherwise they are shares of the points in a
    game ranked by outcome, and min-max normalised in one ranked by score.
    """
    counted = table.evidence.counted
    if measure is not None:
        names = counted.conditions.measures
        has_it = measure in names
        return _by_seed(table, counted.measures[..., names.index(measure)]) if has_it else {}
    if not counted.conditions.by_outcome:
        return _by_seed(table, _min_max(counted)) if table.evidence.one_field else {}
    return _by_seed(table, _shares(counted)) if all_met_alike(counted) else _expected_shares(table)


def all_met_alike(results: Results) -> bool:
    """Whether every two entrants that have played met equally often."""
    return are_even(count_meetings(results.seats, len(results.entrants)))


def _by_seed(table: Standings, values: Floats) -> dict[str, SeedScores]:
    evidence = table.evidence
    counted = evidence.counted
    samples = Samples.of(evidence.seeds[:, None], counted.seats, values, len(counted.entrants))
    lengths, found = counted.lengths(), {}
    by_length = samples if lengths is None else samples.with_values(values, lengths)
    for row in table.rows:
        if (own := (samples.entrant == row.entrant) & (samples.count > 0)).any():
            total, count = by_length.total[own], by_length.count[own]
            means = total / count
            if lengths is not None:
                # The aggregates weigh seeds alike, so each seed's deviation takes on its weight.
                mean = total.sum() / count.sum()
                means = mean + (means - mean) * count / count.mean()
            repeats = float(evidence.scores.repeats[row.entrant])
            found[row.agent] = SeedScores(means, int(samples.count[own].sum()), repeats)
    return found


def _shares(results: Results) -> Floats:
    """Each seat's share of the points against its rivals: 1 for a win, and half for a draw."""
    values = outcomes(results)
    own, rivals = values[:, :, None], values[:, None]
    points = (own > rivals).sum(axis=2) + ((own == rivals).sum(axis=2) - 1) / 2
    return np.where(results.forfeits > 0, 0.0, points / (results.conditions.players - 1))


def _expected_shares(table: Standings) -> dict[str, SeedScores]:
    """The share of the points that each entrant's Elo rating predicts in a round robin.

    In a Swiss tournament, say, the strong meet the strong, so their own shares understate them.
    """
    if table.has_several_groups:
        return {}
    evidence, rows = table.evidence, [row for row in table.rows if row.group]
    ratings = rate(evidence.contests, evidence.tally, "elo").mu[[row.entrant for row in rows]]
    chances = expected_share(np.subtract.outer(ratings, ratings) / ELO_PER_LOGIT)
    shares = (chances.sum(axis=1) - 0.5) / (len(rows) - 1)
    return {row.agent: SeedScores(shares[[i]], row.matches) for i, row in enumerate(rows)}


def _min_max(results: Results) -> Floats:
    """The scores on a scale from the lowest to the highest of them, with 0 for a forfeit.

    For a forfeit, the score that its stand-in earned sets the scale, so that the others keep what
    the same moves would have given them. Leaving it out would let an entrant lower all its rivals
    by forfeiting its worst match, and using the penalty would squeeze them all towards 1.
    """
    forfeited = results.forfeits > 0
    if bounds := value_range(np.where(forfeited, results.earned, results.scores)):
        low, high = bounds
        return np.where(forfeited, 0.0, (results.scores - low) / (high - low))
    return np.where(forfeited, 0.0, np.where(np.isnan(results.scores), np.nan, 1.0))
