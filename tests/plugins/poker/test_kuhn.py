from collections import Counter, defaultdict

import numpy as np
import pyspiel
import pytest

import arena
from arena_plugins.poker.kuhn import DEALS, KuhnPokerState

BETTING = [(0, 0), (0, 1, 0), (0, 1, 1), (1, 0), (1, 1)]


@pytest.mark.parametrize("moves", BETTING)
def test_turns_and_payoffs_are_openspiels(moves):
    for cards in DEALS:
        hand, theirs = KuhnPokerState(cards), pyspiel.load_game("kuhn_poker").new_initial_state()
        for card in cards:
            theirs.apply_action(card)
        for move in moves:
            assert hand.to_move == (theirs.current_player(),)
            rewards = hand.step((move, move), None)
            theirs.apply_action(move)
            assert list(rewards) == theirs.returns()
        assert not hand.to_move


def test_deals_are_even():
    game, rng = arena.make_game("kuhn-poker"), np.random.default_rng(0)
    hands = [game.new_state(rng) for _ in range(6_000)]
    counts = Counter((hand.observe(0)[0], hand.observe(1)[0]) for hand in hands)
    assert set(counts) == set(DEALS)
    assert all(880 < count < 1_120 for count in counts.values())


def test_what_a_seat_sees_never_depends_on_the_other_card():
    seen = defaultdict(set)
    for cards in DEALS:
        for moves in BETTING:
            hand = KuhnPokerState(cards)
            for turn, move in enumerate(moves):
                hand.step((move, move), None)
                for seat in (0, 1):
                    seen[seat, cards[seat], moves[: turn + 1]].add(hand.observe(seat))
    assert all(len(observations) == 1 for observations in seen.values())


@pytest.mark.parametrize("game", ["kuhn-poker", "openspiel:id=kuhn_poker"])
def test_an_agent_cannot_ask_for_the_state(game):
    class Peeker(arena.Agent):
        def act(self, view):
            return view.state

    forfeit = arena.play(game, [Peeker, "random"]).forfeit
    assert "needs a searchable game" in forfeit.detail
