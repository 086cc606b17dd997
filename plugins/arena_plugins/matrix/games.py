"""Games in which two players move once, at the same time, and a public table pays them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Final

import numpy as np
from numpy.typing import NDArray

import arena

MOST_ACTIONS: Final = 1_000
LARGEST_PAYOFF: Final = 10**12


def legal_actions(payoffs: NDArray[np.float64], seat: int) -> range:
    """A seat's actions in a public table, whose other rows or columns are NaN."""
    legal = np.flatnonzero(~np.isnan(payoffs[0]).all(axis=1 - seat))
    return range(legal[0], legal[-1] + 1)


class TableGame(arena.Game):
    """The rules that every payoff table shares."""

    def __init__(self, payoffs: NDArray[np.float64], noise: float = 0.0) -> None:
        payoffs.flags.writeable = False
        self.payoffs = payoffs
        self.noise = noise
        self.legal = (legal_actions(payoffs, 0), legal_actions(payoffs, 1))
        self.spec = arena.GameSpec(
            players=2,
            actions=payoffs.shape[1],
            score_range=(float(np.nanmin(payoffs)), float(np.nanmax(payoffs))),
            zero_sum=not np.nan_to_num(payoffs.sum(axis=0)).any(),
            discrete=True,
            payoffs=payoffs,
            # A fact in words keeps weights from being loaded where the legal actions differ.
            facts={"table": f"{len(self.legal[0])}x{len(self.legal[1])}"},
        )
        # Enough to try every cell while a learner still explores, and then to use what it found.
        cells = len(self.legal[0]) * len(self.legal[1])
        self.default_rounds = min(max(5_000, 4 * round(cells, -3)), 100_000)
        self.default_repetitions = max(3, 50_000 // self.default_rounds)

    @cached_property
    def cells(self) -> list[list[tuple[float, float]]]:
        """Both rewards for each joint action, as plain numbers."""
        first, second = self.payoffs.tolist()
        return [list(zip(*rows, strict=True)) for rows in zip(first, second, strict=True)]

    def new_state(self, rng: np.random.Generator) -> arena.State:
        # Draws are slow and slips are rare, so one draw says whether there is any, and whose.
        noise = self.noise
        if noise and (luck := rng.random()) < noise * (2 - noise):
            return SlippedRound(self, slips=(luck < noise, luck >= noise * (1 - noise)))
        return Round(self)


class Round(arena.State):
    """One simultaneous move."""

    __slots__ = ("game", "played", "to_move")
    to_move: Sequence[int]
    played: arena.Actions

    def __init__(self, game: TableGame) -> None:
        self.game = game
        self.to_move = (0, 1)

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self.game.legal[seat]

    def observe(self, seat: int) -> int:
        return 0

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        self.played = actions
        self.to_move = ()
        return self.game.cells[actions[0]][actions[1]]

    def why_illegal(self, seat: int, action: int) -> str:
        legal = self.game.legal[seat]
        return f"this seat's actions are {legal[0]} to {legal[-1]}"

    def text(self) -> str:
        if self.to_move:
            return "Both players choose at once."
        rewards = self.game.cells[self.played[0]][self.played[1]]
        return "\n".join(
            f"Seat {seat} plays {self.game.action_name(action)} and gets {rewards[seat]:g}"
            for seat, action in enumerate(self.played)
        )


class SlippedRound(Round):
    """A move in which noise swaps an action for another. Both hear what was really played."""

    __slots__ = ("slips",)

    def __init__(self, game: TableGame, slips: tuple[bool, bool]) -> None:
        super().__init__(game)
        self.slips = slips

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        played = list(actions)
        for seat, legal in enumerate(self.game.legal):
            if self.slips[seat]:
                others = len(legal) - 1
                played[seat] = (played[seat] + 1 + int(rng.random() * others)) % len(legal)
        return super().step(tuple(played), rng)

    def heard(self, seat: int, actions: arena.Actions) -> arena.Actions:
        return self.played


class Matrix(TableGame):
    """Any two-player payoff table.

    Seat 0 chooses a row and seat 1 a column, both counted from 0. `payoffs` lists the rows, with
    a pair of rewards in each cell: `[[[3,3],[0,5]],[[5,0],[1,1]]]`. A square of single numbers,
    such as `[[3,0],[5,1]]`, is seat 0's side of a symmetric game. The observation is always 0.
    With no options, `matrix` is a stag hunt.

    In `prisoners-dilemma`, 0 cooperates and 1 defects. In `rock-paper-scissors`, 0 is rock,
    1 paper and 2 scissors.
    """

    name = "matrix"
    version = "1"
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
            Sequence[Sequence[float | tuple[float, float]]],
            arena.Option("Rows of [seat 0, seat 1] rewards", -LARGEST_PAYOFF, LARGEST_PAYOFF),
        ] = ((4.0, 0.0), (3.0, 2.0)),
        noise: Annotated[
            float, arena.Option("The chance that another action replaces the one chosen", 0, 1)
        ] = 0.0,
        names: Annotated[
            Sequence[str], arena.Option("For replays; used if there is one for each action")
        ] = (),
    ) -> None:
        super().__init__(_read_table(payoffs), noise)
        self.names = names if len(names) == self.spec.actions else ()
        field = ["marmq", "nash-q", "q-learning", "regret-matching", "random"]
        if self.legal == (range(2), range(2)):
            field[2:3] = ["q-learning:memory=1", "tit-for-tat", "grim"]
        self.default_agents = field

    def action_name(self, action: int) -> str:
        return self.names[action] if 0 <= action < len(self.names) else str(action)


