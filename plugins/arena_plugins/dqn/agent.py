"""The `dqn` agent: its options, and which weights it plays with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Final, Literal

import arena
from arena import Option
from arena_plugins.dqn import recipes

_SHIPPED: Final = Path(__file__).with_name("weights")
_MANY: Final = 10**12


class DQN(arena.Agent):
    """Deep Q-learning (Mnih et al. 2013 and 2015), on screens or on vectors of numbers.

    With weights it plays them and learns no more. Without, it learns within the match; a game of
    screens takes too long for that, so there it must be trained first. The options from `network`
    on default to the recipe's values.
    """

    name = "dqn"
    version = "1"

    def __init__(
        self,
        seat: arena.Seat,
        weights: Annotated[Path | None, Option("A file from `arena train`")] = None,
        learn: Annotated[
            bool | None, Option("Learn during the match; by default, only without weights")
        ] = None,
        play_epsilon: Annotated[
            float, Option("The chance of a random action when not learning", 0, 1)
        ] = 0.001,
        recipe: Annotated[
            Literal["fast", "paper"], Option("`paper` is the plain DQN of 2015")
        ] = "fast",
        network: Annotated[recipes.Network | None, Option("The Q-network")] = None,
        duelling: Annotated[bool | None, Option("Learn a value and advantages apart")] = None,
        double: Annotated[bool | None, Option("Double Q-learning")] = None,
        n_step: Annotated[int | None, Option("Rewards in each return", 1, 1000)] = None,
        discount: Annotated[float | None, Option("The worth of the next step", 0, 1)] = None,
        optimizer: Annotated[Literal["adam", "rmsprop"] | None, Option("The optimiser")] = None,
        learning_rate: Annotated[float | None, Option("The optimiser's step size", 0, 1)] = None,
        anneal: Annotated[bool | None, Option("Lower the learning rate over the run")] = None,
        batch: Annotated[int | None, Option("Transitions in an update", 1, 65_536)] = None,
        update_every: Annotated[int | None, Option("Steps between updates", 1, _MANY)] = None,
        target_every: Annotated[int | None, Option("Steps between target copies", 1, _MANY)] = None,
        averaging: Annotated[
            bool | None, Option("The target is a running average over that span, and plays")
        ] = None,
        replay: Annotated[int | None, Option("Steps that replay holds", 1, _MANY)] = None,
        warmup: Annotated[int | None, Option("Steps stored before learning", 1, _MANY)] = None,
        epsilon: Annotated[float | None, Option("The final chance of exploring", 0, 1)] = None,
        exploration_steps: Annotated[
            int | None, Option("Steps over which epsilon falls from 1", 0, _MANY)
        ] = None,
        clip_rewards: Annotated[bool | None, Option("Learn from rewards cut to [-1, 1]")] = None,
        environments: Annotated[
            int | None, Option("Copies of the game in training", 1, 4096)
        ] = None,
    ) -> None:
        options = dict(locals())
        from arena_plugins.dqn.players import Expert, Student

        super().__init__(seat)
        trained = _load(weights or _shipped(seat.game), seat.game)
        settings = recipes.choose(seat.game, options, trained)
        self._player: arena.Agent = (
            Expert(seat, settings, trained, play_epsilon)
            if trained and not learn
            else Student(seat, settings, trained)
        )

    def act(self, view: arena.View) -> int:
        return self._player.act(view)

    def observe(self, step: arena.Step) -> None:
        self._player.observe(step)

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        trained = _load(options["weights"] or _shipped(game), game)
        learns = options["learn"]
        if not trained and not learns and (recipes.sees_pixels(game) or learns is False):
            title = ":".join([game.name, *(f"{key}={name}" for key, name in _names(game))])
            return (
                f"it has no weights for {title}. Make them with `arena train dqn --game {title} "
                "--minutes 30 --out dqn.safetensors`, then enter dqn:weights=dqn.safetensors"
            )
        settings = recipes.choose(game, options, trained)
        if problem := recipes.misfit(game, settings):
            return problem
        if learns or not trained:
            from arena_plugins.dqn.replay import check_room

            check_room(settings.replay, recipes.frame_shape(game, settings.network), game.actions)
        return None

    @classmethod
    def files(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> Sequence[Path]:
        shipped = _shipped(game)
        return [shipped] if shipped and not options["weights"] else []

    @classmethod
    def trainer(cls, training: arena.Training, options: Mapping[str, Any]) -> arena.Trainer:
        game = training.game.spec
        start = _load(options["weights"], game)
        settings = recipes.choose(game, options, start)
        if problem := recipes.misfit(game, settings):
            raise arena.UsageError(f"dqn cannot learn {game.name}: {problem}")

        from arena_plugins.dqn.trainer import DQNTrainer

        return DQNTrainer(training, settings, start)


def _names(game: arena.GameSpec) -> list[tuple[str, str]]:
    """The facts that pick out a game within its family, such as a ROM."""
    return [(key, fact) for key, fact in game.facts.items() if isinstance(fact, str)]


def _shipped(game: arena.GameSpec) -> Path | None:
    stem = "-".join([game.name, *(name for _, name in _names(game))])
    return next((path for path in _SHIPPED.glob("*.safetensors") if path.stem == stem), None)


def _load(path: Path | None, game: arena.GameSpec) -> arena.Weights | None:
    return arena.load_weights(path, agent=DQN.name, game=game) if path else None
