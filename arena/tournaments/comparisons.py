"""`arena.compare`: is one agent better than another?"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final

from arena.display import words
from arena.display.tables import Column, Table, Tabulated
from arena.entrants.entrant import EntrantLike
from arena.entrants.entry import Entry, with_unique_labels
from arena.entrants.games import GameChoice, choose_game
from arena.errors import UsageError
from arena.game import Game
from arena.matches.settings import SCHEDULE_SETTINGS
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ratings.elo import ELO_PER_LOGIT
from arena.standings.ratings.sequential import MIN_SCORES, sequential_test
from arena.standings.table import finite
from arena.store.database import DatabaseName
from arena.tournaments.drafts import Draft, draft
from arena.tournaments.execution import ExecutionOptions
from arena.tournaments.playing import play_drafts
from arena.tournaments.schedules.compare import needs_field, paired_differences

CAP_BY_OUTCOME: Final = 500
CAP_BY_SCORE: Final = 200


@dataclass(frozen=True, repr=False)
class Comparison(Tabulated):
    """Which of two agents is better, and by how much."""

    a: str
    b: str
    better: str | None
    """The label of the better one; None if it is too close to call."""
    difference: float | None
    """How far `a` is ahead of `b`, measured in `unit`. It is negative if `b` is ahead."""
    interval: tuple[float | None, float | None]
    """The 95% interval of the difference. An end is None if the evidence does not bound it."""
    unit: str
    """`elo`, `score`, or `share` (of the points, against a field in a game ranked by outcome)."""
    games: int
    """The number of matches that the verdict rests on. The run can have played a few more."""
    against: Sequence[str]
    """The labels of the opponents that both played. It is empty if they played each other."""
    notes: Sequence[str]
    leaderboard: Leaderboard
    """The standings of the tournament that the comparison is stored as."""

    @classmethod
    def of(cls, leaderboard: Leaderboard) -> Comparison:
        """Reads the verdict of a tournament that had the `compare` schedule."""
        results = leaderboard.results
        a, b, *against = (entrant.label for entrant in results.entrants)
        found = paired_differences(results)
        result = sequential_test(
            found.values, bounded=results.conditions.by_outcome, weights=found.weights
        )
        unrepeated = float(found.distinct[: result.used].sum())
        games = result.used * int((results.repetition == 0).sum())
        difference, low, high = result.mean, result.low, result.high
        unit = "score" if not results.conditions.by_outcome else "share" if against else "elo"
        if unit == "elo":
            # A clean sweep has no finite Elo, so it counts as if one game had been drawn.
            most = 1 - 1 / max(2 * unrepeated, 1)
            difference, low, high = map(_elo, (min(max(difference, -most), most), low, high))

        notes = []
        if unrepeated < result.used:
            notes.append(
                f"Only {unrepeated:.3g} of the {result.used:,} repetitions were distinct. The "
                "others repeated them move for move, which adds no certainty."
            )
        notes += _forfeit_notes(leaderboard)
        if not result.sign and not results.conditions.by_outcome and result.used < MIN_SCORES:
            notes.append(
                f"A verdict on scores needs at least {MIN_SCORES} repetitions, and this rests on "
                f"{result.used}: resume it with more `--repetitions`."
            )
        better = {1: a, -1: b}.get(result.sign)
        interval = (finite(low), finite(high))
        return cls(
            a, b, better, finite(difference), interval, unit, games, against, notes, leaderboard
        )

    @property
    def verdict(self) -> str:
        return "too close to call" if self.better is None else f"{self.better} is better"

    def to_json(self) -> dict[str, Any]:
        """The verdict, followed by the tournament's JSON standings."""
        return self._summary() | self.leaderboard.to_json() | {"notes": list(self.notes)}

    def tables(self) -> list[Table]:
        """Formats the verdict for display."""
        leaderboard, style = self.leaderboard, "+z.0f" if self.unit == "elo" else "+z.4g"
        low, high = (None if end is None else format(end, style) for end in self.interval)
        span = f"{low} to {high}"
        if not (low and high):
            span = f"at least {low}" if low else f"at most {high}" if high else "unknown"
        unit = {"elo": "Elo", "score": "Score", "share": "Share of points"}[self.unit]
        columns = [
            Column("Verdict", "verdict"),
            Column(f"{unit} difference", "difference", style),
            Column("95% interval", lambda _: span, right=True),
            Column("Games used", "games", ",d"),
        ]
        field = [f"Both played: {', '.join(self.against)}."] if self.against else []
        stored = f"Stored as tournament {leaderboard.tournament}, seed {leaderboard.seed}"
        stored += f", with {words.counted(leaderboard.matches, 'match')}."
        if self.better is not None and self.games < leaderboard.matches:
            stored += f" The first {self.games:,} settled it."
        notes = [*field, *self.notes, stored]
        return [
            Table(columns, [self._summary()], f"{leaderboard.game}: {self.a} vs {self.b}", notes)
        ]

    def _summary(self) -> dict[str, Any]:
        names = ("a", "b", "verdict", "better", "difference", "interval", "unit", "games")
        return {name: getattr(self, name) for name in (*names, "against")}


