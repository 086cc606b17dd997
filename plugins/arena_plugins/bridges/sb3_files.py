"""Reads what a saved Stable-Baselines3 model says of itself, without loading torch."""

import json
import pickle
import zipfile
from base64 import b64decode
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import arena


class SavedModel(NamedTuple):
    """The parts of a model's file that tell what it can play."""

    policy_module: str
    action_space: Any
    observation_space: Any
    last_observation: Any
    """The last batch of observations that the network saw in training, or None."""
    raw_observation: Any
    """A batch that `VecNormalize` had not changed, or None."""
    rules_out_vec_normalize: bool
    """Whether the file shows that the model has never trained under `VecNormalize`."""


def read_model(path: Path) -> SavedModel:
    """Reads the file that `model.save` wrote. Raises `UsageError` if it is anything else."""
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(archive.read("data"))
            is_whole = "policy.pth" in archive.namelist() and archive.testzip() is None
        model = SavedModel(
            data["policy_class"].get("__module__", ""),
            _unpickled(data["action_space"]),
            _unpickled(data["observation_space"]),
            _unpickled(data.get("_last_obs")),
            _unpickled(data.get("_last_original_obs")),
            # VecNormalize always sets it. So does DQN itself, and `save` can be told to omit it.
            rules_out_vec_normalize=data.get("_last_original_obs", "omitted") is None,
        )
    except ImportError as error:
        raise arena.UsageError(f"{path} cannot be loaded: {error}") from None
    except Exception:  # Unpickling may raise anything.
        raise arena.UsageError(f"{path} is not a Stable-Baselines3 model, or is damaged") from None
    if not is_whole:
        raise arena.UsageError(f"{path} is damaged, or lacks the model's weights")
    return model


def load_statistics(path: Path) -> Any:
    """Loads a `VecNormalize`. Its own `load` needs an environment, which playing does not."""
    from stable_baselines3.common.vec_env import VecNormalize

    try:
        statistics = pickle.loads(path.read_bytes())
    except Exception:  # Unpickling may raise anything.
        statistics = None
    if not isinstance(statistics, VecNormalize):
        raise arena.UsageError(f"{path} is not a file that VecNormalize.save wrote")
    return statistics


def _unpickled(entry: Mapping[str, str] | None) -> Any:
    return entry and pickle.loads(b64decode(entry[":serialized:"]))
