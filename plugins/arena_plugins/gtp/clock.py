"""A game clock as GTP describes it, shared out between moves."""

from dataclasses import dataclass
from math import inf
from typing import Final

_FEWEST_MOVES_LEFT: Final = 15
_LAG_SHARE: Final = 0.1


@dataclass
class GtpClock:
    """One colour's time: main time, and then periods of `period` seconds for `stones` moves."""

    left: float = inf
    period: float = 0
    stones: int = 0
    stones_left: int = 0
    """In the current period; 0 during main time."""
    japanese: bool = False
    """Whether `time_left` counts periods, each good for one stone."""

    def allowance(self, empty_points: int) -> float:
        """The seconds to spend on the next move."""
        if self.stones_left:
            share = self.left / self.stones_left
        else:
            share = self.left / max(_FEWEST_MOVES_LEFT, empty_points / 2)
            share += self.period / self.stones if self.stones else 0
        return max(0.0, share * (1 - _LAG_SHARE))

    def spend(self, seconds: float) -> None:
        """Counts a move, since a controller need not send `time_left`."""
        self.left -= seconds
        if not self.stones_left and self.left < 0 and self.stones:
            self.left, self.stones_left = self.left + self.period, self.stones
        if self.stones_left:
            self.stones_left -= 1
            if not self.stones_left:
                self.left, self.stones_left = self.period, self.stones
