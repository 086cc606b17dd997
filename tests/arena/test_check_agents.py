import json
import os
import textwrap

import pytest

import arena
from arena.testing import CheckError, check_agent
from tests.arena.toys import RING_THE_ALARM

GAME = "prisoners-dilemma"
QUICK = {"seconds": 0.2, "rounds": 40}

BOT = """\
import arena
{top}

class Bot(arena.Agent):
    moves = 0

    def act(self, view):
        self.moves += 1
        if self.moves == 3:
            {third_move}
        return view.legal_actions[0]
"""


def write_bot(path, third_move="pass", top=""):
    path.parent.mkdir(exist_ok=True)
    path.write_text(BOT.format(third_move=third_move, top=top))
    return path


def blamed_line(failure):
    with open(failure["file"]) as file:
        return file.read().splitlines()[failure["line"] - 1].strip()


# What the third move does, the kind of failure, and words of its explanation.
FAULTS = {
    "illegal": ("return 7", "illegal", "there is no action 7"),
    "wrong-type": ("return 'defect'", "illegal", "not str 'defect'"),
    "raises": ("return {}['memory']", "crash", "KeyError: 'memory'"),
    "exits": ("__import__('sys').exit(3)", "crash", "SystemExit"),
    "reads": ("input()", "crash", "EOFError"),
    "segfaults": ("__import__('ctypes').string_at(0)", "crash", "signal 11"),
    "peeks": ("return view.state", "crash", "needs a searchable game"),
}
LOAD_FAULTS = {
    "syntax": ("x = = 1", "load", "SyntaxError"),
    "imports": ("import no_such_library", "load", "no_such_library"),
    "quits-on-import": ("raise SystemExit", "load", "SystemExit"),
}


def test_each_fault_in_a_class_is_named_with_its_line(cli, tmp_path):
    folder = tmp_path / "Élèves 李"
    for name, (line, *_) in FAULTS.items():
        write_bot(folder / f"{name}.py", third_move=line)
    for name, (line, *_) in LOAD_FAULTS.items():
        write_bot(folder / f"{name}.py", top=line)
    write_bot(folder / "good.py", third_move="print('x' * 100_000)")
    write_bot(folder / "vanishes.py", third_move="__import__('os')._exit(0)")
    (folder / "helper.py").write_text("class Table(dict): pass\n")

    limits = ("--move-time", 600, "--startup-time", 600, "--seconds", 600, "--rounds", 5)
    done = cli("check", folder.name, "--game", GAME, *limits, "--format", "json")

    assert done.returncode == 1
    rows = {os.path.basename(row["subject"])[:-3]: row for row in json.loads(done.stdout)}
    assert rows.keys() == {*FAULTS, *LOAD_FAULTS, "good", "vanishes", "helper"}
    assert rows["good"]["passed"]
    assert blamed_line(rows["vanishes"]) == "def act(self, view):"
    for name, (line, check, words) in (FAULTS | LOAD_FAULTS).items():
        assert (rows[name]["check"], blamed_line(rows[name])) == (check, line)
        assert words in rows[name]["message"]


def test_each_hang_is_named_with_its_line(tmp_path):
    hangs = ["__import__('time').sleep(1000)", "while True: pass", "sum(range(10**15))"]
    for number, line in enumerate(hangs):
        write_bot(tmp_path / "class" / f"bot{number}.py", third_move=line)
    with pytest.raises(CheckError) as caught:
        check_agent(tmp_path / "class", GAME, move_time=1, seconds=600)
    assert [blamed_line(failure._asdict()) for failure in caught.value.failures] == hangs
    assert str(caught.value).count("timeout: no answer within 1 s") == len(hangs)


@pytest.mark.parametrize(
    ("method", "blamed", "words"),
    [
        ("def move(self, view): return 0", "class Bot", "lacks the method act"),
        ("def act(view): return 0", "def act", "positional argument"),
        ("def __init__(self): pass\n    act = min", "def __init__", "positional argument"),
    ],
)
def test_a_misshapen_class_is_named_with_its_line(tmp_path, method, blamed, words):
    (path := tmp_path / "bot.py").write_text(f"import arena\nclass Bot(arena.Agent):\n    {method}")
    with pytest.raises(CheckError, match=words) as caught:
        check_agent(path, GAME)
    assert blamed_line(caught.value.failures[0]._asdict()).startswith(blamed)


