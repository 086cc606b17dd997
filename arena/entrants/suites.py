"""Turns a list of games, or a spec with braces, globs or a suite's name, into single games."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from arena import specs
from arena.entrants.braces import MAX_EXPANSION
from arena.entrants.games import GameChoice, GameLike, choose_game, game_in_file, game_parameters
from arena.entrants.patterns import expand_options, expand_spec, expand_target, is_pattern_for
from arena.entrants.registry import registry
from arena.entrants.sources import is_path
from arena.errors import UsageError


def suite_of(game: GameLike | Sequence[GameLike]) -> list[GameChoice]:
    """The games that make up a suite, or an empty list if `game` is a single game."""
    games = games_of(game)
    is_one_game = len(games) == 1 and not choose_game(expand_games(game)[0]).build().suite()
    return [] if is_one_game else games


def games_of(game: GameLike | Sequence[GameLike]) -> list[GameChoice]:
    """Every game that a spec, a class or a list of them names, with suites expanded."""
    games: list[GameChoice] = []
    for named in expand_games(game):
        choice = choose_game(named)
        games += [choose_game(named, overrides=each) for each in choice.build().suite()] or [choice]
    for title, times in Counter(each.title for each in games).items():
        if times > 1:
            raise UsageError(f"a suite has each game once, but {title} is named {times} times")
    return games


def expand_games(game: GameLike | Sequence[GameLike], folder: Path = Path()) -> list[GameLike]:
    """One game or a list of them, with a spec for each value of their braces and globs."""
    games: list[Any] = list(game) if isinstance(game, list | tuple) else [game]
    if not games:
        raise UsageError("the list of games is empty")
    found: list[GameLike] = []
    for named in games:
        for each in expand_spec(named, folder) if isinstance(named, str) else [named]:
            found += _by_patterns(each, folder) if isinstance(each, str) else [each]
            if len(found) > MAX_EXPANSION:
                raise UsageError(f"a suite takes at most {MAX_EXPANSION:,} games")
    return found


def _by_patterns(spec: str, folder: Path) -> list[str]:
    def is_pattern(target: str, key: str, value: str) -> bool:
        plugin = game_in_file(target, folder)[1] if is_path(target) else registry().game(target)
        return is_pattern_for(game_parameters(plugin), folder, key, value)

    pattern, given = specs.parse(spec)
    return [
        specs.format_spec(target, values) if marks or more else spec
        for target, marks in expand_target(pattern, folder)
        for values, more in expand_options(given, partial(is_pattern, target), folder, {})
    ]
