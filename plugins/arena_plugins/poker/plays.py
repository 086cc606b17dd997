"""Every way that a round can go, worked out from a game's public rules."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import Any, Final, NamedTuple

import numpy as np

import arena
from arena_plugins.poker.kuhn import DEALS, Hand

MOST_POSITIONS: Final = 500_000


class Choice(NamedTuple):
    """A move, and all that its maker knew."""

    seat: int
    knowledge: Hashable
    legal: Sequence[int]
    action: int


class Play(NamedTuple):
    """A path from the start of a round to its end."""

    chance: float
    choices: tuple[Choice, ...]
    returns: Sequence[float]


def knowledge(observation: Any) -> Hashable:
    """An observation as the key of its information set."""
    key: Hashable = observation.tobytes() if isinstance(observation, np.ndarray) else observation
    return key


def kuhn_plays() -> Iterator[Play]:
    """The 30 plays of Kuhn poker."""
    unused = np.random.default_rng(0)
    pending: list[tuple[Hand, tuple[Choice, ...]]] = [(Hand(cards), ()) for cards in DEALS]
    while pending:
        hand, choices = pending.pop()
        seat = hand.to_move[0]
        for action in (legal := hand.legal_actions(seat)):
            path = (*choices, Choice(seat, hand.observe(seat), legal, action))
            after = hand.copy()
            returns = after.step((action, action), unused)
            if after.to_move:
                pending.append((after, path))
            else:
                yield Play(1 / len(DEALS), path, returns)


def openspiel_plays(name: str) -> Iterator[Play]:
    """The plays of an `openspiel` game that is small enough."""
    from arena_plugins.bridges.openspiel_rules import load

    rules = load(name)
    if rules.own_dice:
        raise arena.UsageError("the game does not publish its odds")
    _check_size(rules.game.new_initial_state())
    pending: list[tuple[Any, float, tuple[Choice, ...]]] = [(rules.game.new_initial_state(), 1, ())]
    while pending:
        state, chance, choices = pending.pop()
        if state.is_terminal():
            yield Play(chance, choices, state.returns())
        elif state.is_chance_node():
            pending += [(state.child(a), chance * p, choices) for a, p in state.chance_outcomes()]
        else:
            together = state.is_simultaneous_node()
            options: list[Sequence[Choice | None]] = []
            for seat in range(rules.players) if together else [state.current_player()]:
                known, legal = knowledge(rules.observe(state, seat)), state.legal_actions(seat)
                options.append([Choice(seat, known, legal, action) for action in legal] or [None])
            for joint in product(*options):
                after = state.clone()
                actions = [choice.action if choice else -1 for choice in joint]
                if together:
                    after.apply_actions(actions)
                else:
                    after.apply_action(*actions)
                pending.append((after, chance, (*choices, *filter(None, joint))))


def _check_size(start: Any) -> None:
    """Refuses a large game at once, by Knuth's (1975) estimate from a few random paths."""
    rng = np.random.default_rng(0)
    paths = 50
    positions = 0.0
    for _ in range(paths):
        state, width = start.clone(), 1
        while not state.is_terminal():
            legal = state.legal_actions()
            width *= len(legal)
            if (positions := positions + width / paths) > MOST_POSITIONS:
                raise arena.UsageError(f"the game has more than about {MOST_POSITIONS:,} positions")
            state.apply_action(rng.choice(legal))
