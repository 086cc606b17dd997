"""The `dqn` agent: its options, and which weights it plays with."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Final, Literal

import arena
from arena import Option
from arena_plugins.dqn import recipes

_SHIPPED: Final = Path(__file__).with_name("weights")
_MOST_STEPS: Final = 10**12


class DQN(arena.Agent):
    """Deep Q-learning (Mnih et al. 2013 and 2015), on screens or on vectors of numbers.

    With weights, it plays them and learns no more. Without weights, it learns within the match.
    A game of screens takes too long for that, so there it must first be trained with `arena train`.
    The options from `network` on are hyperparameters, which default to the values of `recipe`.
    """

    name = "dqn"
    version = "2"

    def __init__(
        self,
        seat: arena.Seat,
        weights: Annotated[
            Path | None, Option("A weights file that `arena train dqn` wrote.")
        ] = None,
        learn: Annotated[
            bool | None,
            Option("Whether to learn during the match. By default it does only without weights."),
        ] = None,
        play_epsilon: Annotated[
            float, Option("The chance of a random action when it is not learning.", 0, 1)
        ] = 0.001,
        recipe: Annotated[
            Literal["fast", "paper"],
            Option("The set of default hyperparameters. `paper` is the plain DQN of 2015."),
        ] = "fast",
        network: Annotated[
            recipes.NetworkName | None, Option("The architecture of the Q-network.")
        ] = None,
        duelling: Annotated[
            bool | None,
            Option("Whether the network has separate outputs for value and advantages."),
        ] = None,
        distributional: Annotated[
            bool | None, Option("Whether the network predicts each value as a histogram.")
        ] = None,
        double: Annotated[bool | None, Option("Whether to use double Q-learning.")] = None,
        n_step: Annotated[
            int | None, Option("Each target sums this many rewards before it bootstraps.", 1, 1000)
        ] = None,
        discount: Annotated[
            float | None, Option("The factor by which each later step counts less.", 0, 1)
        ] = None,
        action_gap: Annotated[
            float | None,
            Option("The share of an action's disadvantage that is taken off its target.", 0, 0.99),
        ] = None,
        optimizer: Annotated[
            recipes.OptimizerName | None, Option("The optimiser that updates the network.")
        ] = None,
        learning_rate: Annotated[
            float | None, Option("The optimiser's step size at the start of the run.", 0, 1)
        ] = None,
        anneal: Annotated[
            bool | None, Option("Whether the learning rate falls linearly over the run.")
        ] = None,
        batch: Annotated[
            int | None, Option("Each update learns from this many transitions.", 1, 65_536)
        ] = None,
        update_every: Annotated[
            int | None,
            Option("The network is updated once in this many steps of the game.", 1, _MOST_STEPS),
        ] = None,
        target_every: Annotated[
            int | None,
            Option("The target network lags by this many steps of the game.", 1, _MOST_STEPS),
        ] = None,
        averaging: Annotated[
            bool | None,
            Option("Whether the target network is a running average, which also plays."),
        ] = None,
        replay: Annotated[
            int | None, Option("The replay buffer holds this many steps.", 1, _MOST_STEPS)
        ] = None,
        prioritized: Annotated[
            bool | None, Option("Whether transitions with larger errors are replayed more often.")
        ] = None,
        warmup: Annotated[
            int | None, Option("Learning starts once this many steps are stored.", 1, _MOST_STEPS)
        ] = None,
        epsilon: Annotated[
            float | None, Option("The chance of a random action once exploration has fallen.", 0, 1)
        ] = None,
        exploration_steps: Annotated[
            int | None,
            Option(
                "The chance of a random action falls from 1 over this many steps.", 0, _MOST_STEPS
            ),
        ] = None,
        clip_rewards: Annotated[
            bool | None, Option("Whether rewards are clipped to between -1 and 1 for learning.")
        ] = None,
        environments: Annotated[
            int | None, Option("Training plays this many copies of the game at once.", 1, 4096)
        ] = None,
    ) -> None:
        options = dict(locals())
        from arena_plugins.dqn.players import GreedyAgent, LearningAgent

        super().__init__(seat)
        trained = _load(_weights_file(seat.game, options), seat.game)
        settings = recipes.hyperparameters(seat.game, options, trained)
        self._player: arena.Agent = (
            GreedyAgent(seat, settings, trained, play_epsilon)
            if trained and not learn
            else LearningAgent(seat, settings, trained)
        )

    def act(self, view: arena.View) -> int:
        return self._player.act(view)

    def observe(self, step: arena.Step) -> None:
        self._player.observe(step)

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        trained = _load(_weights_file(game, options), game)
        learns = options["learn"]
        if not trained and not learns and (recipes.observes_screens(game) or learns is False):
            title = ":".join([game.name, *(f"{key}={name}" for key, name in _naming_facts(game))])
            agent = "dqn:recipe=paper" if options["recipe"] == "paper" else "dqn"
            return (
                f"it has no weights for {title}. Make them with `arena train {agent} "
                f"--game {title} --minutes 30 --out dqn.safetensors`, then enter "
                "dqn:weights=dqn.safetensors"
            )
        settings = recipes.hyperparameters(game, options, trained)
        if problem := recipes.why_unusable(game, settings, options):
            return problem
        if trained and trained.settings.get("max_pool") and not recipes.pools_frames(game):
            logging.getLogger("arena").warning(
                "These dqn weights were trained with max_pool=true, and may play badly without it."
            )
        if learns or not trained:
            from arena_plugins.dqn.replay_buffer import check_memory

            check_memory(settings.replay, recipes.frame_shape(game, settings.network), game.actions)
        return None

    @classmethod
    def files(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> Sequence[Path]:
        path = _weights_file(game, options)
        return [path] if path and not options["weights"] else []

    @classmethod
    def trainer(cls, training: arena.Training, options: Mapping[str, Any]) -> arena.Trainer:
        game = training.game.spec
        start = _load(options["weights"], game)
        settings = recipes.hyperparameters(game, options, start)
        if problem := recipes.why_unusable(game, settings, options):
            raise arena.UsageError(f"dqn cannot learn {game.name}: {problem}")

        from arena_plugins.dqn.trainer import DQNTrainer

        return DQNTrainer(training, settings, start)


def _naming_facts(game: arena.GameSpec) -> list[tuple[str, str]]:
    """Returns the facts that tell a game from others of its family, such as its ROM."""
    return [(key, fact) for key, fact in game.facts.items() if isinstance(fact, str)]


def _weights_file(game: arena.GameSpec, options: Mapping[str, Any]) -> Path | None:
    """Returns the file that was given, or else the shipped one, which has the `fast` recipe."""
    given: Path | None = options["weights"]
    if given or options.get("recipe") == "paper":
        return given
    stem = "-".join([game.name, *(name for _, name in _naming_facts(game))])
    return next((path for path in _SHIPPED.glob("*.safetensors") if path.stem == stem), None)


def _load(path: Path | None, game: arena.GameSpec) -> arena.Weights | None:
    if not path:
        return None

    import numpy as np

    weights = arena.load_weights(path, agent=DQN.name, game=game)
    if not all(np.isfinite(array).all() for array in weights.arrays.values()):
        raise arena.UsageError(
            f"{path} holds numbers that are not finite: it is damaged, or its training diverged"
        )
    return weights
