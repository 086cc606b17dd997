"""The five guarantees of the ratings, over random games, fields, schedules and fault times.

Real matches are played in this process, and go through the real schedules and the real store.
"""

import random
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pytest

import arena
from arena.entrants.entry import Entry, Identity
from arena.matches.conditions import Conditions
from arena.matches.forfeits import StandIn
from arena.matches.match import Match
from arena.matches.seeds import game_seed, stand_in_seed
from arena.matches.settings import Settings
from arena.standings import rating_differences, rating_intervals, score_differences
from arena.standings.leaderboards.reading import read_leaderboard
from arena.store import Matches, Tournaments, open_database
from arena.tournaments.runner import plan_for

ACTIONS = 3


class RandomGame(arena.Game):
    """Each step pays from a random table. Seats move in turn or together, with or without dice."""

    def __init__(self, rng, players, ranking):
        self.steps, self.in_turn, self.dice = rng.randint(1, 3), *rng.choices([False, True], k=2)
        shape = (self.steps, players, ACTIONS, ACTIONS)
        self.table = np.random.default_rng(rng.getrandbits(32)).integers(-3, 4, shape)
        limit = 4 * self.steps * players
        self.spec = arena.GameSpec(
            players=players,
            actions=ACTIONS,
            ranking=ranking,
            score_range=rng.choice([None, (-limit, limit)]),
        )

    def new_state(self, rng):
        return RandomState(self)


class RandomState(arena.State):
    def __init__(self, game):
        self.game, self.seats = game, range(game.spec.players)
        turns = [(seat,) for seat in self.seats] if game.in_turn else [tuple(self.seats)]
        self.turns = [(step, movers) for step in range(game.steps) for movers in turns]
        self.latest = [0] * len(self.seats)

    @property
    def to_move(self):
        return self.turns[0][1] if self.turns else ()

    def legal_actions(self, seat):
        return range(ACTIONS)

    def observe(self, seat):
        return self.latest[seat - 1]

    def step(self, actions, rng):
        step, movers = self.turns.pop(0)
        for seat in movers:
            self.latest[seat] = actions[seat]
        dice = rng.integers(-1, 2, len(self.seats)) if self.game.dice else [0] * len(self.seats)
        table, latest = self.game.table[step], self.latest
        return [float(table[s, latest[s], latest[s - 1]] + dice[s]) for s in self.seats]


class Player(arena.Agent):
    """Answers the last move from a table, or at random. From some move on it can stop."""

    def __init__(self, replies, noise, seed, stops_at, successor):
        self.replies, self.noise, self.rng = replies, noise, random.Random(seed)
        self.moves_left, self.successor = stops_at, successor

    def act(self, view):
        self.moves_left -= 1
        if self.moves_left < 0:
            return self.successor.act(view) if self.successor else 99
        if self.rng.random() < self.noise:
            return self.rng.randrange(ACTIONS)
        return self.replies[view.observation]


