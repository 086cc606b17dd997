"""The knockout: a seeded single-elimination bracket, after a group stage if there is one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from arena.display.words import counted
from arena.errors import UsageError
from arena.matches.settings import Settings
from arena.schedule import Change, Fixture, LoadResults
from arena.standings.bracket import Bracket, BracketSchedule, DecidedBy, Finish, Round, Side, Tie
from arena.standings.labels import distinct_labels
from arena.store.results import Results
from arena.tournaments.schedules.checks import refuse_new_entrants, require_entrants
from arena.tournaments.schedules.groups import (
    ADVANCING,
    GroupTables,
    deal,
    group_fixtures,
    group_matches,
    lot,
)
from arena.tournaments.schedules.points import POINT_DECIMALS, points

MAX_EXTRA_PAIRS: Final = 10
"""The most pairs of games that a level tie plays after its regular ones."""

_ROUND_NAMES: Final = {2: "Final", 4: "Semi-final", 8: "Quarter-final"}


class Knockout(BracketSchedule):
    """A bracket for two players. A tie is one pair of games for each repetition."""

    name = "knockout"
    takes = ("groups",)

    def check(self) -> None:
        game, groups = self.conditions, self.settings.groups or 0
        if game.players != 2:
            raise UsageError(
                f"a knockout pairs entrants, and {game.title} has "
                f"{counted(game.players, 'player')}. Use round-robin or sampled"
            )
        if not (game.by_outcome or game.zero_sum):
            raise UsageError(
                f"{game.title} is ranked by score and is not zero-sum, so outscoring one rival "
                "does not show who is better, as a knockout needs. Use round-robin or sampled"
            )
        require_entrants(game, self.entrants)
        if self.entrants < ADVANCING * groups:
            raise UsageError(
                f"{groups:,} groups need at least {ADVANCING * groups:,} entrants, "
                f"and there are {self.entrants:,}"
            )

    def check_change(self, change: Change) -> None:
        refuse_new_entrants(change, "a knockout's draw")
        if change.replaced:
            raise UsageError(
                f"{change.replaced[0]} has changed, and a knockout's ties cannot be played again. "
                "Restore its files, or start another tournament"
            )
        if change.settings.repetitions != self.settings.repetitions:
            raise UsageError("a knockout's ties cannot be made longer: start another tournament")

    @property
    def matches(self) -> int:
        repetitions, groups = self.settings.repetitions, self.settings.groups or 0
        ties = _in_bracket(self.settings, self.entrants) - 1
        in_groups = group_matches(deal(self.entrants, groups), repetitions)
        return in_groups + ties * 2 * (repetitions + MAX_EXTRA_PAIRS)

    def stages(self, load: LoadResults) -> Iterator[Iterable[Fixture]]:
        if groups := self.settings.groups:
            yield group_fixtures(deal(self.entrants, groups), self.settings.repetitions)
        asked: set[Fixture] = set()
        while stage := [f for f in _Progress(self.settings, load()).fixtures if f not in asked]:
            yield stage
            asked.update(stage)

    def bracket(self, results: Results) -> Bracket:
        return _Progress(self.settings, results).bracket()

    def describe(self, results: Results) -> str:
        groups, bracket = self.settings.groups, self.bracket(results)
        start = "A knockout, seeded in the order of entry."
        if groups:
            start = (
                f"A round robin in {counted(groups, 'group')}, then a knockout for the best two of "
                "each group, seeded by their results."
            )
        decider = "points" if self.conditions.by_outcome else "total score"
        sentences = [
            start,
            f"A pairing is {2 * self.settings.repetitions:,} games, half from each seat, won on "
            f"{decider}. If level, it goes to as many as {MAX_EXTRA_PAIRS} more pairs of games, "
            f"then to fewer forfeits, and last to {'the better seed' if groups else 'a lot'}.",
        ]
        byes = 2 * len(bracket.rounds[0].ties) - _in_bracket(self.settings, self.entrants)
        if byes:
            who = "The top seed has" if byes == 1 else f"The top {byes:,} seeds have"
            sentences.append(f"{who} a bye in the first round.")
        if bracket.champion is not None:
            sentences.append(f"The winner is {bracket.champion}.")
        return " ".join(sentences)


def seed_order(entrants: int) -> list[int]:
    """The seed, from 0, on each line of the smallest bracket that holds the entrants.

    If the better seed always wins, the best meets the worst in every round. The seeds from
    `entrants` on stand for byes.
    """
    order = [0]
    while len(order) < entrants:
        order = [each for seed in order for each in (seed, 2 * len(order) - 1 - seed)]
    return order


def _in_bracket(settings: Settings, entrants: int) -> int:
    """How many reach the bracket: those who go through from the groups, or else everybody."""
    return ADVANCING * settings.groups if settings.groups else entrants


class _Progress:
    """Follows a knockout from its start, as far as some results decide it."""

    def __init__(self, settings: Settings, results: Results) -> None:
        self._settings, self._labels = settings, distinct_labels(results.entrants)
        self.fixtures: list[Fixture] = []
        """The games of the bracket that are known to be needed, whether played or not."""
        self._rounds: list[Round] = []
        self._reached: dict[int, tuple[int, str]] = {}
        """For each entrant in the bracket, its latest round's number and that round's name."""
        self._out: set[int] = set()

        size, groups = len(self._labels), settings.groups or 0
        in_bracket = _in_bracket(settings, size)
        lines = seed_order(in_bracket)
        self._groups = GroupTables(deal(size, groups), settings.repetitions, settings.seed, results)
        seeding: Sequence[int] = range(0 if groups else size)
        if groups and self._groups.finished:
            half = {seed: 2 * line // len(lines) for line, seed in enumerate(lines)}
            seeding = self._groups.seeding([half[seed] for seed in range(in_bracket)])
        self._seeds = {entrant: seed for seed, entrant in enumerate(seeding, 1)}

        # Each round has repetitions of its own, so that a rematch is played on new seeds.
        first_repetition = settings.repetitions if groups else 0
        played = results.where(results.repetition >= first_repetition)
        fixtures = zip(played.repetition.tolist(), map(tuple, played.seats.tolist()), strict=True)
        figures = zip(points(played).tolist(), (played.forfeits > 0).tolist(), strict=True)
        self._played = dict(zip(fixtures, figures, strict=True))
        left = [seeding[seed] if seed < len(seeding) else None for seed in lines]
        byes = [seed >= in_bracket for seed in lines[1::2]]
        while len(left) > 1:
            left = self._follow_round(left, byes, first_repetition)
            byes = [False] * (len(left) // 2)
            first_repetition += settings.repetitions + MAX_EXTRA_PAIRS
        if left[0] is not None:
            self._reached[left[0]] = (len(self._rounds), "Champion")
            self._out.add(left[0])

    def bracket(self) -> Bracket:
        groups = self._groups.tables(self._labels)
        merits: dict[int, tuple[int, bool]] = {}
        reached: dict[int, str] = {}
        for group, order in zip(groups, self._groups.orders, strict=True):
            for place, entrant in enumerate(order, 1):
                merits[entrant], reached[entrant] = (0, True), f"{group.name} (still in)"
                if self._groups.finished:
                    merits[entrant] = (-place, False)
                    reached[entrant] = f"{group.name}, place {place}"
        for entrant, (number, name) in self._reached.items():
            still_in = entrant not in self._out
            merits[entrant] = (number, still_in)
            reached[entrant] = f"{name} (still in)" if still_in else name
        ranks: dict[tuple[int, bool], int] = {}
        for rank, merit in enumerate(sorted(merits.values(), reverse=True), 1):
            ranks.setdefault(merit, rank)
        places = [Finish(ranks[merits[i]], reached[i]) for i in range(len(self._labels))]
        return Bracket(groups, self._rounds, places)

    def _follow_round(
        self, entrants: Sequence[int | None], byes: Sequence[bool], first_repetition: int
    ) -> list[int | None]:
        """Adds the next round, and returns the winner of each tie, or None if it has none yet."""
        name = _ROUND_NAMES.get(len(entrants), f"Round of {len(entrants):,}")
        self._reached |= {i: (len(self._rounds), name) for i in entrants if i is not None}
        ties, winners = [], []
        for one, other, is_bye in zip(entrants[::2], entrants[1::2], byes, strict=True):
            tie, winner = Tie((self._side(one), self._side(other))), None
            if one is not None and is_bye:
                tie, winner = Tie(tie.sides, 0, self._labels[one], "bye"), one
            elif one is not None and other is not None:
                tie, winner = self._follow_tie(one, other, first_repetition)
                if winner is not None:
                    self._out.add(other if winner == one else one)
            ties.append(tie)
            winners.append(winner)
        self._rounds.append(Round(name, ties))
        return winners

    def _follow_tie(self, one: int, other: int, first_repetition: int) -> tuple[Tie, int | None]:
        """A tie as it stands, and its winner if it has one."""
        totals, forfeits, games = {one: 0.0, other: 0.0}, {one: 0, other: 0}, 0
        regular, winner = self._settings.repetitions, None
        decided_by: DecidedBy | None = None
        for pairs in range(regular, regular + MAX_EXTRA_PAIRS + 1):
            new = [
                (first_repetition + pair, seats)
                for pair in range(games // 2, pairs)
                for seats in ((one, other), (other, one))
            ]
            self.fixtures += new
            for fixture in filter(self._played.__contains__, new):
                games += 1
                for entrant, earned, forfeited in zip(
                    fixture[1], *self._played[fixture], strict=True
                ):
                    totals[entrant] += earned
                    forfeits[entrant] += forfeited
            if games < 2 * pairs:
                break
            if lead := round(totals[one] - totals[other], POINT_DECIMALS):
                winner = one if lead > 0 else other
                decided_by = "games" if pairs == regular else "extra games"
                break
        else:
            winner, decided_by = self._last_resort(forfeits)
        sides = (self._side(one, totals[one]), self._side(other, totals[other]))
        label = None if winner is None else self._labels[winner]
        return Tie(sides, games, label, decided_by), winner

    def _last_resort(self, forfeits: dict[int, int]) -> tuple[int, DecidedBy]:
        """Decides a tie that is still level. A seed counts only if it was earned in a group."""
        if len(set(forfeits.values())) > 1:
            return min(forfeits, key=forfeits.__getitem__), "forfeits"
        if self._settings.groups:
            return min(forfeits, key=self._seeds.__getitem__), "seed"
        return min(forfeits, key=lambda entrant: lot(self._settings.seed, entrant)), "lot"

    def _side(self, entrant: int | None, total: float = 0.0) -> Side | None:
        if entrant is None:
            return None
        return Side(self._labels[entrant], self._seeds[entrant], round(total, POINT_DECIMALS) + 0.0)
