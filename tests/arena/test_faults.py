import errno
import os
import random
import signal
import time
from contextlib import contextmanager

import psutil
import pytest

import arena
from arena import Entrant
from tests.arena import toys
from tests.arena.toys import (
    ONE_SECOND,
    Dawdler,
    Dice,
    Faulty,
    Gifts,
    Nim,
    OneStep,
    outcomes,
    rows,
    sql,
)

TOYS = toys.__file__
FAULTS = {
    "loop": "timeout",
    "compiled-loop": "timeout",
    "slow": "timeout",
    "stop": "timeout",
    "raise": "crash",
    "exit": "crash",
    "sys-exit": "crash",
    "interrupt": "crash",
    "segfault": "crash",
    "sigkill": "crash",
    "wrong": "illegal",
}


@pytest.mark.parametrize("isolated", [False, True], ids=["in-worker", "own-process"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_on_move_three_is_a_forfeit_and_the_run_goes_on(db, fault, isolated):
    odds = ONE_SECOND if FAULTS[fault] == "timeout" else 1
    source = f"{TOYS}::Faulty" if isolated else Faulty
    bad = Entrant(source, fault=fault, on=3, label="bad", time_odds=odds)
    board = arena.tournament(f"{TOYS}::Nim:pile=30", [bad, "random", "constant"], repetitions=1)
    assert board.matches == 6
    assert (rows(board)["bad"].forfeits, rows(board)["bad"].losses) == ({FAULTS[fault]: 4}, 4)
    assert not rows(board)["random"].forfeits
    for match, seat in sql(db, "SELECT match, seat FROM results WHERE agent = 'bad'"):
        record = arena.load_replay(match).record
        assert "last words" in record.output
        assert len(record.actions) == 4 + seat


@pytest.mark.parametrize("source", [Dawdler, f"{TOYS}::Dawdler"], ids=["class", "file"])
def test_loading_has_its_own_allowance(db, source):
    slow = Entrant(source, load=0.6, time_odds=ONE_SECOND / 10, label="slow")
    arena.tournament(f"{TOYS}::Nim", ["constant:action=1", slow], repetitions=1)
    [(match,)] = sql(db, "SELECT match FROM results WHERE agent = 'slow' AND seat = 1")
    assert len(arena.load_replay(match).record.actions) > 0  # So it had loaded in time.


def test_loading_for_ever_is_a_timeout():
    stuck = Entrant(Dawdler, load=1000, label="stuck")
    board = arena.tournament(Dice, [stuck], repetitions=1, startup_time=0.2)
    assert rows(board)["stuck"].forfeits == {"timeout": 1}


@pytest.mark.parametrize("how", ["hangs", "dies"])
def test_a_result_stands_whatever_an_agent_does_in_closing(db, how):
    class Clingy(Dawdler):
        def act(self, view):
            self.timer = view.timer
            return super().act(view)

        def close(self):
            if how == "dies":
                os._exit(3)
            self.timer.shorten(0.001)  # So no other call has to beat a short limit.
            time.sleep(1000)

    for agent in (Dawdler, Clingy):
        field = [Entrant(agent, label="it"), Entrant(Faulty, fault="wrong", on=4, label="bad")]
        arena.tournament(Nim, field, repetitions=1, seed=1)
    assert outcomes(db, 2) == outcomes(db, 1)
    assert "failed to close" in arena.load_replay(4, game=Nim).record.output


def test_a_full_disk_is_not_the_fault_of_the_agent_that_meets_it(db):
    class Writer(Dawdler):
        def act(self, view):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(arena.UnfinishedError, match="No space left on device"):
        arena.tournament(Nim, [Writer, "random"], repetitions=1, workers=1)
    assert toys.stored(db) == 0


def test_a_forfeiter_gets_the_lowest_score_and_its_rivals_what_they_earned(db):
    bad = Entrant(Faulty, fault="exit", on=2, label="bad")
    board = arena.tournament(
        Gifts, ["constant:action=1,label=one", bad], repetitions=1, rounds=3, workers=1
    )
    gifts = [arena.load_replay(match, game=Gifts).record.actions for match in (1, 2)]
    received = [*gifts[0][1::2], *gifts[1][::2]]
    assert rows(board)["bad"].mean_score == 0
    assert rows(board)["one"].mean_score == pytest.approx(1 + 10 * sum(received) / 6)


def test_without_a_lowest_score_a_forfeiter_gets_at_most_the_worst_that_anyone_got(db):
    bad = Entrant(Faulty, fault="raise", label="bad")
    board = arena.tournament(Dice, ["constant:action=0", "constant:action=2", bad], repetitions=1)
    worst = rows(board)["constant:action=0"].mean_score
    assert rows(board)["bad"].mean_score == pytest.approx(worst)
    assert sql(db, "SELECT score FROM results WHERE agent = 'bad'") == [(pytest.approx(worst),)]


@pytest.mark.parametrize("dies", [False, True])
def test_a_games_fault_is_nobodys_loss_and_resume_tries_again(db, tmp_path, dies):
    mended = tmp_path / "mended"

    def pay(actions, rng):
        if actions[0] == 2 and not mended.exists():
            return os._exit(9) if dies else 1 / 0
        return actions

    class Flaky(Gifts):
        def new_state(self, rng):
            return OneStep(2, pay)

    cause = "exited with status 9" if dies else r"test_faults.py, line \d+: ZeroDivisionError"
    with pytest.raises(arena.UnfinishedError, match=cause) as error:
        arena.tournament(Flaky, ["constant:action=1", "constant:action=2"], repetitions=1)
    assert error.value.result.matches == 1
    assert "unfinished" in error.value.result.notes[-1]
    mended.touch()
    assert arena.resume(game=Flaky).matches == 2
    assert sql(db, "SELECT count(forfeit) FROM results") == [(0,)]


@contextmanager
def unfinished_run(cli):
    """A run of sixty matches, which cannot play its last few until the block has ended."""
    (hold := cli.folder / "hold").mkdir()
    yield cli.start(*sixty_matches(0.02))
    hold.rename(cli.folder / "released")


def sixty_matches(move):
    field = [f"{TOYS}::Dawdler:move={move},label={label}" for label in "ab"] + ["random"]
    agents = [word for agent in field for word in ("--agent", agent)]
    # Few workers, since each may be held with matches that it has not yet sent to be stored.
    settings = ["--repetitions", 10, "--seed", 7, "--workers", 2]
    return ["tournament", "--game", f"{TOYS}::HeldNim", *agents, *settings]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_killed_run_leaves_no_process_and_resumes_to_the_same_results(cli, db, how):
    with unfinished_run(cli) as run:
        toys.wait_for(lambda: toys.stored(db) >= 25)
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(how)
        _, errors = run.communicate()
    assert toys.stored(db) < 60
    if how == signal.SIGINT:
        assert run.returncode == 130
        assert errors.endswith("`arena resume 1` goes on.\n")
    toys.wait_for(lambda: not toys.running(family))
    assert cli.json("resume")["matches"] == 60
    cli.json(*sixty_matches(0))
    assert outcomes(db, 1) == outcomes(db, 2)


def test_a_worker_stuck_in_compiled_code_dies_with_its_parent(cli, tmp_path):
    (tmp_path / "run.py").write_text("""
import arena, ctypes, pathlib
class Stuck(arena.Agent):
    def act(self, view):
        pathlib.Path("stuck").touch()
        ctypes.PyDLL(None).sleep(1000)
arena.tournament("prisoners-dilemma", [Stuck, "random"])
""")
    run = psutil.Popen([cli.command()[0], "run.py"], cwd=tmp_path)
    toys.wait_for((tmp_path / "stuck").exists)
    family = run.children(recursive=True)
    run.kill()
    run.wait()
    assert family
    toys.wait_for(lambda: not toys.running(family))


def test_workers_and_fork_servers_killed_from_outside_cost_nobody_a_match(cli, db):
    kills = [(5, "workers.worker"), (15, "workers.worker"), (25, "bots.fork_server")]
    rng = random.Random(0)
    with unfinished_run(cli) as run:
        for moment, part in kills:
            toys.wait_for(lambda moment=moment: toys.stored(db) >= moment)
            rng.choice(toys.wait_for(lambda part=part: started(run, part))).kill()
    run.communicate()
    assert run.returncode == 0
    cli.json(*sixty_matches(0))
    assert outcomes(db, 1) == outcomes(db, 2)


def started(run, module):
    """The run's processes that execute a module, without the bots that they forked."""
    try:
        family = psutil.Process(run.pid).children(recursive=True)
        found = [p for p in family if f"arena.runtime.{module}" in p.cmdline()]
        return [process for process in found if process.parent() not in found]
    except psutil.Error:
        return []


def test_two_resumes_at_once_store_each_match_once(cli, db):
    with unfinished_run(cli) as run:
        toys.wait_for(lambda: toys.stored(db))
        run.kill()
        run.communicate()
    both = [cli.start("resume") for _ in range(2)]
    assert [("60 matches" in each.communicate()[0], each.returncode) for each in both] == [
        (True, 0)
    ] * 2
    assert sql(db, "SELECT count(*) FROM results") == [(120,)]
