"""What a weights file says of its training: how much there was, and under which settings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import arena

Ranges: TypeAlias = dict[str, tuple[float, float]]
"""The lowest and highest value of each numeric setting. One that is left out is 0."""


def numeric_facts(game: arena.GameSpec) -> dict[str, float]:
    """The game's numeric settings, such as its size and komi."""
    return {key: fact for key, fact in game.facts.items() if isinstance(fact, int | float)}


def ranges_of(games: Sequence[arena.GameSpec]) -> Ranges:
    facts = [numeric_facts(game) for game in games]
    values = {key: [each.get(key, 0) for each in facts] for one in facts for key in one}
    return {key: (min(found), max(found)) for key, found in values.items()}


def learnt_ranges(weights: arena.Weights) -> Ranges:
    """The settings under which the weights were trained."""
    numbers = weights.settings.get("numbers", {})
    return weights.settings.get("ranges") or {key: (n, n) for key, n in numbers.items()}


def has_learnt(weights: arena.Weights, game: arena.GameSpec) -> bool:
    """Whether each of the game's numeric settings lies within those of the weights' training."""
    ranges, facts = learnt_ranges(weights), numeric_facts(game)
    bounds = ((facts.get(key, 0), *ranges.get(key, (0, 0))) for key in ranges | facts)
    return all(low <= fact <= high for fact, low, high in bounds)


def games_played(weights: arena.Weights) -> int:
    """The games of self-play behind the weights, in their last run and those before it."""
    return sum(int(weights.recipe.get(key, 0)) for key in ("games", "earlier_games"))
