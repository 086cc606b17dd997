"""Reads the games in a CSV file. Each distinct cell is read once, and the rows as arrays."""

from __future__ import annotations

import csv
import io
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from typing import Final, NamedTuple

import numpy as np

from arena.errors import UsageError
from arena.matches.shared_state import MAX_PLAYERS
from arena.standings.ratings.arrays import Floats, Hashes, Ints, Mask, first_occurrences, hash_rows
from arena.tournaments.importing import notation
from arena.tournaments.importing.games import (
    MAX_NAME,
    NAME_TOO_LONG,
    Games,
    Problems,
    check_count,
    clean_name,
)
from arena.tournaments.importing.headings import TableLayout, find_layout, plain

_ROWS_IN_A_BATCH: Final = 2000


def read_table(
    file: str, source: str, data: bytes, encoding: str | None, problems: Problems
) -> Games:
    """The games in a table. `file` is its name in messages, and `source` its full path."""
    try:
        text = data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{file}, line {line}: this is not {encoding or 'UTF-8'} text. Save it as 'CSV UTF-8', "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    check_count(max(text.count("\n"), text.count("\r")) - 1)
    layout = find_layout(file, text)
    rows = _Rows(file, text, layout, problems)
    return _two_to_a_row(rows, source) if layout.match is None else _one_to_a_row(rows, source)


class _Column(NamedTuple):
    distinct: list[str]
    rows: Ints
    """For each row, an index into `distinct`."""

    def cell(self, row: int) -> str:
        return self.distinct[int(self.rows[row])]


class _Rows:
    """The cells of a table that matter, and which of its rows are still good."""

    def __init__(self, file: str, text: str, layout: TableLayout, problems: Problems) -> None:
        self.layout, self._file, self._problems = layout, file, problems
        self._lines, self.occasions, self.columns = _read_cells(file, text, layout, problems)
        self.good = np.ones(len(self._lines), bool)
        first = self.columns[layout.players[0]]
        is_heading = [plain(cell) == layout.headings[layout.players[0]] for cell in first.distinct]
        # Files that were joined repeat the headings.
        for row in np.flatnonzero(np.array(is_heading, bool)[first.rows]).tolist():
            cells = ((at, column.cell(row)) for at, column in self.columns.items())
            self.good[row] = any(plain(cell) != layout.headings[at] for at, cell in cells)
        self.names: list[str] = []
        self.name_numbers: dict[str, int] = {}
        """By each name in lower case."""

    def players(self, column: int) -> Ints:
        """For each row, the number of the name in a column."""
        cells = self.columns[column]
        numbers = []
        for name in map(clean_name, cells.distinct):
            numbers.append(self.name_numbers.setdefault(name.casefold(), len(self.names)))
            if numbers[-1] == len(self.names):
                self.names.append(name)
        return np.array(numbers, np.int64)[cells.rows]

    def check_names(self, players: Ints) -> None:
        lengths = np.array(list(map(len, self.names)), np.int64)[players]
        self.refuse(lengths == 0, lambda _: "a player has no name")
        self.refuse(lengths > MAX_NAME, lambda _: NAME_TOO_LONG)

    def numbers(self, column: int) -> Floats:
        """For each row, the number in a column, or else `NO_RESULT`. Refuses any other row."""
        cells, delimiter = self.columns[column], self.layout.delimiter
        read = [notation.number(notation.normalised(cell), delimiter) for cell in cells.distinct]
        values = np.array(read, np.float64)[cells.rows]
        why = "the score {!r:.40} is not a plain number, such as 1234.5"
        self.refuse(np.isnan(values), lambda row: why.format(cells.cell(row)))
        return values

    def refuse(self, rows: Mask, why: Callable[[int], str]) -> None:
        for row in np.flatnonzero(rows & self.good).tolist():
            self._problems.bad(self._file, self._lines[row], why(row))
        self.good &= ~rows

    def leave_out(self, rows: Mask, why: str, games: int | None = None) -> None:
        if len(found := np.flatnonzero(rows & self.good)):
            self._problems.leave_out(self._file, self._lines[found[0]], why, games or len(found))
        self.good &= ~rows


def _read_cells(
    file: str, text: str, layout: TableLayout, problems: Problems
) -> tuple[Sequence[int], Hashes, dict[int, _Column]]:
    """Each row's line, a checksum of its other cells, and the columns that the layout uses."""
    width, lines, checksums = len(layout.headings), array("q"), array("Q")
    numbered = {column: defaultdict[str, int](count().__next__) for column in layout.used}
    numbers = {column: array("q") for column in layout.used}
    for starts, cells in _batches(file, text, layout, problems):
        lines.extend(starts)
        for column in layout.used:
            numbers[column].extend(map(numbered[column].__getitem__, cells[column::width]))
        others = [cells[column::width] for column in range(width) if column not in numbers]
        rest = map("".join, zip(*others, strict=True)) if others else [""] * len(starts)
        checksums.extend(map(zlib.crc32, map(str.encode, rest)))
    columns = {at: _Column(list(numbered[at]), np.array(numbers[at], np.int64)) for at in numbers}
    return lines, np.array(checksums, np.uint64), columns