@dataclass(frozen=True)
class World:
    """A random tournament. `strategies` has each entrant's replies, noise and rate of forfeits."""

    seed: int
    game: RandomGame
    settings: Settings
    strategies: list
    labels: list

    @classmethod
    def draw(cls, players, seed):
        rng = random.Random(f"{players} {seed}")
        ranking = "outcome" if players > 1 and seed % 2 else "score"
        schedules = ["round-robin"]
        if ranking == "outcome":
            schedules += ["gauntlet", "swiss", "adaptive"] if players == 2 else ["gauntlet"]
        schedule = rng.choice(schedules)
        settings = Settings(
            repetitions=rng.randint(1, 4),
            rounds=rng.randint(1, 3) if ranking == "score" else 1,
            seed=seed,
            move_time=60.0,
            schedule=schedule,
            self_play=schedule == "round-robin" and rng.random() < 0.2,
        )
        entrants = max(2, players + rng.randint(0, 3 if players < 4 else 1))
        strategies = [
            (rng.choices(range(ACTIONS), k=ACTIONS), rng.choice([0, 0.5]), rng.choice([0, 0, 0.3]))
            for _ in range(entrants)
        ]
        labels = [f"bot{number}" for number in range(entrants)]
        return cls(seed, RandomGame(rng, players, ranking), settings, strategies, labels)

    @property
    def conditions(self):
        spec = self.game.spec
        return Conditions("g", "g", "{}", "1", self.settings.rounds, 60, spec.players, spec.ranking)

    def play(self, repetition, seats, stop=None):
        """One match. `stop` is a seat, a move, and whether it forfeits or plays as a stand-in."""
        seed, agents = game_seed(self.seed, repetition), []
        for seat, entrant in enumerate(seats):
            replies, noise, faults = self.strategies[entrant]
            rng = random.Random(f"{seed} {seat} {[self.strategies[each] for each in seats]}")
            stops_at, successor = rng.randrange(3) if rng.random() < faults else 1000, None
            if stop and stop[0] == seat:
                stops_at = stop[1]
                successor = None if stop[2] else StandIn(stand_in_seed(seed, seat))
            agents.append(Player(replies, noise, rng.random(), stops_at, successor))
        return Match(self.game, self.settings.rounds, seed).play_seated(agents)

    def run(self, connection, records=None):
        """Stores the given records by fixture, or else plays the schedule, as a new tournament."""
        tournaments, matches = Tournaments(connection), Matches(connection)
        number = tournaments.add(self.conditions, "", self.settings)
        for label in self.labels:
            tournaments.enter(number, Entry(Identity(label, "player", "{}", "1"), "", {}))
        stored, ids = tournaments.get(number), [e.id for e in tournaments.entrants(number)]

        def store(played):
            rows = [(r, tuple(ids[e] for e in seats), one) for (r, seats), one in played.items()]
            matches.add(stored, rows)
            return played

        if records is None:
            records, plan = {}, plan_for(self.conditions, len(ids), self.settings)
            for stage in plan.stages(lambda: matches.results([stored])):
                records |= store({fixture: self.play(*fixture) for fixture in stage})
        else:
            store(records)
        tournaments.set_finished(number, True)
        return read_leaderboard(connection, [tournaments.get(number)]), records


@pytest.fixture(scope="module")
def connection(tmp_path_factory):
    with open_database(tmp_path_factory.mktemp("guarantees") / "arena.db", "create") as opened:
        yield opened


@pytest.fixture(params=range(1, 6), ids="{} players".format)
def worlds(request):
    return [World.draw(request.param, seed) for seed in range(16)]


def with_and_without_a_forfeit(world, connection):
    """An entrant's label, the fixture in which it stops, and the leaderboard for each ending."""
    _, records = world.run(connection)
    rng = random.Random(world.seed)
    fixture = rng.choice([f for f in records if len(set(f[1])) == len(f[1])])
    seat = rng.randrange(len(fixture[1]))
    move = rng.randrange(world.game.steps * world.settings.rounds)
    forfeited, played_on = (
        world.run(connection, records | {fixture: world.play(*fixture, (seat, move, forfeits))})[0]
        for forfeits in (True, False)
    )
    return world.labels[fixture[1][seat]], fixture, forfeited, played_on


def rows(leaderboard):
    return {row.agent: row for row in leaderboard.standings}


def test_a_forfeit_never_places_an_entrant_better_than_the_stand_in_s_moves(worlds, connection):
    for world in worlds:
        label, _, forfeited, played_on = with_and_without_a_forfeit(world, connection)
        assert rows(forfeited)[label].rank >= rows(played_on)[label].rank, world.seed
        assert rows(forfeited)[label].wins <= rows(played_on)[label].wins
        if not world.conditions.by_outcome:
            assert rows(forfeited)[label].mean_score <= rows(played_on)[label].mean_score


