import csv
import io
import json
import os
import pty
import signal
from contextlib import suppress

import pytest

import arena
from tests.arena import toys
from tests.arena.web.pages import constants, play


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


@pytest.fixture
def running(cli, db, tmp_path):
    """A run that has stored a match, and plays the rest once there is a file called `go`."""
    (tmp_path / "hawk.py").write_text(f"""
import arena, os, time
class Hawk(arena.Agent):
    def act(self, view):
        while self.seat.index and not os.path.exists("{tmp_path}/go"):
            time.sleep(0.01)
        return 1
""")
    field = ("--agent", "hawk.py", "--agent", "grim", "--repetitions", 1, "--workers", 1)
    field += ("--move-time", 600)
    with cli.start("tournament", "--game", "prisoners-dilemma", "--rounds", 1, *field) as run:
        toys.wait_for(lambda: toys.stored(db))
        yield run
        run.kill()


@pytest.mark.usefixtures("running")
def test_watch_prints_each_change_and_ends_with_the_tournament(cli, tmp_path):
    with cli.start("leaderboard", "--watch", "--format", "json") as watcher:
        assert json.loads(watcher.stdout.readline())["matches"] == 1
        (tmp_path / "go").touch()
        assert json.loads(watcher.stdout.readlines()[-1])["matches"] == 2
    assert watcher.returncode == 0
    assert not list(tmp_path.glob(".*.lock"))


def test_watch_and_history_tell_a_killed_run_from_a_live_one(cli, running):
    with cli.start("leaderboard", "--watch") as watcher:
        assert "prisoners-dilemma" in watcher.stdout.readline()
        assert "playing" in cli("history").stdout
        assert watcher.poll() is None
        running.kill()
        errors = watcher.communicate()[1]
    assert watcher.returncode == 1
    assert errors == "Error: tournament 1 has stopped: run `arena resume 1` to continue it\n"
    assert "stopped" in cli("history").stdout


def test_a_resume_waits_for_the_run_that_is_playing(cli, running, tmp_path):
    with cli.start("resume", "--agent", "tit-for-tat", "--format", "json") as late:
        assert "Another run is playing tournament 1" in late.stderr.readline()
        (tmp_path / "go").touch()
        assert "2 matches" in running.communicate()[0]
        assert json.loads(late.communicate()[0])["matches"] == 6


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


def test_a_games_leaderboards_are_told_apart_and_each_can_be_picked(cli):
    field = ["random", "constant"]
    for opening, clock in [(2, None), (2, "60"), (0, None), (2, None)]:
        game = f"{toys.__file__}::Nim:opening={opening}"
        arena.tournament(game, field, clock=clock, repetitions=1, workers=1)

    def picked(*flags):
        return cli.json("leaderboard", *flags)

    latest = picked("--game", "nim:opening=2")
    assert (latest["tournament"], latest["clock"], latest["matches"]) == (None, None, 4)
    assert latest["notes"] == [
        "Played with no clock, opening=2.",
        "Not pooled here: the tournaments with no clock, no opening (--like 3); "
        "the clock 60+0, opening=2 (--like 2).",
    ]
    assert picked("--like", 1) == picked("--game", "nim:opening=2", "--clock", "None") == latest
    assert picked("--game", "nim:opening=2", "--clock", "60.0+0")["tournament"] == 2
    assert picked("--game", "nim:opening=2", "--like", 3) == picked("--game", "nim:opening=0")
    assert [game["notes"] for game in picked()["games"]][1:] == [
        ["Played with no clock, no opening."],
        ["Played with the clock 60+0, opening=2."],
    ]
    with pytest.raises(arena.UsageError, match=r"only with .*opening=2 \(--like 2"):
        arena.leaderboard("nim:opening=2", clock="5")
