from dataclasses import replace

import numpy as np
import pytest
import scipy  # Workers import this file, and this way they do not wait for scipy.stats.

import arena
from arena.standings.leaderboards.aggregates import aggregate
from arena.standings.leaderboards.suites import Suite
from tests.arena.toys import Dice, Nim


class Fixed(arena.Game):
    """One step, which pays the action times the level."""

    name = "fixed"

    def __init__(self, level: int = 0) -> None:
        self.level = level
        self.measures = {"human_normalized": "mean"}
        self.spec = arena.GameSpec(players=1, actions=3, facts={"level": level})

    def suite(self):
        return [] if self.level else [{"level": level} for level in (1, 2, 10)]

    def new_state(self, rng):
        return Payout(self.level)


class Payout(arena.State):
    to_move = (0,)

    def __init__(self, level):
        self.level = level

    def legal_actions(self, seat):
        return range(3)

    def observe(self, seat):
        return 0

    def step(self, actions, rng):
        self.to_move, self.score = (), self.level * actions[0]
        return (self.score,)

    def measure(self, name, seat):
        return self.score / 10


class Fragile(arena.Agent):
    def act(self, view):
        return 2 if self.seat.game.facts["level"] == 1 else 99


def test_the_figures_are_scipys():
    scores = np.random.default_rng(0).lognormal(size=(7, 10)) * np.arange(1, 8)[:, None]
    ours = aggregate(list(scores))
    assert ours["iqm"] == pytest.approx(scipy.stats.trim_mean(scores, 0.25, axis=None))
    assert ours["median"] == pytest.approx(np.median(scores.mean(axis=1)))
    theirs = scipy.stats.bootstrap(
        list(scores),
        lambda *games, axis: scipy.stats.trim_mean(np.concatenate(games, axis), 0.25, axis),
        method="percentile",
        rng=0,
    )
    # Ours is widened for having only ten seeds, by at most Student's factor for nine degrees.
    widening = np.ptp(ours["iqm_interval"]) / np.ptp(theirs.confidence_interval)
    assert (
        1 < widening < (10 / 9) ** 0.5 * scipy.stats.t.ppf(0.975, 9) / scipy.stats.norm.ppf(0.975)
    )


def test_intervals_come_from_variation_within_games_and_need_two_matches():
    constant = aggregate([np.full(10, level) for level in (0.0, 1.0, 5.0)])
    assert constant["median_interval"] == (1, 1)
    assert aggregate([np.full(9, 2.0)]) == {"median": 2, "iqm": 2, "mean": 2}
    assert aggregate([np.array([1.0]), np.array([3.0])]) == {"median": 2, "iqm": 2, "mean": 2}


def test_a_suite_ranks_by_interquartile_mean_and_a_forfeit_never_helps():
    agents = ["constant:action=1,label=one", "constant:action=2,label=two", Fragile]
    suite = arena.tournament(Fixed, agents, repetitions=4, workers=1)
    assert [game.game for game in suite.games] == [f"fixed:level={n}" for n in (1, 2, 10)]
    two, one, fragile = suite.standings
    assert (two.agent, two.rank, two.games, two.matches) == ("two", 1, 3, 12)
    assert (two.median, two.iqm) == pytest.approx((0.4, (0.2 + 4 * 0.4 + 2) / 6))
    assert fragile.median <= one.median == pytest.approx(0.2)
    assert len(suite.tables()) == 4
    assert "Forfeits, in all games: Fragile 8." in suite.notes


def test_a_suite_is_read_back_by_its_name():
    name = "atari:rom=[pong,breakout],max_frames=40"
    first, second = (arena.tournament(name, ["random"], repetitions=2, workers=1) for _ in "ab")
    assert arena.leaderboard(name).to_json() == second.to_json()
    assert arena.leaderboard(name, tournament=2).to_json() == first.to_json()


def test_games_with_no_normalised_score_are_scaled_among_the_entrants():
    class Unmeasured(Fixed):
        def __init__(self, level: int = 0) -> None:
            super().__init__(level)
            self.measures = {}

    agents = [f"constant:action={action},label={action}" for action in range(3)]
    suite = arena.tournament(Unmeasured, [*agents, Fragile], repetitions=2, workers=1)
    assert [(row.agent, row.median) for row in suite.standings] == [
        ("2", 1),
        ("1", 0.5),
        ("Fragile", 0),
        ("0", 0),
    ]
    assert "min-max" in suite.notes[0]
    assert suite.tables()[-1].title == "Normalised score over 3 of 3 games"


