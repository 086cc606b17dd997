"""Reads a payoff table from a CSV file, or from a file in Gambit's strategic form (`.nfg`)."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final, TypeAlias

import arena
from arena_plugins.matrix.payoffs import MAX_ACTIONS, TOO_MANY_ACTIONS

MAX_MEGABYTES: Final = 32
_MAX_CSV_SIDE: Final = MAX_ACTIONS + 1
"""The rows or columns of the largest table, with their names."""
_MAX_NFG_TOKENS: Final = 6_100_000
"""Enough for the largest table with an outcome for each cell, which takes six."""
_MAX_NFG_DEPTH: Final = 8

Table: TypeAlias = tuple[Sequence[Sequence[Any]], Sequence[str]]
"""The rows of cells, and the actions' names if both seats have the same ones."""

_NFG_TOKEN: Final = re.compile(r'"(?:\\.|[^"\\])*+"?|[{}]|[^\s{},"]+', re.DOTALL)


def read_payoffs(path: Path) -> Table:
    """Reads a file, or raises `UsageError` with what is wrong in it."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_MEGABYTES * 10**6 + 1)
        if len(text) > MAX_MEGABYTES * 10**6:
            raise ValueError(f"a file of payoffs may have at most {MAX_MEGABYTES} MB")
        return _read_nfg(text) if path.suffix.lower() == ".nfg" else _read_csv(text)
    except OSError as error:
        raise arena.UsageError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, csv.Error) as error:
        raise arena.UsageError(f"{path}: {error}") from None


def _read_csv(text: str) -> Table:
    """The first row and column may hold names. An empty corner says that both do."""
    lines = csv.reader(io.StringIO(text), skipinitialspace=True)
    rows: list[list[str]] = []
    for line in (line for line in lines if "".join(line).strip()):
        if len(rows) == _MAX_CSV_SIDE or "".join(line[_MAX_CSV_SIDE:]).strip():
            raise ValueError(TOO_MANY_ACTIONS)
        rows.append([cell.strip() for cell in line[:_MAX_CSV_SIDE]])
    if not rows:
        raise ValueError("it is empty")
    width = max(place for row in rows for place, cell in enumerate(row, 1) if cell)
    rows = [row[:width] for row in rows]  # Spreadsheets save empty columns too.
    has_corner = not rows[0][0]
    row_names: list[str] = []
    column_names = rows.pop(0) if len(rows) > 1 and (has_corner or _are_names(rows[0])) else []
    if has_corner or (len(rows[0]) > 1 and _are_names([row[0] for row in rows])):
        row_names, rows = [row[0] for row in rows], [row[1:] for row in rows]
        column_names = column_names[-len(rows[0]) :]
    cells = [[_cell(text) for text in row] for row in rows]
    return cells, _shared_names(row_names or column_names, column_names or row_names)


def _are_names(texts: Sequence[str]) -> bool:
    """Whether each has a letter. A mistyped number must be reported, and not taken for a name."""
    return not any(re.fullmatch(r"[\W\d_]*|[-+(\[]*[\d.]+[eE][-+]?\d.*", text) for text in texts)


def _cell(text: str) -> float | tuple[float, float]:
    is_bracketed = text[:1] + text[-1:] in ("()", "[]")
    first, comma, second = (text[1:-1] if is_bracketed else text).partition(",")
    try:
        return (_number(first), _number(second)) if comma else _number(first)
    except ValueError:
        raise ValueError(
            f"{text!r:.40} is not a payoff. Commas separate cells, and each is a number or a pair"
            ' in quotes, such as "3,0"'
        ) from None


def _number(text: str) -> float:
    """Reads a decimal or a fraction."""
    numerator, slash, denominator = text.partition("/")
    try:
        return float(numerator) / float(denominator) if slash else float(text)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"{text!r:.40} is not a number") from None


def _read_nfg(text: str) -> Table:
    match _nested(text):
        case [str(magic), "1", str(), str(), list(players), list(strategies), *body] if (
            magic.upper() == "NFG"
        ):
            pass
        case _:
            raise ValueError('it does not start as a Gambit file does: NFG 1 R "title" {...} {...}')
    if len(players) != 2 or len(strategies) != 2:
        raise ValueError(f"matrix is for 2 players, and this game has {len(players)}")
    # Each player has a list of strategies' names, or only their number.
    height, width = (len(each) if isinstance(each, list) else int(each) for each in strategies)
    pairs = _nfg_pairs([item for item in body if not _is_quoted(item)])
    if min(height, width) < 1 or len(pairs) != height * width:
        raise ValueError(f"it has {len(pairs):,} pairs of payoffs for {height} by {width} cells")
    names = ([*map(_unquoted, each)] if isinstance(each, list) else [] for each in strategies)
    # The first player's strategy changes fastest.
    return [pairs[row::height] for row in range(height)], _shared_names(*names)


def _nfg_pairs(body: list[Any]) -> list[tuple[float, float]]:
    """The body lists every payoff, or else the outcomes and then each cell's outcome's number."""
    if not body or not isinstance(body[0], list):
        if len(body) % 2:
            raise ValueError("it has an odd number of payoffs")
        numbers = [_number(_word(item)) for item in body]
        return list(zip(numbers[::2], numbers[1::2], strict=True))
    outcomes = {"0": (0.0, 0.0)}
    for number, outcome in enumerate(body[0], 1):
        if not isinstance(outcome, list) or len(outcome) != 3:
            raise ValueError(f"outcome {number} needs a name and two payoffs")
        outcomes[str(number)] = _number(_word(outcome[1])), _number(_word(outcome[2]))
    try:
        return [outcomes[_word(item)] for item in body[1:]]
    except KeyError as error:
        raise ValueError(f"it has no outcome {error!s:.40}") from None


def _nested(text: str) -> list[Any]:
    """The file's words, with a list for each pair of braces."""
    open_lists: list[list[Any]] = [[]]
    for count, found in enumerate(_NFG_TOKEN.finditer(text)):
        if count == _MAX_NFG_TOKENS:
            raise ValueError(f"it has more than {_MAX_NFG_TOKENS:,} words and braces")
        if (token := found[0]) == "{":
            if len(open_lists) > _MAX_NFG_DEPTH:
                raise ValueError(f"braces may be nested at most {_MAX_NFG_DEPTH} deep")
            open_lists.append([])
        elif token == "}" and len(open_lists) > 1:
            open_lists[-2].append(open_lists.pop())
        else:
            open_lists[-1].append(token)
    if len(open_lists) > 1:
        raise ValueError("a brace is never closed")
    return open_lists[0]


def _word(item: Any) -> str:
    if not isinstance(item, str):
        raise ValueError("it has braces where a number or a name should be")
    return item


def _is_quoted(item: Any) -> bool:
    return isinstance(item, str) and item.startswith('"')


def _unquoted(item: Any) -> str:
    return _word(item).removeprefix('"').removesuffix('"').replace('\\"', '"')


def _shared_names(rows: Sequence[str], columns: Sequence[str]) -> Sequence[str]:
    return rows if rows == columns and all(rows) else ()
