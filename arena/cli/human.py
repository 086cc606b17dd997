"""The seat of a person who plays in the terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Final

from arena.agent import RESIGN, Seat, Step, View
from arena.display.escaping import printable_lines
from arena.display.tables import markdown
from arena.game import Game
from arena.tournaments.human_player import HumanPlayer, payoff_table

_MOST_CHOICES_IN_A_PROMPT: Final = 10


class StoppedByUser(KeyboardInterrupt):
    """The person quit. Like Ctrl-C, it stops the match and is not counted as a crash."""


class Human(HumanPlayer):
    """Asks until it is given a legal move."""

    def __init__(
        self, seat: Seat, game: Game, labels: Sequence[str], say: Callable[[str], None]
    ) -> None:
        super().__init__(seat, game, list(labels))
        self._print = say
        self._say(f"You have seat {seat.index}, and are listed as {labels[seat.index]}.")
        if table := payoff_table(game, seat.index):
            self._say(f"Your reward, and then the other player's:\n{markdown(table)}")

    def act(self, view: View) -> int:
        if position := self.describe_position(view):
            self._say(f"\n{position}")
        choices = {self.game.action_name(action): action for action in view.legal_actions}
        names = list(choices)
        if len(names) > _MOST_CHOICES_IN_A_PROMPT:
            names = [*names[:2], "...", names[-1], "? for all"]
        if self.seat.game.forfeit_ends_match:
            choices.setdefault("resign", RESIGN)
        when = f"{self.describe_round()}. ".removeprefix(". ")
        while True:
            self._say(f"{when}Your move, {self.labels[self.seat.index]} ({', '.join(names)}):")
            line = sys.stdin.readline().removeprefix("\ufeff")  # Moves may be piped from a file.
            typed = " ".join(line.lower().split())
            if (action := _meant(typed, choices)) is not None:
                self.has_moved = True
                return action
            if not line or typed in ("quit", "exit"):
                raise StoppedByUser
            if typed not in ("", "?", "help"):
                self._say(f"{line.strip():.40} is not a legal move here.")
            self._say(f"Choose from: {', '.join(choices)}. Type quit to stop.")

    def observe(self, step: Step) -> None:
        self._say(self.follow(step))
        is_over = step.terminated or step.truncated
        if is_over and self.seat.game.searchable and RESIGN not in step.actions:
            self._say(f"\n{self.describe_position(step.view)}")

    def _say(self, text: str) -> None:
        self._print(printable_lines(text))


def _meant(typed: str, choices: dict[str, int]) -> int | None:
    """The action with this name, or else this number, or else the one word that starts so."""
    by_name = {name.lower(): action for name, action in choices.items()}
    # An action with two names, such as `check or fold`, answers to either.
    by_name = {part: a for name, a in by_name.items() for part in name.split(" or ")} | by_name
    if typed in by_name:
        return by_name[typed]
    if typed.isascii() and typed.isdigit():
        return next((action for action in by_name.values() if str(action) == typed), None)
    begun = [name for name in by_name if typed and name.startswith(typed) and name.isalpha()]
    return by_name[begun[0]] if len(begun) == 1 and by_name[begun[0]] != RESIGN else None
