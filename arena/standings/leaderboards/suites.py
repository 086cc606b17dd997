"""A suite of games: a leaderboard for each, and the aggregate of their normalised scores."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Final

from arena.display.figures import MAX_ROWS, MAX_SWEEPS, Dots, FileName, save_figure
from arena.display.plots import Panel
from arena.display.tables import Column, Table, Tabulated
from arena.standings.leaderboards.aggregates import FIGURES, aggregate, figure_columns, merit
from arena.standings.leaderboards.common_scale import SeedScores, all_met_alike, normalised_scores
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.leaderboards.methods import (
    GameScores,
    Method,
    methods_json,
    methods_of,
    methods_tables,
)
from arena.standings.leaderboards.sweep_panels import Point, against_entrants, against_games
from arena.standings.ranks import rank_entrants
from arena.standings.table import Interval

_SUFFIX: Final = "_normalized"
"""A game's measure `X_normalized` is its score on a scale where random play is 0 and X is 1."""


@dataclass(frozen=True)
class Aggregate:
    """One entrant's row in a suite. Its figures are None unless it played every counted game."""

    rank: int | None
    agent: str
    games: int
    """The number of counted games in which the entrant has a score."""
    matches: int
    median: float | None = None
    """The median, over the games, of the entrant's mean normalised score in each game."""
    median_interval: Interval = None
    iqm: float | None = None
    """The interquartile mean: the mean of the middle half of its scores on all games and seeds."""
    iqm_interval: Interval = None
    mean: float | None = None
    """The mean, over the games, of the entrant's mean normalised score in each game."""
    mean_interval: Interval = None


