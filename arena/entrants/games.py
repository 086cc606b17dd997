"""Finds a game by its name, file or class, and checks its options."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final, TypeAlias

from arena import options, specs
from arena.entrants.files import files_of, files_under
from arena.entrants.registry import name_of, registry
from arena.entrants.sources import InFile, Source, classes_in, is_path, source_of, split_path
from arena.entrants.stored_options import options_json
from arena.entrants.user_modules import share_game_module
from arena.entrants.versions import game_version, is_same_version, version_of
from arena.errors import ArenaError, UsageError, as_load_failure
from arena.game import Game, GameSpec
from arena.matches.conditions import Conditions
from arena.matches.openings import takes_random_opening
from arena.matches.settings import Settings
from arena.matches.shared_state import MAX_PLAYERS

_OPENING: Final = options.Option(
    "How many random moves start each round, so that agents who never vary still play different "
    "games. Both seat orders get the same ones.",
    0,
    10_000,
)
GameLike: TypeAlias = str | type[Game]


@dataclass(frozen=True)
class GameChoice:
    """A game's class and checked options. It can be pickled, and built in any process."""

    source: Source
    name: str
    """The name of the preset that matches the options, or else the game's own name."""
    options: Mapping[str, Any]
    """The value of every option, defaults included."""
    title: str
    """The shortest spec that names this game with these options, for display."""
    spec_string: str
    """A spec that finds the same game from any folder. A class from a script has none."""
    version: str
    files: tuple[Path, ...]
    """The user's files that the game is read from. Its version includes their hashes."""
    opening: int | None = None
    """How many random moves start each round, if the game takes a random opening."""

    def build(self) -> Game:
        """Creates the game, and checks its `GameSpec`."""
        if isinstance(self.source, InFile):
            share_game_module(self.source.path)
        with as_load_failure(self.name):
            game: Game = self.source.load()(**self.options)
        if not isinstance(spec := getattr(game, "spec", None), GameSpec):
            raise ArenaError(f"{self.name} must set `spec` to an arena.GameSpec")
        if not 1 <= spec.players <= MAX_PLAYERS or not 1 <= spec.actions < 2**31:
            raise UsageError(f"a game has 1 to {MAX_PLAYERS} players, and fewer than 2**31 actions")
        if game.allows_copies and spec.ranking != "score":
            raise UsageError(f"{self.name} sets `allows_copies`, so it must be ranked by score")
        if not isinstance(getattr(type(game), "spec", None), property):
            game.spec = replace(spec, name=self.name)
        if takes_random_opening(spec):
            game.random_opening = self.opening
        return game

    def conditions(self, game: Game, settings: Settings) -> Conditions:
        """The conditions of a match with these settings. Equal conditions share a leaderboard."""
        opening = {} if game.random_opening is None else {"opening": game.random_opening}
        return Conditions(
            title=self.title,
            game=name_of(type(game)),
            options=options_json({**self.options, **opening}),
            version=self.version,
            rounds=settings.rounds,
            move_time=float(settings.move_time),
            clock=settings.clock,
            end_chance=settings.end_chance,
            players=game.spec.players,
            ranking=game.spec.ranking,
            zero_sum=game.spec.zero_sum,
            copies=game.allows_copies and game.spec.players > 1,
            measures=measure_names(game, settings.rounds),
            summed=tuple(name for name, how in game.measures.items() if how == "sum"),
            notes=tuple(game.standings_notes),
        )


def measure_names(game: Game, rounds: int) -> tuple[str, ...]:
    """The names of the figures that a match records for each seat, besides its score."""
    return (*game.measures, *game.match_measures, *(["final_score"] if rounds > 1 else []))


def make_game(game: GameLike, **overrides: Any) -> Game:
    """Creates the game that a spec such as `go9:komi=7` names."""
    return choose_game(game, overrides=overrides).build()


