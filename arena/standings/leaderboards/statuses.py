"""Makes standings into a marks sheet, which has a row and a status for everyone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from arena.display.tables import Column, Row, Table
from arena.entrants.entry import STATUSES, Entry


def with_statuses(
    rows: Sequence[Row], entries: Sequence[Entry], did_not_play: Sequence[Entry]
) -> list[dict[str, Any]]:
    """Adds `status` to each row, and a row with no figures for each who did not play.

    If the roster has ids, rows get `id`. If anyone did not play, rows get `detail` for the cause.
    """
    sheet: list[dict[str, Any]] = [
        {**row, "status": STATUSES[None] if row["matches"] else "not played yet"} for row in rows
    ]
    blank = {key: row[key] if key == "game" else None for row in rows[:1] for key in row}
    sheet += [blank | {"agent": entry.label, "status": entry.status} for entry in did_not_play]
    ids = {entry.label: entry.roster_id for entry in entries if entry.roster_id}
    details = {entry.label: entry.detail or None for entry in did_not_play}
    for key, values in (("id", ids), ("detail", details)):
        if values:
            sheet = [row | {key: values.get(row["agent"])} for row in sheet]
    return sheet


def tables_with_statuses(
    standings: Table, entries: Sequence[Entry], did_not_play: Sequence[Entry]
) -> list[Table]:
    """The standings, then a table of any who did not play. As CSV, the two are one sheet."""
    rows, played = with_statuses(standings.rows, entries, did_not_play), len(standings.rows)
    tables = [replace(standings, rows=rows[:played])]
    if did_not_play:
        columns = [Column("Agent", "agent"), Column("Status", "status")]
        # A key with no value would add an empty column `forfeits` beside `forfeits_crash` in CSV.
        absent = [{k: v for k, v in row.items() if v is not None} for row in rows[played:]]
        tables.append(Table(columns, absent, "Did not play"))
    return tables
