"""A leaderboard: the standings of one tournament, or of several under the same conditions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from arena.display.figures import MAX_LINES, MAX_SWEEPS, FileName, save_figure
from arena.display.plots import Panel
from arena.display.tables import Row, Table, Tabulated
from arena.display.words import counted
from arena.entrants.entry import Entry
from arena.matches.conditions import Conditions
from arena.standings import Standing, Standings
from arena.standings.anchors import Anchor, AnchorLike, anchored
from arena.standings.bracket import Bracket
from arena.standings.installed_schedules import stored_schedule
from arena.standings.leaderboards.columns import standings_table
from arena.standings.leaderboards.curves import mean_curves
from arena.standings.leaderboards.differences import Differences
from arena.standings.leaderboards.dots import row_names, standings_dots
from arena.standings.leaderboards.methods import (
    Method,
    methods_in_game,
    methods_json,
    methods_tables,
)
from arena.standings.leaderboards.statuses import tables_with_statuses, with_statuses
from arena.standings.leaderboards.sweep_panels import against_entrants, figures_of
from arena.store import StoredTournament, open_database
from arena.store.results import FORFEIT_REASONS, Results


@dataclass(frozen=True, repr=False)
class Leaderboard(Tabulated):
    """The standings of one tournament, or of several that were played under the same conditions."""

    tournaments: Sequence[StoredTournament]
    results: Results
    table: Standings
    remarks: Sequence[str] = ()
    """Extra notes from whoever chose the tournaments, such as which others were left out."""
    entries: Sequence[Entry] = ()
    """Everyone in the tournament, playing or not. It is empty if several are pooled."""
    bracket: Bracket | None = None
    """A knockout's groups and ties."""
    database: Path | None = None
    """The file that it was read from, which also holds its matches' curves."""

    @property
    def standings(self) -> list[Standing]:
        """A row for each entrant, best first."""
        return self.table.rows

    @cached_property
    def methods(self) -> list[Method]:
        """A row for each method whose training runs were entered with `run_of`, best first."""
        return methods_in_game(self.game, self.table, self.entries)

    def methods_tables(self) -> list[Table]:
        """The table of `methods`, if there are any."""
        scale = "share of the points" if self.conditions.by_outcome else "mean score"
        return methods_tables(self.methods, self.game, scale)

    @property
    def did_not_play(self) -> list[Entry]:
        """Those with no place in the standings, each with a `label`, a `status` and a `detail`.

        Somebody who was dropped on request is among them only if they are on the roster.
        """
        out = (entry for entry in self.entries if entry.dropped)
        return [e for e in out if e.dropped != "withdrawn" or e.roster_id is not None]

    @property
    def conditions(self) -> Conditions:
        return self.results.conditions

    @property
    def game(self) -> str:
        return self.conditions.title

    @property
    def tournament(self) -> int | None:
        """The tournament's ID, or None if several tournaments are pooled."""
        return self.tournaments[0].id if len(self.tournaments) == 1 else None

    @property
    def seed(self) -> int | None:
        return self.tournaments[0].seed if len(self.tournaments) == 1 else None

    @property
    def schedule(self) -> str | None:
        """The name of the tournament's schedule, or None if several tournaments are pooled."""
        return self.tournaments[0].settings.schedule if len(self.tournaments) == 1 else None

    @property
    def unfinished(self) -> list[int]:
        """The IDs of the tournaments that have yet to finish. A ladder is not meant to."""
        going_on = (each for each in self.tournaments if not each.finished)
        return [each.id for each in going_on if each.settings.schedule != "ladder"]

    @property
    def format(self) -> str | None:
        """The schedule's own account of who plays whom, or None if tournaments are pooled."""
        if self.tournament is None:
            return None
        if self.conditions.imported:
            return "These games were played elsewhere, and imported."
        stored = self.tournaments[0]
        if schedule := stored_schedule(stored):
            size = len(self.results.entrants)
            return schedule(self.conditions, size, stored.settings).describe(self.results)
        return f"Played on the schedule '{self.schedule}', which is not installed."

    @property
    def matches(self) -> int:
        return self.table.matches

    @property
    def notes(self) -> list[str]:
        """The sentences that are printed under the table."""
        unfinished = [
            f"Tournament {number} is unfinished; if it has stopped, it can be resumed."
            for number in self.unfinished
        ]
        return [*self.table.notes, *self.conditions.notes, *unfinished, *self.remarks]

    def _table_notes(self) -> list[str]:
        """The notes, after the format unless that is the default, which needs no explaining."""
        if self.schedule == "round-robin" or not self.format:
            return self.notes
        return [self.format, *self.notes]

    @property
    def matches_in_words(self) -> str:
        """The number of matches and their length, such as `30 matches of 200 rounds`."""
        length = f" of {self.conditions.length}" if self.conditions.rounds > 1 else ""
        return f"{counted(self.matches, 'match')}{length}"

    @property
    def title(self) -> str:
        source = f"tournament {self.tournament}"
        if self.tournament is None:
            source = f"{len(self.tournaments)} tournaments"
        if self.conditions.imported:
            source += ", imported"
        elif self.seed is not None:
            source += f", seed {self.seed}"
        return f"{self.game}: {self.matches_in_words} ({source})"

    def anchored(self, anchor: AnchorLike) -> Leaderboard:
        """A copy with its ratings shifted so that one entrant has a value, as in `gnugo=1800`."""
        return replace(self, table=anchored(self.table, Anchor.parse(anchor)))

    def differences(self, baseline: str) -> Differences:
        """Each entrant's figures minus those of one entrant, with intervals paired by seed."""
        return Differences.of(self.table, baseline)

    def sweep_panels(self) -> list[Panel]:
        """The results against each number in which the entrants differ."""
        return against_entrants(self.entries, figures_of(self.table)) if self.entries else []

    def plot(self, path: FileName) -> None:
        """Saves a figure of the leaders' results, sweeps and curves, as the file's suffix says."""
        with open_database(self.database) as connection:
            curves = mean_curves(connection, self.table, MAX_LINES).panels
        panels = [*self.sweep_panels()[:MAX_SWEEPS], *curves]
        save_figure(path, row_names(self.table), standings_dots(self.table), panels)

    def _frame_rows(self) -> list[Row]:
        """The rows of the JSON standings, with what only Python has, and zeros for no forfeits."""
        rows: list[dict[str, Any]] = [
            row.to_json()
            | {"mean_seconds": row.mean_seconds, "forfeits": sum(row.forfeits.values())}
            | {f"forfeits_{why}": row.forfeits.get(why, 0) for why in FORFEIT_REASONS if why}
            for row in self.standings
        ]
        return [*with_statuses(self.table.with_self_play(rows), self.entries, self.did_not_play)]

    def to_json(self) -> dict[str, Any]:
        """The standings as plain data, as `--format json` prints them."""
        return {
            "tournament": self.tournament,
            "game": self.game,
            "seed": self.seed,
            "format": self.format,
            "matches": self.matches,
            "rounds": self.conditions.rounds,
            "end_chance": self.conditions.end_chance,
            "move_time": self.conditions.move_time,
            "clock": self.conditions.clock,
            "ordered_by": self.table.ordered_by,
            "standings": with_statuses(
                [row.to_json(self.conditions.clock) for row in self.standings],
                self.entries,
                self.did_not_play,
            ),
            **({"bracket": self.bracket.to_json()} if self.bracket else {}),
            **methods_json(self.methods),
            "self_play": self.table.self_play,
            "notes": self.notes,
        }

    def tables(self) -> list[Table]:
        """Formats the standings for display."""
        table = standings_table(self.table, self.title, self._table_notes())
        played_or_not = tables_with_statuses(table, self.entries, self.did_not_play)
        return [*played_or_not, *self.methods_tables()]
