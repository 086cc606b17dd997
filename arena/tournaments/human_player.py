"""What a person who takes a seat is told, in a terminal or a browser."""

from __future__ import annotations

from typing import Final

from arena.agent import Agent, Seat, Step, View
from arena.display.tables import Column, Table
from arena.game import Game
from arena.matches.replay import name_of_action

MOST_DEFAULT_ROUNDS_BY_HAND: Final = 10
_LARGEST_TABLE_SHOWN: Final = 8


class HumanPlayer(Agent):
    """Puts into words what its seat may know, and nothing more. A subclass asks for the moves."""

    def __init__(self, seat: Seat, game: Game, labels: list[str]) -> None:
        super().__init__(seat)
        self.game, self.labels = game, labels
        self.has_moved = False
        """Set by `act`. If the seat moves while this is false, the move was part of the opening."""
        self._total = 0.0
        self._round = 1

    def describe_round(self) -> str:
        """Such as `Round 2 of 10`. It is empty if the match has only one."""
        length = "" if self.seat.end_chance else f" of {self.seat.rounds}"
        return f"Round {self._round}{length}" if self.seat.rounds > 1 else ""

    def describe_position(self, view: View) -> str:
        """A state's own text shows everything, so it is used only if the game hides nothing."""
        text = view.state.text() if self.seat.game.searchable else ""
        return text or self.game.describe_observation(view.observation, self.seat.index)

    def follow(self, step: Step) -> str:
        """Takes in a step, and returns a line on its moves and this seat's reward."""
        own = self.seat.index
        line = ", ".join(
            f"{label}: {name_of_action(self.game, action)}"
            for label, action in zip(self.labels, step.actions, strict=True)
            if action is not None
        )
        if step.actions[own] is not None and not self.has_moved:
            line += " (the opening, which is played for you)"
        self.has_moved = False
        self._total += step.rewards[own]
        if any(step.rewards):
            line += f". You get {step.rewards[own]:g}, and have {self._total:g} in all."
        if step.terminated or step.truncated:
            self._round += 1
        return line.lstrip(". ")


def payoff_table(game: Game, seat: int) -> Table | None:
    """Each pair of actions' rewards, the seat's own first, if the game is a small table."""
    payoffs, name = game.spec.payoffs, game.action_name
    if payoffs is None or max(payoffs.shape[1:]) > _LARGEST_TABLE_SHOWN:
        return None
    own, other = payoffs if seat == 0 else payoffs[::-1].transpose(0, 2, 1)
    columns = [Column("You play", "own")]
    columns += [Column(f"Against {name(each)}", str(each)) for each in range(own.shape[1])]
    rows = [
        {"own": name(action)}
        | {str(i): f"{a:g}, {b:g}" for i, (a, b) in enumerate(zip(*pair, strict=True))}
        for action, pair in enumerate(zip(own, other, strict=True))
    ]
    return Table(columns, rows)
