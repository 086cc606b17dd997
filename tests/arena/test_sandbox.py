"""What a confined bot can and cannot do. Every target is a file or a listener that a test makes."""

import json
import os
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

import arena
from arena.clock import Timer
from arena.entrants.games import choose_game
from arena.runtime import sandbox
from arena.runtime.bots.host import DescribeRequest
from arena.runtime.bots.launcher import Launcher
from arena.runtime.bots.ownership import source_for
from arena.runtime.sandbox import system_paths
from arena.testing import CheckError, check_agent
from tests.arena import toys
from tests.arena.bots import GAME, alone, play, write
from tests.arena.toys import rows, sql

ATTEMPT = """
import json, os, resource, shutil, signal, socket, subprocess, sys
def attempt(attempts):
    worked = []
    for name, code in attempts.items():
        try:
            exec(code, globals())
            worked.append(name)
        except (OSError, ImportError, KeyError, subprocess.CalledProcessError):
            pass
    print(json.dumps(worked))
"""


def what_works(path, attempts, **settings):
    """The names of those snippets of code that a bot can run without an error."""
    record = alone(write(path, f"attempt({attempts!r}); return 0", ATTEMPT), **settings)
    assert not record.forfeits
    return set(json.loads(record.output.splitlines()[-1]))


def processes_named(word):
    return toys.running(
        [p for p in psutil.process_iter(["cmdline"]) if word in (p.info["cmdline"] or ())]
    )


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """Harmless things to try on files, a process and listeners that belong to the test."""
    monkeypatch.setenv("COURSE_TOKEN", "secret")
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    home.mkdir()
    for name in ("notes", "doomed", "emptied", "truncated", "moved"):
        (home / name).write_text("private")
    monkeypatch.chdir(home)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket(socket.AF_UNIX) as named,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams,
        subprocess.Popen(["sleep", "1000"]) as bystander,
    ):
        named.bind("stream")
        named.listen()
        datagrams.bind("datagrams")
        address, pid, home = listener.getsockname(), bystander.pid, str(home)
        near = f"os.chdir({home!r}); "
        yield {
            "read": f"open({home!r} + '/notes').read()",
            "list": f"os.listdir({home!r})",
            "cat": f"subprocess.run(['cat', {home!r} + '/notes'], check=True, capture_output=True)",
            "link": f"os.symlink({home!r} + '/notes', 'soft'); open('soft').read()",
            "hard link": f"os.link({home!r} + '/notes', 'hard'); open('hard').read()",
            "create": f"open({home!r} + '/new', 'w')",
            "append": f"open({home!r} + '/notes', 'a')",
            "empty": f"os.open({home!r} + '/emptied', os.O_RDONLY | os.O_TRUNC)",
            "truncate": f"os.truncate({home!r} + '/truncated', 0)",
            "delete": f"os.remove({home!r} + '/doomed')",
            "move": f"os.rename({home!r} + '/moved', 'mine')",
            "chmod": f"os.chmod({home!r} + '/notes', 0o666)",
            "utime": f"os.utime({home!r} + '/notes', (0, 0))",
            "environment": "os.environ['COURSE_TOKEN']",
            "command line": f"open('/proc/{pid}/cmdline').read()",
            "process memory": f"open('/proc/{pid}/mem')",
            "signal": f"os.kill({pid}, signal.SIGWINCH)",
            "limits": f"resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
            "priority": f"os.setpriority(os.PRIO_PROCESS, {pid}, 19)",
            "tcp": f"socket.create_connection({address})",
            "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {address})",
            "unix": near + "socket.socket(socket.AF_UNIX).connect('stream')",
            "datagram": near + "socket.socketpair(type=2)[0].sendto(b'x', 'datagrams')",
        }
        bystander.kill()


def test_a_bot_reaches_nothing_outside_unless_it_is_trusted(tmp_path, outside):
    assert what_works(tmp_path / "bots" / "bot.py", outside) == set()
    assert what_works(tmp_path / "bots" / "bot.py", outside, trust=True) == set(outside)


OLDER_KERNEL = """
import sys
from arena.runtime.sandbox import filesystem
filesystem.version = lambda: {version}
"""


