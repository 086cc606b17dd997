"""OpenSpiel's own searches, learners and loops. A unit is one seat's move, unless stated."""

import random
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.rl_environment import Environment, StepType, TimeStep

import arena
from arena_plugins.normal_form import legal_actions
from benchmarks.shared.timing import Work


def their_game(game: arena.Game) -> Any:
    """The same game in OpenSpiel, if it has it."""
    facts, payoffs = game.spec.facts, game.spec.payoffs
    if payoffs is not None:
        rows, columns = (legal_actions(payoffs, seat) for seat in (0, 1))
        return pyspiel.create_matrix_game(*payoffs[:, rows][:, :, columns].tolist())
    if "openspiel" in facts:
        return pyspiel.load_game(facts["openspiel"])
    if facts.get("rules") == "go":
        return pyspiel.load_game("go", {"board_size": facts["size"], "komi": facts["komi"]})
    if facts.get("rules") in ("openspiel", "kuhn-poker"):
        return pyspiel.load_game(facts.get("id", "kuhn_poker"))
    return None


def mcts_bot(game: Any, simulations: int, solve: bool = False) -> Any:
    evaluator = pyspiel.RandomRolloutEvaluator(1, 0)
    return pyspiel.MCTSBot(game, evaluator, 2.0, simulations, 4000, solve, 0, False)


def searching(game: Any, simulations: int, solve: bool = False) -> Work:
    """The C++ bot against itself. Like ours, it does not search a forced move."""
    bot, draw = mcts_bot(game, simulations, solve), random.Random(1).random
    yield 0
    while True:
        state = game.new_initial_state()
        while legal := state.legal_actions():
            if state.is_chance_node():
                state.apply_action(pyspiel.sample_action(state.chance_outcomes(), draw())[0])
            else:
                state.apply_action(bot.step(state) if len(legal) > 1 else legal[0])
                yield 1


def solving(game: Any) -> Work:
    """A unit is an iteration of the C++ CFR+."""
    solver = pyspiel.CFRPlusSolver(game)
    while True:
        solver.evaluate_and_update_policy()
        yield 1


def random_play(game: Any) -> Work:
    """The loop in which OpenSpiel's Python agents are shown observations."""
    environment, choice = Environment(game), random.Random(1).choice
    while True:
        told, moves = environment.reset(), 0
        while not told.last():
            legal = told.observations["legal_actions"]
            played = [choice(legal[seat]) for seat in _movers(told)]
            told, moves = environment.step(played), moves + len(played)
        yield moves


def learning(agent: str, environment: Any) -> Work:
    """Its Q-learning or Nash-Q in both seats."""
    from open_spiel.python.algorithms import tabular_multiagent_qlearner as joint
    from open_spiel.python.algorithms.tabular_qlearner import QLearner

    warnings.simplefilter("ignore")  # Nash-Q warns at every degenerate table.
    actions, is_joint = environment.action_spec()["num_actions"], agent == "nash-q"
    players: list[Any] = [
        joint.MultiagentQLearner(seat, 2, [actions] * 2, joint.TwoPlayerNashSolver())
        if is_joint
        else QLearner(seat, actions)
        for seat in (0, 1)
    ]
    while True:
        told, played = environment.reset(), [None, None]
        while True:
            heard = (told, played) if is_joint else (told,)
            answers = [players[seat].step(*heard) for seat in _movers(told)]
            if told.last():
                break
            played = [answer.action for answer in answers]
            told = environment.step(played)
            yield len(played)


def learners(agent: str, game: arena.Game) -> dict[str, Work]:
    """OpenSpiel's learners on their own form of a game, and on ours if all its moves are joint."""
    found = {}
    if theirs := their_game(game):
        found["OpenSpiel"] = learning(agent, Environment(theirs))
    if len(game.new_state(np.random.default_rng(0)).to_move) == 2:
        found["OpenSpiel's learners on our game"] = learning(agent, OurEnvironment(game))
    return found


def _movers(told: Any) -> Sequence[int]:
    seat = told.observations["current_player"]
    return (0, 1) if seat < 0 else (seat,)


class OurEnvironment:
    """Our State as OpenSpiel's learners want it. It costs them less than their own does."""

    def __init__(self, game: arena.Game) -> None:
        self.game, self.rng = game, np.random.default_rng(1)

    def action_spec(self) -> dict[str, int]:
        return {"num_actions": self.game.spec.actions}

    def reset(self) -> Any:
        self.state = self.game.new_state(self.rng)
        return self.told((0, 0), StepType.FIRST)

    def step(self, actions: Sequence[int]) -> Any:
        rewards = self.state.step(actions, self.rng)
        return self.told(rewards, StepType.MID if self.state.to_move else StepType.LAST)

    def told(self, rewards: Sequence[float], kind: Any) -> Any:
        seen = {
            "info_state": [self.state.observe(seat) for seat in (0, 1)],
            "legal_actions": [list(self.state.legal_actions(seat)) for seat in (0, 1)],
            "current_player": -2,
        }
        return TimeStep(seen, rewards, (1, 1), kind)
