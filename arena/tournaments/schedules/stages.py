"""Schedules that choose each stage's pairs from the results of the stages before it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Final, TypeAlias

from arena.schedule import Fixture, LoadResults
from arena.store.results import Results
from arena.tournaments.schedules.fixed import rotations

Pair: TypeAlias = tuple[int, int]
ChoosePairs: TypeAlias = Callable[[Results, range], list[tuple[int, Pair]]]
"""Given the earlier results and a stage's repetitions, returns (repetition, pair) to be played.

An empty list ends the tournament.
"""

_GROWTH: Final = 8


def growing_stages(shortest: int = 1) -> Iterator[range]:
    """Yields the repetitions of each stage, without end.

    A stage is an eighth as long as all the earlier ones together, so a long run has few stages.
    """
    stage = range(0)
    while True:
        stage = range(stage.stop, stage.stop + max(shortest, stage.stop // _GROWTH))
        yield stage


def paired_stages(
    stages: Iterable[range], choose: ChoosePairs, load: LoadResults
) -> Iterator[list[Fixture]]:
    """Yields each stage's fixtures: every pair that `choose` picks, in both seat orders.

    If the entrants changed before a resume, `choose` might not pick the pairs that an interrupted
    stage began with. That stage then only finishes the pairs that it has started.
    """
    results = load()
    last = results.repetition.max(initial=-1)
    for stage in stages:
        begun = results.where(
            (results.repetition >= stage.start) & (results.repetition < stage.stop)
        )
        seatings = zip(begun.repetition.tolist(), begun.seats.tolist(), strict=True)
        pairs = sorted({(repetition, (min(seats), max(seats))) for repetition, seats in seatings})
        if stage.stop > last:
            chosen = choose(results.where(results.repetition < stage.start), stage)
            if set(pairs) <= set(chosen):
                pairs = chosen
            if not pairs:
                return
        fixtures = [
            fixture for repetition, pair in pairs for fixture in rotations(pair, repetition)
        ]
        yield fixtures
        if len(fixtures) > len(begun):
            results = load()
