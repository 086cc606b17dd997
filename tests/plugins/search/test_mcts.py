import copy
from collections import Counter

import pytest

import arena
from arena_plugins.search import MCTS, budget, sequential
from tests.plugins.search.tiny import Nim, Script, spec, together, turn


def act(state, game, seat=0, seed=0, **options):
    return MCTS(arena.Seat(seat, game, seed=seed), **options).act(arena.View.of(state, seat))


def solve(node, players, seat=0, seed=0, simulations=400):
    return act(Script(node, players), spec(players, 3), seat, seed, simulations=simulations)


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("pile", [5, 6, 7, 9, 10])
def test_nim_is_played_by_its_formula(pile, plain):
    assert act(Nim(pile), Nim.SPEC, plain=plain) == pile % 4


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_one_player_finds_the_prize_among_traps_at_any_scale(scale):
    hidden = turn(0, (0,), turn(0, (0,), (10 * scale,)))
    assert solve(turn(0, (4 * scale,), hidden), 1) == 1


def test_rewards_along_the_way_count():
    later = turn(0, (1,), (0,))
    assert solve(turn(0, (3,), ("pay", (5,), later), ("pay", (-5,), turn(0, (7,), (7,)))), 1) == 1


def test_the_other_seat_seeks_its_own_reward_and_not_our_loss():
    assert solve(turn(0, (2, 2), turn(1, (0, 0), (3, 3))), 2) == 1
    assert solve(turn(0, (2, 2), turn(1, (0, 4), (9, 1))), 2) == 0


def test_three_players_are_solved_by_backward_induction():
    left = turn(1, turn(2, (9, 0, 0), (0, 1, 5)), (1, 3, 0))
    right = turn(1, turn(2, (0, 0, 0), (4, 6, 5)), (0, 3, 9))
    assert solve(turn(0, left, right), 3) == 1


@pytest.mark.parametrize(("sure", "best"), [(2, 1), (4, 0)])
def test_a_gamble_is_worth_its_mean(sure, best):
    assert solve(turn(0, (sure,), [(0,), (0,), (9,)]), 1, simulations=1500) == best


def test_later_moves_may_depend_on_the_dice():
    guess_a_coin_once_seen = [turn(0, (1,), (0,)), turn(0, (0,), (1,), (0,))]
    assert solve(turn(0, (0.7,), guess_a_coin_once_seen), 1) == 1


@pytest.mark.parametrize("seat", [0, 1])
def test_a_dominant_action_is_always_played(seat):
    dilemma = together([[(3, 3), (0, 5)], [(5, 0), (1, 1)]])
    assert {solve(dilemma, 2, seat, seed) for seed in range(5)} == {1}


def test_matching_pennies_is_mixed_and_no_seat_sees_the_others_move():
    pennies = together([[(1, -1), (-1, 1)], [(-1, 1), (1, -1)]])
    counts = Counter(solve(pennies, 2, 1, seed, simulations=100) for seed in range(60))
    assert 18 <= counts[0] <= 42
    assert solve(turn(0, (-0.4, 0.4), pennies), 2, simulations=3000) == 1
    assert solve(turn(0, (0.4, -0.4), pennies), 2, simulations=3000) == 0


def test_an_endless_game_is_searched_to_a_horizon():
    choices = {}
    endless = ((0,), choices)
    choices |= {(0,): ("pay", (0,), endless), (1,): ("pay", (-1,), endless)}
    assert solve(turn(0, (1,), endless), 1, simulations=5) == 0


def test_a_draw_that_shows_only_later_never_leads_to_an_illegal_move():
    class Blind(Script):
        def observe(self, seat):
            return None

        def copy(self):
            return Blind(self.node, self.players)

    short, long = turn(0, turn(0, (1,))), turn(0, turn(0, (0,), (0,), (1,)))
    assert act(Blind(turn(0, (0.6,), [short, long]), 1), spec(1, 3), simulations=300) == 1


def test_states_that_are_not_kept_are_reached_again(monkeypatch):
    def moves():
        return [act(Nim(pile), Nim.SPEC, simulations=300) for pile in range(9, 30)]

    with_all = moves()
    monkeypatch.setattr(sequential, "MAX_CACHED_STATES", 3)
    assert moves() == with_all


def test_a_full_tree_ends_the_search(monkeypatch):
    monkeypatch.setattr(sequential, "MAX_NODES", 5000)
    agent = MCTS(arena.Seat(0, Nim.SPEC), simulations=10**9)
    assert agent.act(arena.View.of(Nim(50), 0)) in (1, 2, 3)
    assert 1000 < agent.simulations_run < 10_000


@pytest.mark.parametrize("simulations", [1, 2, 3])
def test_the_least_budgets_give_a_move_in_a_game_of_chance(simulations):
    assert solve(turn(0, [(0,), (1,)], [(1,), (2,)]), 1, simulations=simulations) in (0, 1)


def test_chance_that_lies_deep_is_still_worth_its_mean():
    gamble = turn(0, turn(0, turn(0, [(0,), (0,), (9,)])))
    assert {solve(turn(0, (5,), gamble), 1, seed=seed) for seed in range(12)} == {0}


def test_a_games_own_playouts_are_used():
    class Hopeful(Nim):
        def copy(self):
            return copy.copy(self)

        def play_out(self, rng):
            return (1, -1) if self.pile == 99 else (-1, 1)

    assert {act(Hopeful(100), Nim.SPEC, seed=seed, simulations=3) for seed in range(9)} == {1}


def test_a_game_with_secrets_is_refused():
    with pytest.raises(arena.UsageError, match="hides"):
        arena.make_agent("mcts", "bandit")


class Clock:
    """Each reading is a hundredth of a second later."""

    now = 0.0

    def __call__(self):
        self.now += 0.01
        return self.now


def test_a_long_playout_is_cut_short_by_the_clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(budget, "monotonic", clock)
    monkeypatch.setattr(Nim, "step", lambda *_, step=Nim.step: clock() and step(*_))
    assert act(Nim(10**6), Nim.SPEC, seconds=0.5) in (1, 2, 3)
    assert clock.now < 0.6


@pytest.mark.parametrize(
    ("simulations", "seconds", "left", "spent"),
    [(25, None, 60, 25), (None, 0.495, 60, 500), (10**9, None, 1.005, 790), (25, 9, -1, 10)],
)
def test_a_budget_ends_at_its_first_limit(monkeypatch, simulations, seconds, left, spent):
    monkeypatch.setattr(budget, "monotonic", Clock())
    view = type("View", (), {"seconds_left": left, "clock": None})
    allowance = budget.Budget(view, simulations, seconds)
    assert sum(allowance.chunks(10)) == allowance.spent == spent
