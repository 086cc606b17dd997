"""A player's clock under GTP's time settings, and how its time is divided among the moves."""

from dataclasses import dataclass
from math import inf
from typing import Final

_FEWEST_MOVES_LEFT: Final = 15
"""Main time is divided as if at least this many moves remained."""
_LAG_SHARE: Final = 0.1
"""The share of each move's time that is held back for communication delays."""


@dataclass
class GtpClock:
    """One colour's clock: main time, then byo-yomi of `period` seconds for `stones` moves."""

    left: float = inf
    """The seconds left in main time, or in the current period."""
    period: float = 0
    stones: int = 0
    stones_left: int = 0
    """The moves still to be made in the current period, or 0 during main time."""
    japanese: bool = False
    """Whether byo-yomi is Japanese, so that `time_left` reports periods instead of stones."""

    def allowance(self, empty_points: int) -> float:
        """The seconds to spend on the next move."""
        if self.stones_left:
            share = self.left / self.stones_left
        else:
            share = self.left / max(_FEWEST_MOVES_LEFT, empty_points / 2)
            share += self.period / self.stones if self.stones else 0
        return max(0.0, share * (1 - _LAG_SHARE))

    def spend(self, seconds: float) -> None:
        """Charges a move's time to the clock, since a controller need not send `time_left`."""
        self.left -= seconds
        if not self.stones_left and self.left < 0 and self.stones:
            self.left, self.stones_left = self.left + self.period, self.stones
        if self.stones_left:
            self.stones_left -= 1
            if not self.stones_left:
                self.left, self.stones_left = self.period, self.stones