def choose_game(
    game: GameLike, folder: Path = Path(), overrides: Mapping[str, Any] | None = None
) -> GameChoice:
    """Finds a game by name, file or class, and checks its options."""
    if not isinstance(game, str) and not (isinstance(game, type) and issubclass(game, Game)):
        raise UsageError(f"a game is a name or a subclass of arena.Game, not {game!r:.60}")
    target, given = specs.parse(game) if isinstance(game, str) else ("", {})
    source: Source
    if is_path(target):
        source, plugin = game_in_file(target, folder)
        files, locator = files_of(source.path), str(source)
    else:
        plugin = registry().game(target) if isinstance(game, str) else game
        source, files = source_of(plugin), []
        locator = name_of(plugin) if registry().holds(plugin) else ""

    known = options.parameters(plugin)
    preset = plugin.presets.get(target.lower(), {})
    asked = {**preset, **given, **(overrides or {})}
    converted = options.convert(target or name_of(plugin), game_parameters(plugin), asked, folder)
    opening = default_opening = _default_opening(plugin)
    if "opening" not in known:
        opening = converted.pop("opening", default_opening)
    values = plugin.complete_options(options.with_defaults(known, converted))
    files += files_under(value for value in values.values() if isinstance(value, Path))
    name, changed = _shortest_spec(plugin, known, values)
    declared = game_version(plugin, values, is_in_file=isinstance(source, InFile))
    stated = {
        key: v for key, v in values.items() if key in changed or _survives_formatting(known[key], v)
    }
    if opening != default_opening:
        changed["opening"] = stated["opening"] = opening
    choice = GameChoice(
        source=source,
        name=name,
        options=values,
        title=specs.format_spec(name, changed),
        spec_string=locator and specs.format_spec(locator, stated),
        version=version_of(declared, files),
        files=tuple(files),
        opening=opening,
    )
    if "opening" in asked.keys() - known.keys() and not takes_random_opening(choice.build().spec):
        raise UsageError(
            f"{name} has no option 'opening', which is for turn-based two-player games that are "
            "ranked by outcome"
        )
    return choice


def game_parameters(game: type[Game]) -> dict[str, options.Parameter]:
    """A game's own options, with `opening`, which the engine supplies unless the game has it."""
    known = options.parameters(game)
    known.setdefault("opening", options.Parameter("opening", int, _default_opening(game), _OPENING))
    return known


def _default_opening(game: type[Game]) -> int | None:
    """None for a game that chooses its own opening."""
    has_own = game.opening is not Game.opening or "opening" in options.parameters(game)
    return None if has_own else game.default_opening


def find_stored_game(game: GameLike, conditions: Conditions) -> GameChoice:
    """Finds the game of a stored tournament. Raises if its version or options have changed."""
    if conditions.imported:
        raise UsageError(
            f"those games of {conditions.title} were imported, so arena cannot play them. "
            "`arena import` adds more"
        )
    if not game:
        raise ArenaError(
            f"{conditions.title} was a class in a script, which is not stored: "
            "pass it as `game` in Python"
        )
    choice, stored = choose_game(game), json.loads(conditions.options)
    former = choice.source.load().former_options
    if unstored := {key: value for key, value in former.items() if key not in stored}:
        choice = choose_game(game, overrides=unstored)
    current = json.loads(options_json(choice.options))
    if "opening" not in current:  # Matches that were stored without one had no random opening.
        choice = replace(choice, opening=stored.pop("opening", None))
    if not is_same_version(conditions.version, choice.version):
        raise ArenaError(
            f"{conditions.title} has changed since it was played, from version "
            f"{conditions.version} to {choice.version}: start a new tournament"
        )
    if any(current.get(key) != value for key, value in stored.items()):
        raise ArenaError(
            f"{conditions.title} has changed since it was played: start a new tournament"
        )
    return choice


def game_in_file(target: str, folder: Path) -> tuple[InFile, type[Game]]:
    """Imports the file that a target such as `nim.py::Nim` names, and finds its game."""
    path, class_name = split_path(target, folder)
    if not path.is_file():
        raise UsageError(f"a game is one .py file, and {path} is not a file")
    with as_load_failure(path.name):
        found = classes_in(path, Game, class_name)  # type: ignore[type-abstract]
    if not found:
        raise UsageError(f"{path} defines no subclass of arena.Game")
    if len(found) > 1:
        raise UsageError(f"{path} defines {', '.join(found)}: pick one with {path.name}::Class")
    [(class_name, plugin)] = found.items()
    return InFile(path, class_name), plugin


def _shortest_spec(
    plugin: type[Game],
    known: Mapping[str, options.Parameter],
    values: Mapping[str, Any],
) -> tuple[str, dict[str, Any]]:
    """The name or preset that needs the fewest options to give `values`, and those options."""

    def changes(preset: Mapping[str, Any]) -> dict[str, Any]:
        fixed = {key: known[key].convert(value, Path()) for key, value in preset.items()}
        start = options.with_defaults(known, fixed)
        return {
            key: value
            for key, value in values.items()
            if value != plugin.complete_options({**values, key: start[key]}).get(key)
        }

    candidates = [(name, changes(preset)) for name, preset in plugin.presets.items()]
    fitting = [(name, rest) for name, rest in candidates if not rest.keys() & plugin.presets[name]]
    return min([*fitting, (name_of(plugin), changes({}))], key=lambda pair: len(pair[1]))


def _survives_formatting(parameter: options.Parameter, default: Any) -> bool:
    """Whether a value reads back unchanged after it is written in a spec.

    Such defaults are written into the stored spec, so that it still names the same game after
    a later release changes them.
    """
    try:
        return bool(parameter.convert(specs.format_value(default), Path()) == default)
    except UsageError:
        return False
