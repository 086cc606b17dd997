import json
import os
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest

import arena
from tests.arena import toys
from tests.arena.server.ladders import PERFECT, nim, running, upload
from tests.arena.toys import ONE_SECOND, Faulty, Nim, outcomes, rows

NIM = f"{toys.__file__}::Nim"
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    """A real scheduler and workers, on loopback."""

    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        toys.wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, **environment):
        return self._start("worker", self.address, "--nthreads", "1", "--no-nanny", **environment)

    def _start(self, *arguments, **environment):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        process = subprocess.Popen(
            command, cwd=self.folder, env=os.environ | environment, stderr=subprocess.DEVNULL
        )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process


@pytest.fixture
def cluster(tmp_path):
    (folder := tmp_path / "cluster").mkdir()
    with ExitStack() as stack:
        yield Cluster(folder, stack)


def test_results_equal_the_local_runs_even_if_a_worker_is_killed(cli, cluster, db):
    victim, _ = cluster.add_worker(), cluster.add_worker()
    field = ("--agent", f"{toys.__file__}::Dawdler:move=0.03", "--agent", "random")
    arguments = ("tournament", "--game", NIM, *field, "--repetitions", 30, "--seed", 1)
    run = cli.start(*arguments, "--cluster", cluster.address)
    toys.wait_for(lambda: toys.stored(db) >= 20)
    victim.kill()
    assert "60 matches" in run.communicate()[0]
    cli.json(*arguments)
    assert outcomes(db, 1) == outcomes(db, 2)


def test_files_travel_and_clocks_work(cluster, tmp_path):
    cluster.add_worker()
    np.save(tmp_path / "take.npy", 1)
    (tmp_path / "helper.py").write_text("from numpy import load\n")
    (tmp_path / "bot.py").write_text(f"""
import arena, helper, pathlib
class Bot(arena.Agent):
    def __init__(self, seat, weights: pathlib.Path):
        self.take = int(helper.load(weights))
        assert not any(str(p).startswith({str(tmp_path)!r}) for p in (weights, helper.__file__))
    def act(self, view):
        try:
            return len(list(pathlib.Path({str(tmp_path)!r}).iterdir())) + 100
        except PermissionError:  # It is confined on the node too.
            return self.take
""")
    field = [
        arena.Entrant(tmp_path / "bot.py", weights=tmp_path / "take.npy"),
        arena.Entrant(Faulty, fault="compiled-loop", on=2, label="stuck", time_odds=ONE_SECOND),
    ]
    board = arena.tournament(Nim, field, repetitions=1, cluster=cluster.address)
    assert (rows(board)["bot"].wins, rows(board)["stuck"].forfeits) == (2, {"timeout": 2})


def test_a_worker_with_another_version_is_refused(cluster, tmp_path, db):
    (info := tmp_path / "site" / "arena_tournament-0.0.1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: arena-tournament\nVersion: 0.0.1\n")
    cluster.add_worker(PYTHONPATH=str(info.parent))
    with pytest.raises(arena.ArenaError, match=r"is refused: it has arena-tournament 0\.0\.1"):
        arena.tournament(Nim, ["random", "random"], cluster=cluster.address)
    assert toys.stored(db) == 0


SEEKER = """
import arena, pathlib
class Bot(arena.Agent):
    def act(self, view):
        return int(max(pathlib.Path(__file__).parent.glob({pattern})).read_text())
"""


def test_only_a_bot_that_would_crash_here_too_forfeits(cluster, tmp_path, db):
    cluster.add_worker()
    (folder := tmp_path / "bots").mkdir()
    (folder / "take7.json").write_text("1")
    where = {"cluster": cluster.address, "trust": True}  # Confined, `coy` would crash here too.
    for name, pattern in {"plain": "'*.json'", "coy": "'t' + chr(42)", "lost": "'*.no'"}.items():
        (folder / f"{name}.py").write_text(SEEKER.format(pattern=pattern))

    def play(*names):
        field = [folder / f"{name}.py" for name in names]
        return rows(arena.tournament(Nim, field, repetitions=1, **where))

    board = play("plain", "lost")
    assert (board["plain"].forfeits, board["lost"].forfeits) == ({}, {"crash": 2})
    with pytest.raises(arena.ArenaError, match="coy crashes on the cluster but not here"):
        arena.tournament(Nim, [folder / "coy.py", "random"], **where)
    assert [row.forfeits for row in arena.leaderboard().standings if row.forfeits] == []


def test_a_lost_scheduler_is_one_line_that_offers_to_resume(cli, cluster, db):
    cluster.add_worker()
    field = ("--agent", f"{toys.__file__}::Dawdler:move=0.03", "--agent", "random")
    run = cli.start(
        "tournament", "--game", NIM, *field, "--repetitions", 999, "--cluster", cluster.address
    )
    toys.wait_for(lambda: toys.stored(db) >= 2)
    cluster.scheduler.terminate()
    errors = run.communicate()[1]
    assert run.returncode == 1
    assert "Traceback" not in errors
    assert "was lost" in errors.splitlines()[-1]
    assert "`arena resume 1`" in errors.splitlines()[-1]


def test_a_ladder_plays_new_uploads_on_the_cluster(cluster, tmp_path):
    cluster.add_worker()
    with running(tmp_path, nim(tmp_path), ["random"], cluster=cluster.address) as ladder:
        with ladder.held_in_a_match("Amy"):
            toys.wait_for(lambda: "so far" in ladder.anybody.get("/watch.html").text)
        assert upload(ladder.join("Amy"), PERFECT).json()["entered"]
        ladder.wait_for_matches("Amy", 20)
        assert (ladder.standings()["Amy"]["rank"], ladder.site.runner.problem) == (1, "")
