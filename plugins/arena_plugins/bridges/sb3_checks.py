"""Checks that a saved Stable-Baselines3 model would see and act in a game as it did in training."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

import arena
from arena_plugins.bridges import spaces
from arena_plugins.bridges.dynamics import are_consecutive
from arena_plugins.bridges.sb3_files import SavedModel, load_statistics, read_model

_UNSUPPORTED: Final = ("sb3_contrib.common.recurrent", "sb3_contrib.qrdqn", "sb3_contrib.ars")
_DEFAULT_CLIP: Final = 10
"""The size to which `VecNormalize` clips a value."""
_ADVICE_ON_WRAPPERS: Final = "A wrapper applies only if it is registered with the environment"


def check_model(
    path: Path, game: arena.GameSpec, memory: int, normalize: bool | Path | None
) -> None:
    """Raises `UsageError` unless the model fits the game, with the `sb3` agent's options."""
    model = read_model(path)
    if model.policy_module.startswith(_UNSUPPORTED):
        raise arena.UsageError(f"policies from {model.policy_module} are not supported")
    _check_actions(path.name, model.action_space, game)
    space = model.observation_space
    if space.shape is None or spaces.WHOLE not in game.facts.get(
        "observation_sizes", [spaces.WHOLE]
    ):
        _check_dictionary(space, game, memory)
    else:
        _check_array(space, game, memory)
    if isinstance(normalize, Path):
        if spaces.sizes_of(load_statistics(normalize).observation_space) != spaces.sizes_of(space):
            raise arena.UsageError(f"{normalize} is for observations of another shape")
    elif normalize or (normalize is None and not _saw_raw_observations(model, game)):
        raise arena.UsageError(
            "the model may have been trained under VecNormalize, which its file does not record. "
            "If it was, give normalize=FILE, with the file that VecNormalize.save wrote. If its "
            "observations were not normalised, give normalize=false"
        )
    elif normalize is None:
        _check_bounds(space, game)


def _check_actions(name: str, space: Any, game: arena.GameSpec) -> None:
    actions = len(spaces.NumberedActions(name, space).all)
    if actions != game.actions:
        raise arena.UsageError(f"the model has {actions} actions, but the game has {game.actions}")
    if np.any(getattr(space, "start", 0)):
        raise arena.UsageError(
            f"the model's actions are {space}, but Stable-Baselines3 ignores `start`, so it played "
            "other actions in training. Train it under a wrapper that numbers them from 0"
        )


def _check_dictionary(space: Any, game: arena.GameSpec, memory: int) -> None:
    wanted, given = spaces.sizes_of(space), game.facts.get("observation_sizes")
    # Only a `gym` game describes its dictionary.
    if memory or (wanted != given if given else game.observation_shape or game.discrete):
        raise arena.UsageError(
            f"the model observes {_in_words(wanted)}, but the game and the memory option give it "
            f"{_in_words(None if memory else given)}. {_ADVICE_ON_WRAPPERS}"
        )


def _in_words(sizes: Mapping[str, int] | None) -> str:
    if sizes is None or spaces.WHOLE in sizes:
        return "an array"
    return f"a dictionary of sizes {sizes!s:.200}"


def _check_array(space: Any, game: arena.GameSpec, memory: int) -> None:
    shape, given = space.shape, game.observation_shape
    size = math.prod(given) + memory * game.players * game.actions
    if math.prod(shape) != size:
        raise arena.UsageError(
            f"the model observes {math.prod(shape)} numbers, but the game and the memory option "
            f"give it {size}. {_ADVICE_ON_WRAPPERS}"
        )
    # The library moves an image's channels to the front itself, in training and in play.
    is_image = len(shape) == 3 and space.dtype == np.uint8 and np.all(space.high == 255)
    if len(shape) > 1 and shape != given and not (is_image and shape == given[-1:] + given[:-1]):
        raise arena.UsageError(f"the model observes the shape {shape}, but the game gives {given}")


def _check_bounds(space: Any, game: arena.GameSpec) -> None:
    """Gymnasium's wrappers that normalise or rescale observations change the space's bounds."""
    bounds, given = spaces.bounds_of(space), game.facts.get("observation_bounds", {})
    is_from_arena = isinstance(space, Box) and space == spaces.encoded_box(space.low)
    if any(bounds[key] != given[key] for key in bounds.keys() & given) and not is_from_arena:
        raise arena.UsageError(
            f"the model observes {space!s:.120}, whose bounds are not the game's, as after "
            "NormalizeObservation or RescaleObservation. If its observations were the game's own, "
            "give normalize=false"
        )


def _saw_raw_observations(model: SavedModel, game: arena.GameSpec) -> bool:
    """Whether the file shows that `VecNormalize`, which changes only a `Box`, changed nothing.

    A DQN's file has two batches either way: one before and after normalising, or those of two steps
    in a row. It is the second if the later batch has values that normalising cannot give, or if
    the game could have gone from one to the other.
    """
    if model.rules_out_vec_normalize:
        return True
    last, raw = spaces.parts_of(model.last_observation), spaces.parts_of(model.raw_observation)
    return all(
        _is_raw(last.get(key), raw.get(key))
        for key, part in spaces.parts_of(model.observation_space).items()
        if isinstance(part, Box)
    ) or _are_one_step_apart(model.raw_observation, model.last_observation, game)


def _are_one_step_apart(earlier: Any, later: Any, game: arena.GameSpec) -> bool:
    are_arrays = isinstance(earlier, np.ndarray) and isinstance(later, np.ndarray)
    if game.name != "gym" or not are_arrays or earlier[0].size != math.prod(game.observation_shape):
        return False
    copy = arena.make_game("gym", id=game.facts["id"], arguments=game.facts["arguments"])
    return are_consecutive(copy, earlier, later)


def _is_raw(last: NDArray[Any] | None, raw: NDArray[Any] | None) -> bool:
    """Normalised values are float32 fractions that differ from the raw ones, or 0, or clipped."""
    if last is None or raw is None:
        return False
    if last.dtype != np.float32:
        return True
    is_fraction = last != last.round()
    if is_fraction.any():
        return last.shape == raw.shape and bool((last == raw)[is_fraction].any())
    may_be_clipped = set(np.abs(last[last != 0])) == {_DEFAULT_CLIP}
    return np.array_equal(raw, raw.round()) and not may_be_clipped
