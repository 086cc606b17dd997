"""A saved Stable-Baselines3 model as an agent."""

import json
import math
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Final

import arena
from arena_plugins.bridges.extras import missing
from arena_plugins.bridges.features import Features

_UNSUPPORTED: Final = ("sb3_contrib.common.recurrent", "sb3_contrib.qrdqn", "sb3_contrib.ars")


class Sb3(arena.Agent):
    """A Stable-Baselines3 DQN, PPO, A2C or MaskablePPO model.

    Loading one runs code from the file.
    """

    name = "sb3"
    version = "07975a1d49d9"  # As stored by 0.1.0. Change it when the moves change.

    def __init__(
        self,
        seat: arena.Seat,
        path: Annotated[Path, arena.Option("The .zip that model.save wrote")],
        deterministic: Annotated[
            bool, arena.Option("With false, PPO and A2C draw from their policy")
        ] = True,
        memory: Annotated[int, arena.Option("As in the arena environment", 0, 10_000)] = 0,
    ) -> None:
        from arena_plugins.bridges.sb3_policy import Policy

        super().__init__(seat)
        self._policy = Policy(path)
        self._draws = not deterministic and self._policy.is_stochastic
        self._features = Features(seat.game, seat.index, memory)

    def act(self, view: arena.View) -> int:
        seen = view.observation
        scores = self._policy.scores(
            seen if isinstance(seen, dict) else self._features.encode(seen)
        )
        scores = scores[list(view.legal_actions)]
        if self._draws:  # The greatest logit plus Gumbel noise is a draw from the softmax.
            scores += self.seat.rng.gumbel(size=len(scores))
        return view.legal_actions[int(scores.argmax())]

    def observe(self, step: arena.Step) -> None:
        self._features.observe(step)

    @classmethod
    def dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        return ["stable-baselines3"]

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        path = options["path"]
        try:  # The readable notes beside the pickles, so that no code runs here.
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
            return f"the model has {actions} actions, and the game {game.actions}"
        shown = math.prod(game.observation_shape) + options["memory"] * game.players * game.actions
        if shape is not None and math.prod(shape) != shown:
            return f"the model observes {math.prod(shape)} numbers, and would be shown {shown}"
        return missing("sb3")