def test_a_suite_can_mix_games_ranked_by_score_and_by_outcome():
    agents = ["constant:action=1", "random"]
    games = [arena.tournament(game, agents, seed=1, workers=1) for game in (Dice, Nim)]
    for row in Suite(games).standings:
        assert (row.games, row.matches) == (2, 30)
        assert 0 < row.iqm < 1


@pytest.mark.parametrize("seeds", [2, 3, 5, 20])
def test_the_interval_of_the_interquartile_mean_covers_the_truth(seeds):
    rng = np.random.default_rng(0)
    runs = [aggregate(list(rng.normal(size=(3, seeds))))["iqm_interval"] for _ in range(60)]
    assert np.mean([low <= 0 <= high for low, high in runs]) >= 0.88


@pytest.mark.parametrize("score_range", [None, (-1000, 1000)])
def test_forfeiting_its_worst_match_does_not_lower_an_entrants_rivals(score_range):
    class Forced(Payout):
        """The first action is a choice of path, and the second changes nothing."""

        path = None

        def observe(self, seat):
            return int(self.path is not None)

        def step(self, actions, rng):
            if self.path is None:
                self.path = actions[0]
                return (0,)
            self.to_move = ()
            return ([(0, 8, 10), (10, 9, 0)][self.level - 1][self.path],)

    class Paths(arena.Game):
        name = "paths"

        def __init__(self, level: int = 0) -> None:
            self.level = level
            self.spec = arena.GameSpec(
                players=1, actions=3, score_range=score_range, facts={"level": level}
            )

        def suite(self):
            return [] if self.level else [{"level": 1}, {"level": 2}]

        def new_state(self, rng):
            return Forced(self.level)

    class Quitter(arena.Agent):
        def act(self, view):
            assert not view.observation or self.seat.game.facts["level"] == 2
            return 0

    def aggregates(first):
        agents = [arena.Entrant(first, label="a"), "constant:action=1", "constant:action=2"]
        suite = arena.tournament(Paths, agents, repetitions=2, seed=1, workers=1)
        assert arena.leaderboard().standings == suite.standings
        return {row.agent: row.iqm for row in suite.standings}, suite.standings[-1].rank

    (forfeiting, last), (playing, shared_last) = aggregates(Quitter), aggregates("constant")
    assert forfeiting == playing
    assert (last, shared_last) == (3, 2)  # The forfeit loses a tie.


def test_a_game_with_more_seeds_weighs_no_more():
    few, many = np.array([0.0, 1, 2, 7]), np.array([3.0, 4, 5, 9])
    unequal = aggregate([few, many.repeat(25)])
    assert unequal["iqm"] == pytest.approx(scipy.stats.trim_mean([*few, *many], 0.25))
    assert unequal["mean"] == pytest.approx(np.mean([*few, *many]))


def test_variants_of_a_game_that_share_their_luck_add_no_certainty():
    game = arena.tournament(Dice, ["random"], seed=1, workers=1)
    renamed = (replace(game.conditions, title=title) for title in "abcd")
    twins = [replace(game, results=replace(game.results, conditions=each)) for each in renamed]
    alone, together = (Suite(each).standings[0] for each in ([game], twins))
    assert together.games == 4
    assert together.mean_interval == pytest.approx(alone.mean_interval)


def test_a_game_ranked_by_outcome_counts_as_the_share_of_the_points():
    agents = ["constant:action=1", "random", "random"]
    game = arena.tournament(Nim, agents, seed=1, workers=1)
    shares = {row.agent: (row.wins + row.draws / 2) / row.matches for row in game.standings}
    assert {row.agent: row.mean for row in Suite([game]).standings} == pytest.approx(shares)

    # The first meets both others, who meet only it: their own shares do not compare with its.
    gauntlet = arena.tournament(Nim, agents, seed=1, schedule="gauntlet", rating="elo", workers=1)
    elo = {row.agent: row.rating for row in gauntlet.standings}
    for row in (suite := Suite([gauntlet])).standings:
        leads = [elo[row.agent] - rating for agent, rating in elo.items() if agent != row.agent]
        assert row.mean == pytest.approx(np.mean([1 / (1 + 10 ** (-d / 400)) for d in leads]))
    assert "Elo" in suite.notes[0]
