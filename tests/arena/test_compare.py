import math
import time
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest

import arena
from arena.standings import chance_of_best, standings
from arena.standings.ratings.sequential import sequential_test, stopping_time
from arena.tournaments.comparisons import CAP_BY_OUTCOME, CAP_BY_SCORE
from arena.tournaments.schedules.compare import paired_differences
from tests.arena import simulated
from tests.arena.handmade import BANDIT, DILEMMA, GO, HandmadeMatch, by_agent, results
from tests.arena.toys import Dice, Faulty, Gifts, Nim, OneStep, outcomes


class Perfect(arena.Agent):
    def act(self, view):
        return view.observation % 3 or 1


class Toss(arena.Game):
    """Two guesses; the first seat wins if they match."""

    name = "toss"
    spec = arena.GameSpec(players=2, actions=3, score_range=(-1, 1), ranking="outcome")

    def new_state(self, rng):
        return OneStep(2, lambda actions, rng: [1, -1] if actions[0] == actions[1] else [-1, 1])


class SoreLoser(arena.Agent):
    """Guesses at random, and is slow to take in a loss."""

    def act(self, view):
        return self.seat.rng.integers(2)

    def observe(self, step):
        time.sleep(0.02 * (step.rewards[self.seat.index] < 0))


class Guesser(SoreLoser):
    def observe(self, step):
        pass


def test_equal_agents_are_called_different_at_most_once_in_twenty_runs():
    rng = np.random.default_rng(0)
    by_outcome = simulated.paired_leads(rng, 0, 1000, CAP_BY_OUTCOME)
    by_score = rng.normal(size=(1000, CAP_BY_SCORE))
    for runs, bounded in ((by_outcome, True), (by_score, False)):
        assert sum(stopping_time(run, bounded=bounded) is not None for run in runs) <= 50


def test_a_clear_difference_takes_under_half_the_games_of_a_fixed_test():
    runs = simulated.paired_leads(np.random.default_rng(0), 150, 1000, CAP_BY_OUTCOME)
    stops = [stopping_time(run, bounded=True) for run in runs]
    assert None not in stops
    z = NormalDist().inv_cdf
    fixed = ((z(0.975) * 0.5**0.5 + z(0.999) * runs.std()) / runs.mean()) ** 2
    assert np.mean(stops) <= fixed / 2


@pytest.mark.parametrize("bounded", [True, False])
def test_the_interval_holds_where_the_test_stops_and_agrees_with_the_verdict(bounded):
    runs = simulated.paired_leads(np.random.default_rng(1), 70, 200, 100)
    truth = math.tanh(70 * math.log(10) / 800)
    tested = [sequential_test(run, bounded=bounded) for run in runs]
    assert np.mean([found.low <= truth <= found.high for found in tested]) >= 0.95
    assert all((found.sign == 1) == (found.low > 0) for found in tested)
    assert {found.sign for found in tested} == {0, 1}


def test_only_whole_repetitions_in_scheduled_order_count():
    pair = [HandmadeMatch("AB", (1, -1)), HandmadeMatch("BA", (0, 0))]
    matches = [replace(match, repetition=r) for r in (0, 1, 2, 3) for match in pair]
    del matches[4]
    assert paired_differences(results(GO, matches)).values.tolist() == [0.5, 0.5]


def test_a_forfeit_counts_as_it_does_in_the_standings():
    crash = ("crash", None)
    field = [HandmadeMatch(s, (5, 5)) for s in ("CA", "BC", "CB")]
    field += [HandmadeMatch(s, (9, 9)) for s in ("AD", "DA", "BD")]
    by_rival = [HandmadeMatch("AC", (5, 5)), HandmadeMatch("DB", (0, 7), forfeits=crash)]
    by_first = [HandmadeMatch("AC", (8, 1), forfeits=crash), HandmadeMatch("DB", (9, 9))]
    for matches, lead in ((by_rival, 0.5), (by_first, -1)):
        played = results(DILEMMA, field + matches)
        rows = by_agent(standings(played, contenders=2))
        assert paired_differences(played).values.tolist() == [lead]
        assert rows["A"].mean_score - rows["B"].mean_score == lead

    alone = [HandmadeMatch("A", (9,), forfeits=("crash",)), HandmadeMatch("B", (4,))]
    assert -1e-9 < paired_differences(results(BANDIT, alone)).values[0] < 0


def test_a_later_worst_score_does_not_change_where_the_test_stopped():
    matches = [HandmadeMatch("A", (9,), forfeits=("crash",)), HandmadeMatch("B", (4,))]
    played = results(BANDIT, [*matches, HandmadeMatch("B", (-100,), 1)])
    assert paired_differences(played).values == pytest.approx([0], abs=1e-9)


