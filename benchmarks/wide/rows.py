"""What every part shares: which rows are asked for, and how their repeated timings are shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from math import inf
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.shared.timing import Repeated, Work, show


class Request(NamedTuple):
    words: Sequence[str]
    repeats: int
    scratch: Path

    def wants(self, *names: str) -> bool:
        return all(word in " ".join(names) for word in self.words)


class Peer(NamedTuple):
    name: str
    work: Work
    unequal: str = ""
    """How its work differs from ours."""


@dataclass
class Timings:
    """One piece of work at one size, with an entry in each list for each repeat."""

    ours: list[float] = field(default_factory=list)
    ratios: list[float] = field(default_factory=list)
    """Our speed over the peer's, which was timed straight after."""
    peer: Peer | None = None


class Row(NamedTuple):
    names: Mapping[str, str]
    small: Timings
    large: Timings


def if_installed(module: str, peer: Peer) -> Peer:
    """For a peer that `make benchmarks` cannot install. If it is missing, the row says so."""
    return peer if find_spec(module) else Peer(peer.name, iter(()), "It is not installed.")


def show_rows(title: str, rows: Sequence[Row], unit: str, *, is_rate: bool = False) -> None:
    """Prints the rows with a peer, by their worst ratio, and then the others, by their slowdown."""

    def slowdown(row: Row) -> float | None:
        if row.small.ours and row.large.ours:
            return (median(row.large.ours) / median(row.small.ours)) ** (-1 if is_rate else 1)
        return None

    def figures(row: Row) -> dict[str, object]:
        return {**row.names, unit: Repeated(row.small.ours), "Large": Repeated(row.large.ours)}

    def worst_ratio(row: Row) -> float:
        return min(median(each.ratios or [inf]) for each in (row.small, row.large))

    beside, alone = [], []
    for row in sorted(rows, key=lambda row: (worst_ratio(row), -(slowdown(row) or 0))):
        peers = [each.peer for each in (row.small, row.large) if each.peer]
        note = " ".join(dict.fromkeys(peer.unequal for peer in peers))
        if peers:
            names = " / ".join(dict.fromkeys(peer.name for peer in peers))
            ratios = {
                "Ratio": Repeated(row.small.ratios),
                "Ratio, large": Repeated(row.large.ratios),
            }
            beside.append(figures(row) | {"Peer": names, **ratios, "Unequal work": note})
        else:
            alone.append(figures(row) | {"Slowdown": slowdown(row)})
    show(f"{title} beside a peer, worst first", beside)
    show(f"{title} with no peer, the greatest slowdown first", alone)
