"""The three experiments of Han (2022), in which MARMQ and Nash-Q each learn in self-play."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.matrix.centipede import HAN_OUTCOMES
from arena_plugins.papers.experiment import (
    ExperimentReport,
    announce,
    experiment,
    mean_curve,
    result_row,
    segment_ends,
)

CURVE_POINTS: Final = 50
BEST_RETURN_PER_STEP: Final = 49.5
FINAL_NOTE: Final = "A final figure is the mean over the last tenth of the rounds."


@dataclass(frozen=True)
class LearningCurves:
    """One agent's learning curves in self-play, for each of several seeds."""

    label: str
    rounds: NDArray[np.float64]
    curves: NDArray[np.float64]
    """The mean over each segment of the match. Shape: [seed, point, seat]."""

    @property
    def finals(self) -> NDArray[np.float64]:
        """The mean over the last tenth of the match. Shape: [seed, seat]."""
        return np.asarray(self.curves[:, -CURVE_POINTS // 10 :].mean(axis=1))

    def curve(self, seat: int | None = None) -> "arena.Curve":
        """One seat's curve, or the mean of both."""
        values = self.curves.mean(axis=2) if seat is None else self.curves[..., seat]
        return mean_curve(self.label, self.rounds, values)


def self_play(
    name: str, agent: str, seeds: int, measure: str = "", shared: bool = False
) -> LearningCurves:
    """Plays the game's default match in self-play, once for each seed.

    The match is split into CURVE_POINTS equal segments. Each gives one point of the curve, which is
    the named measure, or else the score. With `shared`, both seats use the same table.
    """
    label = f"{agent} (shared tables)" if shared else agent
    announce(f"{label} on {name}")
    game = arena.make_game(name)
    rounds = game.default_rounds
    curves = np.zeros((seeds, CURVE_POINTS, 2))
    for seed in range(seeds):
        pair: list[Any] = [arena.make_agent(agent, game, i, 2 * seed + i, rounds) for i in (0, 1)]
        if shared:
            pair[1].table = pair[0].table
        for point in range(CURVE_POINTS):
            record = arena.play(game, pair, rounds // CURVE_POINTS, seed * CURVE_POINTS + point)
            curves[seed, point] = record.measures[measure] if measure else record.scores
    return LearningCurves(label, segment_ends(rounds, CURVE_POINTS), curves)


@experiment(seeds=30)
def traveler(seeds: int) -> ExperimentReport:
    """Run MARMQ and Nash-Q on the traveler's dilemma.

    This reproduces figure 1 of Han (2022).
    """
    reported = [
        (self_play("traveler", "marmq", seeds, shared=True), 88),
        (self_play("traveler", "marmq", seeds), None),
        (self_play("traveler", "nash-q", seeds), 8),
    ]
    results = []
    for runs, paper in reported:
        finals = runs.finals.mean(axis=1)
        results.append(
            result_row("final reward", runs.label, paper, finals, _count_outcomes(finals))
        )
    for agent, paper in (("iterated-regret", 97), ("nash", 2)):
        reward = arena.play("traveler", [agent, agent]).scores[0]
        results.append(result_row("solution", agent, paper, [reward], "from the true payoffs"))
    curves = [runs.curve() for runs, _ in reported]
    panel = arena.Panel(curves, "rounds", "reward per round", "Traveler's dilemma")
    return ExperimentReport("Han: the traveler's dilemma", results, [panel], [FINAL_NOTE])


@experiment(seeds=100)
def centipede(seeds: int) -> ExperimentReport:
    """Run MARMQ and Nash-Q on the centipede game.

    This reproduces figure 3 of Han (2022), with and without a memory of the last round.
    """
    reported = {
        "marmq": 4,
        "marmq:learning_rate=0.01": 4,
        "marmq:memory=1": 4,
        "nash-q": 0,
        "nash-q:memory=1": 0,
    }
    played = [self_play("centipede", agent, seeds) for agent in reported]
    results = []
    for runs in played:
        remarks = (_count_outcomes(map(_centipede_outcome, runs.finals)), "")
        for seat, remark in enumerate(remarks):
            measure, paper = f"final reward, seat {seat}", reported[runs.label]
            results.append(result_row(measure, runs.label, paper, runs.finals[:, seat], remark))
    panels = [
        arena.Panel([runs.curve(seat) for runs in played], "rounds", "reward", f"Seat {seat}")
        for seat in (0, 1)
    ]
    notes = [
        FINAL_NOTE,
        "The remarks count the seeds that ended on each pair of rewards. 'mixed' means that play"
        " did not settle on one outcome.",
    ]
    return ExperimentReport("Han: the centipede game", results, panels, notes)


@experiment(seeds=50)
def gridworld(seeds: int) -> ExperimentReport:
    """Run MARMQ and Nash-Q on the 3 x 3 grid-world.

    This reproduces figure 5 of Han (2022).
    """
    results, curves = [], []
    for agent, paper in (("marmq", 50), ("nash-q", 20)):
        runs = self_play("gridworld", agent, seeds, "return_per_step")
        finals = runs.finals[:, 0]
        results.append(
            result_row("final return per step", agent, paper, finals, _count_outcomes(finals))
        )
        curves.append(runs.curve())
    ends = curves[0].x
    curves.append(
        arena.Curve("best possible", ends, [BEST_RETURN_PER_STEP] * CURVE_POINTS, dashed=True)
    )
    panel = arena.Panel(curves, "rounds", "return per step", "Grid-world")
    notes = [FINAL_NOTE, f"No play earns more than {BEST_RETURN_PER_STEP} a step."]
    return ExperimentReport("Han: the grid-world", results, [panel], notes)


def _centipede_outcome(rewards: NDArray[np.float64]) -> str:
    pair = tuple(rewards.round(6).tolist())
    return "({:g}, {:g})".format(*pair) if pair in HAN_OUTCOMES else "mixed"


def _count_outcomes(ends: Iterable[Any]) -> str:
    """Says how many seeds ended with each result, the most common first."""
    counts = Counter(end if isinstance(end, str) else f"{end:.3g}" for end in ends)
    return ", ".join(f"{end} on {count}" for end, count in counts.most_common())
