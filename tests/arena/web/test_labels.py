"""Whatever a label holds, it is plain text wherever it is shown."""

import csv
import io

import pytest
from markdown_it import MarkdownIt
from sgfmill import sgf

import arena
from tests.arena.web.pages import LABELS, Page, play


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    db = tmp_path_factory.mktemp("labels") / "arena.db"
    play("go:size=5", [arena.Entrant("random", label=label) for label in LABELS], db=db)
    return db


def printed(cli, db, table_format):
    flags = ["--tournament", 1, "--crosstable", "--db", db, "--format", table_format]
    return cli("leaderboard", *flags).stdout


def test_in_pages(labelled):
    index = arena.report(db=labelled, title="<b>Ours</b>")
    assert set(LABELS) <= set(Page(index.parent / "pages/tournament-1.html").texts)
    for path in index.parent.rglob("*.html"):
        page = Page(path)
        assert "<b>Ours</b>" in page.texts
        scripts = [own for tag, own in page.elements if tag == "script"]
        assert all("src" in own or own.get("type") == "application/json" for own in scripts)


def test_in_sgf(labelled):
    files = arena.report(db=labelled).parent.glob("pages/*.sgf")
    games = [sgf.Sgf_game.from_bytes(file.read_bytes()) for file in files]
    assert {game.get_player_name("b") for game in games} == set(LABELS)


def test_in_the_terminal(cli, labelled):
    text = printed(cli, labelled, "table")
    assert all(text.count(f" {label} ") >= 2 for label in LABELS)


def test_in_csv(cli, labelled):
    standings = cli("leaderboard", "--db", labelled, "--format", "csv").stdout
    for text in (standings, printed(cli, labelled, "csv")):
        rows = list(csv.DictReader(io.StringIO(text)))
        assert {row["agent"] for row in rows} == set(LABELS) - {"=1+1"} | {"'=1+1"}
        assert not any(header.startswith("=") for header in rows[0])


def test_in_markdown(cli, labelled):
    tokens = MarkdownIt().enable("table").parse(printed(cli, labelled, "markdown"))
    pieces = [piece for token in tokens for piece in token.children or ()]
    assert {piece.type for piece in pieces} == {"text"}
    assert all([piece.content for piece in pieces].count(label) == 2 for label in LABELS)
