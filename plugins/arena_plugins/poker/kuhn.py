"""Kuhn poker (Kuhn 1950)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Final

import numpy as np

import arena
from arena_plugins.game_tree import Decision, TerminalHistory
from arena_plugins.poker.picture import draw_hand

PASS: Final = 0
BET: Final = 1
DEALS: Final = tuple(permutations(range(3), 2))
_CARD_NAMES: Final = ("jack", "queen", "king")
_ACTION_NAMES: Final = ("check or fold", "bet or call")
_MOVES: Final = (("check", "bet"), ("fold", "call"))
"""The actions' names before anybody has bet, and after."""
_UNPLAYED_MOVES: Final = (-1, -1, -1)


class KuhnPoker(arena.Game):
    """Two players play poker with a deck of three cards (Kuhn 1950).

    Each antes 1 and gets one card, and there is at most one bet, of 1. Action 0 passes (a check, or
    a fold when facing a bet) and 1 bets (or calls). The observation is `(card, move 1, move 2, move
    3)`: your card is 0, 1 or 2 for jack, queen or king, and a move not yet made is -1. The other
    card is never shown, even at a showdown.
    """

    name = "kuhn-poker"
    version = "1"
    default_agents = ("cfr", "q-learning", "constant:action=1,label=always-bet", "random")
    default_rounds = 2_000

    def __init__(self) -> None:
        self.spec = arena.GameSpec(
            players=2,
            actions=2,
            observation_shape=(4,),
            score_range=(-2, 2),
            zero_sum=True,
            discrete=True,
            facts={"rules": "kuhn-poker", "game_tree": {"game": "kuhn-poker"}},
        )

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return KuhnPokerState(DEALS[int(rng.random() * len(DEALS))])

    def describe_observation(self, observation: tuple[int, ...], seat: int) -> str:
        card, *moves = observation
        if BET in moves:
            return f"You hold the {_CARD_NAMES[card]}, and face a bet: fold or call."
        return f"You hold the {_CARD_NAMES[card]}, and nobody has bet: check or bet."

    def terminal_histories(self) -> Iterator[TerminalHistory]:
        """Yields the 30 ways in which a hand can go: five for each of the six deals."""
        unused_rng = np.random.default_rng(0)
        stack: list[tuple[KuhnPokerState, tuple[Decision, ...]]] = [
            (KuhnPokerState(cards), ()) for cards in DEALS
        ]
        while stack:
            state, decisions = stack.pop()
            seat = state.to_move[0]
            for action in (legal := state.legal_actions(seat)):
                path = (*decisions, Decision(seat, state.observe(seat), legal, action))
                child = state.copy()
                returns = child.step((action, action), unused_rng)
                if child.to_move:
                    stack.append((child, path))
                else:
                    yield TerminalHistory(1 / len(DEALS), path, returns)

    def describe_rules(self) -> str:
        return (
            "Each player puts 1 in the pot and gets a jack, a queen or a king. One may bet 1 more, "
            "and the other then calls or folds. Unless somebody folds, the higher card wins."
        )

    def action_name(self, action: int) -> str:
        return _ACTION_NAMES[action] if action in (PASS, BET) else str(action)


class KuhnPokerState(arena.State):
    """One hand of Kuhn poker: the two cards that were dealt, and the betting so far."""

    __slots__ = ("_cards", "_moves", "to_move")
    to_move: Sequence[int]

    def __init__(self, cards: tuple[int, ...]) -> None:
        self._cards = cards
        self._moves: tuple[int, ...] = ()
        self.to_move = (0,)

    def legal_actions(self, seat: int) -> Sequence[int]:
        return (PASS, BET)

    def observe(self, seat: int) -> tuple[int, ...]:
        return (self._cards[seat], *self._moves, *_UNPLAYED_MOVES)[:4]

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        seat = self.to_move[0]
        self._moves = moves = (*self._moves, actions[seat])
        if len(moves) == 1 or moves == (PASS, BET):
            self.to_move = (1 - seat,)
            return (0.0, 0.0)
        self.to_move = ()
        stake = 1.0 + moves[-1]  # Only a call raises what the loser has put in.
        return (-stake, stake) if self._winner() else (stake, -stake)

    def _winner(self) -> int:
        if self._moves[-2:] == (BET, PASS):
            return len(self._moves) % 2
        return int(self._cards[1] > self._cards[0])

    def _move_names(self) -> tuple[str, ...]:
        moves = self._moves
        return tuple(_MOVES[BET in moves[:turn]][move] for turn, move in enumerate(moves))

    def last_move_name(self, seat: int) -> str:
        return self._move_names()[-1]

    def picture(self) -> str:
        return draw_hand(self._cards, self._move_names(), None if self.to_move else self._winner())

    def text(self) -> str:
        first, second = (_CARD_NAMES[card] for card in self._cards)
        betting = ", ".join(self._move_names()) or "none yet"
        result = "" if self.to_move else f" Seat {self._winner()} wins {1 + self._moves[-1]}."
        return f"Seat 0 holds the {first}, seat 1 the {second}. Betting: {betting}.{result}"
