"""A version changes with all that decides a result, and with nothing else."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import arena
import arena_plugins
from arena.entrants.agents import agent_files
from arena.entrants.code_digests import parse_module
from arena.entrants.games import choose_game
from arena.entrants.registry import registry
from arena.runtime.workers.bundle import Bundle
from arena.runtime.workers.messages import WorkerSetup
from arena.tournaments import drafts
from tests.arena.toys import rows, sql

PRINT_VERSIONS = """
import arena
from arena.matches.settings import settings_for
from arena.tournaments.entrant_loader import EntrantLoader
from arena.entrants.games import choose_game
game = choose_game("go9")
loader = EntrantLoader(game, settings_for(game.build(), {}), trust=True)
print(*(entry.identity.version for entry in loader.load_all(["mcts", "random", "own/borrower.py"])))
loader.close()
"""


def test_an_edit_to_a_borrowed_search_is_a_new_version_and_a_comment_is_not(tmp_path):
    copy = tmp_path / "arena_plugins"
    ignored = shutil.ignore_patterns("__pycache__", "*.safetensors")
    shutil.copytree(Path(arena_plugins.__file__).parent, copy, ignore=ignored)
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "borrower.py").write_text(
        "from arena_plugins.search.mcts import MCTS\nclass Mine(MCTS): pass\n"
    )

    def versions_after(line):
        for file in ("go/priors.py", "search/mcts.py") if "#" in line else ["go/priors.py"]:
            with (copy / file).open("a") as source:
                source.write(line)
        command = [sys.executable, "-c", PRINT_VERSIONS]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    before = versions_after("")
    assert versions_after('\n# A comment.\n"""A docstring."""\n') == before
    after = versions_after("\nWEIGHT = 2\n")
    assert [new != old for new, old in zip(after, before, strict=True)] == [True, False, True]


def test_code_is_hashed_by_what_it_does(tmp_path):
    def digest(code, names=iter(range(99))):  # noqa: B008
        (file := tmp_path / f"m{next(names)}.py").write_text(code)
        return parse_module(file).digest

    same = ["def f(x): return x + 1", 'def f(x: int) -> int:\n  "Adds."\n  return (x+1)  # One.']
    assert len(set(map(digest, same))) == 1
    others = [
        "x + 1",
        "x + 1.0",
        "x + True",
        "x + '1'",
        "x - 1",
        "1 + x",
        "x + 0",
        "x[1:]",
        "x[:1]",
    ]
    assert len({digest(f"def f(x): return {each}") for each in others}) == len(others)
    assert digest("if a:\n  b()\n  c()") != digest("if a:\n  b()\nc()")


def test_every_built_in_game_declares_its_version():
    assert [name for name, game in registry().games.items() if not vars(game).get("version")] == []


@pytest.mark.parametrize("command", ["python engine.py", "python -m engine", "sh run.sh"])
def test_a_script_engines_modules_count_and_its_log_does_not(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    Path("run.sh").write_text("exec python engine.py\n")
    Path("engine.py").write_text("import policy\nopen('debug.txt', 'a')\n")
    Path("policy.py").write_text("import shapes\n")
    for name in ("shapes.py", "debug.txt", "unrelated.py"):
        Path(name).touch()
    options = {"command": command.replace("python", sys.executable)}
    files = agent_files(registry().agent("gtp"), options, arena.make_game("go9").spec)
    own = {file.name for file in files if file.parent == tmp_path}
    assert own - {"run.sh"} == {"engine.py", "policy.py", "shapes.py"}


def install_release(folder, name, release):
    """Makes another release of a library seem to be installed, once `folder` is on the path."""
    record = folder / f"{name}-{release}.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {name}\nVersion: {release}\n")
    return folder


def test_another_release_of_a_bridged_library_is_never_pooled(tmp_path, monkeypatch):
    game, field = "openspiel:id=tic_tac_toe", ["random", "openspiel-mcts:simulations=5"]
    before = arena.tournament(game, field, repetitions=1, workers=1)
    monkeypatch.syspath_prepend(install_release(tmp_path / "site", "open_spiel", "99.0"))
    with pytest.raises(arena.ArenaError, match=r"open-spiel==99\.0: start a new"):
        arena.resume(repetitions=2)
    after = arena.tournament(game, field, repetitions=1, workers=1)
    assert len(arena.all_leaderboards()) == 2
    changed = [rows(before)[name].version != rows(after)[name].version for name in field]
    assert changed == [False, True]


def test_a_bridged_tournament_stored_without_a_release_replays_and_resumes(db):
    arena.tournament("gym:id=CartPole-v1", ["random"], repetitions=1, workers=1)
    sql(db, "UPDATE boards SET version = '1'")
    assert arena.load_replay(1).scores[0] > 0
    assert arena.resume(repetitions=2, workers=1).matches == 2


def test_an_environment_of_ones_own_counts_in_the_games_version(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    versions = set()
    for reward in ("1", "1  # The same.", "20"):
        (tmp_path / "my_maze.py").write_text(f"REWARD = {reward}\n")
        versions.add(choose_game("gym:id=my_maze:Maze-v0").version)
    assert len(versions) == 2


@pytest.mark.parametrize(
    ("game", "agent", "library"),
    [
        ("gym:id=CartPole-v1", "random", "gymnasium"),
        ("go9", "openspiel-mcts", "open_spiel"),
    ],
)
def test_a_node_with_another_release_refuses_to_play(tmp_path, monkeypatch, game, agent, library):
    draft = drafts.draft(choose_game(game), [agent], {})
    bundle = Bundle.pack(WorkerSetup(draft.game, dict(enumerate(draft.entries)), draft.settings))
    bundle.unpack(tmp_path / "same")
    monkeypatch.syspath_prepend(install_release(tmp_path / "site", library, "99.0"))
    with pytest.raises(arena.ArenaError, match=r"it has .*99\.0, not"):
        bundle.unpack(tmp_path / "other")
