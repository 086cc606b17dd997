"""`arena import` of tables, and the other commands on what it stored."""

import gzip
import json
import sqlite3
import zipfile
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

import arena
from arena.cli import main
from arena.tournaments.importing import files, games

PLAIN = "a,b,result\nAmy,Bob,1-0\nAmy,Bob,1-0\nBob,Zoë,1/2-1/2\nAmy,Zoë,0-1\n"
RECORDS = {"Amy": (2, 0, 1), "Bob": (0, 1, 2), "Zoë": (1, 1, 0)}


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Writes a file, and imports it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ARENA_DB", str(tmp_path / "arena.db"))

    def write_and_import(text, name="results.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return arena.import_results(name, **options)

    return write_and_import


def records(leaderboard):
    return {row.agent: (row.wins, row.draws, row.losses) for row in leaderboard.standings}


def query(sql):
    with closing(sqlite3.connect("arena.db")) as connection:
        return connection.execute(sql).fetchall()


def stored_matches():
    return query("SELECT count(DISTINCT match) FROM results")[0][0]


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace(",", ";").replace("\n", "\r\n"),
        PLAIN.replace(",", "\t").replace("\n", "\r"),
        "sep=;\nClub night, 2024\n\n" + PLAIN.replace(",", ";") + ";;\n\n# The end\n",
        "White , Black,RESULT,Date\nAmy,Bob,1 \u2013 0,x\n amy ,BOB,1:0,y\nBob,Zoë,½-½,\n"
        "White,Black,Result,Date\nAmy,Zoe\u0308,0-1\n",
        "player1,player2,winner\nAmy,Bob,amy\nBob,Amy,Amy\nBob,Zoë,draw\nAmy,Zoë,Zoë\n",
        "a;b;result\nAmy;Bob;1\nAmy;Bob;1,0\nBob;Zoë;0,5\nAmy;Zoë;0\n",
        "a,b,result\nAmy,Bob,1\nAmy,Bob,+1\nBob,Zoë,0\nAmy,Zoë,-1\n",
        "a,b,result\nAmy,Bob,W\nAmy,Bob,win\nBob,Zoë,D\nAmy,Zoë,L\n",
        "a,b,result\nAmy,Bob,1\nBob,Amy,2\nBob,Zoë,X\nAmy,Zoë,2\n",
        "black,white,result\nAmy,Bob,B+Resign\nBob,Amy,W+0.5\nBob,Zoë,0\nAmy,Zoë,W\n",
        "PW,PB,RE\nAmy,Bob,W+R\nBob,Amy,b+3.5\nBob,Zoë,Jigo\nAmy,Zoë,black\n",
        "id,winner,white_id,black_id\n1,white,Amy,Bob\n2,black,Bob,Amy\n3,draw,Bob,Zoë\n"
        "4,black,Amy,Zoë\n",
        "model_a,model_b,winner\nAmy,Bob,model_a\nBob,Amy,model_b\nBob,Zoë,tie (bothbad)\n"
        "Amy,Zoë,model_b\n",
        "home_team,away_team,home_score,away_score\nAmy,Bob,10,9\nBob,Amy,0,1\nBob,Zoë,0,0\n"
        "Amy,Zoë,1,2\nAmy,Bob,NA,NA\n",
        PLAIN.replace("1-0", '"=""1-0"""') + "Amy,Bob,*\nBob,BYE,1-0\nAmy,Dan,\n",
        "Match,Agent,Score\n1,Amy,3\n2,Amy,1\n1,Bob,2.5\n2,Bob,-1\nx,Bob,4\nx,Zoë,4\n"
        "y,Amy,0\ny,Zoë,1e3\nz,Amy,\nz,Bob,1\n",
        "game,player,place\n1,Amy,1\n1,Bob,2\n2,Amy,1\n2,Bob,2\n3,Bob,1\n3,Zoë,1\n4,Amy,2\n4,Zoë,1\n",
    ],
)
def test_tables_as_people_write_them(imported, text):
    assert records(imported(text)) == RECORDS


