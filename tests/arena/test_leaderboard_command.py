import csv
import io
import json
import os
import pty
import signal
from contextlib import suppress

import pytest

import arena
from arena.store import Tournaments, open_database
from tests.arena import toys
from tests.arena.reports.pages import constants, play


def test_the_cross_table_of_scores_in_every_format(cli):
    play("prisoners-dilemma", constants("dove", "hawk"), rounds=1, self_play=True)
    text = " ".join(cli("leaderboard", "--crosstable").stdout.split())
    assert "1 hawk 1.00 5.00 2 dove 0.00 3.00" in text
    crosstable = cli.json("leaderboard", "--tournament", 1, "--crosstable")["crosstable"]
    assert (crosstable["agents"], crosstable["payoff"]) == (["hawk", "dove"], [[1, 5], [0, 3]])
    rows = csv.DictReader(io.StringIO(cli("leaderboard", "--crosstable", "--format", "csv").stdout))
    assert [(row["agent"], row["v_dove"]) for row in rows] == [("hawk", "5.0"), ("dove", "3.0")]


def test_the_cross_table_of_results_and_of_lone_players(cli):
    play(toys.Nim, ["constant", arena.Entrant(toys.Faulty, fault="resign", label="meek")])
    play(toys.Dice, constants("low", "high"))
    text = " ".join(cli("leaderboard", "--crosstable").stdout.split())
    assert "1 constant . 2-0 2 meek 0-2 ." in text
    assert "1 high . +1.000 2 low -1.000 ." in text


def set_finished(db, finished):
    with open_database(db) as connection:
        Tournaments(connection).set_finished(1, finished)


@pytest.fixture
def running(db):
    play("prisoners-dilemma", constants("dove", "hawk"), rounds=1)
    set_finished(db, False)


@pytest.mark.usefixtures("running")
def test_watch_prints_each_change_and_ends_with_the_tournament(cli):
    with cli.start("leaderboard", "--watch", "--format", "json") as watcher:
        assert json.loads(watcher.stdout.readline())["matches"] == 2
        arena.resume(agents=["grim"], workers=1)
        assert json.loads(watcher.stdout.readlines()[-1])["matches"] == 6
    assert watcher.returncode == 0


def test_watch_waits_for_a_first_tournament(cli):
    with cli.start("leaderboard", "--watch") as watcher:
        assert "Waiting" in watcher.stderr.readline()
        play("prisoners-dilemma", constants("dove", "hawk"), rounds=1)
        assert "2 matches" in watcher.stdout.read()
    assert watcher.returncode == 0


@pytest.mark.usefixtures("running")
def test_watch_draws_in_place_on_a_terminal_and_gives_the_cursor_back(cli):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with cli.start("leaderboard", "--watch", stdout=theirs, env=environment) as watcher:
        os.close(theirs)
        screen = b""
        while b"hawk" not in screen:
            screen += os.read(ours, 4096)
        watcher.send_signal(signal.SIGINT)
        with suppress(OSError):  # How Linux says that the other end has closed.
            while more := os.read(ours, 4096):
                screen += more
    os.close(ours)
    assert watcher.returncode == 130
    assert screen.index(b"\x1b[?25l") < screen.index(b"\x1b[?25h")


def test_a_board_is_not_picked_without_its_game(cli):
    done = cli("leaderboard", "--rounds", 5)
    assert done.returncode == 2
    assert "add --game" in done.stderr
