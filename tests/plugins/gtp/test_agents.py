import shlex
import shutil
import sys
from contextlib import closing

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena
from arena_plugins.go.notation import vertex
from arena_plugins.gtp.agents import Gtp
from arena_plugins.gtp.connection import GtpConnection
from arena_plugins.gtp.time_left import TimeLeft

GO5 = "go:size=5,opening=0"


def moves_of(record, size=5):
    return " ".join(vertex(action, size) for action in record.actions)


def test_an_engine_is_set_up_and_hears_each_move_once(fake, script):
    record = arena.play(f"{GO5},komi=0.5", [script("C3 D3"), fake("b2 B3")])
    assert moves_of(record) == "C3 B2 D3 B3 pass pass"
    assert fake.heard == [
        *("name", "list_commands", "boardsize 5", "clear_board", "komi 0.5"),
        *("play b C3", "genmove w", "play b D3", "genmove w", "play b pass", "genmove w", "quit"),
    ]


def test_each_round_starts_clean_and_with_its_opening(fake, script):
    record = arena.play("go9:opening=2", [fake("resign resign"), script()], rounds=2)
    first, second = record.actions[:2], record.actions[3:5]
    assert list(record.scores) == [-1, 1]
    expected = [
        line
        for black, white in (first, second)
        for line in (
            *("clear_board", "komi 7.5"),
            *(f"play b {vertex(black, 9)}", f"play w {vertex(white, 9)}", "genmove b"),
        )
    ]
    assert fake.heard[3:-1] == expected


@pytest.mark.parametrize(("option", "told"), [("", True), (",clock=false", False)])
def test_an_engine_is_told_its_time(fake, option, told):
    game = arena.make_game(GO5)
    name = fake("C3 --knows time_settings time_left") + option
    with closing(arena.make_agent(name, game)) as agent:
        agent.act(arena.View.of(game.new_state(), 0, seconds=11))
    times = [line for line in fake.heard if line.startswith("time")]
    assert times == (["time_settings 0 8 1", "time_left b 8 1"] if told else [])


@pytest.mark.parametrize(
    ("seconds", "clock", "knows", "told"),
    [
        (0.5, None, "", "time_settings 0 0 1; time_left b 0 1"),
        (0.5, None, "kata-time_settings", "time_settings 0 0.4 1; time_left b 0.4 1"),
        (60, "9.5+1", "", "time_settings 9 0 0; time_left b 9 0"),
        (60, "9.5+1", "kata-time_settings", "kata-time_settings fischer 9.5 1; time_left b 9.5 0"),
        (60, "600/5x30", "", "time_settings 600 30 1; time_left b 600 0"),
        (60, "0/5x30", "kgs-time_settings", "kgs-time_settings byoyomi 0 30 5; time_left b 30 5"),
        (5, "600/5x30", "", "time_settings 0 4 1; time_left b 4 1"),
    ],
)
def test_an_engine_is_never_told_of_more_time_than_it_has(seconds, clock, knows, told):
    time_left = TimeLeft(seconds, clock and arena.Clock.parse(clock))
    assert "; ".join(time_left.commands("b", [knows])) == told


def test_our_questions_about_time_and_dead_stones_are_off_the_engines_clock(fake):
    slow = fake("--knows final_status_list time_settings --slow-questions 1.5")
    game = f"{GO5},max_moves=1"
    board = arena.tournament(game, [slow, "random"], repetitions=1, move_time=1, workers=1)
    assert [row.forfeits for row in board.standings] == [{}, {}]
    assert {"time_settings 0 0 1", "final_status_list dead"} <= set(fake.heard)


def test_an_engine_with_only_the_required_commands_has_dead_stones_captured_for_it():
    """GNU Go passes on dead stones. Here it is also kept from listing any optional command."""
    engine = "sed -u s/list_commands/name/ | PATH=$PATH:/usr/games gnugo --mode gtp --level 1"
    bare = arena.Entrant("gtp", command=shlex.join(["sh", "-c", f"{engine} --seed {{seed}}"]))
    for seed in range(2):
        assert arena.play("go:size=7", [bare, "random"], seed=seed).scores[0] == 1


@pytest.mark.parametrize(
    ("answer", "reason", "detail"),
    [
        ("banana", "illegal", "'banana'"),
        ("F1", "illegal", "'F1'"),
        ("C3 C3", "illegal", "C3 is occupied"),
        ("refuse", "crash", "the engine refused 'genmove b'"),
        ("exit", "crash", "exited with status 3"),
        ("orphan", "crash", "exited with status 3"),
        ("flood", "crash", "over 1,000,000 bytes"),
    ],
)
def test_a_bad_answer_is_a_forfeit_that_says_why(fake, script, answer, reason, detail):
    forfeit = arena.play(GO5, [fake(answer), script()]).forfeit
    assert forfeit[:2] == (0, reason)
    assert detail in forfeit.detail


