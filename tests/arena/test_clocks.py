"""Game clocks, time odds, and what a seat is charged for."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena import Clock, Entrant
from arena.clock import Timer
from arena.matches import match, timing
from arena.matches.timing import TimeLimits, Usage
from arena.runtime.bots.host import StartRequest
from arena.runtime.bots.launcher import Launcher
from arena.runtime.bots.remote_agent import PythonBot
from arena.runtime.bots.source import BotSource
from tests.arena import toys
from tests.arena.toys import Gifts, Nim, rows

TOYS = toys.__file__


@pytest.mark.parametrize(
    ("text", "clock", "written"),
    [
        ("60", Clock(60), "60+0"),
        (" 60.0 + .5", Clock(60, 0.5), "60+0.5"),
        ("600/5X30", Clock(600, 0, 5, 30), "600/5x30"),
        ("0/1x0.5", Clock(0, 0, 1, 0.5), "0/1x0.5"),
    ],
)
def test_a_clock_is_read_and_written(text, clock, written):
    assert (Clock.parse(text), str(clock)) == (clock, written)


@pytest.mark.parametrize("text", ["", "0", "0+1", "-1", "1e9", "nan", "5/0x3", "5/3x0", "1+1/2x3"])
def test_a_bad_clock_is_refused(text):
    with pytest.raises(arena.UsageError, match="clock"):
        arena.tournament("bandit", clock=text)


@given(st.text("0123456789.+/x ", max_size=12) | st.text())
def test_any_text_is_a_clock_that_reads_back_or_a_clear_error(text):
    with suppress(arena.UsageError):
        clock = Clock.parse(text)
        assert Clock.parse(str(clock)) == clock


class Thinker(arena.Agent):
    """Takes the listed seconds over its moves, on a timeline that the test controls."""

    now = 1.0

    def __init__(self, *seconds, hearing=0.0):
        self.seconds, self.hearing, self.seen = list(seconds), hearing, []

    def act(self, view):
        self.seen.append((view.clock, view.seconds_left))
        Thinker.now += self.seconds.pop(0) if self.seconds else 0
        return 1

    def observe(self, step):
        Thinker.now += self.hearing


@pytest.fixture
def timed(monkeypatch):
    for module in (match, timing, arena.clock):
        monkeypatch.setattr(module, "monotonic", lambda: Thinker.now)

    def play(game, agents, clock=None, move_time=100, rounds=1):
        limits = TimeLimits(move_time, 1000, clock and Clock.parse(clock))
        return match.Match(game, rounds, 0, limits=[limits] * 2).play_seated(agents)

    return play


def test_an_increment_is_added_after_each_move_until_the_flag_falls(timed):
    thinker = Thinker(4, 7, 1, 5.5)
    record = timed(Nim(30), [thinker, Thinker()], "10+2")
    assert [clock.main_time for clock, _ in thinker.seen] == [10, 8, 3, 4]
    assert [seconds for _, seconds in thinker.seen] == [10, 8, 3, 4]
    assert record.forfeit == (0, "timeout", "its clock ran out", 6)
    assert record.seconds == [16, 0]


def test_a_byo_yomi_period_is_used_up_only_by_a_move_that_outlasts_it(timed):
    thinker = Thinker(12, 4, 11, 4, 6)
    record = timed(Nim(30), [thinker, Thinker()], "10/3x5")
    assert [(clock.main_time, clock.periods) for clock, _ in thinker.seen] == [
        *((10, 3), (0, 3), (0, 3), (0, 1), (0, 1))
    ]
    assert [seconds for _, seconds in thinker.seen] == [25, 15, 15, 5, 5]
    assert record.forfeit.at == 8


def test_the_move_time_still_caps_a_move(timed):
    record = timed(Nim(30), [Thinker(2, 4), Thinker()], "100", move_time=3)
    assert record.forfeit == (0, "timeout", "no answer within 3 s", 2)


def test_each_round_has_a_full_clock_and_listening_uses_it_too(timed):
    thinker = Thinker(*[2] * 4, hearing=1)
    record = timed(Nim(4), [thinker, Thinker()], "10", rounds=2)
    assert [clock.main_time for clock, _ in thinker.seen] == [10, 6, 10, 6]
    assert (record.forfeit, record.seconds) == (None, [16, 0])


def test_paused_time_is_not_charged(timed):
    class Asker(Thinker):
        def act(self, view):
            Thinker.now += 1
            with view.timer.paused():
                Thinker.now += 50
            return super().act(view)

    asker = Asker(1, 1)
    record = timed(Nim(3), [asker, Thinker()], move_time=3)
    assert (record.forfeit, record.seconds, asker.seen[0]) == (None, [4, 0], (None, 2))


@given(st.floats(0, 0.02), st.sampled_from(["5+0.05", "1+0.1", "2/1x0.2"]))
def test_an_agent_that_overruns_its_allowance_a_little_never_flags(overrun, text):
    clock = Clock.parse(text)
    for _ in range(1000):
        seconds = clock.allowance() + overrun
        assert seconds < clock.total
        clock = clock.after_move(seconds)


@pytest.mark.parametrize(
    ("usage", "charge"),
    [(Usage(9, 8, 1), 1), (Usage(2, 0, 0), 2), (Usage(1, 5, 2), 2), (Usage(100, 100, 0), 2)],
    ids=["shared core", "sleep", "threads", "starved"],
)
def test_the_charge_for_a_call(usage, charge):
    assert usage.charge == charge


@pytest.mark.parametrize("agent", ["Reporter", "file"])
def test_time_odds_scale_the_clocks_and_outlast_a_resume(agent):
    source = toys.Reporter if agent == "Reporter" else f"{TOYS}::Reporter"
    field = [Entrant(source, time_odds=0.5, label="half"), Entrant(source, label="full")]
    arena.tournament(f"{TOYS}::Gifts", field, clock="40/2x10", repetitions=1, workers=1)
    board = arena.resume(agents=field if agent == "Reporter" else (), repetitions=2, workers=1)
    assert board.matches == 4
    output = arena.load_replay(4).record.output
    assert "20 + 2 x 5" in output
    assert "40 + 2 x 10" in output


def test_tournaments_under_different_clocks_are_not_pooled():
    for clock in (None, "60", "60.0+0", "60+1"):
        arena.tournament("bandit:pulls=5", ["random"], clock=clock, repetitions=1, workers=1)
    assert [len(board.tournaments) for board in arena.all_leaderboards()] == [1, 2, 1]


def test_acting_and_listening_each_have_the_move_time(timed):
    record = timed(Gifts(), [Thinker(2, 2, hearing=2), Thinker()], move_time=3, rounds=2)
    assert (record.forfeit, record.seconds) == (None, [8, 0])


def test_so_they_do_in_a_bot_that_is_sent_both_in_one_message():
    class CountingTimer(Timer):
        restarts = 0

        def next_call(self):
            self.restarts += 1

    source = BotSource(Path(TOYS), "Dawdler", confined=False)
    request = StartRequest(source, {"hear": 0.01}, arena.Seat(0, toys.Dice.spec, 2, 0), 0)
    view = arena.View(0, range(3), None, timer := CountingTimer())
    with closing(Launcher(None, 2048)) as launcher, closing(launcher.launch(source)) as process:
        bot = PythonBot(process, request, move_time=1, rounds=2)
        bot.start(Timer())
        bot.observe(arena.Step([0], [0.0], view, True, False))
        bot.act(view)
    assert timer.restarts == 1


@pytest.mark.parametrize("source", [toys.Worker, f"{TOYS}::Worker"], ids=["class", "file"])
def test_waiting_for_a_core_costs_nothing(db, source):
    """The agent needs 0.1 s of a core that it shares with eight busy processes, and has 0.25 s."""
    this, cores = psutil.Process(), os.sched_getaffinity(0)
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        field = [Entrant(source, seconds=0.1, label="busy")]
        settings = {"rounds": 12, "repetitions": 1, "move_time": 0.25, "workers": 1}
        run = threads.submit(arena.tournament, toys.Dice, field, **settings)
        toys.wait_for(lambda: run.done() or thinkers(this, 0.6))
        for _ in range(8):
            stack.enter_context(arena.Child(["sh", "-c", "while :; do :; done"]))
        for process in this.children(recursive=True):
            with suppress(psutil.Error):
                process.cpu_affinity([min(cores)])
        assert rows(run.result())["busy"].forfeits == {}


def thinkers(parent, seconds):
    """The processes under `parent` that have used this much CPU time."""
    with suppress(psutil.Error):
        return [child for child in parent.children(True) if child.cpu_times().user > seconds]


@pytest.mark.parametrize("agent", ["toys.Worker", repr(f"{TOYS}::Worker")], ids=["class", "file"])
def test_a_suspended_run_costs_nothing(tmp_path, agent):
    script = f"""
import arena
from tests.arena import toys
field = [arena.Entrant({agent}, seconds=0.3)]
board = arena.tournament(toys.Dice, field, rounds=8, repetitions=1, move_time=1)
assert board.standings[0].forfeits == {{}}
"""
    run = psutil.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE)
    toys.wait_for(lambda: thinkers(run, 0.9) or not toys.running([run]))
    family = [run, *run.children(recursive=True)]
    for how in (signal.SIGSTOP, signal.SIGCONT):
        for process in family:
            with suppress(psutil.Error):
                process.send_signal(how)
        time.sleep(2 if how == signal.SIGSTOP else 0)
    assert (run.communicate()[1], run.returncode) == (b"", 0)