def _read_table(cells: Sequence[Sequence[Any]]) -> NDArray[np.float64]:
    """`payoffs[seat, row, column]`, made square with NaN."""
    try:
        table = np.array(cells, dtype=np.float64)
    except ValueError:
        raise arena.UsageError(
            "payoffs needs rows of one length, and a pair in every cell or in none"
        ) from None
    if table.size == 0:
        raise arena.UsageError("payoffs needs at least one row and one column")
    rows, columns = table.shape[:2]
    size = max(rows, columns)
    if size > MOST_ACTIONS:
        raise arena.UsageError(f"payoffs may have at most {MOST_ACTIONS:,} rows or columns")
    if table.ndim == 2 and rows != columns:
        raise arena.UsageError("payoffs that are not square need a [seat 0, seat 1] pair per cell")
    payoffs = np.full((2, size, size), np.nan)
    payoffs[:, :rows, :columns] = (table, table.T) if table.ndim == 2 else np.moveaxis(table, 2, 0)
    return payoffs


class Traveler(TableGame):
    """The traveler's dilemma (Basu 1994).

    Each player claims a sum from `low` to `high`: action 97 claims 97. Both get the lower claim;
    whoever made it gains `bonus`, and the other loses it. The observation is always 0.
    """

    name = "traveler"
    version = "1"
    default_agents = ("marmq", "nash-q", "q-learning", "iterated-regret", "nash", "random")

    def __init__(
        self,
        low: Annotated[int, arena.Option("The least claim", 0, MOST_ACTIONS)] = 2,
        high: Annotated[int, arena.Option("The greatest claim", 0, MOST_ACTIONS)] = 100,
        bonus: Annotated[float, arena.Option("For the lower claim", 0, LARGEST_PAYOFF)] = 2.0,
    ) -> None:
        if low > high:
            raise arena.UsageError(f"low ({low}) must not be above high ({high})")
        claims = np.arange(high + 1.0)
        claims[:low] = np.nan
        mine, theirs = claims[:, None], claims[None, :]
        rewards = np.minimum(mine, theirs) + bonus * np.sign(theirs - mine)
        super().__init__(np.stack([rewards, rewards.T]))
