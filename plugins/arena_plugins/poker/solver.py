"""CFR (Zinkevich et al. 2007) and CFR+ (Tammelin 2014), with the seats updated in turn.

In sequence form, one seat's update is three passes over flat arrays, with no recursion. The first
adds up the terminal values, the second backs them up and updates the regrets, and the third sets
the new policy. `SequenceForm` describes `layout`, `last_sequences` and `payoffs`. The other arrays
have shape [sequence]:

regret        the cumulative counterfactual regret
strategy_sum  the weighted sum of `reach` over the iterations, which gives the average strategy
policy        the probability of the sequence's last action at its information set
reach         the product of the seat's own probabilities along the sequence
value         the counterfactual value, while an update is in progress
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena_plugins.jit import inner, kernel
from arena_plugins.poker.sequence_form import SequenceForm

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]


def solve(form: SequenceForm, iterations: int, *, plus: bool) -> Floats:
    """Returns the average strategy, as each action's probability. Shape: [sequence]."""
    regret, strategy_sum, policy, reach, value = np.zeros((5, form.sequences))
    _iterate(
        form.layout,
        form.last_sequences,
        form.payoffs,
        iterations,
        plus,
        regret,
        strategy_sum,
        policy,
        reach,
        value,
    )
    return policy


@kernel
def _iterate(
    layout: Ints,
    last_sequences: Ints,
    payoffs: Floats,
    iterations: int,
    plus: bool,
    regret: Floats,
    strategy_sum: Floats,
    policy: Floats,
    reach: Floats,
    value: Floats,
) -> None:
    """Runs the iterations, and leaves the average strategy in `policy`."""
    seats = last_sequences.shape[1]
    reach[0] = 1.0
    for seat in range(seats):
        _regret_matching(layout, seat, regret, policy, reach)
    for iteration in range(1, iterations + 1):
        for seat in range(seats):
            _add_terminal_values(last_sequences, payoffs, seat, reach, value)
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
                    # CFR+ keeps regrets from going below zero, and gives iteration t the weight t.
                    if plus:
                        regret[sequence] = max(regret[sequence], 0.0)
                    strategy_sum[sequence] += reach[sequence] * (iteration if plus else 1)
            _regret_matching(layout, seat, regret, policy, reach)
    for seat in range(seats):
        _regret_matching(layout, seat, strategy_sum, policy, reach)


@inner
def _regret_matching(
    layout: Ints, seat: int, weight: Floats, policy: Floats, reach: Floats
) -> None:
    """Makes a seat's policy proportional to the positive weights, and updates its `reach`.

    Where an information set has no positive weight, the policy is uniform.
    """
    for index in range(len(layout)):
        if layout[index, 0] != seat:
            continue
        first, end = layout[index, 2], layout[index, 3]
        positive_sum = 0.0
        for sequence in range(first, end):
            positive_sum += max(weight[sequence], 0.0)
        for sequence in range(first, end):
            probability = (
                max(weight[sequence], 0.0) / positive_sum if positive_sum > 0 else 1 / (end - first)
            )
            policy[sequence] = probability
            reach[sequence] = probability * reach[layout[index, 1]]


@inner
def _add_terminal_values(
    last_sequences: Ints, payoffs: Floats, seat: int, reach: Floats, value: Floats
) -> None:
    """Adds each terminal payoff, times the other seats' reach, to the seat's last sequence."""
    for history in range(len(last_sequences)):
        payoff = payoffs[history, seat]
        for other in range(last_sequences.shape[1]):
            if other != seat:
                payoff *= reach[last_sequences[history, other]]
        value[last_sequences[history, seat]] += payoff
