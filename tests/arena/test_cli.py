import csv
import io
import os
import re
import resource
import subprocess
import sys

import pytest

import arena
from tests.arena import toys

KEYS = {"rank", "agent", "rating", "mu", "sigma", "matches", "wins", "draws", "losses"}


@pytest.fixture
def played():
    field = ["constant:action=1,label=hawk", "tit-for-tat"]
    return arena.tournament("prisoners-dilemma", field, rounds=2, repetitions=1, seed=3, workers=1)


def test_json_standings_are_all_that_standard_output_holds(cli):
    noisy = f"{toys.__file__}::Faulty:fault=wrong,label=noisy"
    game = f"{toys.__file__}::Nim"
    document = cli.json(
        "tournament", "--game", game, "--agent", noisy, "--agent", "random", "--seed", 7
    )
    assert [document[key] for key in ("tournament", "game", "seed", "matches")] == [1, "nim", 7, 20]
    best, worst = document["standings"]
    assert best.keys() >= KEYS | {"mean_score", "score_interval", "forfeits"}
    assert best["rating"] == pytest.approx(best["mu"] - 3 * best["sigma"], abs=1e-5)
    assert (worst["agent"], worst["forfeits"], best["forfeits"]) == ("noisy", {"illegal": 20}, {})
    assert cli.json("leaderboard", "--game", "nim") == cli.json("resume") == document
    shown = cli("replay", 1).stdout
    assert "noisy forfeited (illegal): there is no action 99" in shown
    assert "last words" in shown


def test_history_and_replay(cli, played, tmp_path):
    [tournament] = cli.json("history")
    assert (tournament["seed"], tournament["matches"], tournament["finished"]) == (3, 2, True)
    match = next(row for row in cli.json("history", 1) if row["agents"][0] == "hawk")
    assert match["scores"] == [3, 0.5]
    replay = cli.json("replay", match["match"])
    assert [(step["actions"], step["rewards"]) for step in replay["steps"]] == [
        ([1, 0], [5, 0]),
        ([1, 1], [1, 1]),
    ]
    cli("replay", match["match"], "--out", (file := tmp_path / "MATCH.TXT"))
    assert "hawk: defect, tit-for-tat: cooperate  (+5, +0)" in file.read_text()


def test_history_of_one_entrant(cli, played):
    field = ["grim", "random", "tit-for-tat"]
    arena.tournament("prisoners-dilemma", field, rounds=2, repetitions=1, workers=1)
    own = [row for row in cli.json("history", 2) if "grim" in row["agents"]]
    assert cli.json("history", 2, "--agent", "grim") == own
    [entered] = cli.json("history", "--agent", "grim")
    assert (entered["tournament"], entered["matches"], len(own)) == (2, 4, 4)


def test_a_replay_shows_what_noise_made_of_a_move(cli):
    arena.tournament("prisoners-dilemma:noise=0.5", ["constant"] * 2, rounds=20, seed=1, workers=1)
    rewards = {(0, 0): [3, 3], (0, 1): [0, 5], (1, 0): [5, 0], (1, 1): [1, 1]}
    for step in cli.json("replay", 1)["steps"]:
        assert (step["actions"], step["rewards"]) == ([0, 0], rewards[tuple(step["played"])])
    assert "cooperate (became defect)" in cli("replay", 1).stdout


def test_every_table_format(cli, played):
    table = list(csv.DictReader(io.StringIO(cli("leaderboard", "--format", "csv").stdout)))
    assert [(row["agent"], float(row["mean_score"])) for row in table] == [
        ("hawk", 3),
        ("tit-for-tat", 0.5),
    ]
    assert "| 1 | hawk | 3.000 |" in cli("leaderboard", "--format", "markdown").stdout
    assert "prisoners-dilemma: 2 matches of 2 rounds" in cli("leaderboard").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tournament"], "name a game"),
        (["tournament", "--game", "go9", "--agent", "randon"], "Did you mean 'random'?"),
        (["tournamant"], "Did you mean 'tournament'?"),
        (["leaderboard", "--game", "go9"], "no tournament of go9"),
        (["history", 10**30], "no tournament 1000"),
        (["history", 1, "--agent", "hwak"], "Did you mean 'hawk'?"),
        (["feedback", "--tournament", 9], "no tournament 9"),
        (["resume", "latest"], "`arena history` lists them"),
        (["replay", 99], "no match 99"),
        (["replay", 1, "--format", "sgf"], "no format 'sgf'"),
        (["games", "go8"], "Did you mean"),
    ],
)
def test_bad_usage_exits_with_2(cli, played, arguments, cause):
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_resume_answers_a_tournament_file_with_the_command_to_type(cli, tmp_path):
    (tmp_path / "cup.toml").write_text('game = "prisoners-dilemma"\ndb = "cup.db"')
    assert "run `arena tournament cup.toml`" in cli("resume", "cup.toml").stderr
    for game in ("rock-paper-scissors", "prisoners-dilemma", "rock-paper-scissors"):
        arena.tournament(game, ["random"] * 2, rounds=1, workers=1, db=tmp_path / "cup.db")
    done = cli("resume", "cup.toml")
    assert done.returncode == 2
    assert f"`arena resume 2 --db {tmp_path / 'cup.db'}`" in done.stderr


