"""The interquartile mean, median and mean of scores on several games, with their intervals.

They follow Agarwal et al. (2021), "Deep reinforcement learning at the edge of the statistical
precipice", and its library rliable: a percentile bootstrap, stratified by game.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Final

import numpy as np

from arena.display.tables import Column
from arena.standings.leaderboards.columns import interval_column
from arena.standings.ratings.arrays import Floats
from arena.standings.ratings.normal import Z95, student_95
from arena.standings.samples import MIN_EQUAL_SEEDS, round_off

FIGURES: Final = {"iqm": "Interquartile mean", "median": "Median", "mean": "Mean"}

_RESAMPLES: Final = 2000
_VALUES_AT_ONCE: Final = 2_000_000
_MIN_SAMPLES: Final = 2


def aggregate(
    scores: Sequence[Floats],
    repeats: float = 1.0,
    strata: Sequence[Hashable] | None = None,
    resamples: int = _RESAMPLES,
) -> dict[str, Any]:
    """Each of `FIGURES`, with its 95% interval as `NAME_interval`, if there is enough evidence.

    `scores` has an array for each game, with a value for each seed or training run. `repeats` says
    how many times over the distinct games were played. Games with equal `strata` have the same
    seeds or runs, in the same order, and are resampled together. By default each is apart.
    `NAME_bootstrap_interval` is the plain percentile interval, before it is widened.
    """
    estimates = _figures([game[None] for game in scores])
    figures: dict[str, Any] = dict(zip(FIGURES, estimates[:, 0].tolist(), strict=True))
    fewest = min(map(len, scores))
    if (samples := int(round(fewest / repeats, 6))) < _MIN_SAMPLES:
        return figures
    together: dict[Hashable, list[Floats]] = {}
    for stratum, game in zip(strata or range(len(scores)), scores, strict=True):
        together.setdefault(stratum, []).append(game)
    blocks = [np.array(games) for games in together.values()]
    ends = np.percentile(_resampled(blocks, resamples), [2.5, 97.5], axis=1).T
    # With few samples a percentile interval is too narrow, by the factor that separates it from
    # Student's interval for a mean (Hesterberg 2015, "What teachers should know about the
    # bootstrap"). The median rests on one or two games, and the means on many.
    of_means = int((samples - 1) * _effective_count(blocks))
    freedom = np.array([[samples - 1 if name == "median" else of_means] for name in FIGURES])
    widening = np.sqrt(fewest / (samples - 1)) * student_95(freedom) / Z95
    widened = (estimates + widening * (ends - estimates)).tolist()
    for name, (low, high), plain in zip(FIGURES, widened, ends.tolist(), strict=True):
        if high - low > 1e-12 * max(1, abs(high)) or samples >= MIN_EQUAL_SEEDS:
            figures[f"{name}_interval"] = (low, high)
            figures[f"{name}_bootstrap_interval"] = tuple(plain)
    return figures


def merit(figures: Mapping[str, Any]) -> tuple[float, ...]:
    """What orders aggregates. The interquartile mean ignores the extremes, so the mean is next."""
    return tuple(round_off(np.array([figures["iqm"], figures["mean"]])))


def figure_columns(number_format: str, names: Sequence[str] = tuple(FIGURES)) -> list[Column]:
    """A column for each of these figures, followed by one for its interval."""
    columns = []
    for name in names:
        columns.append(Column(FIGURES[name], name, number_format))
        columns.append(interval_column(name, number_format))
    return columns


def _resampled(blocks: Sequence[Floats], resamples: int) -> Floats:
    """The figures of each resample. A block has shape (games, samples), and is one stratum.

    The seed is fixed, so the same results always give the same table.
    """
    rng = np.random.default_rng(0)
    at_once = max(1, min(resamples, _VALUES_AT_ONCE // sum(block.size for block in blocks)))
    found = []
    for _ in range(resamples // at_once):
        games: list[Floats] = []
        for block in blocks:
            drawn = rng.integers(block.shape[1], size=(at_once, block.shape[1]))
            games += (game[drawn] for game in block)
        found.append(_figures(games))
    return np.hstack(found)


def _effective_count(blocks: Sequence[Floats]) -> float:
    """How many strata contribute to the variance, by the Welch-Satterthwaite equation."""
    variances = np.array([block.sum(axis=0).var() / block.shape[1] for block in blocks])
    return max(1.0, variances.sum() ** 2 / (variances**2).sum()) if variances.any() else 1.0


def _figures(games: Sequence[Floats]) -> Floats:
    """`FIGURES` for each resample, with shape (3, resamples).

    `games` has an array of shape (resamples, samples) for each game.
    """
    means = np.array([game.mean(axis=1) for game in games])
    return np.array([_interquartile_mean(games), np.median(means, axis=0), means.mean(axis=0)])


def _interquartile_mean(games: Sequence[Floats]) -> Floats:
    """The mean of the middle half of all scores, where each game has the same total weight."""
    pooled, sizes = np.hstack(games), np.array([game.shape[1] for game in games])
    count = pooled.shape[1]
    if (sizes == sizes[0]).all():  # A plain sort is several times faster.
        return np.asarray(np.sort(pooled, axis=1)[:, count // 4 : count - count // 4].mean(axis=1))
    order, cut = pooled.argsort(axis=1), count // 4 / count
    below = np.repeat(1 / sizes / len(sizes), sizes)[order].cumsum(axis=1).clip(cut, 1 - cut)
    weights = np.diff(below, axis=1, prepend=cut) / (1 - 2 * cut)
    return np.asarray((weights * np.take_along_axis(pooled, order, axis=1)).sum(axis=1))