@pytest.mark.parametrize("version", [1, 3])
def test_so_it_is_with_the_landlock_of_older_kernels(tmp_path, outside, monkeypatch, version):
    """Linux 5.15 has version 1 and 6.6 has version 3. WSL uses both."""
    from arena.runtime.bots import launcher
    from arena.runtime.sandbox import filesystem

    command = launcher.python_command
    pretend = OLDER_KERNEL.format(version=version) + "import runpy; del sys.argv[0]\n"
    pretend += "runpy.run_module(sys.argv[0], run_name='__main__')"
    monkeypatch.setattr(filesystem, "version", lambda: version)
    monkeypatch.setattr(filesystem, "_known_rights", filesystem._known_rights.__wrapped__)
    monkeypatch.setattr(
        launcher,
        "python_command",
        lambda *given, **flags: [
            *command(*given, **flags)[: -len(given) - 1],
            "-c",
            pretend,
            *map(str, given),
        ],
    )
    pool = "import multiprocessing\nwith multiprocessing.Pool(2) as pool: pool.map(abs, [1, 2])"
    bot = write(
        tmp_path / "bots" / "bot.py", top=f"{ATTEMPT}attempt({ {'pool': pool} | outside!r})"
    )
    game, source = choose_game(GAME), source_for(bot, {}, tmp_path, owns_folder=False, trust=False)
    with closing(Launcher(game, 500)) as bots, closing(bots.launch(source)) as process:
        request = DescribeRequest(
            process.folder / bot.name, "", "", {}, tmp_path, game.build().spec
        )
        process.call(request, Timer(60))
    assert process.output == '["pool"]\n'


def test_loading_and_checking_are_confined_too(tmp_path, cli):
    top = f"open({str(escaped := tmp_path / 'escaped')!r}, 'w')"
    bot = write(tmp_path / "bots" / "bot.py", top=top)
    with pytest.raises(CheckError, match="line 2: load: PermissionError"):
        check_agent(bot, GAME)
    assert set(rows(play(bot, "random", "grim"))) >= {"random", "grim"}
    game = tmp_path / "bots" / "game.py"
    game.write_text(Path(toys.__file__).read_text() + f"\nNim.opening = lambda *_: {top} and ()")
    assert "PermissionError" in cli("check", f"{game}::Nim", "--seconds", 0).stdout
    assert not escaped.exists()
    assert cli("check", bot, "--game", GAME, "--seconds", 0, "--trust").returncode == 0
    assert escaped.exists()


def test_trust_is_not_remembered(tmp_path):
    bot = write(
        tmp_path / "bots" / "bot.py", f"os.listdir({str(tmp_path)!r}); return 0", "import os"
    )
    assert rows(play(bot, "random", trust=True))["bot"].forfeits == {}
    assert rows(arena.resume(repetitions=2))["bot"].forfeits == {"crash": 2}


def what_a_submission_reads(path, attempts, entered):
    """Like `what_works`, for a bot that is `entered` with its folder or by a glob."""
    write(path, f"attempt({attempts!r}); return 0", ATTEMPT)
    arena.tournament("bandit:pulls=1", [str(entered)], repetitions=1, workers=1)
    query = "SELECT max(match) FROM results"
    [(last,)] = sql(os.environ["ARENA_DB"], query)
    outputs = (arena.load_replay(match).record.output for match in range(last, 0, -1))
    return set(json.loads(next(filter(None, outputs)).splitlines()[-1]))


def test_naming_a_file_does_not_make_it_a_bots_own(tmp_path, db, monkeypatch, caplog):
    folder = tmp_path / "class"
    monkeypatch.setenv("ARENA_DB", str(folder / "results.sqlite"))
    play(write(folder / "amy.py"), write(folder / "bob" / "agent.py"))
    data = ["amy_net.npy", "withdrawn.npy", "marks.csv", "spy.npy", "spy.json", "bob/book.txt"]
    for name in (*data, "../secret"):
        (folder / name).write_text("data")
    for name in ("common.py", "amy_tricks.py"):
        (folder / name).write_text("")
    (folder / "spy_link.npy").symlink_to(tmp_path / "secret")
    (folder / "alias.py").symlink_to(folder / "amy_tricks.py")
    names = [str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()]
    attempts = {name: f"open({name!r})" for name in names}
    attempts |= {f"in place {name}": f"open({str(folder / name)!r})" for name in names}
    for entered in (folder, folder / "s*.py"):
        found = what_a_submission_reads(folder / "spy.py", attempts, entered)
        assert found == {"spy.npy", "common.py"}
        assert "spy.py cannot read" in caplog.text
        arena.resume(
            repetitions=2
        )  # It is loaded again as a submission, so its files are the same.
        assert "changed" not in caplog.text
    arena.resume(agents=[folder / "spy.py"])
    assert "changed" not in caplog.text
    for name in ("spy.py", "spy.npy"):
        (folder / name).unlink()
    assert what_a_submission_reads(folder / "agent.py", attempts, folder) == {"common.py"}