def test_names_that_look_like_results(imported):
    by_number = imported("a,b,result\n1,2,2\n2,1,2\n0,1,0\n", "numbers.csv")
    assert records(by_number) == {"2": (2, 0, 0), "1": (0, 0, 3), "0": (1, 0, 0)}
    by_points = imported("a,b,result\n2,1,1\n2,3,1\n", "points.csv")
    assert records(by_points) == {"2": (2, 0, 0), "1": (0, 0, 1), "3": (0, 0, 1)}
    by_letter = imported("a,b,result\nB,A,B\nD,A,D\n#1,A,A\n", "letters.csv")
    assert records(by_letter) == {"B": (1, 0, 0), "D": (1, 0, 0), "A": (1, 0, 2), "#1": (0, 0, 1)}
    assert records(imported("loser,winner\nx,y\n")) == {"y": (1, 0, 0), "x": (0, 0, 1)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "\nAmy,Bob,Zoë\n", "line 7: the result 'Zoë' is not like 1-0"),
        ('a,b,result,note\nx,y,1-0,"two\nlines"\nx,y,Jan-00,\n', "line 4: the result 'Jan-00'"),
        (PLAIN + "Amy,1-0\n", "line 6: it has 2 cells, and not 3"),
        (PLAIN + "Lee, Ann,Bob,1-0\n", "line 6: it has 4 cells"),
        (PLAIN + ",Bob,1-0\n", "line 6: a player has no name"),
        (PLAIN + "x" * 201 + ",Bob,1-0\n", "line 6: a name has more than 200"),
        ('a,b,result,note\nx,y,1-0,"open\nx,y,1-0,\n', "line 2: a quote is out of place"),
        ("black,white,result\nx,y,1-0\n", "line 2: '1-0' may be Black's score first"),
        ("a,b,result\nx,y,2\n", "line 2: the result '2'"),
        ("a,b,winner\nx,y,1\n", "line 2: the result '1'"),
        ('match,agent,score\n1,x,"1,234"\n1,y,5\n', "line 2: the score '1,234' is not a plain"),
        ("match,agent,score\n1,x,inf\n1,y,5\n", "line 2: the score 'inf'"),
        ("match,agent,score\n1,x,1\n1,y,0\n2,x,1\n", "line 4: match 2 has no other player"),
        ("match,agent,score\n1,x,1\n1,y,0\n1,x,1\n", "line 4: x is in match 1 twice"),
        (PLAIN.encode("cp1252"), "line 4: this is not UTF-8 text"),
        ("who,what\n", "line 1: a table needs the headings a, b and result"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(imported, tmp_path, text, message):
    with pytest.raises(arena.UsageError) as error:
        imported(text)
    assert f"results.csv, {message}" in str(error.value)
    assert not (tmp_path / "arena.db").exists()


def test_options_for_bad_rows_and_old_encodings(imported):
    assert records(imported(PLAIN + "Amy,Dan,who\n", skip_bad=True)) == RECORDS
    assert records(imported(PLAIN.encode("utf-16"), game="wide", encoding="utf-16")) == RECORDS
    assert records(imported(PLAIN + "Amy,Dan,1-0\n", game="regulars", min_games=2)) == RECORDS
    partly_bad = "match,agent,score\n1,x,1\n1,y,0\n2,x,1\n2,y,2\n2,z,oops\n"
    assert imported(partly_bad, "long.csv", skip_bad=True).matches == 1


def test_ratings_are_those_of_the_same_games_played_here(imported):
    played = arena.tournament("connect-four", ["random", "random:label=b"], repetitions=20, seed=1)
    rows = query("SELECT match, agent, score FROM results")
    again = imported("match,agent,score\n" + "".join(f"{m},{a},{s}\n" for m, a, s in rows))
    skills = [
        [(row.agent, row.mu, row.sigma) for row in each.standings] for each in (played, again)
    ]
    assert skills[0] == skills[1]

    # Under the played game's name, it is still a leaderboard of its own.
    named = arena.import_results("results.csv", game="connect-four")
    shown = arena.leaderboard("connect-four")
    assert (shown.tournament, shown.matches) == (named.tournament, 40)
    assert "Not pooled here: the tournaments with arena (--like 1)." in shown.notes
    assert arena.leaderboard(like=1).matches == 40


def test_equal_rows_each_add_certainty(imported):
    few = imported("a,b,result\n" + "x,y,1-0\nx,y,0-1\n" * 2, game="few")
    many = imported("a,b,result\n" + "x,y,1-0\nx,y,0-1\n" * 200, "many.csv", game="many")
    assert many.table.evidence.tally.wins.tolist() == [[0, 200], [200, 0]]
    assert many.standings[0].sigma < few.standings[0].sigma / 3
    assert many.notes == []


def test_games_of_several_players(imported):
    three = imported("match,agent,score\n1,x,3\n1,y,2\n1,z,1\n")
    assert (three.matches, [row.agent for row in three.standings]) == (1, ["x", "y", "z"])
    mixed = "match,agent,score\n1,x,3\n1,y,2\n1,z,1\n2,v,1\n2,w,0\n"
    with pytest.raises(arena.UsageError, match="all have 3 players"):
        imported(mixed)
    both = imported(mixed, replace=True)
    assert both.tournament == three.tournament
    wins = both.table.evidence.tally.wins
    assert (wins[0, 1], wins[0, 2], wins[1, 2], wins[3, 4]) == (0.75, 0.75, 0.75, 1)
    alone = imported("match,agent,score\n1,x,3\n2,x,5\n3,y,6\n", "alone.csv")
    assert [(row.agent, row.mean_score) for row in alone.standings] == [("y", 6), ("x", 4)]


def test_importing_again_adds_only_what_is_new(imported):
    first = imported(PLAIN)
    assert imported(PLAIN).to_json() == first.to_json()
    assert imported(PLAIN.replace("\n", "\r\n"), "copy.csv").to_json() == first.to_json()
    assert arena.import_results(["results.csv", "./results.csv"]).matches == 4
    grown = PLAIN + "AMY,Bob,1-0\nDan,Amy,1-0\n"
    assert records(imported(grown))["Amy"] == (3, 0, 2)
    newest_first = grown.replace("\n", "\nDan,Bob,0-1\n", 1)
    assert imported(newest_first, "results (1).csv").matches == 7
    assert imported(PLAIN, "older.csv").tournament == first.tournament
    assert stored_matches() == 7


def test_a_table_that_grows_in_any_order_is_stored_once(imported):
    rng, rows = np.random.default_rng(0), []
    for _ in range(6):
        rows += [(*rng.permutation(list("xyz"))[:2], rng.choice(["1", "0"])) for _ in range(300)]
        rng.shuffle(rows)
        shown = imported("a,b,result\n" + "".join(",".join(row) + "\n" for row in rows))
        wins = Counter(a if result == "1" else b for a, b, result in rows)
        assert {row.agent: row.wins for row in shown.standings} == wins
    assert dict(query("SELECT agent, count(*) FROM results WHERE score > 0 GROUP BY 1")) == wins


def test_other_tables_of_a_game_pool_even_where_their_rows_are_equal(imported):
    imported(PLAIN, "january.csv", game="chess")
    february = imported("a,b,result\nbob,Dan,1-0\namy,bob,1-0\n", "february.csv", game="chess")
    assert february.matches == 2
    assert records(arena.leaderboard("chess"))["Amy"] == (3, 0, 1)
    assert arena.import_results(["january.csv", "february.csv"], game="chess").matches == 6
    assert stored_matches() == 6


def test_a_corrected_table_replaces_its_games_only_when_asked(imported):
    imported(PLAIN + "Amy,Bbo,0-1\n")
    with pytest.raises(arena.UsageError, match="no longer has 1 game that it had"):
        imported(PLAIN)
    assert records(imported(PLAIN, replace=True)) == RECORDS
    assert (imported(PLAIN).matches, stored_matches()) == (4, 4)
    assert imported("a,b,result\nx,y,1-0\n").tournament == 2  # It shares no game with the first.


def test_the_stored_hashes_do_not_change(imported):
    imported("a,b,result,date\nx,y,1-0,today\n")
    assert query("SELECT hex(games) FROM sources") == [
        ("010000000000000089EA2F11B6BC427AC5A6D4B300000000",)
    ]


def test_folders_and_archives_of_tables(imported, tmp_path):
    (folder := tmp_path / "league").mkdir()
    head, *rows = PLAIN.splitlines(keepends=True)
    (folder / "1.CSV").write_text(head + rows[0])
    (folder / "2.csv.gz").write_bytes(gzip.compress((head + rows[1]).encode()))
    (folder / "notes.txt").write_text("Not a table")
    with zipfile.ZipFile(folder / "3.zip", "w") as archive:
        archive.writestr("rest.csv", head + "".join(rows[2:]))
        archive.writestr("__MACOSX/._rest.csv", b"\xff")
    for _ in range(2):
        shown = arena.import_results(folder)
        assert (shown.game, records(shown)) == ("league", RECORDS)


def test_limits(imported, monkeypatch, tmp_path):
    with pytest.raises(arena.UsageError, match="at most 2,000 entrants, not 2,001: --min-games 2"):
        imported("a,b,result\n" + "".join(f"x,{n},1-0\n" for n in range(2000)))
    with pytest.raises(arena.UsageError, match="more than 64 players"):
        imported("match,agent,score\n" + "".join(f"1,p{n},1\n" for n in range(65)))
    data = PLAIN.encode()
    for name in ("a.csv", "b.zip", "c.zip", "d.zip"):
        with zipfile.ZipFile("nested.zip", "w") as archive:
            archive.writestr(name, data)
        data = (tmp_path / "nested.zip").read_bytes()
    with pytest.raises(arena.UsageError, match="nested more than 3 deep"):
        arena.import_results("nested.zip")
    with pytest.raises(arena.UsageError, match=r"cannot read cut\.zip"):
        imported(data[:50], "cut.zip")
    for module, limit, message in [
        (games, "MAX_GAMES", "at most 3 games"),
        (files, "MAX_TOTAL_BYTES", "reads at most"),
        (files, "MAX_FILE_BYTES", "larger than the limit"),
    ]:
        monkeypatch.setattr(module, limit, 3)
        with pytest.raises(arena.UsageError, match=message):
            imported(PLAIN)
    assert not (tmp_path / "arena.db").exists()


def test_every_command_works_on_an_imported_table(imported, tmp_path):
    (tmp_path / "club.csv").write_text(PLAIN + "Amy,Bob,*\n")
    result = run("import", "club.csv", "--format", "json")
    assert "Left out 1 game with no result (see club.csv, line 6)" in result.stderr
    assert json.loads(result.stdout)["seed"] is None
    assert "club: 4 matches (tournament 1, imported)" in run("leaderboard", "--crosstable").stdout
    assert "imported" in run("history").stdout
    assert "1/2-1/2" in run("history", 1, "--agent", "Bob").stdout
    assert "Scores: Amy -1, Zoë 1" in run("replay", 4).stdout
    assert "without moves" in run("replay", 4, "--format", "sgf").stderr
    resumed = run("resume", "--agent", "random")
    assert (resumed.exit_code, "were imported" in resumed.stderr) == (2, True)

    for command in (("report", "--show-seeds"), ("feedback",)):
        result = run(*command)
        assert (result.exit_code, result.stderr) == (0, "")
    page = (tmp_path / "site/pages/tournament-1.html").read_text()
    assert "Zoë" in page
    assert not any(words in page for words in ("arena tournament", "s for a move", "seed 0"))
    assert not list(tmp_path.glob("**/match-*"))
    assert len((tmp_path / "feedback/Amy/results.csv").read_text().splitlines()) == 4


def test_a_tilde_that_is_nobodys_home_is_part_of_the_name(imported):
    assert records(imported(PLAIN, "~old results.csv")) == RECORDS
