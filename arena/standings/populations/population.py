"""The table and the figure of a population."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Final

import numpy as np

from arena.display.figures import MAX_LINES, MAX_ROWS, Dots, FileName, save_figure
from arena.display.plots import Curve, Panel
from arena.display.tables import Column, Table, Tabulated
from arena.errors import UsageError
from arena.standings.leaderboards.columns import digits_for
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.leaderboards.reading import leaderboard as read_leaderboard
from arena.standings.populations.payoffs import payoff_matrix
from arena.standings.ranks import rank_entrants
from arena.standings.ratings.arrays import Floats
from arena.standings.samples import round_off
from arena.store.database import DatabaseName

SIZE: Final = 50
ALPHA: Final = 100.0
GENERATIONS: Final = 2000
MAX_SIZE: Final = 10_000
MAX_GENERATIONS: Final = 1_000_000
_DECIMALS: Final = 9


@dataclass(frozen=True)
class PopulationRow:
    """How one entrant fares in a population."""

    rank: int | None
    agent: str
    nash_share: float
    """Its share of the unbeatable mixture of entrants that has the highest entropy."""
    nash_average: float
    """Its mean margin against that mixture: 0 for the best, and otherwise negative."""
    alpha_rank: float
    """The share of time for which it fills a population that the others keep invading."""
    replicator_share: float
    """Its long-run share under replicator dynamics, from equal shares."""
    fixation: float
    """The chance that one of it takes over a Moran population of another, on average."""


@dataclass(frozen=True, repr=False, eq=False)
class Population(Tabulated):
    """Which entrants of a leaderboard would survive. Arrays are in the order of `standings`."""

    leaderboard: Leaderboard
    standings: Sequence[PopulationRow]
    ordered_by: str
    payoffs: Floats
    """What the row earns against the column. Shape (entrants, entrants)."""
    fixations: Floats
    """The chance that one of the row takes over a population of the column."""
    times: Floats
    """The generations at which the periods of `shares` end. Shape (periods,)."""
    shares: Floats
    """The mean shares in each period of the replicator dynamics. Shape (periods, entrants)."""
    size: int
    alpha: float
    generations: int

    @classmethod
    def of(
        cls,
        leaderboard: Leaderboard,
        *,
        size: int = SIZE,
        alpha: float = ALPHA,
        generations: int = GENERATIONS,
    ) -> Population:
        """Analyses a leaderboard. Raises `UsageError` if it lacks the result of some pair."""
        _check_whole("size", size, 2, MAX_SIZE)
        _check_whole("generations", generations, 1, MAX_GENERATIONS)
        if not 0 <= alpha <= 1e12:
            raise UsageError(f"alpha must be from 0 to 1e12, not {alpha}")
        payoffs, conditions = payoff_matrix(leaderboard), leaderboard.conditions
        # SciPy takes half a second to import.
        from arena.standings.populations import dynamics, nash

        shares, averages = nash.nash_averaging((payoffs - payoffs.T) / 2)
        trajectory = dynamics.replicator(payoffs, generations)
        lowest = -1 if conditions.by_outcome else min(payoffs.min(), 0)
        fixations = dynamics.fixation(payoffs - lowest, size)
        # Rounding keeps the solvers' errors from breaking ties.
        figures = {
            "nash_share": shares.round(_DECIMALS),
            "nash_average": averages.round(_DECIMALS - _magnitude(payoffs)) + 0.0,
            "alpha_rank": dynamics.alpha_rank(payoffs, size, alpha).round(_DECIMALS),
            "replicator_share": trajectory.long_run.round(_DECIMALS - 2),
            "fixation": round_off((fixations.sum(axis=1) - 1 / size) / (len(payoffs) - 1)),
        }
        keys = ["replicator_share", "fixation"]
        if conditions.by_outcome or conditions.zero_sum:
            keys = ["nash_average", "nash_share"]
        agents = [row.agent for row in leaderboard.standings]
        merits = list(zip(*(figures[key].tolist() for key in keys), strict=True))
        places = rank_entrants(merits, agents)
        rows = [
            PopulationRow(rank, agents[i], **{key: float(own[i]) for key, own in figures.items()})
            for i, rank in places
        ]
        order = [i for i, _ in places]
        cells = np.ix_(order, order)
        return cls(
            leaderboard=leaderboard,
            standings=rows,
            ordered_by=keys[0],
            payoffs=payoffs[cells],
            fixations=fixations[cells],
            times=trajectory.generations,
            shares=trajectory.shares[:, order],
            size=size,
            alpha=alpha,
            generations=generations,
        )

    @property
    def notes(self) -> list[str]:
        """The sentences that are printed under the table."""
        notes = [
            f"Fixation is in a population of {self.size:,}, where chance alone gives "
            f"{1 / self.size:.3g}."
        ]
        if self.ordered_by == "replicator_share":
            notes.append(
                "The replicator share and fixation reward earning much. The Nash figures and "
                "alpha-rank reward earning more than the opponent, which in this game can differ."
            )
        if any(row.forfeits for row in self.leaderboard.standings):
            notes.append("The payoffs include forfeits, at what they cost in the standings.")
        notes += [
            f"Tournament {each.id} is unfinished, so these figures may change."
            for each in self.leaderboard.tournaments
            if not each.finished
        ]
        return [*notes, *self.leaderboard.remarks]

    def leaders_over_time(self) -> list[int]:
        """The rows that are worth a line in a plot: those whose shares were ever the largest."""
        return sorted(np.argsort(-self.shares.max(axis=0), kind="stable")[:MAX_LINES].tolist())

    def to_json(self) -> dict[str, Any]:
        """The population as plain data, as `--format json` prints it."""
        return {
            "tournament": self.leaderboard.tournament,
            "game": self.leaderboard.game,
            "size": self.size,
            "alpha": self.alpha,
            "generations": self.generations,
            "ordered_by": self.ordered_by,
            "standings": [asdict(row) for row in self.standings],
            "payoffs": self.payoffs.tolist(),
            "fixations": round_off(self.fixations).tolist(),
            "notes": self.notes,
        }

    def tables(self) -> list[Table]:
        """Formats the standings for display. The first figure is the one that orders them."""
        digits = digits_for(row.nash_average for row in self.standings)
        by_margin = [
            Column("Nash average", "nash_average", digits),
            Column("Nash share", "nash_share", ".3f"),
            Column("Alpha-rank", "alpha_rank", ".3f"),
        ]
        by_payoff = [
            Column("Replicator share", "replicator_share", ".3f"),
            Column("Fixation", "fixation", ".4f"),
        ]
        first, second = by_margin, by_payoff
        if self.ordered_by == "replicator_share":
            first, second = second, first
        columns = [Column("#", "rank", "d"), Column("Agent", "agent"), *first, *second]
        rows = [{"game": self.leaderboard.game, **asdict(row)} for row in self.standings]
        return [Table(columns, rows, f"Population of {self.leaderboard.title}", self.notes)]

    def plot(self, path: FileName) -> None:
        """Saves a figure of the leaders, in the format that the file's suffix names."""
        rows = self.standings[:MAX_ROWS]
        dots = [
            Dots(
                column.header,
                [getattr(row, str(column.show)) for row in rows],
                reference=1 / self.size if column.show == "fixation" else 0,
            )
            for column in self.tables()[0].columns[2:]
        ]
        curves = [
            Curve(self.standings[row].agent, self.times, self.shares[:, row])
            for row in self.leaders_over_time()
        ]
        over_time = Panel(curves, "Generation", "Share of the population", log_x=True)
        save_figure(path, [row.agent for row in rows], dots, [over_time])


def population(
    game: str | None = None,
    *,
    tournament: int | None = None,
    like: int | None = None,
    size: int = SIZE,
    alpha: float = ALPHA,
    generations: int = GENERATIONS,
    db: DatabaseName = None,
) -> Population:
    """Says which entrants would survive, in one tournament (by default the latest) or in a game's.

    `size` is that of the Moran and alpha-rank populations, `alpha` is alpha-rank's intensity of
    selection, and `generations` is how long the replicator dynamics run.
    """
    found = read_leaderboard(game, tournament=tournament, like=like, db=db)
    if not isinstance(found, Leaderboard):
        raise UsageError(
            f"that is a suite: choose one of its games, such as --game {found.games[0].game}"
        )
    return Population.of(found, size=size, alpha=alpha, generations=generations)


def _check_whole(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most or value != int(value):
        raise UsageError(f"{name} must be a whole number from {least} to {most:,}, not {value}")


def _magnitude(payoffs: Floats) -> int:
    """The power of ten of the largest margin."""
    return math.floor(math.log10(np.abs(payoffs - payoffs.T).max() or 1))
