"""CFR (Zinkevich et al. 2007) and CFR+ (Tammelin 2014), with the seats updated in turn.

In sequence form an update is three flat passes, with no walk of the game's tree. The arrays
below are indexed by sequence.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena_plugins.jit import inner, kernel
from arena_plugins.poker.sequence_form import SequenceForm

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]


def solve(form: SequenceForm, iterations: int, *, plus: bool) -> Floats:
    """The average strategy: each sequence's probability at its information set."""
    regret, total, policy, reach, value = np.zeros((5, form.sequences))
    _iterate(
        form.layout, form.last, form.payoffs, iterations, plus, regret, total, policy, reach, value
    )
    return policy


@kernel
def _iterate(
    layout: Ints,
    last: Ints,
    payoffs: Floats,
    iterations: int,
    plus: bool,
    regret: Floats,
    total: Floats,
    policy: Floats,
    reach: Floats,
    value: Floats,
) -> None:
    seats = last.shape[1]
    reach[0] = 1.0
    for seat in range(seats):
        _match(layout, seat, regret, policy, reach)
    for iteration in range(1, iterations + 1):
        for seat in range(seats):
            _score_plays(last, payoffs, seat, reach, value)
            for index in range(len(layout) - 1, -1, -1):
                if layout[index, 0] != seat:
                    continue
                sequences = range(layout[index, 2], layout[index, 3])
                expected = 0.0
                for sequence in sequences:
                    expected += policy[sequence] * value[sequence]
                value[layout[index, 1]] += expected
                for sequence in sequences:
                    regret[sequence] += value[sequence] - expected
                    value[sequence] = 0.0
                    if plus:  # Regrets stop at zero, and later iterations weigh more.
                        regret[sequence] = max(regret[sequence], 0.0)
                    total[sequence] += reach[sequence] * (iteration if plus else 1)
            _match(layout, seat, regret, policy, reach)
    for seat in range(seats):
        _match(layout, seat, total, policy, reach)


@inner
def _match(layout: Ints, seat: int, weight: Floats, policy: Floats, reach: Floats) -> None:
    """Sets a seat's policy in proportion to the positive weights, and its reach to match."""
    for index in range(len(layout)):
        if layout[index, 0] != seat:
            continue
        first, end = layout[index, 2], layout[index, 3]
        whole = 0.0
        for sequence in range(first, end):
            whole += max(weight[sequence], 0.0)
        for sequence in range(first, end):
            share = max(weight[sequence], 0.0) / whole if whole > 0 else 1 / (end - first)
            policy[sequence] = share
            reach[sequence] = share * reach[layout[index, 1]]


@inner
def _score_plays(last: Ints, payoffs: Floats, seat: int, reach: Floats, value: Floats) -> None:
    """Credits each play to the seat's last sequence, weighted by how often the others allow it."""
    for play in range(len(last)):
        payoff = payoffs[play, seat]
        for other in range(last.shape[1]):
            if other != seat:
                payoff *= reach[last[play, other]]
        value[last[play, seat]] += payoff