def test_repeats_count_in_the_difference_and_not_in_the_certainty():
    # A wins the same two games in four repetitions of five. B's wins are all different.
    matches = [
        HandmadeMatch(seats, (sign * won, -sign * won), r, moves=r if won < 0 else 0)
        for r, won in enumerate([1, 1, 1, 1, -1] * 8)
        for seats, sign in (("AB", 1), ("BA", -1))
    ]
    found = paired_differences(results(GO, matches))
    weighted = sequential_test(found.values, bounded=True, weights=found.weights)
    assert (weighted.sign, weighted.mean, found.weights[-1]) == (0, 0.6, 9 / 40)
    assert sequential_test(found.values, bounded=True).sign == 1


def test_the_better_agent_is_found_and_the_run_is_stored(db):
    found = arena.compare("random", Perfect, Nim, seed=1, workers=1)
    assert (found.better, found.unit) == (found.b, "elo")
    assert found.difference < found.interval[1] < 0
    assert found.games <= found.leaderboard.matches == len(outcomes(db)) <= 40
    assert arena.leaderboard(tournament=1).standings[0].agent == found.b


def test_fast_wins_and_slow_losses_give_one_verdict_on_any_number_of_workers(db):
    one, many = (
        arena.compare(SoreLoser, Guesser, Toss, repetitions=30, seed=1, workers=workers)
        for workers in (1, 4)
    )
    assert (one.verdict, one.games) == ("too close to call", 60)
    assert (one.tables()[0].rows, one.leaderboard.standings) == (
        many.tables()[0].rows,
        many.leaderboard.standings,
    )
    assert outcomes(db, 1) == outcomes(db, 2)


def test_in_a_general_sum_game_both_play_the_field(db):
    # Between themselves the one that gives less would earn more.
    found = arena.compare("constant:action=2", "constant:action=0", Gifts, workers=1, seed=1)
    assert (found.better, found.against, found.unit) == ("constant:action=2", ["random"], "score")
    assert all("random" in [seat[1] for seat in match] for match in outcomes(db))
    table = found.leaderboard.table
    assert [(row.rank, row.agent) for row in table.rows] == [
        (1, found.a),
        (2, found.b),
        (None, "random"),
    ]
    assert table.by_score
    assert np.isnan(chance_of_best(table)).tolist() == [False, False, True]


def test_a_one_player_game_is_paired_by_seed():
    found = arena.compare("constant:action=0", "constant:action=1", Dice, workers=1)
    assert (found.better, found.games) == ("constant:action=1", 20)
    assert (found.difference, *found.interval) == pytest.approx((-1, -1, -1))


def test_repeated_games_prove_nothing_and_end_the_run():
    class Unopened(Nim):
        default_opening = 0

    found = arena.compare(Perfect, "constant:action=1", Unopened, workers=1)
    assert (found.better, found.interval[1]) == (None, None)
    assert found.interval[0] < -400
    assert found.leaderboard.matches <= 50
    assert "Only 1 of the 25 repetitions were distinct" in found.notes[0]


@pytest.mark.parametrize("game", [Nim, Dice, Gifts])
def test_an_agent_that_always_crashes_is_worse(game):
    crasher = arena.Entrant(Faulty, fault="raise", label="crasher")
    found = arena.compare(crasher, "constant:action=1", game, workers=1, seed=1)
    assert found.better == "constant:action=1"
    assert "crasher forfeited" in found.notes[0]
    assert found.notes[0].endswith("`arena replay 1` shows why.")


def test_the_command_prints_the_verdict_and_a_settled_run_resumes_to_nothing(cli, db):
    command = ("compare", "constant:action=97", "constant:action=2", "--game", "traveler")
    options = ("--against", "random", "--rounds", 3, "--seed", 1, "--workers", 1)
    found = cli.json(*command, *options)
    assert found["verdict"] == "constant:action=97 is better"
    assert 0 < found["interval"][0] < found["difference"] < found["interval"][1]

    whole = outcomes(db)
    assert cli("resume", "--workers", 1).returncode == 0
    assert outcomes(db) == whole
    assert "constant:action=97 is better" in cli(*command, *options).stdout


def test_a_side_must_be_one_agent(tmp_path, db):
    (tmp_path / "broken.py").write_text("def (")
    with pytest.raises(arena.UsageError, match="each side of a comparison is one agent"):
        arena.compare(str(tmp_path / "broken.py"), "random", Nim)
    assert not db.exists()


def test_a_cap_too_low_for_any_verdict_is_not_passed_off_as_closeness():
    found = arena.compare("constant:action=0", "constant:action=1", Dice, repetitions=5, workers=1)
    assert found.better is None
    assert "at least 10 repetitions" in found.notes[0]