def test_a_forfeit_changes_the_others_scores_only_through_its_match(worlds, connection):
    for world in worlds:
        label, (_, seats), forfeited, played_on = with_and_without_a_forfeit(world, connection)
        stops = world.conditions.by_outcome and world.conditions.players == 2
        for entrant, other in enumerate(world.labels):
            row = rows(forfeited)[other]
            # A forfeiter has the tournament's worst score, which that match can be.
            if other != label and not row.forfeits and not (stops and entrant in seats):
                assert row.mean_score == rows(played_on)[other].mean_score, world.seed


def test_every_match_of_a_finished_tournament_counts(worlds, connection):
    for world in worlds:
        leaderboard, records = world.run(connection)
        assert leaderboard.matches == len(records)
        worst, scores = min(min(each.scores) for each in records.values()), defaultdict(list)
        for (_, seats), record in records.items():
            forfeiters = {forfeit.seat for forfeit in record.forfeits}
            for seat, entrant in enumerate(seats if len(set(seats)) == len(seats) else ()):
                scores[entrant].append(worst if seat in forfeiters else record.scores[seat])
        for row in leaderboard.standings:
            assert row.matches == len(scores[row.entrant])
            assert row.mean_score == pytest.approx(np.mean(scores[row.entrant]))


def test_repeating_identical_games_narrows_no_interval(worlds, connection):
    def widths(table):
        own = np.argsort(table.order)
        spans = (f(table) for f in (rating_intervals, rating_differences, score_differences))
        found = [(span.high - span.low)[np.ix_(*[own] * span.low.ndim)].ravel() for span in spans]
        found.append([np.ptp(table.rows[row].score_interval or [np.nan]) for row in own])
        return np.nan_to_num(np.concatenate(found), nan=np.inf)

    for drawn in worlds:
        world = replace(drawn, strategies=[(*each[:2], 0) for each in drawn.strategies])
        once, records = world.run(connection)
        # A second tournament on the same seed, pooled with the first.
        again = [*once.tournaments, *world.run(connection, records)[0].tournaments]
        repeated = [read_leaderboard(connection, again)]
        if world.conditions.by_outcome and not world.game.dice:
            # The same games again, on other seeds.
            last = max(repetition for repetition, _ in records) + 1
            copies = {(r + n * last, s): one for n in range(3) for (r, s), one in records.items()}
            repeated.append(world.run(connection, copies)[0])
        for each in repeated:
            assert (widths(each.table) >= widths(once.table) * (1 - 1e-4)).all(), world.seed


def test_renaming_and_reordering_entrants_changes_only_their_names(worlds, connection):
    def figures(row):
        return [row.rank, row.mu, row.sigma, row.mean_score, row.wins, *(row.score_interval or ())]

    for drawn in worlds:
        # The last entrant is a twin of the first.
        world = replace(drawn, strategies=[*drawn.strategies[:-1], drawn.strategies[0]])
        before, records = world.run(connection)
        place = random.Random(world.seed).sample(range(len(world.labels)), len(world.labels))
        moved = {(r, tuple(place[e] for e in seats)): one for (r, seats), one in records.items()}
        renamed = replace(world, labels=[f"other{-number}" for number in range(len(place))])
        after = {row.entrant: row for row in renamed.run(connection, moved)[0].standings}
        for row in before.standings:
            assert figures(after[place[row.entrant]]) == pytest.approx(figures(row), abs=1e-5)


def test_mean_scores_equal_plain_sql_over_the_results_view(worlds, connection):
    query = """SELECT agent, avg(score) FROM results WHERE tournament = :id AND match IN (
        SELECT match FROM results WHERE tournament = :id
        GROUP BY match HAVING count(DISTINCT agent) = count(*)
    ) GROUP BY agent"""
    for world in worlds:
        leaderboard, _ = world.run(connection)
        means = {row.agent: row.mean_score for row in leaderboard.standings}
        assert means == pytest.approx(
            dict(connection.execute(query, {"id": leaderboard.tournament}))
        )
