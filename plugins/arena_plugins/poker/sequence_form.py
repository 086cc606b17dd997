"""A game in sequence form (Koller, Megiddo and von Stengel 1996), as flat arrays."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

import arena
from arena_plugins.poker.plays import Play


class SequenceForm:
    """A sequence is one action at one information set. Sequence 0 is "no move yet", for all.

    sets      (seat, knowledge) -> (its first sequence, its legal actions)
    layout    [set, 4]: the seat, the seat's sequence before it, its first sequence and its end.
              A set comes after the one that leads to it.
    last      [play, seat]: the seat's last sequence in that play
    payoffs   [play, seat]: the seat's return, times the chance of the play's luck
    """

    def __init__(self, plays: Iterable[Play]) -> None:
        self.sets: dict[tuple[int, Hashable], tuple[int, Sequence[int]]] = {}
        self.sequences = 1
        rows: dict[int, tuple[int, int, int, int]] = {}
        last, payoffs = [], []
        for play in plays:
            latest = [0] * len(play.returns)
            for seat, knowledge, legal, action in play.choices:
                first, known = self.sets.setdefault((seat, knowledge), (self.sequences, legal))
                if first == self.sequences:
                    self.sequences += len(legal)
                    rows[first] = (seat, latest[seat], first, self.sequences)
                elif rows[first][1] != latest[seat] or known != legal:
                    raise arena.UsageError("it needs observations that recall all a seat has done")
                latest[seat] = first + legal.index(action)
            last.append(latest)
            payoffs.append([play.chance * reward for reward in play.returns])
        self.layout = np.array(list(rows.values()), np.int64).reshape(-1, 4)
        self.last = np.array(last, np.int64)
        self.payoffs = np.array(payoffs, np.float64)
