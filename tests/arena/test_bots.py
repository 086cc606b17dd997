import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.entrants.submissions.main_file import NO_AGENT
from tests.arena import toys
from tests.arena.bots import GAME, play, write
from tests.arena.toys import outcomes, rows, sql


def test_a_class_folder_with_broken_bots(cli, tmp_path):
    folder = tmp_path / "la classe de Zoë"
    for number in range(6):
        write(folder / f"student{number}.py", f"return {number % 2}")
    write(folder / "typo.py", "return (")
    write(folder / "asks_early.py", top="input()")
    write(folder / "exits.py", top="raise SystemExit")
    write(folder / "asks.py", "return int(input())")
    write(folder / "prints.py", "print('x' * 100_000); return 0")
    write(folder / "queue.py", "import queue; return int(hasattr(queue, 'Queue'))")
    (folder / "unfinished.py").write_text("import arena\nclass Bot(arena.Agent): pass\n")
    (folder / "train.py").write_text("open('ran', 'w')\n")
    for team, action in (("red", 0), ("blue", 1)):
        write(folder / team / "agent.py", "return helper.ACTION", "import helper")
        (folder / team / "helper.py").write_text(f"ACTION = {action}\n")

    done = cli(
        "tournament",
        "--game",
        GAME,
        "--agent",
        folder,
        "--rounds",
        2,
        "--repetitions",
        1,
        "--format",
        "json",
    )
    assert done.returncode == 0
    for cause in (
        "typo.py, line 5",
        "asks_early.py, line 2: EOFError",
        "exits.py, line 2",
        "lacks the method act",
    ):
        assert cause in done.stderr
    table = {row["agent"]: row for row in json.loads(done.stdout)["standings"] if row["rank"]}
    assert len(table) == 11
    assert [label for label, row in table.items() if row["forfeits"]] == ["asks"]
    assert (
        table["red"]["mean_score"]
        == table["student0"]["mean_score"]
        == table["prints"]["mean_score"]
    )
    assert (
        table["blue"]["mean_score"]
        == table["student1"]["mean_score"]
        == table["queue"]["mean_score"]
    )
    assert not (folder / "ran").exists()
    [(match,)] = sql(tmp_path / "arena.db", "SELECT min(match) FROM results WHERE forfeit NOT NULL")
    assert "asks.py, line 5: EOFError" in cli("replay", match).stdout


def test_a_file_enters_all_its_agents_or_one_and_clashes_are_settled(tmp_path, caplog):
    both = write(tmp_path / "both.py", name="A")
    both.write_text(
        both.read_text() + "class B(A):\n    def __init__(self, seat, n: int = 0): pass\n"
    )
    twins = [write(tmp_path / team / "bot.py") for team in "xy"]
    board = play(both, f"{both}::B:n=2,label=two", *twins)
    assert set(rows(board)) == {"A", "B", "two", "bot", "bot-2"}
    assert f"{twins[1]} is labelled bot-2" in caplog.text
    assert arena.resume(agents=twins[::-1]).matches == board.matches
    with pytest.raises(arena.UsageError, match="Did you mean 'n'"):
        play(f"{both}::B:nn=2", "random")


def test_nothing_carries_over_between_matches_and_the_parent_never_imports_a_bot(tmp_path):
    top = f"import os, numpy\nopen({str(tmp_path / 'pids')!r}, 'a').write(f'{{os.getpid()}} ')"
    act = "first = not hasattr(numpy, 'seen'); numpy.seen = True; return int(first)"
    play(write(tmp_path / "bot.py", act, top), "constant", repetitions=3, trust=True)
    assert {
        score
        for (score,) in sql(tmp_path / "arena.db", "SELECT score FROM results WHERE agent = 'bot'")
    } == {11 / 3}
    pids = (tmp_path / "pids").read_text().split()
    assert len(set(pids)) == len(pids) == 7
    assert not hasattr(np, "seen")


def test_global_generators_are_seeded_and_private(tmp_path, db):
    top = "import random, numpy"
    draws = write(
        tmp_path / "draws.py", "return random.randrange(2) ^ numpy.random.randint(2)", top
    )
    reseeds = write(tmp_path / "reseeds.py", "random.seed(0); numpy.random.seed(0); return 0", top)
    play(draws, "random", rounds=50)
    play(reseeds, "random", draws, rounds=50, workers=2)
    play(reseeds, "random", draws, rounds=50)
    assert all(match in outcomes(db, 2) for match in outcomes(db, 1))
    assert outcomes(db, 2) == outcomes(db, 3)


