"""A game in sequence form (Koller, Megiddo and von Stengel 1996), as flat arrays."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

import arena
from arena_plugins.game_tree import TerminalHistory


class SequenceForm:
    """The arrays that CFR needs, built from a game's terminal histories.

    With perfect recall, a seat's sequence of moves is identified by its last one, so a sequence is
    one action at one information set. Sequence 0 is the empty sequence, for every seat.

    `information_sets` maps (seat, information set's key) to the set's first sequence and its legal
    actions. The sequences of one set are numbered consecutively.

    `layout` has shape [information set, 4]. A row holds the seat, the seat's sequence that leads to
    the set, the set's first sequence, and one past its last. A set comes after its parent.

    `last_sequences` has shape [terminal history, seat], and holds each seat's last sequence.

    `payoffs` has shape [terminal history, seat], and holds each seat's return multiplied by the
    probability of the history's chance events.
    """

    def __init__(self, histories: Iterable[TerminalHistory]) -> None:
        self.information_sets: dict[tuple[int, Hashable], tuple[int, Sequence[int]]] = {}
        self.sequences = 1
        rows: dict[int, tuple[int, int, int, int]] = {}
        last_sequences, payoffs = [], []
        for history in histories:
            latest = [0] * len(history.returns)
            for seat, key, legal, action in history.decisions:
                first, known_legal = self.information_sets.setdefault(
                    (seat, key), (self.sequences, legal)
                )
                if first == self.sequences:
                    self.sequences += len(legal)
                    rows[first] = (seat, latest[seat], first, self.sequences)
                elif rows[first][1] != latest[seat] or known_legal != legal:
                    raise arena.UsageError(
                        "it needs perfect recall, but this game's observations forget earlier moves"
                    )
                latest[seat] = first + legal.index(action)
            last_sequences.append(latest)
            payoffs.append([history.probability * reward for reward in history.returns])
        self.layout = np.array(list(rows.values()), np.int64).reshape(-1, 4)
        self.last_sequences = np.array(last_sequences, np.int64)
        self.payoffs = np.array(payoffs, np.float64)
