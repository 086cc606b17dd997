"""Compares methods, each of which has several training runs among the entrants."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Final, NamedTuple

import numpy as np

from arena.display.tables import Column, Table
from arena.entrants.entry import Entry
from arena.standings.leaderboards.aggregates import aggregate, figure_columns, merit
from arena.standings.leaderboards.common_scale import normalised_scores
from arena.standings.ranks import rank_entrants
from arena.standings.table import Interval, Standings

_RESAMPLES: Final = 10_000
_NOTE: Final = (
    "Intervals are 95%, from resampling the training runs as rliable does, and are widened as "
    "Student's interval is when the runs are few."
)


@dataclass(frozen=True)
class Method:
    """The results of the entrants that have the same `run_of`."""

    rank: int | None
    method: str
    runs: int
    scores: Mapping[str, Mapping[str, float]]
    """The mean score of each run, by game and then by label."""
    iqm: float
    median: float
    """The median, over the games, of the mean of the runs."""
    mean: float
    iqm_interval: Interval = None
    median_interval: Interval = None
    mean_interval: Interval = None
    # The plain percentile intervals, which are the ones that rliable reports.
    iqm_bootstrap_interval: Interval = None
    median_bootstrap_interval: Interval = None
    mean_bootstrap_interval: Interval = None


class GameScores(NamedTuple):
    """One game's entrants, and the mean score of each by its label."""

    game: str
    entries: Sequence[Entry]
    scores: Mapping[str, float]


def methods_of(games: Sequence[GameScores]) -> list[Method]:
    """A row for each method with a run in every game, the highest interquartile mean first."""
    rows = []
    for method in sorted({e.run_of for game in games for e in game.entries if e.run_of}):
        runs = [
            sorted(
                (e.label, e.identity.version)
                for e in game.entries
                if e.run_of == method and not e.dropped and e.label in game.scores
            )
            for game in games
        ]
        if not all(runs):
            continue
        scores = {
            game.game: {label: game.scores[label] for label, _ in own}
            for game, own in zip(games, runs, strict=True)
        }
        # rliable takes each game's runs to be trained apart. Where the very same weights play
        # several games, a good run is good at them all, so those games are resampled together.
        strata = list(map(tuple, runs))
        arrays = [np.array(list(own.values())) for own in scores.values()]
        figures = aggregate(arrays, strata=strata, resamples=_RESAMPLES)
        rows.append({"method": method, "runs": min(map(len, runs)), "scores": scores, **figures})
    places = rank_entrants(list(map(merit, rows)), [row["method"] for row in rows])
    return [Method(rank, **rows[i]) for i, rank in places]


def methods_in_game(game: str, table: Standings, entries: Sequence[Entry]) -> list[Method]:
    """The methods of one tournament, by mean score, or else by share of the points."""
    if not any(entry.run_of for entry in entries):
        return []
    if table.conditions.by_outcome:
        scores = {agent: own.means.mean() for agent, own in normalised_scores(table).items()}
    else:
        scored = table.rows if table.evidence.one_field else []
        scores = {row.agent: row.mean_score for row in scored if row.mean_score is not None}
    return methods_of([GameScores(game, entries, {k: float(v) for k, v in scores.items()})])


def methods_tables(methods: Sequence[Method], game: str, scale: str) -> list[Table]:
    """The table of methods, or no table if there are none. `scale` says what the scores are."""
    if not methods:
        return []
    # Over one game, the median of the games is just the mean.
    names = ("iqm", "median", "mean") if len(methods[0].scores) > 1 else ("iqm", "mean")
    columns = [
        Column("#", "rank", "d"),
        Column("Method", "method"),
        Column("Runs", "runs", "d"),
        *figure_columns("z,.3f", names),
    ]
    rows = [{"game": game, **asdict(row)} for row in methods]
    for row in rows:
        del row["scores"]
    return [Table(columns, rows, f"Methods: {scale}", [_NOTE])]


def methods_json(methods: Sequence[Method]) -> dict[str, Any]:
    """The key `methods` of the JSON standings, which is left out if there are none."""
    return {"methods": list(map(asdict, methods))} if methods else {}