def test_a_script_with_windows_line_ends_is_explained(tmp_path):
    (engine := tmp_path / "engine").write_bytes(b"#!/bin/sh\r\nexit\r\n")
    engine.chmod(0o755)
    with pytest.raises(arena.ArenaError, match="CRLF"):
        arena.make_agent(f"gtp:command={engine}", GO5)


def test_an_engine_that_refuses_the_board_is_ended(fake):
    before = set(psutil.Process().children())
    with pytest.raises(arena.ArenaError, match="refused 'boardsize 5'"):
        arena.make_agent(fake("--refuses 'boardsize 5'"), GO5)
    assert set(psutil.Process().children()) <= before


def test_an_engine_that_forbids_suicide_is_shown_its_outcome(fake, script):
    white = fake("A2 B2 C1 --refuses 'play b B1'")
    assert arena.play(f"{GO5},suicide=true", [script("A1 E5 E4 B1"), white]).forfeit is None
    after = fake.heard[fake.heard.index("play b B1") + 1 :]
    assert after[0] == "clear_board"
    stones = {"play w A2", "play w B2", "play w C1", "play b E4", "play b E5"}
    assert set(after[2 : after.index("genmove w")]) == stones


def test_a_pass_is_taken_back_for_a_cleanup(fake, script):
    black = fake("A2 --knows kgs-genmove_cleanup --cleanup B1")
    record = arena.play(GO5, [black, script("A1 E5")])
    assert moves_of(record) == "A2 A1 B1 E5 pass pass"
    assert fake.heard[7:13] == [
        *("genmove b", "clear_board", "komi 7.5"),
        *("play b A2", "play w A1", "kgs-genmove_cleanup b"),
    ]


def test_after_the_opponents_pass_one_question_is_enough(fake, script):
    arena.play(GO5, [script(), fake("--knows kgs-genmove_cleanup")])
    assert fake.heard[5:] == ["play b pass", "kgs-genmove_cleanup w", "quit"]


def test_without_cleanup_the_stones_that_an_engine_calls_dead_are_captured(fake, script):
    black = fake("C3 --knows final_status_list --dead a1 nonsense")
    record = arena.play(GO5, [black, script("A1")])
    assert record.summary.startswith("B+17.5")


@pytest.mark.parametrize("knows", ["", "final_status_list", "kgs-genmove_cleanup"])
def test_a_pass_that_would_throw_away_the_game_is_replaced_whatever_the_engine_says(
    fake, script, knows
):
    """The engine calls nothing dead, and passes when it is asked to clean up."""
    black = fake(f"D1 D2 D3 D4 D5 D6 D7 B6 --knows {knows}")
    record = arena.play("go:size=7,opening=0,komi=0.5", [black, script("E1 E2 E3 E4 E5 E6 E7 A1")])
    assert record.summary.startswith("B+6.5")


def test_stones_that_are_dead_are_captured_before_living_ones_that_an_engine_calls_dead(
    fake, script
):
    wall = "E1 E2 E3 E4 E5 E6 E7"
    black = fake(f"D1 D2 D3 D4 D5 D6 D7 B6 --knows final_status_list --dead {wall}")
    record = arena.play("go:size=7,opening=0,komi=0.5,max_moves=19", [black, script(f"{wall} A1")])
    assert {vertex(action, 7) for action in record.actions[16::2]} == {"A2", "B1"}


@pytest.mark.parametrize("white", ["A1", "A1 E5"])
def test_an_engine_that_refuses_to_clean_up_has_it_done_for_it(fake, script, white):
    black = fake("C3 C4 --knows kgs-genmove_cleanup --refuses 'kgs-genmove_cleanup b'")
    record = arena.play(GO5, [black, script(white)])
    assert record.summary.startswith("B+17.5")
    assert fake.heard.count("kgs-genmove_cleanup b") == 1


def test_an_engine_is_given_the_handicap_as_moves_in_every_round(fake, script):
    arena.play("go9:handicap=2,opening=0", [script(), fake("resign resign")], rounds=2)
    assert (
        fake.heard[3:-1] == ["clear_board", "komi 0.5", "play b C3", "play b G7", "genmove w"] * 2
    )