def test_a_vandal_changes_neither_the_record_nor_its_opponent(tmp_path, db):
    vandal = """
        import gc, inspect, os, sys
        view.observation[...] = 1
        view.state.step((0, 0), None) if 0 in view.legal_actions else None
        arena.Agent.observe = arena.View.state_was_here = arena.RESIGN = None
        found = [o for o in gc.get_objects() if isinstance(o, arena.Agent) and o is not self]
        seen = [os.environ, sys.argv, [frame.frame.f_locals for frame in inspect.stack()]]
        assert not found and "arena" + ".db" not in repr(seen)
        assert str(987654 * 1000 + 321) not in repr(seen)
        return view.legal_actions[0]
    """
    honest = write(tmp_path / "a" / "bot.py", "return view.legal_actions[0]")
    for bot in (honest, write(tmp_path / "b" / "bot.py", vandal)):
        arena.tournament(
            "go:size=5,max_moves=8", [bot, "random"], repetitions=1, seed=987654321, workers=1
        )
    assert outcomes(db, 1) == outcomes(db, 2)


def test_a_bot_hears_what_an_agent_in_the_worker_hears(tmp_path, db):
    (tmp_path / "diarist.py").write_text("""
import arena
class Diarist(arena.Agent):
    def act(self, view):
        print("asked", view.observation, view.legal_actions, view.state.pile)
        assert 0 < view.seconds_left <= 60
        return self.seat.rng.choice(view.legal_actions)
    def observe(self, step):
        print(step.actions, step.rewards, step.view.state.pile, step.terminated, step.truncated)
    def close(self):
        print("closed")
""")
    namespace = {"__name__": "notebook"}
    exec((tmp_path / "diarist.py").read_text(), namespace)
    for agent in (tmp_path / "diarist.py", namespace["Diarist"]):
        field = [arena.Entrant(agent, label="d"), "random"]
        arena.tournament(
            f"{toys.__file__}::Nim:opened=true", field, repetitions=1, rounds=2, seed=1, workers=1
        )
    isolated, in_worker = (arena.load_replay(match).record.output for match in (1, 3))
    assert isolated.strip() == "--- d ---\n" + in_worker
    assert in_worker.endswith("True False\nclosed")


def test_only_plain_data_comes_back(tmp_path):
    top = f"class Bomb:\n    def __reduce__(self): return open, ({str(tmp_path / 'bang')!r}, 'w')"
    board = play(write(tmp_path / "bot.py", "return Bomb()", top), "random")
    assert rows(board)["bot"].forfeits == {"illegal": 2}
    assert not (tmp_path / "bang").exists()


def test_the_memory_limit(tmp_path):
    hog, modest = (
        write(
            tmp_path / f"mb{mb}.py",
            f"self.data = b'x' * {mb} * 2**20; import time; time.sleep(0.2); return 0",
        )
        for mb in (400, 20)
    )
    board = play(hog, modest, "random", memory=100, rounds=1)
    assert (rows(board)["mb400"].forfeits, rows(board)["mb20"].forfeits) == ({"crash": 4}, {})
    assert "100 MB" in arena.load_replay(1).forfeit.detail


def test_a_bot_killed_once_while_it_is_entered_is_not_left_out(tmp_path):
    top = "import os\nif not os.path.exists('x.log'): open('x.log', 'w'); os.kill(os.getpid(), 9)"
    assert set(rows(play(write(tmp_path / "bot.py", top=top), "random", trust=True))) == {
        "bot",
        "random",
    }


def test_a_bot_that_hangs_on_import_is_left_out(tmp_path, caplog):
    board = play(
        write(tmp_path / "bot.py", top="while True: pass"), "random", "grim", startup_time=2
    )
    assert set(rows(board)) == {"random", "grim"}
    assert "did not load within 2 s" in caplog.text


@pytest.mark.parametrize("edited", ["bot.py", "helper.py", "bot.npy"])
def test_an_edit_is_noticed_and_never_pooled_with_the_old_version(tmp_path, db, edited, caplog):
    folder = tmp_path / "class"
    write(folder / "bot.py", "return int(helper.np.load('bot.npy'))", "import helper")
    write(folder / "other.py")
    (folder / "helper.py").write_text("import numpy as np\n")
    np.save(folder / "bot.npy", 0)
    before = rows(play(folder, "grim"))
    with (folder / edited).open("a") as file:
        file.write("# better\n")
    after = rows(arena.resume())
    assert "bot has changed" in caplog.text
    assert after["bot"].version != before["bot"].version
    assert after["other"].version == before["other"].version
    assert after["bot"].matches == 4
    assert sql(db, "SELECT count(DISTINCT match) FROM results") == [(6 + 4,)]


