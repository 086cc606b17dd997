"""Kills, a full disk and damage, while archives, imports, old databases and sites are written."""

import errno
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

import arena
from arena.entrants.submissions import find_submissions
from arena.entrants.submissions.roster import read_roster
from arena.scratch import scratch_folder
from tests.arena.bots import alone
from tests.arena.test_submissions import DOVE, HAWK, save, zipped
from tests.arena.toys import sql

OLD = Path(__file__).parents[1] / "fixtures/0.1.0/format-2.db"
TABLE = "a,b,result\n" + "ann,bo,1-0\n" * 3000


@contextmanager
def room_for(size):
    """No file of this process can grow past a size."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with patch.object(sys, "dont_write_bytecode", True):  # Python would keep half a file.
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def killed_in(function, script, folder):
    """Runs a script, which is killed as soon as it has first called a function."""
    module, _, name = function.rpartition(".")
    trap = f"""
import arena, os, pkgutil
owner = pkgutil.resolve_name({module!r})
real = getattr(owner, {name!r})
setattr(owner, {name!r}, lambda *given, **named: (real(*given, **named), os.kill(os.getpid(), 9)))
"""
    done = subprocess.run([sys.executable, "-c", trap + script], cwd=folder)
    assert done.returncode == -signal.SIGKILL


def contents(db):
    with closing(sqlite3.connect(db)) as connection:
        return list(connection.iterdump())


def test_a_scratch_folder_in_use_is_left_alone(tmp_path):
    with scratch_folder(tmp_path) as first, scratch_folder(tmp_path) as second:
        assert (first.is_dir(), second.is_dir()) == (True, True)
    assert not os.listdir(tmp_path)


def test_what_a_killed_run_had_half_unpacked_is_cleared_away(tmp_path):
    export = save(tmp_path / "class.zip", {"ann/bot.py": DOVE, "bo/bot.py": HAWK})
    script = "arena.tournament('prisoners-dilemma', ['class.zip'])"
    killed_in("shutil.copyfileobj", script, tmp_path)
    unpacked = tmp_path / "arena.db.submissions"
    assert list(unpacked.rglob("*.py"))
    bots = {each.bot for each in find_submissions(export, unpacked)}
    assert set(unpacked.rglob("*.py")) == bots


def test_a_damaged_copy_of_a_submission_is_unpacked_again(tmp_path):
    export = save(tmp_path / "class.zip", {"ann/bot.py": DOVE, "bo/bot.py": HAWK})
    ann, bo = find_submissions(export, tmp_path / "unpacked")
    ann.bot.write_text("")
    bo.bot.unlink()
    assert find_submissions(export, tmp_path / "unpacked") == [ann, bo]
    assert (ann.bot.read_text(), bo.bot.read_text()) == (DOVE, HAWK)


def test_a_full_disk_leaves_nobody_out_of_a_class(tmp_path):
    large = zipped({"bot.py": DOVE, "book.bin": bytes(2 * 10**7)})
    export = save(tmp_path / "class.zip", {"ann.zip": large, "bo.py": HAWK})
    with room_for(10**7), pytest.raises(arena.ArenaError, match="cannot unpack into .*too large"):  # noqa: RUF043
        find_submissions(export, tmp_path / "unpacked")
    assert [each.problem for each in find_submissions(export, tmp_path / "unpacked")] == [None] * 2


def test_a_full_disk_leaves_out_no_bot_that_must_be_built(tmp_path, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    manifest = "build = 'touch made'\nrun = 'true'"
    folder = save(tmp_path / "class", {"ann/bot.toml": manifest})
    monkeypatch.setattr(shutil, "copyfile", no_room)
    with pytest.raises(arena.ArenaError, match="No space left"):
        arena.tournament("prisoners-dilemma", [folder, "grim", "random"], repetitions=1, workers=1)


def test_a_damaged_build_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    script = "read start; echo ready; while read act; do echo 0; done"
    files = {"bot.toml": "build = 'cp source made'\nrun = 'sh made'", "source": script}
    bot = save(tmp_path / "bot", files)
    assert not alone(bot).forfeit
    [made] = (tmp_path / "cache").rglob("made")
    made.write_text("")
    assert not alone(bot).forfeit


def test_a_quote_that_is_never_closed_hides_nobody_on_a_roster(tmp_path):
    save(tmp_path, {"roster.csv": 'name,notes\nAmy,\nBo,"late\nCy,\n'})
    with pytest.raises(arena.UsageError, match="a quote on line 3 is never closed"):
        read_roster(tmp_path / "roster.csv")


def test_an_import_that_is_killed_or_has_no_room_stores_nothing(tmp_path, db):
    save(tmp_path, {"games.csv": TABLE})
    killed_in("arena.store.imports:Imports.add", "arena.import_results('games.csv')", tmp_path)
    with room_for(200_000), pytest.raises(arena.ArenaError, match="cannot use the database"):
        arena.import_results(tmp_path / "games.csv")
    assert sql(db, "SELECT count(*) FROM tournaments") == [(0,)]
    assert arena.import_results(tmp_path / "games.csv").matches == 3000


def test_a_migration_that_is_killed_or_has_no_room_changes_nothing(tmp_path, db):
    shutil.copy(OLD, db)
    before = contents(db)
    killed_in("arena.store.database.migrate", "arena.leaderboard(tournament=1)", tmp_path)
    with room_for(40_000), pytest.raises(arena.ArenaError, match="cannot use the database"):
        arena.leaderboard(tournament=1)
    assert (contents(db), sql(db, "PRAGMA user_version")) == (before, [(2,)])
    assert arena.leaderboard(tournament=1).matches == 6


def test_a_report_that_is_killed_or_has_no_room_is_written_whole_the_next_time(tmp_path):
    def names(site):
        return {file.relative_to(site) for file in site.rglob("*")}

    arena.import_results(save(tmp_path, {"games.csv": TABLE[:33]}) / "games.csv")
    killed_in("pathlib:Path.write_bytes", "arena.report(replays=0)", tmp_path)
    with room_for(2000), pytest.raises(arena.ArenaError):
        arena.report(tmp_path / "site", replays=0)
    again, fresh = (arena.report(tmp_path / name, replays=0).parent for name in ("site", "fresh"))
    assert names(again) == names(fresh)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE sources SET games = zeroblob(length(games))",
        "UPDATE sqlite_master SET sql = replace(sql, 'path', '`path') WHERE name = 'sources'",
    ],
    ids=["games", "schema"],
)
def test_damage_doubles_no_imported_game_and_is_told_in_one_line(tmp_path, db, damage):
    file = save(tmp_path, {"games.csv": TABLE[:33]}) / "games.csv"
    arena.import_results(file)
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(f"PRAGMA writable_schema = ON; {damage}")
    with pytest.raises(arena.ArenaError, match=r"\Acannot use the database .*\Z"):
        arena.import_results(file)