def test_a_failure_reads_well(cli, tmp_path):
    write_bot(tmp_path / "bot.py", third_move="return 7")
    done = cli("check", "bot.py", "--game", GAME, "--seconds", 600)
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "FAILED  bot.py on prisoners-dilemma",
        "  bot.py, line 10: illegal: there is no action 7 (in seat 0, after 4 actions of a match)."
        " Return one of view.legal_actions",
        "      return 7",
    ]


def test_a_bot_is_never_imported_here_and_nothing_is_stored(tmp_path, db):
    log = tmp_path / "importers.log"
    top = f"print(__import__('os').getpid(), file=open({str(log)!r}, 'a'), flush=True)"
    check_agent(write_bot(tmp_path / "bot.py", top=top), GAME, trust=True, **QUICK)
    importers = log.read_text().split()
    assert importers
    assert str(os.getpid()) not in importers
    assert not db.exists()


def test_an_unseeded_generator_is_found_but_the_seeded_globals_pass(tmp_path):
    bots = tmp_path / "bots.py"
    bots.write_text(
        textwrap.dedent("""
        import random
        import arena
        import numpy as np

        class Unseeded(arena.Agent):
            dice = np.random.default_rng()

            def act(self, view):
                return self.dice.choice(view.legal_actions)

        class Global(arena.Agent):
            def act(self, view):
                return random.choice(view.legal_actions)
        """)
    )
    with pytest.raises(CheckError, match=r"bots\.py::Unseeded on") as caught:
        check_agent(bots, GAME, seconds=600, rounds=40)
    [failure] = caught.value.failures
    assert failure.check == "seed"
    assert blamed_line(failure._asdict()) == "dice = np.random.default_rng()"


def test_a_hang_on_import_is_named_with_its_line(tmp_path):
    with pytest.raises(CheckError, match="did not load within 600 s") as caught:
        check_agent(write_bot(tmp_path / "bot.py", top=RING_THE_ALARM), GAME, startup_time=600)
    assert blamed_line(caught.value.failures[0]._asdict()) == RING_THE_ALARM


def test_a_class_that_hangs_its_worker_is_blamed():
    class Ponderer(arena.Agent):
        def act(self, view):
            return 0

        def observe(self, step):
            while self.seat.index == 1: pass  # fmt: skip  # noqa: E701

    with pytest.raises(CheckError, match="timeout.*in seat 1") as caught:  # noqa: RUF043
        check_agent(Ponderer, GAME, move_time=1, **QUICK)
    assert blamed_line(caught.value.failures[0]._asdict()).startswith("while self.seat.index")


def test_a_long_match_is_cut_short(tmp_path):
    [report] = check_agent(write_bot(tmp_path / "bot.py"), "bandit:pulls=10000000", seconds=0.1)
    assert "cut short" in report.summary


def test_options_reach_the_agent():
    check_agent("constant:action=2", "traveler", **QUICK)
    with pytest.raises(CheckError, match="1 is illegal"):
        check_agent("constant:action=1", "traveler", **QUICK)


def test_without_a_game_it_plays_each_kind_that_it_accepts():
    assert [report.game for report in check_agent("tit-for-tat", **QUICK)] == [GAME]
    games = [report.game for report in check_agent("random", seconds=0)]
    assert games == [GAME, "public-goods", "connect-four", "kuhn-poker", "bandit"]


def test_an_agent_for_one_game_is_told_how_to_say_so(cli, tmp_path):
    write_bot(tmp_path / "bot.py", third_move="return 97")
    done = cli("check", "bot.py")
    assert done.returncode == 1
    assert done.stdout.count("FAILED") == 1
    assert "--game" in done.stdout
    assert cli("check", "bot.py", "--game", "traveler", "--rounds", 5).returncode == 0


def test_a_refusal_is_a_failure_with_its_reason():
    with pytest.raises(CheckError, match="refusal: tit-for-tat cannot play bandit"):
        check_agent("tit-for-tat", "bandit")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["rendom"], "Did you mean 'random'?"),
        (["missing.py"], "there is no file"),
        (["bot.py::Bit"], "no agent or game 'Bit'"),
        (["bot.py:speed=1", "--game", GAME], "no option 'speed'"),
        (["bandit", "--game", GAME], "a game, not an agent"),
        (["bandit:arm=3"], "Did you mean 'arms'?"),
        (["random", "--move-time", 0], "move_time must be"),
    ],
)
def test_bad_usage(cli, tmp_path, arguments, words):
    write_bot(tmp_path / "bot.py")
    done = cli("check", *arguments)
    assert done.returncode == 2
    assert words in done.stderr
