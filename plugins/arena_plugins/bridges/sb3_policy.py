"""Loads the policy network of a saved Stable-Baselines3 model, and evaluates it."""

from pathlib import Path
from typing import Any, Final

import numpy as np
import torch
from gymnasium.spaces import Discrete
from numpy.typing import NDArray
from stable_baselines3.common.policies import BaseModel
from stable_baselines3.common.save_util import load_from_zip_file

from arena_plugins.bridges.sb3_files import load_statistics
from arena_plugins.bridges.spaces import NumberedActions

_TRAINING_ONLY: Final = dict.fromkeys(
    ("learning_rate", "lr_schedule", "clip_range", "clip_range_vf", "exploration_schedule")
)
"""Settings that are not loaded. They are often lambdas, which load only in the version of Python
that saved them."""
_LIBRARIES: Final = ("stable_baselines3.", "sb3_contrib.")


class Sb3Policy:
    """A model's policy network. Loading the whole model would also allocate a replay buffer."""

    def __init__(self, path: Path, statistics: Path | None) -> None:
        saved: Any = load_from_zip_file(path, device="cpu", custom_objects=_TRAINING_ONLY)
        data, weights, _ = saved
        self._network = data["policy_class"](
            data["observation_space"], data["action_space"], lambda _: 0.0, **data["policy_kwargs"]
        )
        self._network.load_state_dict(weights["policy"])
        self._network.set_training_mode(False)
        self._shape = data["observation_space"].shape
        self.is_stochastic = not hasattr(self._network, "q_net")
        self._is_custom = not type(self._network).__module__.startswith(_LIBRARIES)
        self._statistics = load_statistics(statistics) if statistics else None
        self._parts = _summing_matrix(data["action_space"])

    def scores(self, observation: Any) -> NDArray[np.float32]:
        """Each action's logit, or its Q-value for a DQN. Shape: [actions]."""
        network, shape = self._network, self._shape
        is_array = isinstance(observation, np.ndarray)
        if is_array and len(shape) < 2:  # It may have been trained on a flattened board.
            observation = observation.reshape(shape)
        if self._statistics is not None:
            observation = self._statistics.normalize_obs(observation)
        with torch.inference_mode():
            if is_array and observation.shape == shape:
                batch = torch.from_numpy(observation[None])
            # The library converts the other kinds: a dict, or an image with its channels last.
            else:
                batch = network.obs_to_tensor(observation)[0]
            if not self.is_stochastic:
                output = network.q_net(batch)
            elif self._is_custom:  # It may override any step on the way to its distribution.
                output = _logits(network.get_distribution(batch))
            else:  # Making the distribution would take longer than the network does.
                features = BaseModel.extract_features(network, batch, network.pi_features_extractor)
                output = network.action_net(network.mlp_extractor.forward_actor(features))
        scores: NDArray[np.float32] = output.numpy()[0]
        return scores if self._parts is None else self._parts @ scores


def _logits(distribution: Any) -> torch.Tensor:
    """The logits of one of the library's distributions, with those of its parts side by side."""
    parts = getattr(distribution, "distributions", None) or distribution.distribution
    return torch.hstack([part.logits for part in (parts if isinstance(parts, list) else [parts])])


def _summing_matrix(space: Any) -> NDArray[np.float32] | None:
    """For actions of several parts, the matrix that sums the parts' logits into each action's."""
    if isinstance(space, Discrete):
        return None
    actions = NumberedActions("the model", space)
    # A bit has one logit, for 1 against 0.
    return (actions.parts[:, 1::2] if actions.is_binary else actions.parts).astype(np.float32)
