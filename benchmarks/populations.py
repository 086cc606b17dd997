"""Populations of 200 entrants beside OpenSpiel and Axelrod, with how far their answers differ.

Name parts to run only those: python -m benchmarks.populations models whole
"""

import tempfile
import warnings
from pathlib import Path
from types import SimpleNamespace

import axelrod
import numpy as np
import pyspiel
from open_spiel.python.algorithms.nash_averaging import nash_averaging as their_nash_averaging
from open_spiel.python.egt import alpharank
from open_spiel.python.egt import dynamics as their_dynamics
from scipy.integrate import odeint

import arena
from arena.standings.populations import dynamics, nash
from benchmarks.shared.commands import ARENA
from benchmarks.shared.parts import run_named
from benchmarks.shared.timing import command_seconds, seconds_of, show

ENTRANTS, SIZE, GENERATIONS = 200, 50, 2000
ALPHA = 10  # At its default of 100, OpenSpiel overflows on these payoffs and fails.
SAMPLED_GENERATIONS, SAMPLED_PAIRS = 5, 100


def fields():
    """Zero-sum payoffs, with no order at all and with skills; then a dilemma's."""
    rng = np.random.default_rng(0)
    noise, skills = np.triu(rng.normal(size=(ENTRANTS,) * 2), 1), rng.normal(size=ENTRANTS)
    yield "cyclic", noise - noise.T
    lead = np.subtract.outer(skills, skills) + noise - noise.T
    yield "skills", np.round(5 * np.tanh(lead)) / 5
    yield "general-sum", rng.uniform(0, 5, (ENTRANTS,) * 2)


def compared(ours, theirs):
    """The times of two calls, and the largest difference between their answers."""
    answers = {}
    mine = seconds_of(lambda: answers.update(ours=ours()), runs=3)
    peer = seconds_of(lambda: answers.update(theirs=theirs()), runs=3)
    gap = np.abs(answers["ours"] - np.ravel(answers["theirs"])).max()
    return {**times(mine, peer), "Largest difference": f"{gap:.0e}"}


def times(mine, peer):
    return {"arena, s": mine, "Peer, s": peer, "Ratio": peer / mine, "Target": 2}


def openspiel_replicator(payoffs):
    """OpenSpiel gives only the derivative, which its docs pass to SciPy's `odeint`."""
    growth = payoffs / np.ptp(payoffs)
    field = their_dynamics.SinglePopulationDynamics(
        np.array([growth, growth.T]), their_dynamics.replicator
    )
    start, moments = np.full(ENTRANTS, 1 / ENTRANTS), np.linspace(0, GENERATIONS, 1001)
    return odeint(field, start, moments)[500:].mean(axis=0)


def axelrod_ecosystem_seconds(payoffs):
    """Every generation is the same work, so a few are timed."""
    played = SimpleNamespace(
        num_players=ENTRANTS, payoff_matrix=payoffs.tolist(), payoff_stddevs=(0 * payoffs).tolist()
    )
    ecosystem = axelrod.Ecosystem(played)
    return seconds_of(lambda: ecosystem.reproduce(SAMPLED_GENERATIONS)) / SAMPLED_GENERATIONS * 1000


def axelrod_moran_seconds(payoffs):
    """One simulated invasion of one pair on average, from stored payoffs, as its quickest way."""
    kinds, took = (axelrod.Cooperator, axelrod.Defector), 0.0
    for seed in range(SAMPLED_PAIRS):
        pair = np.random.default_rng(seed).choice(ENTRANTS, 2, replace=False)
        outcomes = {}
        for one, other in np.ndindex(2, 2):
            scores = payoffs[pair[one], pair[other]], payoffs[pair[other], pair[one]]
            outcomes[kinds[one].name, kinds[other].name] = axelrod.Pdf({scores: 1})
        players = [kinds[0](), *(kinds[1]() for _ in range(SIZE - 1))]
        took += seconds_of(axelrod.ApproximateMoranProcess(players, outcomes, seed=seed).play)
        if took > 2:
            break
    return took / (seed + 1)


def models() -> None:
    warnings.simplefilter("ignore", RuntimeWarning)  # OpenSpiel's exponentials overflow.
    rows = [{"Payoffs": name} | row for name, payoffs in fields() for row in _models(payoffs)]
    show(f"{ENTRANTS} entrants", rows)


def _models(payoffs):
    margins = (payoffs - payoffs.T) / 2
    game = pyspiel.create_matrix_game(margins.tolist(), (-margins).tolist())
    yield {"Peer": "OpenSpiel's Nash averaging"} | compared(
        lambda: nash.nash_averaging(margins)[1], lambda: their_nash_averaging(game)[1]
    )
    yield {"Peer": "OpenSpiel's alpha-rank"} | compared(
        lambda: dynamics.alpha_rank(payoffs, SIZE, ALPHA),
        lambda: alpharank.compute([payoffs], m=SIZE, alpha=ALPHA)[2],
    )
    replicator = compared(
        lambda: dynamics.replicator(payoffs, GENERATIONS).long_run,
        lambda: openspiel_replicator(payoffs),
    )
    yield {"Peer": "OpenSpiel's replicator, by odeint"} | replicator
    if payoffs.min() >= 0:
        peer = axelrod_ecosystem_seconds(payoffs)
        yield {"Peer": "Axelrod's Ecosystem, 1,000 turns"} | times(replicator["arena, s"], peer)
        mine = seconds_of(lambda: dynamics.fixation(payoffs, SIZE), runs=3)
        peer = axelrod_moran_seconds(payoffs) * ENTRANTS * (ENTRANTS - 1)
        yield {"Peer": "Axelrod's Moran process, one run a pair"} | times(mine, peer)


def whole() -> None:
    with tempfile.TemporaryDirectory() as folder:
        db, field = Path(folder, "arena.db"), ["random"] * ENTRANTS
        arena.tournament("rock-paper-scissors", field, rounds=1, repetitions=1, seed=1, db=db)
        call = seconds_of(lambda: arena.population(db=db), runs=3)
        command = command_seconds(ARENA, "population", "--db", db, runs=3)
    print(f"All four from a database: {call:.2f} s in Python, and {command:.2f} s as a command")


if __name__ == "__main__":
    run_named(models, whole)
