"""Normal, gamma and weighted draws for kernels, to which a NumPy Generator is slow to pass."""

import math
from typing import Final

import numpy as np
from numpy.typing import NDArray

from arena_plugins.jit import Random, as_int, inlined, inner, kernel, random_bits, random_fraction

LAYERS: Final = 256
TAIL: Final = 3.6541528853610088
LAYER_AREA: Final = 0.00492867323399


def _layer_widths() -> NDArray[np.float64]:
    """Half-widths of the equal-area layers that cover exp(-x^2 / 2), from the bottom up."""
    widths = [LAYER_AREA * math.exp(TAIL**2 / 2), TAIL]
    while len(widths) < LAYERS:
        top = LAYER_AREA / widths[-1] + math.exp(-(widths[-1] ** 2) / 2)
        widths.append(math.sqrt(-2 * math.log(top)))
    return np.array([*widths, 0.0])


WIDTHS: Final = _layer_widths()
HEIGHTS: Final = np.exp(-(WIDTHS**2) / 2)


@inlined
def normal(random: Random) -> float:
    """A standard normal draw, by the ziggurat (Marsaglia and Tsang 2000)."""
    while True:
        bits = as_int(random_bits(random))
        layer = bits & (LAYERS - 1)
        x: float = (bits >> 11) * 2.0**-52 * WIDTHS[layer]
        if abs(x) < WIDTHS[layer + 1]:
            return x
        if layer == 0:
            return math.copysign(_beyond_tail(random), x)
        height = HEIGHTS[layer] + random_fraction(random) * (HEIGHTS[layer + 1] - HEIGHTS[layer])
        if height < math.exp(-x * x / 2):
            return x


@inner
def _beyond_tail(random: Random) -> float:
    while True:
        excess = -math.log1p(-random_fraction(random)) / TAIL
        if -2 * math.log1p(-random_fraction(random)) > excess * excess:
            return TAIL + excess


@inlined
def gamma(shape: float, random: Random) -> float:
    """A gamma draw for a shape of 1 or more (Marsaglia and Tsang 2000, in their letters)."""
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x, u = normal(random), random_fraction(random)
        t = c * x
        v = (1 + t) * (1 + t) * (1 + t)
        # The log of the chance to accept is 3d (ln(1 + t) - t + t^2/2 - t^3/3). Taylor's bound on
        # it spares the logarithms more often than the paper's squeeze does.
        if (1 - u) * min(1.0, 1 + t) > 0.75 * d * (t * t) * (t * t):
            return d * v
        if v > 0 and math.log(u) < x * x / 2 + d * (1 - v + math.log(v)):
            return d * v


@kernel
def weighted_choice(weights: NDArray[np.float64], luck: float) -> int:
    """The index that a uniform `luck` picks, by positive weight; with none, all are alike."""
    total = 0.0
    for weight in weights:
        total += max(weight, 0.0)
    chosen, left = int(luck * len(weights)), luck * total
    for index, weight in enumerate(weights):
        if weight > 0:
            chosen, left = index, left - weight
            if left < 0:
                break
    return chosen
