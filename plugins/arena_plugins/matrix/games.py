"""Games in which two players choose at the same time, and a public table gives their rewards."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.compiled_match import CompiledMatchGame
from arena_plugins.matrix.cooperation import Dilemma
from arena_plugins.matrix.payoff_files import read_payoffs
from arena_plugins.matrix.payoffs import MAX_ACTIONS, MAX_PAYOFF, payoff_array
from arena_plugins.matrix.pictures import Played, TablePictures, describe_play
from arena_plugins.noise import another_action
from arena_plugins.normal_form import legal_actions


class TableGame(CompiledMatchGame):
    """The base of the games that are defined by a payoff table.

    `payoffs` has shape [seat, action of seat 0, action of seat 1]. Its two action axes have the
    same length, and the rows and columns of illegal actions are NaN.
    """

    def __init__(self, payoffs: NDArray[np.float64], noise: float = 0.0) -> None:
        payoffs.flags.writeable = False
        self.payoffs = payoffs
        self.noise = float(noise)
        self.legal = (legal_actions(payoffs, 0), legal_actions(payoffs, 1))
        self.action_counts = rows, columns = len(self.legal[0]), len(self.legal[1])
        self.spec = arena.GameSpec(
            players=2,
            actions=payoffs.shape[1],
            score_range=(float(np.nanmin(payoffs)), float(np.nanmax(payoffs))),
            zero_sum=not np.nan_to_num(payoffs.sum(axis=0)).any(),
            discrete=True,
            payoffs=payoffs,
            # Weights load only where the facts that are text match, so this one keeps them out of a
            # game with other legal actions.
            facts={"table": f"{rows}x{columns}", "observation_bound": 1},
        )
        # A default match is long enough for a learner to try every joint action while it explores,
        # and then to use what it has learnt.
        self.default_rounds = min(max(5_000, 4 * round(rows * columns, -3)), 100_000)
        self.default_repetitions = max(3, 50_000 // self.default_rounds)

    @cached_property
    def cells(self) -> list[list[tuple[float, float]]]:
        """Both seats' rewards as `cells[action_0][action_1]`, in lists, which index quickly."""
        first, second = self.payoffs.tolist()
        return [list(zip(*rows, strict=True)) for rows in zip(first, second, strict=True)]

    @cached_property
    def _cell_array(self) -> NDArray[np.float64]:
        return np.moveaxis(self.payoffs, 0, 2).copy()

    def compiled_attributes(self) -> Mapping[str, Any]:
        """Compiled code reads the cells from an array, which need not be copied for each match."""
        return {"cells": self._cell_array}

    @cached_property
    def _pictures(self) -> TablePictures:
        return TablePictures(self.payoffs, self.legal, self.action_name)

    def picture(self, played: Played) -> str:
        """Draws a round in which these actions were played."""
        return self._pictures.draw(played)

    def describe_rules(self) -> str:
        rules = "In each round both players choose at once, and each is paid by a table of payoffs."
        if self.noise:
            rules += f" Noise replaces {100 * self.noise:g}% of choices with another action."
        return rules

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return NoisyTableState(self, rng) if self.noise else TableState(self)


class TableState(arena.State):
    """One round of a payoff table, in which both players make one simultaneous move."""

    __slots__ = ("game", "played", "to_move")
    to_move: Sequence[int]

    def __init__(self, game: TableGame) -> None:
        self.game, self.played, self.to_move = game, (0, 0), (0, 1)

    def restart(self, rng: np.random.Generator) -> None:
        """Starts another round."""
        self.to_move = (0, 1)

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self.game.legal[seat]

    def observe(self, seat: int) -> int:
        return 0

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        self.played = first, second = actions[0], actions[1]
        self.to_move = ()
        return self.game.cells[first][second]

    def why_illegal(self, seat: int, action: int) -> str:
        legal = self.game.legal[seat]
        return f"this seat's actions are {legal[0]} to {legal[-1]}"

    def picture(self) -> str:
        return self.game.picture(None if self.to_move else self.played)

    def text(self) -> str:
        if self.to_move:
            return "Both players choose at once."
        rewards = self.game.cells[self.played[0]][self.played[1]]
        return "\n".join(
            describe_play(seat, self.game.action_name(action), rewards[seat])
            for seat, action in enumerate(self.played)
        )


class NoisyTableState(TableState):
    """A round in which noise may replace a chosen action with another.

    Both players are told the actions that were really played.
    """

    __slots__ = ("replaces_first", "replaces_second")

    def __init__(self, game: TableGame, rng: np.random.Generator) -> None:
        self.game, self.played = game, (0, 0)
        self.restart(rng)

    def restart(self, rng: np.random.Generator) -> None:
        # Random numbers are slow to draw, so a single one decides for both seats. Their two
        # intervals each have length `noise` and overlap by `noise` squared, which makes the two
        # events independent.
        noise, uniform = self.game.noise, rng.random()
        self.replaces_first = uniform < noise
        self.replaces_second = noise * (1 - noise) <= uniform < noise * (2 - noise)
        self.to_move = (0, 1)

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        first, second = actions[0], actions[1]
        if self.replaces_first:
            first = another_action(first, self.game.action_counts[0], rng)
        if self.replaces_second:
            second = another_action(second, self.game.action_counts[1], rng)
        self.played, self.to_move = (first, second), ()
        return self.game.cells[first][second]

    def heard(self, seat: int, actions: arena.Actions) -> arena.Actions:
        return self.played


