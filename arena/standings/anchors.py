"""Shifts ratings so that one entrant has a chosen value."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from arena.errors import UsageError
from arena.standings.table import Standings

AnchorLike: TypeAlias = str | Mapping[str, float]
"""`"gnugo=1800"` or `{"gnugo": 1800}`."""


class Anchor(NamedTuple):
    agent: str
    rating: float

    @classmethod
    def parse(cls, given: AnchorLike) -> Anchor:
        # A label may have equals signs of its own.
        pairs = [given.rpartition("=")[::2]] if isinstance(given, str) else list(given.items())
        try:
            [(agent, value)] = pairs
            rating = float(value)
        except ValueError:
            agent, rating = "", math.nan
        if not agent.strip() or not abs(rating) < 1e9:
            raise UsageError(f"an anchor is one NAME=VALUE, such as gnugo=1800, not {given!r:.80}")
        return cls(agent.strip(), rating)


def anchored(table: Standings, anchor: Anchor) -> Standings:
    """The standings with the anchor's group shifted, since other groups have no link to it."""
    place = table.place_of(anchor.agent)
    fixed = table.rows[place]
    if fixed.group is None:
        raise UsageError(f"{fixed.agent} has no rating to anchor, since it has no results")
    shift = anchor.rating - fixed.rating
    rows = [
        replace(row, rating=round(row.rating + shift, 6), mu=round(row.mu + shift, 6))
        if row.group == fixed.group
        else row
        for row in table.rows
    ]
    where = f" in group {fixed.group}" if table.has_several_groups else ""
    note = f"Ratings{where} are shifted so that {fixed.agent} has {anchor.rating:g}."
    if table.rating != "elo":
        note += " They are on TrueSkill's scale; --rating elo gives Elo's."
    return replace(table, rows=rows, notes=[*table.notes, note], anchor=place)
