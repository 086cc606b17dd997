import os
import re
from pathlib import Path

import pytest

import arena
from tests.arena.toys import Nim

API = Path(__file__).parents[2] / "docs/reference/api.md"
CLASHES = """
import arena
class Mine(arena.Schedule):
    name = "Swiss"
@arena.hookimpl
def arena_schedules(): return [Mine, len]
"""


@pytest.fixture
def installed(tmp_path):
    """An environment with the schedule from the manual, and a plugin whose schedules are faulty."""
    ring = re.search(r"## Schedules\n.*?```python\n(.*?)```", API.read_text(), re.DOTALL)[1]
    for name, source in {"ring": ring, "clashes": CLASHES}.items():
        (info := tmp_path / "site" / f"{name}-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[arena]\n{name} = {name}\n")
        (tmp_path / "site" / f"{name}.py").write_text(source)
    return os.environ | {"PYTHONPATH": str(tmp_path / "site")}


def test_schedules_are_listed_and_none_replaces_a_built_in_one(cli, installed):
    listed = {row["plugin"]: row for row in cli.json("plugins", env=installed)}
    assert {"round-robin", "swiss"} <= set(listed["schedules"]["schedules"])
    assert (listed["ring"]["schedules"], listed["clashes"]["schedules"]) == (["Ring"], [])
    assert "'Swiss' is taken" in listed["clashes"]["error"]
    assert "not a subclass of arena.Schedule" in listed["clashes"]["error"]


def test_a_plugin_s_schedule_plays_resumes_and_is_read_without_it(cli, installed):
    field = ["--agent", "random"] * 4
    flags = ["--game", "go:size=5", *field, "--schedule", "RING", "--repetitions", 2]
    played = cli.json("tournament", *flags, env=installed)
    assert (played["matches"], played["format"]) == (
        8,
        "A ring: each entrant plays its neighbours.",
    )
    assert cli.json("resume", "--repetitions", 3, env=installed)["matches"] == 12

    board = arena.leaderboard()
    assert board.matches == 12
    assert "'ring', which is not installed" in board.format
    with pytest.raises(arena.UsageError, match="there is no schedule 'ring'"):
        arena.resume()


def test_a_misspelt_schedule_is_refused_with_a_hint():
    with pytest.raises(arena.UsageError, match="Did you mean 'swiss'"):
        arena.tournament(Nim, ["random"] * 2, schedule="swis")


@pytest.mark.parametrize(
    ("schedule", "entrants", "words"),
    [
        ("gauntlet", 3, "A gauntlet: random plays every other entrant from each seat, on 2 seeds."),
        ("swiss", 3, "One entrant sits out each round"),
        ("adaptive", 4, "of 12 matches"),
    ],
)
def test_the_table_explains_the_format(schedule, entrants, words):
    board = arena.tournament(Nim, ["random"] * entrants, schedule=schedule, repetitions=2)
    assert words in board.format
    assert board.tables()[0].notes[0] == board.to_json()["format"] == board.format


def test_a_swiss_of_one_round_claims_no_bye_since_everyone_plays():
    board = arena.tournament(Nim, ["random"] * 3, schedule="swiss", repetitions=1)
    assert sorted(row.matches for row in board.standings) == [2, 2, 4]
    assert board.format.endswith("left over then plays one of the others.")