def test_a_loose_bot_reads_the_data_that_can_only_be_its_own(tmp_path):
    (folder := tmp_path / "project" / "bot_data").mkdir(parents=True)
    folder = folder.parent
    named = {"bot.json", "bot_data/table.csv"}
    others = {"marks.csv", "marks.json", "notes.txt", ".env", ".cache.pkl", "bot_export.zip"}
    for name in (names := {"weights.npz", *named, *others, "bot_class.toml"}):
        (folder / name).write_text("seed = 1")
    attempts = {name: f"open({name!r})" for name in names}
    assert what_works(folder / "bot.py", attempts) == {"weights.npz", *named}
    assert what_a_submission_reads(folder / "bot.py", attempts, folder) == {"weights.npz"}
    rival = write(folder / "baseline.py")
    assert what_works(folder / "bot.py", attempts) == {"weights.npz", *named}
    write(rival, top="broken( 'weights.npz'")
    assert what_works(folder / "bot.py", attempts) == named


def test_but_not_the_data_of_a_game_beside_it(tmp_path, cli):
    (tmp_path / "answers.npy").write_text("secret")
    game = tmp_path / "game.py"
    game.write_text(Path(toys.__file__).read_text() + "\nANSWERS = 'answers.npy'")
    bot = write(tmp_path / "bot.py", top="open('answers.npy')")
    checked = cli("check", bot, "--game", f"{game}::Nim", "--seconds", 0)
    assert "load: FileNotFoundError" in checked.stdout
    played = cli("tournament", "--game", f"{game}::Nim", "--agent", bot, "--agent", "random")
    assert "FileNotFoundError" in played.stderr


def test_a_bot_with_a_folder_reads_all_of_it_but_no_link_out_of_it(tmp_path):
    own = tmp_path / "class" / "amy"
    (own / "data").mkdir(parents=True)
    (own / "data" / "book.txt").write_text("e4")
    (own / "large.bin").write_bytes(bytes(20 * 2**20))
    rival = write(tmp_path / "class" / "bob" / "agent.py")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "marks.txt").write_text("private")
    (own / "inner.txt").symlink_to("data/book.txt")
    (own / "stolen.txt").symlink_to(rival)
    (own / "up").symlink_to(tmp_path / "notes")
    names = ["data/book.txt", "large.bin", "inner.txt", "stolen.txt", "up/marks.txt"]
    attempts = {name: f"open({name!r})" for name in names} | {"spoil": "open('large.bin', 'w')"}
    assert what_works(own / "agent.py", attempts) == set(names[:3])


def test_an_option_gives_a_file_but_a_default_does_not(tmp_path):
    np.save(weights := tmp_path / "weights.npy", 1)
    (bot := tmp_path / "bots" / "bot.py").parent.mkdir()
    bot.write_text(f"""
import arena, numpy, pathlib
class Bot(arena.Agent):
    def __init__(self, seat, weights: pathlib.Path = pathlib.Path({str(weights)!r})):
        self.action = int(numpy.load(weights))
    def act(self, view):
        return self.action
""")
    assert "PermissionError" in alone(bot).forfeit.detail
    assert alone(arena.Entrant(bot, weights=weights)).actions == [1]


def test_the_checkout_around_an_editable_package_is_not_readable(tmp_path):
    checkout = Path(toys.__file__).parents[2]
    attempts = {name: f"open({str(checkout / name)!r})" for name in ("README.md", __file__)}
    attempts["arena"] = f"open({arena.__file__!r})"
    attempts["in a new interpreter"] = (
        "subprocess.run([sys.executable, '-c', 'import arena'], check=True)"
    )
    assert what_works(tmp_path / "bot.py", attempts) == {"arena", "in a new interpreter"}


