"""OpenSpiel's own tree search as an agent."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Final, cast

import arena
from arena_plugins.bridges.extras import install_advice
from arena_plugins.bridges.hosting import draw_seed

_MEMORY_MB: Final = 1_000


class OpenSpielMcts(arena.Agent):
    """Chooses moves by OpenSpiel's own Monte Carlo tree search, with random playouts.

    This is OpenSpiel's C++ MCTSBot. It plays `openspiel` games, arena's Go, and any game whose fact
    `openspiel` names the OpenSpiel game that has the same rules and actions.
    """

    name = "openspiel-mcts"
    version = "07975a1d49d9"  # As stored by 0.1.0. Change it when the moves change.

    def __init__(
        self,
        seat: arena.Seat,
        simulations: Annotated[
            int, arena.Option("The number of simulations for each move", 2, 10**9)
        ] = 1_000,
        exploration: Annotated[
            float, arena.Option("The exploration constant in the UCT formula", 0)
        ] = 2.0,
        solve: Annotated[
            bool,
            arena.Option("Whether proven wins and losses are propagated up the tree (MCTS-Solver)"),
        ] = True,
    ) -> None:
        import pyspiel

        from arena_plugins.bridges.openspiel_rules import load

        super().__init__(seat)
        facts = seat.game.facts
        self._plays_go = facts.get("rules") == "go"
        self._handicap = [(0, point) for point in facts.get("handicap_stones", ())]
        self._stones: list[tuple[int, int]] = []
        if self._plays_go:
            size = facts["size"]
            settings = {"board_size": size, "komi": float(facts["komi"])}
            # OpenSpiel's limit on a game's length is set high, so that arena's own limit is reached
            # first.
            self._game = pyspiel.load_game("go", settings | {"max_game_length": 10 * size**2})
        else:
            self._game = load(facts.get("openspiel") or facts["id"]).game
        # In a game that is not OpenSpiel's own, the same moves are played in a state that is.
        self._mirror = self._game.new_initial_state() if "openspiel" in facts else None
        self._settings = {"uct_c": exploration, "max_simulations": simulations, "solve": solve}

    def act(self, view: arena.View) -> int:
        import pyspiel

        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        # Given a time limit, the bot would use all of it and ignore `simulations`.
        bot = pyspiel.MCTSBot(
            self._game,
            pyspiel.RandomRolloutEvaluator(1, draw_seed(self.seat.rng)),
            max_memory_mb=_MEMORY_MB,
            seed=draw_seed(self.seat.rng),
            verbose=False,
            **self._settings,
        )
        root = bot.mcts_search(self._their_state(view))
        action: int = root.best_child().action
        if action in view.legal_actions:
            return action
        # OpenSpiel's Go lets a move repeat a position, which arena's rules forbid.
        allowed = [child for child in root.children if child.action in view.legal_actions]
        return int(max(allowed, key=lambda child: child.explore_count).action)

    def observe(self, step: arena.Step) -> None:
        if step.terminated or step.truncated:
            self._stones.clear()
            if self._mirror is not None:
                self._mirror = self._game.new_initial_state()
        elif self._mirror is not None:
            self._mirror.apply_action(step.actions[self._mirror.current_player()])
        elif self._plays_go:
            points = range(self.seat.game.actions - 1)
            moves = enumerate(step.actions)
            self._stones += [(seat, at) for seat, at in moves if at is not None and at in points]

    def _their_state(self, view: arena.View) -> Any:
        if self._mirror is not None:
            return self._mirror
        return self._go_state() if self._plays_go else cast("Any", view.state).raw

    def _go_state(self) -> Any:
        """Replays the game in OpenSpiel's Go, adding a pass wherever one colour moves twice."""
        state = self._game.new_initial_state()
        for seat, point in [*self._handicap, *self._stones, (self.seat.index, None)]:
            if state.current_player() != seat:
                state.apply_action(self.seat.game.actions - 1)
            if point is not None:
                state.apply_action(point)
        return state

    @classmethod
    def code_dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        return ["open-spiel"]

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if "openspiel" in game.facts:
            return install_advice("openspiel")
        if game.facts.get("rules") not in ("openspiel", "go"):
            return "it plays only games that OpenSpiel has"
        if game.facts.get("suicide"):
            return "OpenSpiel's Go does not allow suicide moves, and this game does"
        if game.facts["rules"] == "go":
            return install_advice("openspiel")
        from arena_plugins.bridges.openspiel_rules import load

        if not load(game.facts["id"]).suits_mcts_bot:
            return (
                "it needs a turn-based game with perfect information, whose only rewards come at"
                " its end"
            )
        return None
