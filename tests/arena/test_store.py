import sqlite3

import pytest

import arena
from arena.store import schema
from tests.arena.toys import outcomes, sql

SMALL = ("tournament", "--game", "prisoners-dilemma", "--agent", "random", "--agent", "grim")


def play(**settings):
    settings = {"rounds": 3, "repetitions": 2, "workers": 1} | settings
    return arena.tournament("prisoners-dilemma", ["random", "grim"], **settings)


def test_two_tournaments_create_and_write_one_database_at_once(cli, db):
    runs = [cli.start(*SMALL, "--rounds", 2, "--repetitions", 2000, "--seed", 1) for _ in range(2)]
    assert [run.communicate()[1].count("\n") for run in runs] == [1, 1]
    assert len(outcomes(db, 1)) == 4000
    assert outcomes(db, 1) == outcomes(db, 2)


def foreign_database(path):
    sql(path, "PRAGMA journal_mode = WAL")
    sql(path, "CREATE TABLE matches (id)")


def newer_database(path):
    play()
    sql(path, f"PRAGMA user_version = {len(schema.MIGRATIONS) + 1}")


def database_with_an_unknown_migration(path):
    play()
    sql(path, "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('arena', 'later')")


def truncated_database(path):
    play()
    path.write_bytes(path.read_bytes()[:5000])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text("my thesis\n" * 100), "not an arena database"),
        (lambda path: path.write_text("x"), "not an arena database"),
        (foreign_database, "not an arena database"),
        (newer_database, "newer arena"),
        (database_with_an_unknown_migration, "newer arena"),
        (truncated_database, "malformed"),
    ],
)
def test_other_files_are_refused_and_left_untouched(db, make, cause):
    make(db)
    before = db.read_bytes()
    for use in (play, arena.resume, arena.leaderboard):
        with pytest.raises(arena.ArenaError, match=cause):
            use()
    assert db.read_bytes() == before


def test_reading_creates_no_file(cli, db):
    assert cli.json("leaderboard") == {"games": []}
    assert cli.json("history") == []
    assert cli("resume").returncode == 2
    assert not db.exists()


def test_a_later_migration_is_applied_whole_or_not_at_all(db, monkeypatch):
    before = play().standings
    monkeypatch.setitem(schema.MIGRATIONS, "broken", "CREATE TABLE extra (a); SELECT nonsense")
    with pytest.raises(arena.ArenaError, match="nonsense"):
        arena.leaderboard()
    with pytest.raises(sqlite3.OperationalError):
        sql(db, "SELECT * FROM extra")
    monkeypatch.setitem(schema.MIGRATIONS, "broken", "CREATE TABLE extra (a)")
    assert arena.leaderboard().standings == before
    assert sql(db, "SELECT count(*) FROM extra") == [(0,)]


def test_a_full_disk_is_named_and_loses_nothing_that_was_stored(db, monkeypatch):
    def connect_to_a_small_disk(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 30")
        return connection

    connect, long = sqlite3.connect, {"rounds": 1, "repetitions": 1000, "seed": 1}
    with monkeypatch.context() as patched:
        patched.setattr(sqlite3, "connect", connect_to_a_small_disk)
        with pytest.raises(arena.ArenaError, match="disk is full"):
            play(**long)
    assert 0 < len(outcomes(db)) < 2000
    assert arena.resume().standings == play(**long).standings


def test_a_database_in_an_impossible_place_is_one_line(cli, tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path / "file" / "arena.db", tmp_path):
        done = cli(*SMALL, "--db", path)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)


def test_long_matches_are_stored_compactly(db):
    play(rounds=100_000, repetitions=1)
    assert sql(db, "SELECT max(length(actions)) FROM matches")[0][0] < 25_000
