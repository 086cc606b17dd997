"""Puts entrants in order, and gives them ranks where they can be compared."""

from collections import defaultdict
from collections.abc import Sequence


def rank_entrants(
    merits: Sequence[tuple[float, ...]],
    labels: Sequence[str],
    pools: Sequence[int] | None = None,
    contenders: int | None = None,
) -> list[tuple[int, int | None]]:
    """The index and the rank of each entrant, in the order of the table.

    A higher merit is better, and equal merits share a rank. Merits compare only within a pool, so
    each pool is ranked from 1, and the largest is listed first. Pool -1 holds the entrants with no
    result, which come last. By default all are in one pool. With `contenders`, only that many of
    the first entrants get a rank.
    """
    members: dict[int, list[int]] = defaultdict(list)
    opponents = []
    for entrant in sorted(range(len(labels)), key=labels.__getitem__):
        if contenders is None or entrant < contenders:
            members[pools[entrant] if pools else 0].append(entrant)
        else:
            opponents.append(entrant)
    without_result = members.pop(-1, [])
    ranked = [sorted(pool, key=merits.__getitem__, reverse=True) for pool in members.values()]
    ranked.sort(key=lambda pool: (len(pool), merits[pool[0]]), reverse=True)

    places: list[tuple[int, int | None]] = []
    for pool in ranked:
        ranks: dict[tuple[float, ...], int] = {}
        places += [(i, ranks.setdefault(merits[i], place)) for place, i in enumerate(pool, 1)]
    last = len(places) + 1 if len(ranked) <= 1 else None
    return [*places, *((i, last) for i in without_result), *((i, None) for i in opponents)]