def compare(
    a: EntrantLike,
    b: EntrantLike,
    game: str | type[Game],
    *,
    against: Sequence[EntrantLike] = (),
    db: DatabaseName = None,
    progress: bool = False,
    **settings: Any,
) -> Comparison:
    """Plays until one agent is clearly better, or until `repetitions` seeds have been played.

    With `against`, the two play those opponents instead of each other. In a general-sum game, or
    one with more than two players, they always do, and the opponents default to the game's own.
    """
    execution, choice = ExecutionOptions.pop_from(settings), choose_game(game)
    for name in SCHEDULE_SETTINGS:
        if name in settings:
            raise UsageError(f"a comparison has a schedule of its own, so it takes no {name}")
    rules = choice.build()
    if rules.suite():
        raise UsageError(f"{choice.title} is a suite of games; compare on one of them")
    cap = CAP_BY_OUTCOME if rules.spec.ranking == "outcome" else CAP_BY_SCORE
    given = settings | {"schedule": "compare"}
    if given.get("repetitions") is None:
        given["repetitions"] = cap
    planned = _draft_of_one(choice, a, given, db, trust=execution.trust)
    entries: list[Entry] = [
        *planned.entries,
        *_draft_of_one(choice, b, given, db, trust=execution.trust).entries,
    ]
    if against or needs_field(planned.conditions):
        if not (field := draft(choice, against, given, db, trust=execution.trust).entries):
            raise UsageError("none of the field could be entered")
        entries += field
    planned = replace(planned, entries=with_unique_labels(entries))
    result = play_drafts([planned], execution, "trueskill", db, progress, is_suite=False)
    assert isinstance(result, Leaderboard)
    return Comparison.of(result)


def _draft_of_one(
    choice: GameChoice, agent: EntrantLike, given: dict[str, Any], db: DatabaseName, *, trust: bool
) -> Draft:
    planned = draft(choice, [agent], given, db, trust=trust)
    if len(planned.entries) != 1:
        found = words.counted(len(planned.entries), "agent")
        raise UsageError(f"each side of a comparison is one agent, and {agent} gives {found}")
    return planned


def _forfeit_notes(leaderboard: Leaderboard) -> Iterator[str]:
    results = leaderboard.results
    numbers = {entrant.label: number for number, entrant in enumerate(results.entrants)}
    for row in leaderboard.standings:
        if count := sum(row.forfeits.values()):
            is_own = (results.seats == numbers[row.agent]) & (results.forfeits > 0)
            first = results.match[is_own.any(axis=1)].min()
            yield (
                f"{row.agent} forfeited {words.counted(count, 'match')} "
                f"({', '.join(row.forfeits)}). `arena replay {first}` shows why."
            )


def _elo(lead: float) -> float:
    """The Elo difference at which one's share of the points exceeds the other's by `lead`."""
    if abs(lead) >= 1:
        return math.copysign(math.inf, lead)
    return 2 * ELO_PER_LOGIT * math.atanh(lead)
