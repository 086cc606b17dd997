"""A saved Stable-Baselines3 model as an agent."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import arena
from arena_plugins.bridges.encoder import ObservationEncoder
from arena_plugins.bridges.extras import install_advice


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
        normalize: Annotated[
            bool | Path | None,
            arena.Option(
                "For a model trained under VecNormalize, the file that its save method wrote."
                " False says that the model saw the game's own observations."
            ),
        ] = None,
    ) -> None:
        from arena_plugins.bridges.sb3_policy import Sb3Policy

        super().__init__(seat)
        self._policy = Sb3Policy(path, normalize if isinstance(normalize, Path) else None)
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
    def code_dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        return ["stable-baselines3"]

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if advice := install_advice("sb3"):
            return advice
        from arena_plugins.bridges.sb3_checks import check_model

        try:
            check_model(options["path"], game, options["memory"], options["normalize"])
        except arena.UsageError as error:
            return str(error)
        return None
