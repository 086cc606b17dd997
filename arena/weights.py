"""Weights files: safetensors that say what they are for, so that a wrong one is refused."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from arena import specs
from arena.errors import UsageError
from arena.game import GameSpec


@dataclass(frozen=True)
class Weights:
    """What a weights file holds."""

    arrays: Mapping[str, NDArray[Any]]
    settings: Mapping[str, Any]
    """What the agent needs in order to use the arrays, such as its network's size."""
    recipe: Mapping[str, str]
    """How they were trained."""
    observation_shape: tuple[int, ...] = ()
    """That of the game for which they were saved."""


def save_weights(
    path: Path,
    arrays: Mapping[str, NDArray[Any]],
    *,
    agent: str,
    game: GameSpec,
    settings: Mapping[str, Any] | None = None,
    recipe: Mapping[str, str] | None = None,
    version: int = 1,
) -> None:
    """Writes arrays for one agent and game. `version` numbers the agent's own file layout."""
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    metadata = {
        "format_version": str(version),
        "agent": agent,
        **_game_metadata(game),
        "settings": json.dumps(dict(settings or {})),
        "recipe": json.dumps(dict(recipe or {})),
        "checksum": _checksum(packed),
    }
    path.write_bytes(safetensors.numpy.save(packed, metadata))


def load_weights(
    path: Path, *, agent: str, game: GameSpec, version: int = 1, any_board: bool = False
) -> Weights:
    """Reads a file from `save_weights`. One that is damaged or does not fit is a `UsageError`.

    With `any_board`, a file for another size of board fits too, if the game observes a stack of
    planes and has an action for each cell, with at most one more.
    """
    if Path(path).is_dir():
        raise UsageError(f"{path} is a folder, not a weights file")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if problem := _mismatch(metadata, agent, game, version, any_board):
                raise UsageError(f"{path} {problem}")
            names = file.keys()
            arrays = {name: file.get_tensor(name) for name in names}
        # Files from version 0.1.0 have no checksum.
        if "checksum" in metadata and metadata["checksum"] != _checksum(arrays):
            raise UsageError(f"{path} is damaged: its arrays have changed since it was written")
        settings, recipe = json.loads(metadata["settings"]), json.loads(metadata["recipe"])
        return Weights(arrays, settings, recipe, tuple(_numbers(metadata["shapes"])[2:]))
    except (safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is cut short, or is not a weights file ({error})") from None
    except OSError as error:
        raise UsageError(f"cannot read the weights {path}: {error}") from None


def _checksum(arrays: Mapping[str, NDArray[Any]]) -> str:
    values = b"".join(arrays[name].tobytes() for name in sorted(arrays))
    return f"{zlib.crc32(values):08x}"


def _game_metadata(game: GameSpec) -> dict[str, str]:
    # A fact that is text selects one game of a family, so the weights must match it. A fact that
    # is a number only varies the game, and the same weights can still play it.
    names = {key: fact for key, fact in sorted(game.facts.items()) if isinstance(fact, str)}
    shapes = f"{game.players} players, {game.actions} actions"
    return {
        "game": specs.format_spec(game.name, names),
        "shapes": f"{shapes}, observations {list(game.observation_shape)}",
    }


def _numbers(shapes: str) -> list[int]:
    """The players, the actions, and then the observation's shape."""
    return [int(number) for number in re.findall(r"\d+", shapes)]


def _differs_only_in_board(metadata: Mapping[str, str], game: GameSpec) -> bool:
    def without_board(described: Mapping[str, str]) -> tuple[object, ...] | None:
        numbers = _numbers(described["shapes"])
        if len(numbers) != 5 or (spare_actions := numbers[1] - prod(numbers[3:])) not in (0, 1):
            return None
        # A preset's name may tell the size, as go9 does, so the fact `rules` takes its place.
        name, _, facts = described["game"].partition(":")
        return "rules" in game.facts or name, facts, numbers[0], numbers[2], spare_actions

    wanted = without_board(_game_metadata(game))
    return wanted is not None and wanted == without_board(metadata)


def _mismatch(
    metadata: Mapping[str, str], agent: str, game: GameSpec, version: int, any_board: bool
) -> str | None:
    if "format_version" not in metadata:
        return "was not written by `arena train`"
    if metadata["agent"] != agent:
        return f"holds weights for the agent {metadata['agent']}, not {agent}"
    if metadata["format_version"] != str(version):
        return f"is in format {metadata['format_version']}, and this {agent} reads format {version}"
    if any_board and _differs_only_in_board(metadata, game):
        return None
    for key, wanted in _game_metadata(game).items():
        if metadata[key] != wanted:
            typed = json.loads(metadata["recipe"]).get("game")
            hint = f": it is for --game {typed}" if typed else ""
            return f"was trained for {metadata[key]}, not {wanted}{hint}"
    return None