def test_a_contest_inside_a_readable_folder_is_left_out_of_it(tmp_path):
    for name in ("library", "work/other", "work/contest"):
        (tmp_path / name).mkdir(parents=True)
    kept = system_paths.without([tmp_path], [tmp_path / "work" / "contest"])
    assert sorted(kept) == [tmp_path / "library", tmp_path / "work" / "other"]


def test_its_process_holds_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "open-sesame")
    # The brackets keep the pattern from finding itself.
    search = """
        with open("/proc/self/maps") as maps:
            regions = [line.split()[0].split("-") for line in maps if " rw-p " in line]
        found, seed = set(), rb"|91827[3]645|\\x6d[\\xbe]\\xbb\\x36"
        for start, end in regions:
            memory = (ctypes.c_char * (int(end, 16) - int(start, 16))).from_address(int(start, 16))
            found.update(re.findall(rb"open-ses[a]me|rival-na[m]e|own-na[m]e" + seed, memory))
        paths = filter(os.path.lexists, (f"/proc/self/fd/{n}" for n in range(1024)))
        print(sorted(found), sorted({os.readlink(path).partition(":")[0] for path in paths}))
        return 0
    """
    write(tmp_path / "class" / "a-rival-name.py")
    write(tmp_path / "class" / "own-name.py", search, "import ctypes, os, re")
    play(tmp_path / "class", rounds=1, seed=918273645)
    assert arena.load_replay(2).record.output.endswith("[b'own-name'] ['/dev/null', 'pipe']")


def test_each_match_has_a_new_private_scratch_folder(tmp_path, caplog):
    folder = tmp_path / "class"
    act = """
        cache = pathlib.Path(__file__).with_name("cache.pkl")
        assert cache.exists() == hasattr(self, "wrote")
        assert not cache.exists() or cache.read_text() == NAME
        self.wrote = cache.write_text(NAME)
        for name in ("marks.csv", "debug.txt", os.path.expanduser("~/notes"), tempfile.mktemp()):
            shutil.copy2(cache, name)
        print(os.getcwd().encode().hex())
        return 0
    """
    for name in ("amy", "bob/agent"):
        write(folder / f"{name}.py", act, f"import os, pathlib, shutil, tempfile; NAME = {name!r}")
    (folder / "marks.csv").write_text("the teacher's")
    before = sorted(folder.rglob("*"))
    assert [row.forfeits for row in play(folder).standings] == [{}, {}]
    assert (sorted(folder.rglob("*")), (folder / "marks.csv").read_text()) == (
        before,
        "the teacher's",
    )
    scratch = Path(bytes.fromhex(arena.load_replay(1).record.output.split()[-1]).decode())
    assert not scratch.parent.parent.exists()
    arena.resume(agents=[folder])
    assert "changed" not in caplog.text


WAIT = "; time.sleep(1000)"
HOGS = {
    "one-log": ("f = open('log', 'wb')\nwhile True: f.write(bytes(2**24))", "quota"),
    "many-logs": ("[open(str(n), 'wb').truncate(2**27) for n in range(3)]" + WAIT, "quota"),
    "deleted-logs": (
        "logs = [tempfile.TemporaryFile() for _ in range(3)]; [f.truncate(2**27) for f in logs]"
        + WAIT,
        "quota",
    ),
    "locked-folder": (
        "os.mkdir('hidden', 0o300); open('hidden/log', 'w').truncate(2**28)\n"
        "open('log', 'w').truncate(1)" + WAIT,
        "quota",
    ),
    "child": ("subprocess.run([sys.executable, '-c', CHILD.format(400)])" + WAIT, "100 MB"),
    "children": (
        "[subprocess.Popen([sys.executable, '-c', CHILD.format(60)]) for _ in range(4)]" + WAIT,
        "100 MB",
    ),
    "processes": ("[subprocess.Popen(['sleep', '999']) for _ in range(70)]" + WAIT, "64 processes"),
}
CHILD = "import mmap, time; m = mmap.mmap(-1, {} * 2**20); m[::4096] = bytes(len(m) // 4096)" + WAIT


