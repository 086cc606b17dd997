"""The `alphazero` agent: its options, and which weights it plays with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Final, Literal

import arena
from arena import Option
from arena_plugins.alphazero import recipes
from arena_plugins.search.budget import Budget

DEFAULT_SIMULATIONS: Final = 100
_SHIPPED: Final = Path(__file__).with_name("weights")


class AlphaZero(arena.Agent):
    """Tree search guided by a network that learnt from self-play (Silver et al. 2017).

    It plays two-player zero-sum games of turns whose observation is a stack of planes. Weights
    for go9 come with it; `arena train` makes others. The options from `recipe` on are for
    training, and default to the recipe's values.
    """

    name = "alphazero"
    version = "1"

    def __init__(
        self,
        seat: arena.Seat,
        weights: Annotated[Path | None, Option("A file from `arena train`")] = None,
        simulations: Annotated[
            int | None, Option("A move; 100 unless seconds is given, 24 in training", 1, 10**9)
        ] = None,
        seconds: Annotated[float | None, Option("A move", 0.001, 86400)] = None,
        resign: Annotated[bool, Option("Whether to give up a hopeless game")] = True,
        recipe: Annotated[
            Literal["fast", "paper"], Option("`paper` is AlphaGo Zero's own")
        ] = "fast",
        blocks: Annotated[int | None, Option("Residual blocks", 1, 80)] = None,
        channels: Annotated[int | None, Option("Channels in each layer", 4, 1024)] = None,
        games: Annotated[int | None, Option("Games that a process plays at once", 1, 8192)] = None,
        learning_rate: Annotated[float | None, Option("The first step size", 0, 1)] = None,
        batch: Annotated[int | None, Option("Positions in an update", 2, 65_536)] = None,
        reuse: Annotated[
            float | None, Option("Times a position is learnt from", 0.01, 1000)
        ] = None,
        replay: Annotated[int | None, Option("The most positions in replay", 1, 10**10)] = None,
    ) -> None:
        from arena_plugins.alphazero.network import from_weights
        from arena_plugins.alphazero.player import MatchPlayer

        super().__init__(seat)
        self.simulations = simulations or (None if seconds else DEFAULT_SIMULATIONS)
        self.seconds = seconds
        self.simulations_run = 0
        """In all its moves so far."""
        game = seat.game
        trained = _load(weights or _shipped_weights(game), game)
        network = from_weights(game, trained)
        # Under another komi, say, the network cannot tell a lost game.
        resign &= (
            game.ranking == "outcome"
            and trained.settings.get("numbers") == network.layout.numeric_facts
        )
        self.player = MatchPlayer(network, seat.rng, resign)

    def act(self, view: arena.View) -> int:
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        budget = Budget(view, self.simulations, self.seconds)
        action = self.player.choose(view.state, budget)
        self.simulations_run += budget.spent
        return action

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if problem := _why_unsupported(game):
            return problem
        path = options["weights"] or _shipped_weights(game)
        if not path.exists():
            return (
                "it has no weights for this game. Make them with `arena train alphazero --game "
                "GAME --minutes 30 --out FILE`, then enter alphazero:weights=FILE"
            )
        if options["weights"]:
            _load_and_check(path, game)
        elif unused := recipes.for_training_only(options):
            return f"{min(unused)} is for `arena train`, and does not change the shipped weights"
        return None

    @classmethod
    def files(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> Sequence[Path]:
        return (
            []
            if options["weights"] or not _shipped_weights(game).exists()
            else [_shipped_weights(game)]
        )

    @classmethod
    def trainer(cls, training: arena.Training, options: Mapping[str, Any]) -> arena.Trainer:
        game = training.game.spec
        if problem := _why_unsupported(game):
            raise arena.UsageError(f"alphazero cannot learn {training.game_name}: {problem}")
        if options["seconds"]:
            raise arena.UsageError("alphazero: self-play counts simulations, not seconds")
        start = options["weights"] and _load_and_check(options["weights"], game)
        sizes = {size: start.settings[size] for size in ("blocks", "channels") if start}
        for size, has in sizes.items():
            if (options[size] or has) < has:
                raise arena.UsageError(
                    f"the weights have {has} {size}, too many for {options[size]}"
                )

        from arena_plugins.alphazero.trainer import AlphaZeroTrainer

        defaults = sizes if training.torch_device() == "cpu" else sizes | recipes.GPU_DEFAULTS
        return AlphaZeroTrainer(training, recipes.choose(options, defaults), start)


def _why_unsupported(game: arena.GameSpec) -> str | None:
    if game.players != 2 or not game.zero_sum:
        return "it needs a zero-sum game of two players"
    if not game.searchable:
        return "the game hides part of its state from a search"
    if len(game.observation_shape) != 3:
        return "it needs observations that are a stack of planes"
    return None


def _shipped_weights(game: arena.GameSpec) -> Path:
    """Where the package would keep weights for the game: for Go on 9x9, `go9`."""
    return _SHIPPED / f"{game.facts.get('rules')}{game.facts.get('size')}.safetensors"


def _load(path: Path, game: arena.GameSpec) -> arena.Weights:
    return arena.load_weights(path, agent=AlphaZero.name, game=game)


def _load_and_check(path: Path, game: arena.GameSpec) -> arena.Weights:
    """Also tries them in a network, which costs the import of torch."""
    from arena_plugins.alphazero.network import from_weights

    weights = _load(path, game)
    from_weights(game, weights)
    return weights