class Matrix(TableGame):
    """Two players choose at the same time, and a payoff table gives their rewards.

    Seat 0 chooses a row and seat 1 a column, both counted from 0. `payoffs` lists the rows, with a
    pair of rewards in each cell: `[[[3,3],[0,5]],[[5,0],[1,1]]]`. A square of single numbers, such
    as `[[3,0],[5,1]]`, gives seat 0's rewards in a symmetric game. The observation is always 0.
    It may also name a CSV file or a Gambit `.nfg` file. With no options, `matrix` is a stag hunt.

    In `prisoners-dilemma`, 0 cooperates and 1 defects. In `rock-paper-scissors`, 0 is rock, 1 is
    paper and 2 is scissors.
    """

    name = "matrix"
    version = "1"
    compiles = True
    measure_descriptions: Mapping[str, str] = {
        "cooperation_rate": "The share of the rounds in which it cooperated, after any noise."
    }
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "prisoners-dilemma": {"payoffs": [[3, 0], [5, 1]], "names": ["cooperate", "defect"]},
        "rock-paper-scissors": {
            "payoffs": [[0, -1, 1], [1, 0, -1], [-1, 1, 0]],
            "names": ["rock", "paper", "scissors"],
        },
    }

    def __init__(
        self,
        payoffs: Annotated[
            Sequence[Sequence[float | tuple[float, float]]] | Path,
            arena.Option(
                "The rows of the payoff table. Each cell is a pair of rewards, [seat 0, seat 1],"
                " or just seat 0's reward if the game is symmetric. Or a CSV or .nfg file.",
                -MAX_PAYOFF,
                MAX_PAYOFF,
            ),
        ] = ((4.0, 0.0), (3.0, 2.0)),
        noise: Annotated[
            float,
            arena.Option(
                "The probability that a player's action is replaced by another of its actions", 0, 1
            ),
        ] = 0.0,
        names: Annotated[
            Sequence[str],
            arena.Option(
                "The names of the actions, as replays show them. They are ignored unless there"
                " is exactly one for each action."
            ),
        ] = (),
    ) -> None:
        cells, names_in_file = read_payoffs(payoffs) if isinstance(payoffs, Path) else (payoffs, ())
        super().__init__(payoff_array(cells), noise)
        names = names or names_in_file
        self.names = names if len(names) == self.spec.actions else ()
        agents = ["marmq", "nash-q", "q-learning", "regret-matching", "random"]
        if self.legal == (range(2), range(2)):
            agents[2:3] = ["q-learning:memory=1", "tit-for-tat", "grim"]
        self.default_agents = agents
        self._dilemma = Dilemma.of(self.payoffs)
        self.match_measures = ("cooperation_rate",) if self._dilemma else ()

    def measure_match(self, name: str, rewards: NDArray[np.float64]) -> Sequence[float]:
        assert self._dilemma is not None
        return self._dilemma.cooperation_rates(rewards)

    def action_name(self, action: int) -> str:
        return self.names[action] if 0 <= action < len(self.names) else str(action)


class Traveler(TableGame):
    """Two players each claim a sum of money, in the traveler's dilemma (Basu 1994).

    A claim is a whole number from `low` to `high`, and action 97 claims 97. Both players get the
    lower of the two claims. The player who made it gains `bonus` as well, and the other loses
    `bonus`. The observation is always 0.
    """

    name = "traveler"
    version = "1"
    compiles = True
    default_agents = ("marmq", "nash-q", "q-learning", "iterated-regret", "nash", "random")

    def __init__(
        self,
        low: Annotated[
            int, arena.Option("The lowest sum that a player may claim", 0, MAX_ACTIONS)
        ] = 2,
        high: Annotated[
            int, arena.Option("The highest sum that a player may claim", 0, MAX_ACTIONS)
        ] = 100,
        bonus: Annotated[
            float,
            arena.Option(
                "The amount that the player with the lower claim gains, and the other loses",
                0,
                MAX_PAYOFF,
            ),
        ] = 2.0,
    ) -> None:
        if low > high:
            raise arena.UsageError(f"low ({low}) must not be above high ({high})")
        claims = np.arange(high + 1.0)
        claims[:low] = np.nan
        own_claim, other_claim = claims[:, None], claims[None, :]
        rewards = np.minimum(own_claim, other_claim) + bonus * np.sign(other_claim - own_claim)
        super().__init__(np.stack([rewards, rewards.T]))

    def describe_rules(self) -> str:
        return (
            "In each round both players claim a sum at once, and both get the lower claim. "
            "Whoever claimed less also gains a bonus, which the other loses."
        )
