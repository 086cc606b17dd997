"""The `alphazero` agent: its options, the games that it accepts, and the weights that it uses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Final, Literal

import arena
from arena import Option
from arena_plugins.alphazero import experience, recipes
from arena_plugins.search.agent import SearchAgent
from arena_plugins.search.budget import Budget

if TYPE_CHECKING:
    from arena_plugins.search.analysis import Margin
    from arena_plugins.search.tree import Tree

DEFAULT_SIMULATIONS: Final = 100
_SHIPPED: Final = Path(__file__).with_name("weights")


class AlphaZero(SearchAgent):
    """Searches with the guidance of a neural network that was trained by self-play.

    The method is AlphaGo Zero's (Silver et al. 2017). It plays two-player zero-sum games in which
    the seats take turns and the observation is a stack of planes. Weights are included for Go, on
    any board, and for connect-four. `arena train` makes them for other games. The options from
    `recipe` onwards apply only to training, and take the recipe's values unless they are given.
    """

    name = "alphazero"
    version = "1"
    trains_on_mixes = True

    def __init__(
        self,
        seat: arena.Seat,
        weights: Annotated[
            Path | None,
            Option(
                "A weights file written by `arena train`; go and connect-four have one built in"
            ),
        ] = None,
        simulations: Annotated[
            int | None,
            Option(
                "Simulations for each move; by default 100, or no limit if seconds is given, "
                "or the recipe's number in training",
                1,
                10**9,
            ),
        ] = None,
        seconds: Annotated[
            float | None, Option("Thinking time for each move, in seconds", 0.001, 86400)
        ] = None,
        resign: Annotated[
            bool, Option("Whether to resign when the search finds the game hopeless")
        ] = True,
        exploration: Annotated[
            float | None,
            Option("PUCT's constant, which weighs priors against values; by default 1.25", 0, 100),
        ] = None,
        fpu_reduction: Annotated[
            float | None,
            Option(
                "How far below its siblings an untried move's value starts; by default 0.2", -2, 2
            ),
        ] = None,
        recipe: Annotated[
            Literal["fast", "paper"],
            Option("Training method: `fast` learns soonest, and `paper` follows AlphaGo Zero"),
        ] = "fast",
        blocks: Annotated[
            int | None, Option("Number of residual blocks in the network", 1, 80)
        ] = None,
        channels: Annotated[
            int | None, Option("Number of channels in each convolutional layer", 4, 1024)
        ] = None,
        games: Annotated[
            int | None, Option("Number of self-play games that each process plays at once", 1, 8192)
        ] = None,
        learning_rate: Annotated[
            float | None, Option("Learning rate at the start of the run", 0, 1)
        ] = None,
        batch: Annotated[
            int | None, Option("Number of positions in each gradient update", 2, 65_536)
        ] = None,
        reuse: Annotated[
            float | None,
            Option("Average number of times that each position is trained on", 0.01, 1000),
        ] = None,
        replay: Annotated[
            int | None, Option("Capacity of the replay buffer, in positions", 1, 10**10)
        ] = None,
        anchor: Annotated[
            float | None,
            Option(
                "Weight in the loss of staying close to the starting weights' predictions", 0, 100
            ),
        ] = None,
    ) -> None:
        from arena_plugins.alphazero.network import from_weights
        from arena_plugins.alphazero.player import MatchPlayer

        super().__init__(seat, simulations, seconds, DEFAULT_SIMULATIONS)
        game = seat.game
        trained = _load(weights or _shipped_weights(game), game)
        network = from_weights(game, trained)
        # The network cannot be trusted to recognise a lost game if one of the game's numeric
        # settings, such as the komi, lies outside those that it was trained with.
        resign &= game.ranking == "outcome" and experience.has_learnt(trained, game)
        constants = {"exploration": exploration, "fpu_reduction": fpu_reduction}
        given = {name: value for name, value in constants.items() if value is not None}
        self.player = MatchPlayer(network, seat.rng, resign, **given)

    def _choose(self, state: arena.State, budget: Budget) -> int:
        return self.player.choose(state, budget)

    @property
    def tree(self) -> Tree:
        """The tree of the latest search."""
        return self.player.search.root(0)[0]

    def analyse(self, view: arena.View) -> None:
        """Searches for as long as the view allows, and chooses no move."""
        self.player.analyse(view.state, Budget(view, None, None))

    def margin(self, state: arena.State) -> Margin:
        """The margin's part in the values of a search from this position."""
        return self.player.margin(state)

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
        if options["anchor"] and not options["weights"]:
            raise arena.UsageError("alphazero: anchor needs `weights` to stay close to")
        if options["seconds"]:
            raise arena.UsageError(
                "alphazero: self-play counts simulations, not seconds, so set simulations instead"
            )
        start = options["weights"] and _load_and_check(options["weights"], game)
        sizes = {size: start.settings[size] for size in ("blocks", "channels") if start}
        for size, has in sizes.items():
            if (options[size] or has) < has:
                raise arena.UsageError(
                    f"the weights have {has} {size}, and a network cannot shrink to {options[size]}"
                )

        from arena_plugins.alphazero.trainer import AlphaZeroTrainer

        defaults: dict[str, Any] = sizes
        if training.torch_device() != "cpu":
            defaults = sizes | recipes.GPU_DEFAULTS
        elif start and _is_refined(start, options):
            defaults = sizes | recipes.REFINING_DEFAULTS
        return AlphaZeroTrainer(training, recipes.choose(options, defaults), start)


def _is_refined(start: arena.Weights, options: Mapping[str, Any]) -> bool:
    """Whether a run on a CPU should take `REFINING_DEFAULTS`. A grown network must learn faster."""
    return (
        options["recipe"] == "fast"
        and experience.games_played(start) >= recipes.WELL_TRAINED_GAMES
        and all(options[size] in (None, start.settings[size]) for size in ("blocks", "channels"))
    )


def _why_unsupported(game: arena.GameSpec) -> str | None:
    """The reason why this agent cannot play or learn the game, or None if it can."""
    if game.players != 2 or not game.zero_sum:
        return "it needs a zero-sum game of two players"
    if not game.searchable:
        return "the game hides part of its state from a search"
    if len(game.observation_shape) != 3:
        return "it needs observations that are a stack of planes"
    return None


def _shipped_weights(game: arena.GameSpec) -> Path:
    """The path of the built-in weights for a game's rules and size, or else for its rules.

    It may not exist.
    """
    rules = game.facts.get("rules")
    sized = _SHIPPED / f"{rules}{game.facts.get('size', '')}.safetensors"
    return sized if sized.exists() else _SHIPPED / f"{rules}.safetensors"


def _load(path: Path, game: arena.GameSpec) -> arena.Weights:
    return arena.load_weights(path, agent=AlphaZero.name, game=game, any_board=True)


def _load_and_check(path: Path, game: arena.GameSpec) -> arena.Weights:
    """Loads weights and checks that they fit their network. This imports torch, which is slow."""
    from arena_plugins.alphazero.network import from_weights

    weights = _load(path, game)
    from_weights(game, weights)
    return weights