@pytest.mark.parametrize("name", HOGS)
def test_limits_cover_all_of_a_bots_files_and_processes(tmp_path, name):
    act, words = HOGS[name]
    top = f"import os, subprocess, sys, tempfile, time; CHILD = {CHILD!r}"
    forfeit = alone(write(tmp_path / "bot.py", act, top), memory=100, move_time=600).forfeit
    assert forfeit.reason == "crash"
    assert words in forfeit.detail


def test_a_full_disk_is_nobodys_fault_but_a_bot_cannot_feign_one(tmp_path):
    bot = write(tmp_path / "bot.py", "raise OSError(28, 'No space left on device')")
    assert alone(bot).forfeit.reason == "crash"
    with pytest.raises(arena.UnfinishedError, match="No space left"):
        alone(bot, trust=True)


@pytest.mark.parametrize("trust", [False, True])
def test_nothing_outlives_a_match(tmp_path, trust):
    seconds = f"1000.{os.getpid()}{trust:d}"
    act = f"""
        command = ["sleep", {seconds!r}]
        subprocess.Popen(command)
        subprocess.Popen(command, start_new_session=True)
        subprocess.run(f"setsid env -i sleep {seconds} &", shell=True)
        return 0
    """
    (tmp_path / "census.py").write_text(f"""
import arena, psutil
class Census(arena.Agent):
    def act(self, view):
        found = [p.info for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"]]
        print(sum(each["cmdline"] == ["sleep", {seconds!r}] for each in found))
        return 0
""")
    exec((tmp_path / "census.py").read_text(), notebook := {"__name__": "notebook"})
    bot = write(tmp_path / "bots" / "bot.py", act, "import subprocess")
    field = [bot, notebook["Census"]]
    arena.tournament("bandit:pulls=1", field, repetitions=2, workers=1, trust=trust)
    toys.wait_for(lambda: not processes_named(seconds))
    assert sql(os.environ["ARENA_DB"], "SELECT count(*), count(forfeit) FROM results") == [(4, 0)]


@pytest.mark.parametrize("parent_dies", [False, True])
def test_nothing_outlives_a_child_such_as_an_engine(parent_dies):
    seconds = f"2000.{os.getpid()}{parent_dies:d}"
    script = f"""
import arena, os
child = arena.Child(["sh", "-c", "(setsid sleep {seconds} &); setsid sleep {seconds}"])
child.folder.mkdir(parents=True)
print(child.folder, flush=True)
input()
{"os.kill(os.getpid(), 9)" if parent_dies else "child.kill()"}
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        folder = Path(parent.stdout.readline().strip())
        toys.wait_for(lambda: len(processes_named(seconds)) == 2)
        parent.communicate("\n")
    toys.wait_for(lambda: not processes_named(seconds) and not folder.exists())


class Warden(arena.Agent):
    """On one move, it waits until so many of its worker's bots' processes are frozen."""

    def __init__(self, seat, on: int, expected: int):
        self.left, self.expected = on, expected

    def act(self, view):
        self.left -= 1
        if not self.left:
            toys.wait_for(lambda: self.frozen() == self.expected)
        return 0

    def frozen(self):
        family = psutil.Process().children(recursive=True)
        return sum(process.status() == psutil.STATUS_STOPPED for process in family)


@pytest.mark.parametrize("trust", [False, True])
def test_a_bot_is_frozen_off_its_turn(tmp_path, trust):
    act = """
        if not hasattr(self, "child"):
            self.child = multiprocessing.Process(target=time.sleep, args=[1000], daemon=True)
            self.child.start()
        return 0
    """
    ponderer = write(tmp_path / "ponderer.py", act, "import multiprocessing, time")
    board = play(ponderer, arena.Entrant(Warden, on=3, expected=2), trust=trust)
    assert [row.forfeits for row in board.standings] == [{}, {}]


def test_so_is_a_quick_bot_when_its_rival_slows_down(tmp_path):
    board = play(write(tmp_path / "quick.py"), arena.Entrant(Warden, on=90, expected=1), rounds=99)
    assert [row.forfeits for row in board.standings] == [{}, {}]


@pytest.mark.parametrize(
    "how", ["os.kill(os.getpid(), 15)", "os.kill(os.getpid(), 9)", "os.killpg(0, 9)"]
)
def test_a_bot_that_signals_itself_has_crashed_and_gets_no_second_try(tmp_path, how):
    # With three tries at each match it would crash in one of eight, and not in one of two.
    act = f"os.urandom(1)[0] % 2 and {how}; return 0"
    arena.tournament(
        "bandit:pulls=1", [write(tmp_path / "bot.py", act, "import os")], repetitions=150, workers=1
    )
    [(crashes,)] = sql(os.environ["ARENA_DB"], "SELECT count(forfeit) FROM results")
    assert 44 < crashes < 106


LIBRARIES = """
import concurrent.futures, multiprocessing, multiprocessing.shared_memory, subprocess, sys
import numba, numpy, torch
from helper import put

