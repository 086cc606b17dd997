"""Han's three experiments: MARMQ and Nash-Q, each learning against a copy of itself."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.matrix.centipede import HAN_OUTCOMES
from arena_plugins.papers.experiment import Report, announce, experiment, finding, mean_curve

POINTS: Final = 50
BEST_RETURN_PER_STEP: Final = 49.5
FINAL: Final = "A final figure is the mean over the last tenth of the rounds."


@dataclass(frozen=True)
class Runs:
    """Learning curves in self-play."""

    label: str
    rounds: NDArray[np.float64]
    curves: NDArray[np.float64]
    """Indexed by seed, point and seat."""

    @property
    def finals(self) -> NDArray[np.float64]:
        """Indexed by seed and seat."""
        return np.asarray(self.curves[:, -POINTS // 10 :].mean(axis=1))

    def curve(self, seat: int | None = None) -> "arena.Curve":
        """One seat's curve, or the mean of both."""
        values = self.curves.mean(axis=2) if seat is None else self.curves[..., seat]
        return mean_curve(self.label, self.rounds, values)


def self_play(name: str, agent: str, seeds: int, measure: str = "", shared: bool = False) -> Runs:
    """Plays the game's default match in equal parts, reading a measure, or the score, of each."""
    label = f"{agent} (shared tables)" if shared else agent
    announce(f"{label} on {name}")
    game = arena.make_game(name)
    rounds = game.default_rounds
    curves = np.zeros((seeds, POINTS, 2))
    for seed in range(seeds):
        pair: list[Any] = [arena.make_agent(agent, game, i, 2 * seed + i, rounds) for i in (0, 1)]
        if shared:
            pair[1].table = pair[0].table
        for point in range(POINTS):
            record = arena.play(game, pair, rounds // POINTS, seed * POINTS + point)
            curves[seed, point] = record.measures[measure] if measure else record.scores
    return Runs(label, np.linspace(0, rounds, POINTS + 1)[1:], curves)


@experiment(seeds=30)
def traveler(seeds: int) -> Report:
    """MARMQ and Nash-Q on the traveler's dilemma (Han, figure 1)."""
    reported = [
        (self_play("traveler", "marmq", seeds, shared=True), 88),
        (self_play("traveler", "marmq", seeds), None),
        (self_play("traveler", "nash-q", seeds), 8),
    ]
    findings = []
    for runs, paper in reported:
        finals = runs.finals.mean(axis=1)
        findings.append(finding("final reward", runs.label, paper, finals, _tally(finals)))
    for agent, paper in (("iterated-regret", 97), ("nash", 2)):
        reward = arena.play("traveler", [agent, agent]).scores[0]
        findings.append(finding("solution", agent, paper, [reward], "from the true payoffs"))
    curves = [runs.curve() for runs, _ in reported]
    panel = arena.Panel(curves, "rounds", "reward per round", "Traveler's dilemma")
    return Report("Han: the traveler's dilemma", findings, [panel], [FINAL])


@experiment(seeds=100)
def centipede(seeds: int) -> Report:
    """MARMQ and Nash-Q on the centipede game, with and without memory (Han, figure 3)."""
    reported = {
        "marmq": 4,
        "marmq:learning_rate=0.01": 4,
        "marmq:memory=1": 4,
        "nash-q": 0,
        "nash-q:memory=1": 0,
    }
    played = [self_play("centipede", agent, seeds) for agent in reported]
    findings = []
    for runs in played:
        remarks = (_tally(map(_outcome, runs.finals)), "")
        for seat, remark in enumerate(remarks):
            measure, paper = f"final reward, seat {seat}", reported[runs.label]
            findings.append(finding(measure, runs.label, paper, runs.finals[:, seat], remark))
    panels = [
        arena.Panel([runs.curve(seat) for runs in played], "rounds", "reward", f"Seat {seat}")
        for seat in (0, 1)
    ]
    notes = [FINAL, "Remarks count the seeds by their final rewards; 'mixed' is no one outcome's."]
    return Report("Han: the centipede game", findings, panels, notes)


@experiment(seeds=50)
def gridworld(seeds: int) -> Report:
    """MARMQ and Nash-Q on the 3 x 3 grid-world (Han, figure 5)."""
    findings, curves = [], []
    for agent, paper in (("marmq", 50), ("nash-q", 20)):
        runs = self_play("gridworld", agent, seeds, "return_per_step")
        finals = runs.finals[:, 0]
        findings.append(finding("final return per step", agent, paper, finals, _tally(finals)))
        curves.append(runs.curve())
    ends = curves[0].x
    curves.append(arena.Curve("best possible", ends, [BEST_RETURN_PER_STEP] * POINTS, dashed=True))
    panel = arena.Panel(curves, "rounds", "return per step", "Grid-world")
    notes = [FINAL, f"No play earns more than {BEST_RETURN_PER_STEP} a step."]
    return Report("Han: the grid-world", findings, [panel], notes)


def _outcome(rewards: NDArray[np.float64]) -> str:
    pair = tuple(rewards.round(6).tolist())
    return "({:g}, {:g})".format(*pair) if pair in HAN_OUTCOMES else "mixed"


def _tally(ends: Iterable[Any]) -> str:
    """How many seeds ended each way, the commonest first."""
    counts = Counter(end if isinstance(end, str) else f"{end:.3g}" for end in ends)
    return ", ".join(f"{end} on {count}" for end, count in counts.most_common())
