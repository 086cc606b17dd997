"""Tournaments among entrants of known skill, for tests and benchmarks."""

from dataclasses import replace

import numpy as np
import trueskill

from arena.entrants.entry import Identity
from arena.matches.settings import Settings
from arena.store.results import Results
from arena.tournaments.runner import plan_for
from tests.arena.handmade import BANDIT, DILEMMA, GO


def draw_skills(rng, entrants, spread=1.0):
    """Skills from TrueSkill's prior, narrowed by `spread`."""
    return rng.normal(trueskill.MU, spread * trueskill.SIGMA, entrants)


def performances(rng, skills, seats, noise=trueskill.BETA):
    return skills[seats] + rng.normal(0, noise, seats.shape)


def two_player_scores(rng, skills, seats, draws=0.1, advantage=0.0, noise=trueskill.BETA):
    """Scores under TrueSkill's model. `advantage` is added to the first seat's performance."""
    lead = performances(rng, skills, seats, noise) @ [1, -1] + advantage
    first = np.sign(lead) * (np.abs(lead) > trueskill.calc_draw_margin(draws, 2))
    return np.stack([first, -first], axis=1)


def table(conditions, entrants, repetition, seats, scores):
    """Results from arrays, in which no two matches have the same moves."""
    matches = len(seats)
    return Results(
        conditions=conditions,
        entrants=[Identity(f"e{i}", "simulated", "{}", "1") for i in range(entrants)],
        finished={1: True},
        match=np.arange(matches),
        tournament=np.ones(matches, np.int32),
        repetition=repetition.astype(np.int32),
        game_seed=repetition.astype(np.uint64),
        moves=np.arange(matches, dtype=np.uint64),
        seats=seats.astype(np.int32),
        scores=scores.astype(float),
        earned=scores.astype(float),
        seconds=np.full(seats.shape, 0.1),
        forfeits=np.zeros(seats.shape, np.uint8),
        measures=np.zeros((*seats.shape, 0)),
    )


def all_pairs(entrants, repetitions):
    """The repetition and the seats of each match of a round robin."""
    seats = np.argwhere(~np.eye(entrants, dtype=bool))
    return np.repeat(np.arange(repetitions), len(seats)), np.tile(seats, (repetitions, 1))


def round_robin(rng, skills, repetitions, conditions=GO, **model):
    repetition, seats = all_pairs(len(skills), repetitions)
    return table(
        conditions, len(skills), repetition, seats, two_player_scores(rng, skills, seats, **model)
    )


def plan(schedule, conditions, entrants, repetitions=1, seed=0, **settings):
    settings = Settings(repetitions, 1, seed, 1.0, schedule=schedule, **settings)
    return plan_for(conditions, entrants, settings)


def run(plan, conditions, entrants, play):
    """Runs a plan whose stages never repeat a match. `play` gives the scores of some seatings."""
    keys, scores = np.zeros((0, 1 + conditions.players), int), np.zeros((0, conditions.players))

    def load():
        return table(conditions, entrants, keys[:, 0], keys[:, 1:], scores)

    for stage in plan.stages(load):
        new = np.array([(repetition, *seats) for repetition, seats in stage])
        keys, scores = np.concatenate([keys, new]), np.concatenate([scores, play(new[:, 1:])])
    return load()


def scheduled(rng, skills, schedule, repetitions=1, budget=None):
    planned = plan(schedule, GO, len(skills), repetitions, budget=budget)
    return run(planned, GO, len(skills), lambda seats: two_player_scores(rng, skills, seats))


def misordered(skills, order):
    """How many pairs an order, best first, has the wrong way round."""
    return int(np.triu(np.less.outer(skills[order], skills[order])).sum())


def solo(rng, skills, repetitions):
    """One player: each entrant's performance on each seed, plus a shared effect."""
    entrants = len(skills)
    repetition = np.repeat(np.arange(repetitions), entrants)
    seats = np.tile(np.arange(entrants), repetitions)[:, None]
    seed_effect = rng.normal(0, 2 * trueskill.BETA, repetitions)[repetition, None]
    return table(
        BANDIT, entrants, repetition, seats, performances(rng, skills, seats) + seed_effect
    )


def general_sum(rng, skills, repetitions):
    """A round robin by score in which each earns its performance less half its rival's skill."""
    repetition, seats = all_pairs(len(skills), repetitions)
    seed_effect = rng.normal(0, trueskill.BETA, repetitions)[repetition, None]
    scores = performances(rng, skills, seats) - skills[seats[:, ::-1]] / 2 + seed_effect
    return table(DILEMMA, len(skills), repetition, seats, scores)


def general_sum_means(skills):
    return skills - (skills.sum() - skills) / (len(skills) - 1) / 2


def uneven_openings(rng, skills, repetitions):
    """Half of each game's noise is its opening's, which favours one seat in both of a pair."""
    repetition, seats = all_pairs(len(skills), repetitions)
    openings = rng.normal(0, trueskill.BETA, (repetitions, len(skills), len(skills)))
    advantage = openings[repetition, seats.min(axis=1), seats.max(axis=1)]
    scores = two_player_scores(
        rng, skills, seats, noise=trueskill.BETA / 2**0.5, advantage=advantage
    )
    return table(GO, len(skills), repetition, seats, scores)


def covered(intervals, truths):
    """The share of pairs whose true difference is in its interval. `truths` are in row order."""
    pairs = np.triu_indices(len(truths), 1)
    truth = np.subtract.outer(truths, truths)[pairs]
    return np.mean((intervals.low[pairs] <= truth) & (truth <= intervals.high[pairs]))


def sigma_errors(standings, skills):
    """Each mu's error, against the field's average, in units of its sigma."""
    truth = skills - skills.mean() + trueskill.MU
    return (standings.skills.mu - truth) / standings.skills.sigma


def paired_leads(rng, elo, runs, repetitions, draws=0.0):
    """The first entrant's lead in share of points in each seat-swapped pair of each run."""
    share = 1 / (1 + 10 ** (-elo / 400))
    chances = [share - draws / 2, draws, 1 - share - draws / 2]
    return rng.choice([1.0, 0.0, -1.0], (runs, repetitions, 2), p=chances).mean(axis=2)


def pair_payoffs(rng, entrants):
    """What each entrant earns from each rival in a general-sum game: (entrants, entrants).

    The entrant, the rival and the particular pair each have an effect, all of the same size.
    """
    own, rival = rng.normal(size=(2, entrants))
    payoffs = np.add.outer(own, rival) + rng.normal(size=(entrants, entrants))
    np.fill_diagonal(payoffs, 0)
    return payoffs


def round_robin_means(payoffs, players):
    """Each entrant's exact mean in a round robin. A score adds up one payoff for each rival."""
    return (players - 1) * payoffs.sum(axis=1) / (len(payoffs) - 1)


def sampled_scores(rng, payoffs, players, budget, noise=1.0):
    """A sampled tournament of that game, with noise in every score."""
    conditions, size = replace(DILEMMA, players=players), len(payoffs)

    def play(seats):
        expected = payoffs[seats[:, :, None], seats[:, None, :]].sum(axis=2)
        return expected + rng.normal(0, noise, seats.shape)

    planned = plan("sampled", conditions, size, seed=int(rng.integers(2**32)), budget=budget)
    return replace(run(planned, conditions, size, play), sampled=frozenset({1}))
