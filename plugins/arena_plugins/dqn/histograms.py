"""Values as histograms, for a distributional head (HL-Gauss: Farebrother et al. 2024).

The bins are evenly spaced in sign(v) * (sqrt(|v| + 1) - 1), so they are finest near zero.
"""

from typing import Final

import torch
from torch import Tensor

BINS: Final = 41
_WIDTH: Final = 0.3
_SIGMA: Final = 0.75 * _WIDTH
_CENTRES: Final = (torch.arange(BINS) - BINS // 2) * _WIDTH
_LIMIT: Final = BINS // 2 * _WIDTH


def encode(values: Tensor) -> Tensor:
    """Spreads each value over the bins as a narrow Gaussian. The result is (..., `BINS`)."""
    squashed = (values.sign() * ((values.abs() + 1).sqrt() - 1)).clamp(-_LIMIT, _LIMIT)
    distances = (_CENTRES.to(values.device) - squashed[..., None]) / _SIGMA
    return (-0.5 * distances.square()).clamp(min=-30).softmax(-1)


def decode(logits: Tensor) -> Tensor:
    """Returns the value that each histogram stands for, from logits shaped (..., `BINS`)."""
    squashed = logits.softmax(-1) @ _CENTRES.to(logits.device)
    return squashed * (squashed.abs() + 2)