def test_a_reader_that_stops_early_is_no_error(cli, played):
    for arguments in (["history", 1], ["replay", 1], ["games", "--format", "json"]):
        reader, writer = os.pipe()
        os.close(reader)
        run = cli.start(*arguments, stdout=writer)
        os.close(writer)
        assert (run.communicate()[1], run.returncode) == ("", 0)


def test_a_tournament_plays_on_when_nobody_reads_its_notices(cli, db):
    reader, writer = os.pipe()
    os.close(reader)
    field = ("--agent", "random", "--agent", "random", "--rounds", 1, "--repetitions", 3)
    run = cli.start("tournament", "--game", "traveler", *field, stdout=writer, stderr=writer)
    os.close(writer)
    assert (run.wait(), toys.stored(db)) == (0, 6)


def test_output_to_a_full_disk_is_one_line(cli, tmp_path):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    for arguments in (["--help"], ["games"], ["new", "agent", "mine"]):
        with open(tmp_path / "output", "w") as output:
            run = cli.start(*arguments, stdout=output, preexec_fn=no_room)
        assert re.fullmatch("Error: .*File too large\n", run.communicate()[1])
        assert run.returncode == 1
    assert not list(tmp_path.glob("*.py"))


def test_the_catalogue(cli):
    assert {"go9", "bandit"} <= {row["name"] for row in cli.json("games")}
    go = cli.json("games", "go9")
    assert (go["actions"], go["ranking"]) == (82, "outcome")
    assert {"option": "size", "default": "9"}.items() <= go["options"][0].items()
    for_go = {row["name"] for row in cli.json("agents", "--game", "go9")}
    assert {"mcts", "random", "gtp"} <= for_go
    assert "thompson" not in for_go
    assert "simulations" in cli("agents", "mcts").stdout
    assert [row for row in cli.json("plugins") if row["error"]] == []


def test_listing_imports_no_heavy_library():
    code = """
import sys
from arena.cli import main
for command in ("--help", "games", "agents", "plugins"):
    main([command], standalone_mode=False)
heavy = {"torch", "numba", "ale_py", "matplotlib", "pyspiel", "gymnasium", "pandas"}
sys.exit(str(heavy & sys.modules.keys()) if heavy & sys.modules.keys() else 0)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_help_does_not_even_import_numpy(cli):
    done = cli("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "rich", "sgfmill"}
    assert {"tournament", "gtp", "reproduce"} <= set(done.stdout.split())


def test_broken_plugins_are_listed_and_harm_no_other(cli, tmp_path):
    plugins = {
        "raises": "raise ImportError('no such library')",
        "misspelt": "import arena\n@arena.hookimpl\ndef arena_agent(): return []",
        "clashes": """
import arena
class Mine(arena.Agent):
    name = "random"
class Fine(arena.Agent):
    def act(self, view): return 0
@arena.hookimpl
def arena_agents(): return [Mine, Fine]
""",
    }
    site = tmp_path / "site"
    for name, source in plugins.items():
        (info := site / f"{name}-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(
            f"[arena]\nsame = {name}\n[arena.commands]\n{name} = {name}\n"
        )
        (site / f"{name}.py").write_text(source)
    env = os.environ | {"PYTHONPATH": str(site)}
    listed = cli.json("plugins", env=env)
    errors = {row["package"]: row["error"] for row in listed if row["plugin"] == "same"}
    assert "no such library" in next(r["error"] for r in listed if r["plugin"] == "arena raises")
    assert cli("--help", env=env).stdout.count("Failed to load") == 3
    assert "clashes is not a click command" in cli("clashes", "--flag", env=env).stderr
    assert "raises.py, line 1: ImportError: no such library" in errors["raises"]
    assert "arena_agent" in errors["misspelt"]
    assert "'random' is taken" in errors["clashes"]
    field = ("--agent", "fine", "--agent", "random", "--rounds", 1)
    assert cli.json("tournament", "--game", "prisoners-dilemma", *field, env=env)["matches"] > 0
