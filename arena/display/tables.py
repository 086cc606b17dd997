"""Tables of results, and their Markdown and HTML forms."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import nan
from typing import TYPE_CHECKING, Any, Final, Literal, TypeAlias, get_args

from arena.display.escaping import printable
from arena.display.frames import data_frame

if TYPE_CHECKING:
    import pandas

Format: TypeAlias = Literal["table", "json", "csv", "markdown", "latex"]
FORMATS: Final[tuple[Format, ...]] = get_args(Format)

Row: TypeAlias = Mapping[str, Any]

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

    def _repr_html_(self) -> str:
        """The table as a notebook shows it. Its classes keep MathJax from reading a label's $."""
        from html import escape

        def line(tag: str, cells: Iterable[str]) -> str:
            sides = ("right" if column.aligns_right else "left" for column in self.columns)
            inner = (
                f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{''.join(inner)}</tr>"

        title = f"<p><b>{escape(printable(self.title))}</b></p>" if self.title else ""
        head = line("th", (printable(column.header) for column in self.columns))
        body = "".join(line("td", (each.cell(row) for each in self.columns)) for row in self.rows)
        notes = "".join(f"<p><small>{escape(printable(note))}</small></p>" for note in self.notes)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{title}'
            f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{notes}</div>"
        )


class Tabulated(ABC):
    """A result that the commands print, and that shows as tables in a shell or a notebook."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """The result as tables, for every format but JSON."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The result as dictionaries, lists and scalars that `json.dumps` accepts."""

    def to_pandas(self) -> pandas.DataFrame:
        """The standings as a DataFrame, with the columns that they have in CSV."""
        # With NaN for None, a column of figures stays numeric even if none of them is known.
        rows = [flattened(row).items() for row in self._frame_rows()]
        return data_frame([{key: nan if v is None else v for key, v in row} for row in rows])

    def _frame_rows(self) -> Sequence[Row]:
        return self.to_json().get("standings") or self.tables()[0].rows

    def _repr_markdown_(self) -> str:
        return "\n\n".join(map(markdown, self.tables()))

    __repr__ = _repr_markdown_

    def _repr_html_(self) -> str:
        return "\n".join(table._repr_html_() for table in self.tables())


def flattened(row: Row) -> dict[str, Any]:
    """A row with a key for each part of its mappings, lists and intervals, as CSV needs."""
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}_{part}": item for part, item in value.items()}
        elif key.endswith("interval"):
            flat[f"{key}_low"], flat[f"{key}_high"] = value or (None, None)
        elif isinstance(value, list | tuple):
            flat |= {f"{key}_{place}": item for place, item in enumerate(value)}
        else:
            flat[key] = value
    return flat


def markdown(table: Table) -> str:
    """Formats a table as GitHub-flavoured Markdown."""
    lines = [f"### {_markdown_text(table.title)}", ""] if table.title else []
    lines.append(_markdown_row(_markdown_text(column.header) for column in table.columns))
    lines.append(_markdown_row("--:" if column.aligns_right else "---" for column in table.columns))
    for row in table.rows:
        lines.append(_markdown_row(_markdown_text(column.cell(row)) for column in table.columns))
    return "\n\n".join(["\n".join(lines), *map(_markdown_text, table.notes)])


def _markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _markdown_text(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