def _batches(
    file: str, text: str, layout: TableLayout, problems: Problems
) -> Iterator[tuple[list[int], list[str]]]:
    """Some rows at a time: the line on which each starts, and all their cells in one list."""
    lines = io.StringIO(text, newline="")
    for _ in range(layout.line):
        lines.readline()
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    width, first, offset = len(layout.headings), layout.players[0], layout.line + 1
    following, finished = offset, None
    while following != finished:
        finished, starts, batch = following, [], []
        try:
            for cells in islice(reader, _ROWS_IN_A_BATCH):
                line, following = following, offset + reader.line_num
                if len(cells) != width or not cells[first] or "#" in cells[0]:
                    if _is_no_game(cells):
                        continue
                    if len(cells) <= max(layout.used) or "".join(cells[width:]).strip():
                        problems.bad(file, line, f"it has {len(cells)} cells, and not {width}")
                        continue
                    cells = (cells + [""] * width)[:width]
                starts.append(line)
                batch += cells
        except csv.Error as error:
            raise UsageError(
                f"{file}, line {following}: a quote is out of place ({error})"
            ) from None
        yield starts, batch


def _is_no_game(cells: Sequence[str]) -> bool:
    """Whether a row is blank, or a comment. `#1` may be a name."""
    if not "".join(cells).strip().strip("\x1a"):
        return True
    return cells[0].startswith("# ") or (cells[0].startswith("#") and not "".join(cells[1:]))


def _two_to_a_row(rows: _Rows, source: str) -> Games:
    """Reads a table in which each row is a game."""
    layout = rows.layout
    players = np.column_stack([rows.players(column) for column in layout.players])
    rows.leave_out((players == rows.name_numbers.get("bye", -1)).any(axis=1), "no opponent")
    summaries = np.full(len(players), "", object)
    if len(layout.results) == 2:
        first, second = map(rows.numbers, layout.results)
        is_known = np.isfinite(first) & np.isfinite(second)
        signs = np.where(is_known, 1.0 * (first > second) - (first < second), notation.NO_RESULT)
        summaries = _cells(rows, layout.results[0]) + "-" + _cells(rows, layout.results[1])
    elif layout.results:
        signs, summaries = _signs(rows, players), _cells(rows, layout.results[0])
    else:
        signs = np.ones(len(players))
    rows.leave_out(np.isinf(signs), "no result")
    for column in players.T:
        rows.check_names(column)
    good = rows.good
    return Games(
        source,
        rows.names,
        np.full(np.count_nonzero(good), 2),
        players[good].ravel(),
        np.column_stack([signs[good], 0.0 - signs[good]]).ravel(),
        summaries[good].tolist(),
        rows.occasions[good],
    )


def _cells(rows: _Rows, column: int) -> np.typing.NDArray[np.object_]:
    cells = rows.columns[column]
    return np.array([clean_name(cell)[:MAX_NAME] for cell in cells.distinct], object)[cells.rows]


def _signs(rows: _Rows, players: Ints) -> Floats:
    """For each row, 1 if its first player won, -1 if it lost, 0 for a draw, or `NO_RESULT`."""
    cells = rows.columns[rows.layout.results[0]]
    words = list(map(notation.normalised, cells.distinct))
    reader = notation.ResultReader(rows.layout, set(words))
    signs = np.array(list(map(reader.sign, words)), np.float64)[cells.rows]

    names = [clean_name(cell).casefold() for cell in cells.distinct]
    named = [rows.name_numbers.get(name, -1) if name else -1 for name in names]
    won = players == np.array(named, np.int64)[cells.rows, None]
    by_name = won.any(axis=1)
    # Players may be numbered. Then a result of 1 is a name only if every such result can be one.
    is_number = np.array([word.isdecimal() for word in words], bool)[cells.rows]
    if rows.layout.result_heading != "winner" and not by_name[is_number & rows.good].all():
        by_name &= ~is_number
    signs = np.where(by_name, np.where(won[:, 0], 1.0, -1.0), signs)
    rows.refuse(np.isnan(signs), lambda row: reader.why_unreadable(cells.cell(row)))
    return signs


def _one_to_a_row(rows: _Rows, source: str) -> Games:
    """Reads a table in which each row is one player's score in a match."""
    layout = rows.layout
    assert layout.match is not None
    players, keys = rows.players(layout.players[0]), rows.columns[layout.match]
    numbered = defaultdict[str, int](count().__next__)
    match = np.array([numbered[key.strip()] for key in keys.distinct], np.int64)[keys.rows]
    read = rows.good.copy()

    def whole_matches(marked: Mask) -> Mask:
        return np.asarray(np.bincount(match[marked], minlength=len(numbered))[match] > 0)

    rows.refuse(match == numbered.get("", -1), lambda _: "it names no match")
    rows.check_names(players)
    scores = rows.numbers(layout.results[0])
    sizes = np.bincount(match[read], minlength=len(numbered))[match]
    rows.refuse(sizes > MAX_PLAYERS, lambda _: f"its match has more than {MAX_PLAYERS} players")
    rows.refuse(
        ~first_occurrences(hash_rows(match, players)) & (sizes > 2),
        lambda row: f"{rows.names[players[row]]} is in match {keys.cell(row):.40} twice",
    )
    if sizes[read].max(initial=0) > 1:
        rows.refuse(sizes == 1, lambda row: f"match {keys.cell(row):.40} has no other player")
    rows.good &= ~whole_matches(read & ~rows.good)
    unscored = np.isinf(scores) & rows.good
    rows.leave_out(whole_matches(unscored), "no result", len(np.unique(match[unscored])))

    order = np.flatnonzero(rows.good)
    order = order[np.argsort(match[order], kind="stable")]
    _, starts, sizes = np.unique(match[order], return_index=True, return_counts=True)
    of_key = np.array([zlib.crc32(key.encode()) for key in numbered], np.uint64)
    return Games(
        source,
        rows.names,
        sizes,
        players[order],
        0.0 - scores[order] if layout.is_ranks else scores[order],
        [""] * len(sizes),
        hash_rows(of_key[match[order][starts]], rows.occasions[order][starts]),
    )
