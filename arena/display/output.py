"""Prints tables for a terminal, or as JSON, CSV, Markdown or LaTeX."""

from __future__ import annotations

import csv
import json
import sys
from collections.abc import Sequence
from typing import Any, TextIO

from arena.display.escaping import printable
from arena.display.tables import Row, Table, Tabulated, flattened, markdown


def print_result(result: Tabulated, table_format: str) -> None:
    """Prints a result as a table, JSON, CSV, Markdown or LaTeX."""
    print_tables(result.tables(), table_format, result.to_json())


def print_table(table: Table, table_format: str = "table", file: TextIO | None = None) -> None:
    """Prints one table in the given format, by default to standard output."""
    print_tables([table], table_format, list(table.rows), file)


def print_tables(
    tables: Sequence[Table], table_format: str, document: Any, file: TextIO | None = None
) -> None:
    """Prints several tables. The JSON format prints `document` instead of them."""
    file = file or sys.stdout
    if table_format == "json":
        print(json.dumps(document, indent=2, allow_nan=False), file=file)
    elif table_format == "csv":
        _write_csv([row for table in tables for row in table.rows], file)
        for note in (note for table in tables for note in table.notes):
            print(printable(note), file=sys.stderr)
    elif table_format == "markdown":
        print("\n\n".join(map(markdown, tables)), file=file)
    elif table_format == "latex":
        from arena.display.latex import latex

        print("\n\n".join(map(latex, tables)), file=file)
    else:
        from arena.display.terminal import show_tables

        show_tables(tables, file)


def _write_csv(rows: Sequence[Row], file: TextIO) -> None:
    flat = [flattened(row) for row in rows]
    keys = list(dict.fromkeys(key for row in flat for key in row))
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_escape_formula, keys))
    writer.writerows([_escape_formula(row.get(key)) for key in keys] for row in flat)


def _escape_formula(value: Any) -> Any:
    """Keeps a spreadsheet from taking text for a formula."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{printable(value)}"
    return printable(value)
