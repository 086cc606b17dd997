"""A saved Stable-Baselines3 model as an agent."""

import json
import math
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Final

import arena
from arena_plugins.bridges.encoder import ObservationEncoder
from arena_plugins.bridges.extras import install_advice

_UNSUPPORTED: Final = ("sb3_contrib.common.recurrent", "sb3_contrib.qrdqn", "sb3_contrib.ars")


class Sb3(arena.Agent):
    """Plays with a saved Stable-Baselines3 model: DQN, PPO, A2C or MaskablePPO.

    Loading a model runs code from its file, so use only models that you trust.
    """

    name = "sb3"
    version = "07975a1d49d9"  # As stored by 0.1.0. Change it when the moves change.

    def __init__(
        self,
        seat: arena.Seat,
        path: Annotated[Path, arena.Option("The .zip file that model.save wrote")],
        deterministic: Annotated[
            bool,
            arena.Option(
                "Whether it always plays its best action. If false, PPO and A2C models sample"
                " from their policy."
            ),
        ] = True,
        memory: Annotated[
            int,
            arena.Option(
                "The number of past steps in each observation. It must equal the memory of the"
                " arena environment that the model was trained in.",
                0,
                10_000,
            ),
        ] = 0,
    ) -> None:
        from arena_plugins.bridges.sb3_policy import Sb3Policy

        super().__init__(seat)
        self._policy = Sb3Policy(path)
        self._samples = not deterministic and self._policy.is_stochastic
        self._encoder = ObservationEncoder(seat.game, seat.index, memory)

    def act(self, view: arena.View) -> int:
        observation = view.observation
        scores = self._policy.scores(
            observation if isinstance(observation, dict) else self._encoder.encode(observation)
        )
        scores = scores[list(view.legal_actions)]
        if self._samples:  # The greatest logit plus Gumbel noise is a draw from the softmax.
            scores += self.seat.rng.gumbel(size=len(scores))
        return view.legal_actions[int(scores.argmax())]

    def observe(self, step: arena.Step) -> None:
        self._encoder.observe(step)

    @classmethod
    def dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        return ["stable-baselines3"]

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        path = options["path"]
        # Read only the JSON summary that is stored beside the pickles, so that no code runs here.
        # Its `_shape` is a private attribute of Gymnasium's spaces, which the summary copies.
        try:
            with zipfile.ZipFile(path) as archive:
                data = json.loads(archive.read("data"))
            actions, shape = data["action_space"].get("n"), data["observation_space"].get("_shape")
            module = data["policy_class"].get("__module__", "")
        except (OSError, zipfile.BadZipFile, KeyError, TypeError, ValueError):
            return f"{path} is not a Stable-Baselines3 model"
        if module.startswith(_UNSUPPORTED):
            return f"policies from {module} are not supported"
        if actions is None:
            return "the model's actions are not Discrete"
        if int(actions) != game.actions:
            return f"the model has {actions} actions, but the game has {game.actions}"
        encoded_size = (
            math.prod(game.observation_shape) + options["memory"] * game.players * game.actions
        )
        if shape is not None and math.prod(shape) != encoded_size:
            return (
                f"the model observes {math.prod(shape)} numbers, but the game and the memory"
                f" option give it {encoded_size}"
            )
        return install_advice("sb3")