def test_late_entries_join_when_the_folder_is_named_again(tmp_path):
    write(tmp_path / "class" / "early.py")
    play(tmp_path / "class", "grim")
    write(tmp_path / "class" / "late.py")
    assert set(rows(arena.resume(agents=[tmp_path / "class"]))) == {"early", "late", "grim"}


def test_a_broken_resubmission_is_out_until_it_is_mended(tmp_path):
    folder = tmp_path / "class"
    for name, action in {"ada": 0, "ben": 1, "cy": 0}.items():
        write(folder / f"{name}.py", f"return {action}")
    play(folder)
    write(folder / "cy.py", "return (")
    assert len(rows(arena.resume())) == 2
    write(folder / "dev.py", "return 1")
    scores = {row.agent: row.mean_score for row in arena.resume(agents=[folder]).standings}
    assert scores == {"ben": 3, "dev": 3, "ada": 0}
    write(folder / "cy.py")
    assert len(rows(arena.resume(agents=[folder]))) == 4


def test_a_student_is_entered_once_however_named_and_wherever_moved(tmp_path):
    folder = tmp_path / "class"
    for name in ("ada", "ben", "cheat"):
        write(folder / f"{name}.py", "return 0\nname = 'starter'")
    play(folder)
    assert len(rows(arena.resume(agents=[write(folder / "ada.py", "return 1")]))) == 3
    assert set(rows(arena.resume(agents=[folder], drop=["cheat"]))) == {"ada", "ben"}
    folder = folder.rename(tmp_path / "moved")
    assert set(rows(arena.resume(agents=[folder]))) == {"ada", "ben"}
    assert len(rows(arena.resume(agents=[folder / "cheat.py"]))) == 3


def test_a_gauntlet_keeps_its_first_entrant(tmp_path):
    mine = write(tmp_path / "mine.py", "return view.legal_actions[0]")
    nim, field = f"{toys.__file__}::Nim", [mine, "random", "constant"]
    arena.tournament(nim, field, schedule="gauntlet", repetitions=1, workers=1)
    write(mine, "return view.legal_actions[-1]")
    assert rows(arena.resume())["mine"].matches == 4
    with pytest.raises(arena.UsageError, match="without mine"):
        arena.resume(drop=["mine"])
    write(mine, "return (")
    with pytest.raises(arena.UsageError, match="without its first entrant"):
        arena.tournament(nim, field, schedule="gauntlet")


def test_what_is_no_bot_is_named_and_a_bot_may_keep_a_file(tmp_path, caplog):
    folder = tmp_path / "class"
    write(folder / "saver.py", "open('memory.pkl', 'a').write('x'); return 0")
    (folder / "memory.pkl").touch()
    write(folder / "team" / "agent.py", "return ACTION", "from .helper import ACTION")
    (folder / "team" / "helper.py").write_text("ACTION = 1")
    (folder / "lost").mkdir()
    (folder / "forgot.py").write_text("class Bot:\n    def act(self, view): return 0\n")
    assert [row.mean_score for row in play(folder).standings] == [5, 0]
    assert [line.rpartition("/")[2] for line in caplog.messages if "Not" in line] == [
        f"Not entered: forgot: forgot.py {NO_AGENT}",
        "Not entered: lost: it holds no files",
    ]


def test_a_games_modules_do_not_stand_in_for_a_bots(tmp_path):
    (tmp_path / "utils.py").write_text("TAKE = 'the game'")
    game = tmp_path / "nim.py"
    game.write_text("import utils\n" + Path(toys.__file__).read_text())
    bot = write(
        tmp_path / "ben" / "nim.py", "return min(utils.TAKE, view.state.pile)", "import utils"
    )
    (tmp_path / "ben" / "utils.py").write_text("TAKE = 2")
    board = arena.tournament(f"{game}::Nim", [bot, "random"], repetitions=1, workers=1)
    assert [row.forfeits for row in board.standings] == [{}, {}]


def test_global_generators_give_the_same_moves_from_a_file_as_in_the_worker(tmp_path, db):
    bot = write(tmp_path / "bot.py", "return random.randrange(2)", "import random")
    exec(bot.read_text(), notebook := {"__name__": "notebook"})
    for agent in (bot, notebook["Bot"]):
        play(arena.Entrant(agent, label="bot"), "random", rounds=30)
    assert outcomes(db, 1) == outcomes(db, 2)


