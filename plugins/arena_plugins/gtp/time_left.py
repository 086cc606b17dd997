"""Words a seat's time as GTP commands, so that an engine is never told of more than it has."""

import math
from collections.abc import Collection
from typing import Final, NamedTuple

import arena

_MOVE_SHARE: Final = 0.8
"""The share of a fixed time for each move that an engine is told of. The rest covers lag."""


class TimeLeft(NamedTuple):
    """A seat's time as its move begins."""

    seconds: float
    """The hard limit on this move."""
    clock: arena.Clock | None

    @property
    def is_per_move(self) -> bool:
        """Whether the limit on one move, and not the game clock, is what the engine must mind."""
        return self.clock is None or self.seconds < self.clock.allowance()

    def commands(self, colour: str, known: Collection[str]) -> tuple[str, str]:
        """The command that sets up the engine's clock, and the one that says what is left."""
        takes_fractions = "kata-time_settings" in known

        def number(seconds: float) -> str:
            """GTP's times are whole seconds, but KataGo reads fractions too. Both round down."""
            if takes_fractions:
                return f"{math.floor(seconds * 1000) / 1000:g}"
            return str(math.floor(seconds))

        if self.clock is None or self.is_per_move:  # Byo-yomi of one stone, with no main time.
            period = number(max(round(self.seconds, 2), 0) * _MOVE_SHARE)
            return f"time_settings 0 {period} 1", f"time_left {colour} {period} 1"

        clock = self.clock
        main, period = number(clock.main_time), number(clock.period_time)
        remaining = f"time_left {colour} {main} 0"
        if not clock.periods:
            if takes_fractions:
                return f"kata-time_settings fischer {main} {number(clock.increment)}", remaining
            # GTP has no increment, so the engine sees it only as more time left.
            return f"time_settings {main} 0 0", remaining
        # Plain GTP has only Canadian byo-yomi, which with one stone is a single Japanese period.
        settings, periods = f"time_settings {main} {period} 1", 1
        if "kgs-time_settings" in known:
            periods = clock.periods
            settings = f"kgs-time_settings byoyomi {main} {period} {periods}"
        if not float(main):
            remaining = f"time_left {colour} {period} {periods}"
        return settings, remaining