@dataclass(frozen=True, repr=False)
class Suite(Tabulated):
    """The standings of tournaments that were played together, one for each game."""

    games: Sequence[Leaderboard]

    @cached_property
    def _measure(self) -> str | None:
        """The name of the games' own normalised score, if every kind of game here has it."""
        names = (name for game in self.games for name in game.conditions.measures)
        name = next((name for name in names if name.endswith(_SUFFIX)), None)
        having = {game.conditions.game for game in self.games if name in game.conditions.measures}
        return name if having == {game.conditions.game for game in self.games} else None

    @cached_property
    def _counted(self) -> dict[str, dict[str, SeedScores]]:
        """The normalised scores by game and entrant, for the games that have any."""
        scores = {game.game: normalised_scores(game.table, self._measure) for game in self.games}
        return {game: by_agent for game, by_agent in scores.items() if by_agent}

    @cached_property
    def _forfeits(self) -> Counter[str]:
        """How often each entrant forfeited, in all the games together."""
        forfeits: Counter[str] = Counter()
        for row in (row for game in self.games for row in game.standings):
            forfeits[row.agent] += sum(row.forfeits.values())
        return forfeits

    @cached_property
    def standings(self) -> list[Aggregate]:
        """A row for each entrant, with the highest interquartile mean first.

        The plain mean breaks ties. Between entrants that are still level, fewer forfeits is better.
        """
        rows, merits = [], []
        labels = sorted(forfeits := self._forfeits)
        for agent in labels:
            own = [by_agent[agent] for by_agent in self._counted.values() if agent in by_agent]
            figures = self._aggregate(own) if own and len(own) == len(self._counted) else {}
            matches = sum(each.matches for each in own)
            rows.append({"agent": agent, "games": len(own), "matches": matches, **figures})
            merits.append((*merit(figures), -forfeits[agent]) if figures else ())
        pools = [0 if "iqm" in row else -1 for row in rows]
        return [
            Aggregate(rank if pools[i] == 0 else None, **rows[i])
            for i, rank in rank_entrants(merits, labels, pools)
        ]

    def _aggregate(self, own: Sequence[SeedScores]) -> dict[str, Any]:
        """The figures of an entrant that has a score in every counted game."""
        # Variants of one game share their seeds, and so their luck, and are resampled together.
        # Games with reference scores, such as Atari's, are unlike each other despite one name.
        kinds = [game.conditions.game for game in self.games if game.game in self._counted]
        strata = [(kind, len(each.means)) for kind, each in zip(kinds, own, strict=True)]
        means, repeats = [each.means for each in own], max(each.repeats for each in own)
        figures = aggregate(means, repeats, None if self._measure else strata)
        return {name: value for name, value in figures.items() if "bootstrap" not in name}

    @cached_property
    def methods(self) -> list[Method]:
        """A row for each method whose training runs were entered with `run_of`, best first."""
        games = []
        for game in self.games:
            if own := self._counted.get(game.game):
                scores = {agent: float(each.means.mean()) for agent, each in own.items()}
                games.append(GameScores(game.game, game.entries, scores))
        return methods_of(games)

    def _scales(self) -> Iterator[str]:
        """Sentences that say what 0 and 1 mean."""
        if self._measure:
            yield f"0 is random play and 1 is {self._measure.removesuffix(_SUFFIX)}."
            return
        contests = [game for game in self.games if game.conditions.by_outcome]
        if len(contests) < len(self.games):
            yield (
                "Scores are min-max normalised among these entrants: in each game, 0 is the lowest "
                "score of any match, or a forfeit, and 1 is the highest."
            )
        if contests:
            yield "A game ranked by outcome counts as the share of the points won."
        if not all(all_met_alike(game.table.evidence.counted) for game in contests):
            yield (
                "Where entrants met different rivals, it is the share that their Elo ratings "
                "predict in a round robin, which has no interval."
            )

    @property
    def notes(self) -> list[str]:
        """The sentences that are printed under the table of aggregates."""
        notes = [f"{' '.join(self._scales())} Intervals are 95%, by a bootstrap of the seeds."]
        if left_out := [game.game for game in self.games if game.game not in self._counted]:
            notes.append(f"Left out, with no scores on a common scale: {', '.join(left_out)}.")
        if any(row.games < len(self._counted) for row in self.standings):
            notes.append("Only an entrant that has played every game has an aggregate.")
        if forfeits := [f"{agent} {count}" for agent, count in self._forfeits.items() if count]:
            notes.append(f"Forfeits, in all games: {', '.join(forfeits)}.")
        counted = (game for game in self.games if game.game in self._counted)
        notes += dict.fromkeys(note for game in counted for note in game.conditions.notes)
        return notes

    def to_json(self) -> dict[str, Any]:
        """The standings of each game and the aggregates, as `--format json` prints them."""
        return {
            "games": [game.to_json() for game in self.games],
            "standings": [asdict(row) for row in self.standings],
            **methods_json(self.methods),
            "notes": self.notes,
        }

    def sweep_panels(self) -> list[Panel]:
        """The aggregate against the entrants' options, and their results against the games'."""
        aggregates = {row.agent: Point(row.iqm, row.iqm_interval) for row in self.standings}
        return [
            *against_entrants(self.games[0].entries, {FIGURES["iqm"]: aggregates}),
            *against_games([game.table for game in self.games], list(aggregates)),
        ]

    def plot(self, path: FileName) -> None:
        """Saves a figure of the leaders' aggregates and sweeps, as the file's suffix says."""
        rows = [asdict(row) for row in self.standings[:MAX_ROWS]]
        dots = [
            Dots(FIGURES[name], [r[name] for r in rows], [r[f"{name}_interval"] for r in rows])
            for name in ("iqm", "median")
        ]
        save_figure(path, [row["agent"] for row in rows], dots, self.sweep_panels()[:MAX_SWEEPS])

    def tables(self) -> list[Table]:
        """Formats each game's standings, and then the aggregates, for display."""
        each = [table for game in self.games for table in game.tables()]
        return [*each, self.aggregate_table(), *self.methods_tables()]

    def aggregate_table(self) -> Table:
        """The table of `standings`."""
        columns = [
            Column("#", "rank", "d"),
            Column("Agent", "agent"),
            *figure_columns("z.3f"),
            Column("Games", "games", "d"),
        ]
        rows = [{"game": "aggregate", **asdict(row)} for row in self.standings]
        title = f"{self._scale.capitalize()} over {len(self._counted)} of {len(self.games)} games"
        return Table(columns, rows, title, self.notes)

    def methods_tables(self) -> list[Table]:
        """The table of `methods`, if there are any."""
        return methods_tables(self.methods, "aggregate", f"{self._scale} over the games")

    @property
    def _scale(self) -> str:
        return f"{(self._measure or 'normalised').replace(_SUFFIX, '-normalised')} score"