def test_an_engine_runs_in_its_folder_where_its_files_are_found_first(fake, tmp_path, monkeypatch):
    for place, answer in ((tmp_path, "A1"), (tmp_path / "my engine", "$(cat answer)")):
        place.mkdir(exist_ok=True)
        (place / "run.sh").write_text(f"#!/bin/sh\necho $$ >> pids\n{fake.command(answer)}\n")
        (place / "run.sh").chmod(0o755)
    (place / "answer").write_text("resign")
    monkeypatch.chdir(tmp_path)
    field = ['gtp:command=./run.sh,folder="my engine",label=engine', "random"]
    arena.tournament(GO5, field, repetitions=1, workers=1)
    assert len((place / "pids").read_text().split()) == 2
    # What it writes there does not make it a new version, whose matches would be played again.
    rows = [(row.agent, row.losses) for row in arena.resume(1, workers=1).standings]
    assert rows == [("random", 0), ("engine", 2)]
    assert len((place / "pids").read_text().split()) == 2


@settings(max_examples=30)
@given(st.lists(st.sampled_from([b"=", b"?", b"\n", b"\n\n", b"\r", b" C3"]) | st.binary()))
def test_any_output_is_a_reply_or_a_clear_error(tmp_path_factory, chunks):
    output = tmp_path_factory.getbasetemp() / "engine-output"
    output.write_bytes(b"".join(chunks) + b"\n\n= the end\n\n")
    with closing(GtpConnection(["cat", str(output)])) as engine:
        while (reply := engine.ask("name")).text != "the end":
            assert "\n\n" not in reply.text
        with pytest.raises(arena.ArenaError, match="exited with status 0 during 'name'"):
            engine.ask("name")


ANSWERS = st.sampled_from(["pass", "RESIGN", "c3", "I3", "Z9", "A0", "A²", "A" + "9" * 5000])


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("==?"), ANSWERS | st.text(max_size=4)), max_size=12))
def test_any_answers_end_in_a_result_or_a_forfeit_with_its_cause(tmp_path_factory, answers):
    output = tmp_path_factory.getbasetemp() / "engine-answers"
    start = "= fuzz\n\n= final_status_list\n\n" + "=\n\n" * 3
    output.write_text(start + "".join(f"{sign} {text}\n\n" for sign, text in answers))
    record = arena.play(GO5, [arena.Entrant("gtp", command=f"cat {output}"), "random"])
    if forfeit := record.forfeit:
        assert forfeit.seat == 0
        assert forfeit.reason == "illegal" or forfeit.detail.startswith("the engine")
    else:
        assert record.summary


@pytest.mark.parametrize(
    ("agent", "game", "cause"),
    [
        ("gtp:command=no-such-engine", "go9", "'no-such-engine' is not an executable"),
        ('gtp:command=" "', "go9", "is empty"),
        ('''gtp:command="cat 'a"''', "go9", "command"),
        ("gtp:command=cat,folder=/no/such", "go9", "folder must be a folder that exists"),
        ("gtp:command=cat", "bandit", "only Go"),
        ("gnugo", "bandit", "only Go"),
    ],
)
def test_refusals(agent, game, cause):
    with pytest.raises(arena.UsageError, match=cause):
        arena.make_agent(agent, game)


def test_a_script_that_is_not_executable_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "engine.py").touch()
    with pytest.raises(arena.UsageError, match=r"engine.py' is not an executable file.*chmod"):
        arena.make_agent(arena.Entrant("gtp", command="./engine.py", folder=tmp_path), GO5)


def test_without_gnugo_there_is_an_install_hint(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(arena.UsageError, match="apt install gnugo"):
        arena.make_agent("gnugo", "go9")


def test_the_commands_files_count_unless_a_version_is_given(tmp_path):
    network, config = tmp_path / "my net.bin", tmp_path / "a.cfg"
    network.touch()
    config.touch()
    command = shlex.join([sys.executable, "-model", str(network), f"--config={config}", "-v"])
    spec = arena.make_game("go9").spec
    files = Gtp.files(spec, {"command": command, "version": ""})
    assert [file.name for file in files[1:]] == [network.name, config.name]
    assert files[0].samefile(sys.executable)
    assert not Gtp.files(spec, {"command": command, "version": "2"})


@pytest.mark.parametrize(
    "agent", ["gnugo:level=1", 'gtp:command="gnugo --mode gtp --level 1 --seed {seed}"']
)
def test_the_seed_decides_gnugos_game(agent):
    game = "go9:opening=0,max_moves=4"
    games = [tuple(arena.play(game, [agent, agent], seed=seed).actions) for seed in (1, 1, 2, 3)]
    assert games[0] == games[1]
    assert len(set(games)) > 1


def test_gnugo_is_not_told_of_the_clock_that_would_change_its_level(tmp_path):
    log, game = tmp_path / "sent", arena.make_game(GO5)
    command = f"sh -c 'tee {log} | PATH=$PATH:/usr/games gnugo --mode gtp --level 1'"
    with closing(arena.make_agent(arena.Entrant("gtp", command=command), game)) as agent:
        agent.act(arena.View.of(game.new_state(), 0, seconds=60))
    assert "genmove" in log.read_text()
    assert "time" not in log.read_text()
