import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import arena
from arena.store import Tournaments, open_database
from tests.arena import toys
from tests.arena.web.pages import LABELS, RACE, bot, page, play


def paste(command, folder):
    """Runs a page's command in a shell, and returns the database that it fills."""
    db, path = folder / "again.db", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"ARENA_DB": str(db), "PATH": path}
    subprocess.run(["bash", "-c", command], cwd=folder, env=environment, check=True)
    return db


def matches(db, leaving=""):
    """Every move and score, in an order that owes nothing to the workers."""
    query = """SELECT group_concat(agent || version || score), game, rounds, results.repetition,
        hex(actions) FROM results JOIN matches ON id = match GROUP BY match"""
    return sorted(row for row in toys.sql(db, query) if not (leaving and leaving in row[0]))


def test_the_command_plays_the_same_matches(db, tmp_path):
    (book := tmp_path / "my book's.txt").write_text("")
    labels = [*LABELS, "$(touch x) `id` 'a' \"b\", !c", "two\nlines\x1b[2J", " random"]
    field = [
        *(arena.Entrant("random", label=label) for label in labels),
        arena.Entrant(bot(tmp_path / "my bots/a.py"), book=book),
        bot(tmp_path / "10:30 bot.py"),
        *("constant:action=1", "constant:action=1", "random:label=quitter"),
    ]
    play("prisoners-dilemma:noise=0.1", field, rounds=5, seed=None, self_play=True, move_time=20.5)
    arena.resume(agents=["random"], drop=["quitter"], workers=1)
    command = page(arena.report(replays=0, show_seeds=True), "tournament-1").command
    assert "--game prisoners-dilemma:noise=0.1 " in command
    assert str(tmp_path) not in command
    assert matches(paste(command, tmp_path)) == matches(db, leaving="quitter")


def test_a_game_from_a_file_is_found_from_the_folder_of_the_report(db, tmp_path, monkeypatch):
    (tmp_path / "race.py").write_text(RACE.format(methods=""))
    play("race.py", ["random"], repetitions=3)
    (elsewhere := tmp_path / "site").mkdir()
    monkeypatch.chdir(elsewhere)
    command = page(arena.report(show_seeds=True), "tournament-1").command
    assert "--game ../race.py" in command
    assert matches(paste(command, elsewhere)) == matches(db)


@pytest.mark.parametrize("schedule", ["compare", "adaptive"])
def test_other_schedules_are_reproduced(db, tmp_path, schedule):
    if schedule == "compare":
        settings = {"against": ["random"], "repetitions": 3, "rounds": 5, "workers": 1}
        arena.compare("grim", "random", "prisoners-dilemma", **settings)
    else:
        play("go:size=5", ["random"] * 4, schedule="adaptive", budget=12)
    command = page(arena.report(replays=0, show_seeds=True), "tournament-1").command
    assert schedule in command
    assert matches(paste(command, tmp_path)) == matches(db)


def test_classes_from_a_script_are_pointed_out():
    play(toys.Dice, [toys.Dawdler])
    assert "save them as classes.py" in page(arena.report(replays=0), "tournament-1").text


def test_a_suite_of_different_games_is_reproduced_as_one(db, tmp_path):
    field = ["random", "constant:time_odds=0.5"]
    play(["prisoners-dilemma", "rock-paper-scissors"], field, rounds=3, clock="60+0.5")
    suite = page(arena.report(replays=0, show_seeds=True), "suite-1")
    command = suite.command
    assert "Suite of 2 games" in suite.text
    assert command.count("arena tournament") == 1
    assert matches(paste(command, tmp_path)) == matches(db)


def test_a_ladder_has_no_command_and_is_not_called_unfinished(db):
    play("prisoners-dilemma", ["random", "constant"], rounds=2)
    with open_database(db) as connection:
        store = Tournaments(connection)
        store.set_settings(1, replace(store.get(1).settings, schedule="ladder"))
        store.set_finished(1, False)
        connection.commit()
    index = arena.report(replays=0)
    standings = page(index, "tournament-1").text
    assert "A ladder" in standings
    assert "Run it yourself" not in standings
    assert "unfinished" not in standings + index.read_text()
