"""A saved Stable-Baselines3 model as an agent."""

import json
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Final

import numpy as np

import arena
from arena_plugins.bridges.extras import missing
from arena_plugins.bridges.features import Features

_TRAINING_ONLY: Final = dict.fromkeys(
    ("learning_rate", "lr_schedule", "clip_range", "clip_range_vf", "exploration_schedule")
)
"""Left out: these are often lambdas, which load only in the Python that saved them."""


class Sb3(arena.Agent):
    """A Stable-Baselines3 DQN, PPO or A2C model. Loading one runs code from the file."""

    name = "sb3"

    def __init__(
        self,
        seat: arena.Seat,
        path: Annotated[Path, arena.Option("The .zip that model.save wrote")],
        deterministic: Annotated[
            bool, arena.Option("With false, PPO and A2C draw from their policy")
        ] = True,
        memory: Annotated[int, arena.Option("As in the arena environment", 0, 10_000)] = 0,
    ) -> None:
        from stable_baselines3.common.save_util import load_from_zip_file

        super().__init__(seat)
        saved: Any = load_from_zip_file(path, device="cpu", custom_objects=_TRAINING_ONLY)
        data, weights, _ = saved
        # The policy alone, since the whole model would bring a replay buffer with it.
        self._policy = data["policy_class"](
            data["observation_space"], data["action_space"], lambda _: 0.0, **data["policy_kwargs"]
        )
        self._policy.load_state_dict(weights["policy"])
        self._policy.set_training_mode(False)
        self._policy.requires_grad_(False)
        self._values = getattr(self._policy, "q_net", None)
        self._draws = not deterministic and self._values is None
        self._features = Features(seat.game, seat.index, memory)

    def act(self, view: arena.View) -> int:
        seen = view.observation
        batch, _ = self._policy.obs_to_tensor(
            seen if isinstance(seen, dict) else self._features.encode(seen)
        )
        if self._values is not None:
            scores = self._values(batch)
        else:
            scores = self._policy.get_distribution(batch).distribution.logits
        scores = scores.numpy()[0, view.legal_actions]
        if self._draws:  # The greatest logit plus Gumbel noise is a draw from the softmax.
            scores = scores + self.seat.rng.gumbel(size=len(scores))
        return view.legal_actions[int(np.argmax(scores))]

    def observe(self, step: arena.Step) -> None:
        self._features.observe(step)

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        path = options["path"]
        try:  # The readable notes beside the pickles, so that no code runs here.
            with zipfile.ZipFile(path) as archive:
                data = json.loads(archive.read("data"))
            actions, shape = data["action_space"].get("n"), data["observation_space"].get("_shape")
        except (OSError, zipfile.BadZipFile, KeyError, TypeError, ValueError):
            return f"{path} is not a Stable-Baselines3 model"
        if actions is None:
            return "the model's actions are not Discrete"
        if int(actions) != game.actions:
            return f"the model has {actions} actions, and the game {game.actions}"
        shown = math.prod(game.observation_shape) + options["memory"] * game.players * game.actions
        if shape is not None and math.prod(shape) != shown:
            return f"the model observes {math.prod(shape)} numbers, and would be shown {shown}"
        return missing("sb3")
