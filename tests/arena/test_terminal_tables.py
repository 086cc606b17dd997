import io

import pytest
from rich.console import Console

from arena.display.tables import Column, Table
from arena.display.terminal import to_rich

TABLE = Table(
    [Column("#", "rank", "d"), Column("Agent", "agent"), Column("Score", "score", ".1f")],
    [{"rank": 1, "agent": "囲碁 [bold]", "score": 10}, {"rank": 2, "agent": "b", "score": 2}],
    "A title of some length",
    ["A note that is rather long."],
)


def lines(width):
    console = Console(file=io.StringIO(), width=width)
    return [
        "".join(segment.text for segment in line).rstrip()
        for line in console.render_lines(to_rich([TABLE]))
    ]


def test_columns_line_up_around_wide_characters():
    assert lines(80) == [
        "A title of some length",
        "#  Agent        Score",
        "─" * 21,
        "1  囲碁 [bold]   10.0",
        "2  b              2.0",
        "A note that is rather long.",
    ]


@pytest.mark.parametrize("width", [17, 20, 21])
def test_a_narrow_terminal_folds_text_and_loses_none(width):
    text = "".join(lines(width))
    assert all(word in text for word in ("length", "囲碁", "[bold]", "10.0", "long."))
