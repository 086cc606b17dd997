"""Tables of results, their Markdown form, and the escaping of text that users wrote."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal, TypeAlias, get_args

Format: TypeAlias = Literal["table", "json", "csv", "markdown"]
FORMATS: Final[tuple[Format, ...]] = get_args(Format)

Row: TypeAlias = Mapping[str, Any]

_CONTROL: Final = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_MARKDOWN: Final = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")


@dataclass(frozen=True)
class Column:
    """A column's heading, and how its cells are formatted."""

    header: str
    show: str | Callable[[Row], str]
    """The key of the value in each row, or a function from a row to the cell's text."""
    number_format: str = ""
    right: bool = False
    """Whether to align right. A column with a number format always does."""

    def cell(self, row: Row) -> str:
        """Formats this column's cell of one row."""
        if not isinstance(self.show, str):
            return printable(self.show(row))
        value = row.get(self.show)
        return "" if value is None else printable(format(value, self.number_format))

    @property
    def aligns_right(self) -> bool:
        return self.right or bool(self.number_format)


@dataclass(frozen=True)
class Table:
    """Rows of plain data. JSON and CSV print every key of a row; other formats print `columns`."""

    columns: Sequence[Column]
    rows: Sequence[Row]
    title: str = ""
    notes: Sequence[str] = ()


class Tabulated(ABC):
    """A result that the commands print, and that shows as Markdown in a shell or a notebook."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """The result as tables, for a terminal, CSV or Markdown."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The result as dictionaries, lists and scalars that `json.dumps` accepts."""

    def _repr_markdown_(self) -> str:
        return "\n\n".join(map(markdown, self.tables()))

    __repr__ = _repr_markdown_


def markdown(table: Table) -> str:
    """Formats a table as GitHub-flavoured Markdown."""
    lines = [f"### {_markdown_text(table.title)}", ""] if table.title else []
    lines.append(_markdown_row(_markdown_text(column.header) for column in table.columns))
    lines.append(_markdown_row("--:" if column.aligns_right else "---" for column in table.columns))
    for row in table.rows:
        lines.append(_markdown_row(_markdown_text(column.cell(row)) for column in table.columns))
    return "\n\n".join(["\n".join(lines), *map(_markdown_text, table.notes)])


def printable(text: str) -> str:
    """Escapes control characters, newlines included, so that a terminal shows them as text."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def printable_lines(text: str) -> str:
    """Escapes control characters like `printable`, but keeps the line breaks."""
    return "\n".join(map(printable, text.splitlines()))


def _markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _markdown_text(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