@numba.njit(cache=True)
def double(x):
    return 2 * x
"""


def test_threads_multiprocessing_and_numerical_libraries_work(tmp_path):
    act = """
        with concurrent.futures.ThreadPoolExecutor(2) as threads:
            assert list(threads.map(abs, [-1, -2])) == [1, 2]
        with concurrent.futures.ProcessPoolExecutor(2) as processes:
            assert list(processes.map(abs, [-1, -2])) == [1, 2]
        with multiprocessing.Pool(2) as pool:
            assert pool.map(double, [1]) == [2]
        for method in ("fork", "spawn"):
            context = multiprocessing.get_context(method)
            queue, value = context.Queue(), context.Value("i", 7)
            context.Process(target=put, args=(queue, value)).start()
            assert queue.get() == 7
        shared = multiprocessing.shared_memory.SharedMemory(create=True, size=8)
        again = multiprocessing.shared_memory.SharedMemory(shared.name)
        again.buf[0] = 5
        assert shared.buf[0] == 5
        sleeper = subprocess.Popen(["sleep", "1000"])
        sleeper.kill()
        assert sleeper.wait() == -9
        assert numpy.linalg.inv([[4.0]]) == 0.25
        network = torch.nn.Linear(2, 1)
        network(torch.ones(2)).backward()
        torch.save(network.state_dict(), "net.pt")
        assert torch.load("net.pt")["bias"] == network.bias
        return 1
    """
    (tmp_path / "helper.py").write_text("def put(queue, value):\n    queue.put(value.value)\n")
    record = alone(write(tmp_path / "bot.py", act, LIBRARIES))
    assert (record.forfeits, record.actions) == ((), [1]), record.output


def test_a_bot_can_build_on_a_compiled_agent(tmp_path):
    from arena.entrants.registry import registry

    mcts = registry().agent("mcts")
    (bot := tmp_path / "bot.py").write_text(
        f"from {mcts.__module__} import {mcts.__name__} as Base\nclass Bot(Base): pass\n"
    )
    field = [arena.Entrant(bot, simulations=20), "mcts:simulations=20"]
    board = arena.tournament("go:size=5", field, repetitions=1, workers=1)
    assert [row.forfeits for row in board.standings] == [{}, {}]


def test_check_shows_no_line_of_a_file_that_a_bot_only_claims_to_have_failed_in(tmp_path, cli):
    (secret := tmp_path / "secret.txt").write_text("the answers\n")
    claim = f"raise arena.ArenaError({str(secret)!r} + ', line 1: look')"
    write(tmp_path / "bots" / "early.py", top=claim)
    write(tmp_path / "bots" / "late.py", claim)
    printed = cli("check", "bots", "--game", GAME).stdout
    assert printed.count("FAILED") == 2
    assert "the answers" not in printed


def test_where_nothing_can_be_confined_a_folder_needs_trust_but_a_file_plays(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "why_unavailable", lambda: "the sandbox needs Linux")
    bot = write(tmp_path / "class" / "bot.py")
    for attempt in (lambda: play(bot.parent, "random"), lambda: check_agent(bot.parent, GAME)):
        with pytest.raises(arena.UsageError, match=r"needs Linux.*--trust"):
            attempt()
    assert play(bot.parent, "random", trust=True).matches == play(bot, "random").matches == 2
