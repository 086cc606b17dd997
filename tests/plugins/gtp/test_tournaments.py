"""Engines' faults, through the whole product."""

import json
import shlex
import signal
import sqlite3
import time
from contextlib import closing

import psutil
import pytest
from click.testing import CliRunner
from sgfmill import sgf

import arena
from arena.cli.replay import replay
from arena_plugins.go.notation import vertex
from arena_plugins.gtp.connection import GtpConnection
from tests.arena import toys

GO = "go9:opening=0"


def play(*agents, game=GO, **settings):
    result = arena.tournament(
        game, agents, **{"repetitions": 1, "seed": 1, "workers": 1} | settings
    )
    return {row.agent: row for row in result.standings}


def shown(match, *flags):
    return CliRunner().invoke(replay, [str(match), *flags], catch_exceptions=False).stdout


def test_resignations_are_recorded_for_the_right_players(fake):
    rows = play("random:label=Alpha", fake("resign"))
    assert (rows["Alpha"].wins, rows["engine"].forfeits) == (2, {})
    found = set()
    for match in (1, 2):
        root = sgf.Sgf_game.from_string(shown(match, "--format", "sgf")).get_root()
        found.add((root.get("PB"), root.get("PW"), root.get("RE")))
    assert found == {("Alpha", "engine", "B+R"), ("engine", "Alpha", "W+R")}


def test_a_death_is_a_crash_with_the_last_output(fake):
    rows = play(fake("segfault", "segfault"), fake("exit", "exit"), "random", move_time=3600)
    assert (rows["random"].matches, rows["random"].wins) == (4, 4)
    assert rows["segfault"].forfeits == rows["exit"].forfeits == {"crash": 3}
    replays = [shown(match) for match in range(1, 7)]
    for fault, cause in (("segfault", "signal 11"), ("exit", "status 3")):
        assert sum(cause in text and f"thinking about {fault}" in text for text in replays) == 3


@pytest.mark.parametrize(
    ("answer", "cause"),
    [("exit", "printed was: thinking about exit"), ("banana", "'banana' is not a vertex")],
)
def test_a_check_blames_the_engine_and_no_line_of_python(cli, fake, answer, cause):
    [failure] = json.loads(cli("check", fake(answer), "--game", GO, "--format", "json").stdout)
    assert cause in failure["message"]
    assert not failure["file"]


def test_a_late_answer_is_a_timeout_and_never_read(fake, tmp_path):
    engine = fake(f"resign --late-once {tmp_path / 'was-late'}")
    rows = play(engine, "random", move_time=1, repetitions=2)
    assert (rows["engine"].matches, rows["engine"].forfeits) == (4, {"timeout": 1})


def test_ctrl_c_ends_a_stubborn_engine_and_its_script(cli, fake, tmp_path, db):
    wrapper = tmp_path / "engine.sh"
    wrapper.write_text(
        f"#!/bin/sh\ntrap '' INT TERM\n{fake.command('hang --stubborn')}\nsleep 600\n"
    )
    wrapper.chmod(0o755)
    agents = ("--agent", "gtp:command=./engine.sh", "--agent", "random")
    with cli.start("tournament", "--game", GO, *agents, "--workers", 1) as run:
        while not any(line.startswith("genmove") for line in fake.heard):
            assert run.poll() is None
            time.sleep(0.05)
        family = psutil.Process(run.pid).children(recursive=True)
        assert sum("fake_engine.py" in shlex.join(child.cmdline()) for child in family) == 1
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 130
    toys.wait_for(lambda: not toys.running(family))
    with closing(sqlite3.connect(db)) as store:
        assert store.execute("SELECT count(*) FROM results").fetchone() == (0,)


def test_closing_ends_an_engine_that_ignores_quit(fake):
    before = set(psutil.Process().children())
    agent = arena.make_agent(fake("--stubborn"), GO)
    started = set(psutil.Process().children()) - before
    agent.close()
    assert started
    assert not any(child.is_running() for child in started)


def test_a_messy_engine_plays_and_its_pass_is_heard(fake):
    rows = play(fake("PASS PASS --messy", label="messy"), fake("E5"))
    assert not rows["messy"].forfeits
    assert rows["engine"].wins == 2
    assert {"play b pass", "play w pass"} <= set(fake.heard)


@pytest.mark.parametrize("cleanup", [True, False])
def test_plain_gnugo_wins_what_it_has_won(tmp_path, cleanup):
    """Random play leaves dead stones everywhere, and GNU Go would pass with them standing."""
    command = "gnugo --mode gtp --level 1 --seed 1"
    if not cleanup:
        wrapper = tmp_path / "no-cleanup.sh"
        hide = 'while IFS= read -r line; do [ "$line" = kgs-genmove_cleanup ] || echo "$line"; done'
        wrapper.write_text(f"PATH=$PATH:/usr/games {command} | {hide}\n")
        command = f"sh {wrapper}"
    agents, seat = ["random", "random"], int(cleanup)
    agents[seat] = f'gtp:command="{command}"'
    record = arena.play("go:size=7", agents)
    assert record.scores[seat] == 1
    assert "by area scoring of the board as it stood" in record.summary


def test_plain_gnugo_leaves_nothing_that_it_calls_dead():
    engine = 'gtp:command="gnugo --mode gtp --level 1 --seed {seed}"'
    with closing(GtpConnection(["sh", "-c", "PATH=$PATH:/usr/games gnugo --mode gtp"])) as judge:
        for seed in range(2):
            record = arena.play("go:size=7", [engine, engine], seed=seed)
            judge.require("boardsize 7")
            for turn, action in enumerate(record.actions):
                if action != arena.RESIGN:
                    judge.require(f"play {'bw'[turn % 2]} {vertex(action, 7)}")
            assert record.forfeit is None
            assert arena.RESIGN in record.actions or not judge.require("final_status_list dead")