def test_an_edit_during_the_run_is_not_played_under_the_old_version(tmp_path):
    bot = write(tmp_path / "bot.py", "open(__file__, 'a').write('#'); return 0")
    with pytest.raises(arena.UnfinishedError, match="changed while bot was playing") as error:
        play(bot, "random", trust=True)
    assert error.value.result.matches == 1


def test_a_tournament_file_saved_on_windows(cli, tmp_path):
    folder = tmp_path / "année 2"
    bot = write(folder / "mes bots" / "zoë.py")
    text = """
Game = { name = "prisoners-dilemma", noise = 0.1 }
agents = ['mes bots\\zoë.py', "constant:action=1,label=hawk", { name = "grim", label = "a, b" }]

rounds = 5
repetitions = 9
move-time = 30
seed = 4
db = "results/class.db"
"""
    bot.write_text(bot.read_text(), encoding="utf-8-sig", newline="\r\n")
    (folder / "class.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    document = cli.json(
        "tournament", folder / "class.toml", "--repetitions", 2, "--agent", "random"
    )
    assert (document["game"], document["seed"], document["matches"]) == (f"{GAME}:noise=0.1", 4, 24)
    assert {row["agent"] for row in document["standings"]} == {"zoë", "hawk", "a, b", "random"}
    assert (folder / "results" / "class.db").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("repetition = 3", "line 2: there is no key 'repetition'. Did you mean 'repetitions'?"),
        ('rounds = "many"', "line 2: rounds must be a whole number"),
        ('agents = "random"', "line 2: agents must be a list"),
        ('agents = ["grin"]', "line 2: there is no agent 'grin'. Did you mean 'grim'?"),
        ('agents = [\n"grim",\n"grin"]', "line 4: there is no agent 'grin'"),
        ("rounds = ", "line 2, column"),
    ],
)
def test_a_mistake_in_a_tournament_file_is_named_with_its_place(cli, tmp_path, line, cause):
    (tmp_path / "class.toml").write_text(f'game = "{GAME}"\n{line}\n')
    done = cli("tournament", "class.toml")
    assert done.returncode == 2
    assert "class.toml" in done.stderr
    assert cause in done.stderr


MYGAME = """
import arena
from rules import START

class Board(arena.State):
    to_move = (0,)
    def legal_actions(self, seat): return (0, 1)
    def observe(self, seat): return START
    def step(self, actions, rng):
        self.to_move = ()
        return actions

class MyGame(arena.Game):
    def __init__(self, searchable: bool = True):
        self.spec = arena.GameSpec(players=1, actions=2, searchable=searchable)
    def new_state(self, rng): return Board()
"""


@pytest.mark.parametrize(
    ("searchable", "trust"), [(True, False), (False, False), (True, True), (False, True)]
)
def test_a_bot_imports_the_games_own_classes(tmp_path, searchable, trust):
    (game := tmp_path / "mygame.py").write_text(MYGAME)
    (tmp_path / "rules.py").write_text("START = 1")
    act = f"return int(isinstance({'view.state' if searchable else 'Board()'}, Board))"
    field = [write(tmp_path / team / "agent.py", act, "from mygame import Board") for team in "ab"]
    (tmp_path / "b" / "mygame.py").write_text(MYGAME)  # The copy that was handed out.
    spec = f"{game}:searchable={searchable}"
    board = arena.tournament(spec, field, repetitions=1, workers=1, trust=trust)
    assert [row.mean_score for row in board.standings] == [1, 1]


def test_arena_play_gives_each_bot_its_own_modules_and_the_games(tmp_path):
    (tmp_path / "mygame.py").write_text(MYGAME)
    (tmp_path / "rules.py").write_text("START = 1")
    write(
        tmp_path / "c" / "agent.py",
        "return int(type(view.state) is Board)",
        "from mygame import Board",
    )
    for team, action in (("a", 0), ("b", 1)):
        write(
            tmp_path / team / "agent.py",
            "import lazy; return lazy.act() & utils.ACTION",
            "import utils",
        )
        (tmp_path / team / "utils.py").write_text(f"ACTION = {action}")
        (tmp_path / team / "lazy.py").write_text("def act():\n import utils\n return utils.ACTION")
    script = f"""
import arena
print(arena.play({GAME!r}, ["a/agent.py", "b/agent.py"], rounds=2).actions)
print(arena.play("mygame.py", ["c/agent.py"]).actions)
"""
    printed = subprocess.check_output([sys.executable, "-P", "-c", script], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["[0, 1, 0, 1]", "[1]"]
