"""Bots in C++, Java, JavaScript and any other language, which speak the line protocol."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.entrants.scaffold import write_starter
from arena.runtime.bots.line_protocol import as_words
from arena.testing import CheckError, check_agent
from tests.arena import toys
from tests.arena.bots import GAME, alone, latest_record, play
from tests.arena.toys import outcomes, rows

TIT_FOR_TAT = {
    "tft.cpp": """
        #include <cstdio>
        #include "rule.h"
        int main() {
            char line[999]; int seat = 0, moves[2] = {0, 0};
            while (fgets(line, sizeof line, stdin)) {
                if (sscanf(line, "start %d", &seat)) puts("ready");
                else if (line[0] == 'a') printf("%d\\n", rule(moves[1 - seat]));
                else sscanf(line, "step %d %d", moves, moves + 1);
                fflush(stdout);
            }
        }""",
    "smith_123_my bot (1).java": """
        package course;
        class Rule { static String of(String last) { return last; } }  // public class Decoy {
        public class Player {
            static class Unused {}
            public static void main(String[] arguments) {
                var input = new java.util.Scanner(System.in);
                int seat = 0; String last = "0";
                while (input.hasNextLine()) {
                    String[] words = input.nextLine().split(" ");
                    if (words[0].equals("step")) last = words[2 - seat];
                    else if (words[0].equals("act")) System.out.println(Rule.of(last));
                    else { seat = Integer.parseInt(words[1]); System.out.println("ready"); }
                }
            }
        }""",
    "module.js": """
import readline from "readline";
let seat, last = "0";
for await (const line of readline.createInterface({ input: process.stdin })) {
    const words = line.split(" ");
    if (words[0] == "step") last = words[2 - seat];
    else if (words[0] == "act") console.log(last);
    else { seat = words[1]; console.log("ready"); }
}""",
    "perl/bot.pl": """
        $| = 1; $last = 0;
        while (<STDIN>) {
            @words = split;
            if ($words[0] eq "step") { $last = $words[2 - $seat] }
            elsif ($words[0] eq "act") { print "$last\\r\\n" }
            else { $seat = $words[1]; print "ready\\r\\n" }
        }""",
    "perl/bot.toml": 'run = "perl bot.pl"',
    "rule.h": "inline int rule(int last) { return last; }",
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def save(files, folder="class"):
    """Writes files as a Windows editor would."""
    for name, text in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        encoding = "utf-8" if name.endswith((".pl", "Makefile")) else "utf-8-sig"
        path.write_text(text + "\n", encoding, newline="\n" if name == "Makefile" else "\r\n")
    return Path(folder).resolve()


def shell_bot(script, build=None, name="bot"):
    commands = {"run": script} | ({"build": build} if build else {})
    return save(
        {"bot.toml": "\n".join(f"{k} = {json.dumps(v)}" for k, v in commands.items())}, name
    )


def answering(answer):
    return f"while read line; do case $line in start*) echo ready;; act*) {answer};; esac; done"


def test_tit_for_tat_plays_alike_in_every_language(db):
    field = ["random", save(TIT_FOR_TAT)]
    board = rows(play(*field, rounds=30))
    assert set(board) == {"random", "tft", "smith_123_my bot (1)", "module", "perl"}
    assert not any(row.forfeits for row in board.values())
    replays = [arena.load_replay(match) for match in range(1, 21)]
    replays = [replay for replay in replays if "random" in replay.labels]
    assert len(replays) == 8
    for replay in replays:
        moves = np.reshape(replay.record.actions, (30, 2))
        rival = replay.labels.index("random")
        assert moves[:, 1 - rival].tolist() == [0, *moves[:-1, rival]]


def test_a_person_plays_a_shell_script_that_was_saved_on_windows(cli):
    script = """#!/bin/sh
        while read word rest; do
            case $word in start) echo ready;; act) echo 1;; step) echo "heard $rest" >&2;; esac
        done"""
    folder = save({"bot.sh": script, "bot.toml": 'run = "./bot.sh"'})
    assert arena.play(GAME, [folder, "tit-for-tat"], rounds=2).actions == [1, 0, 1, 1]
    seats = ("--agent", "human", "--agent", folder)
    played = cli("play", "--game", GAME, *seats, "--rounds", 1, input="cooperate\n")
    assert "heard 0 1 0 5 1" in played.stdout + played.stderr


@pytest.mark.parametrize("language", ["cpp", "java", "javascript"])
def test_a_starter_passes_its_check_and_plays(cli, language):
    printed = cli("new", "agent", "my-bot", "--language", language, "--game", "go9").stdout
    check, tournament = map(shlex.split, printed.partition("Next:")[2].strip().splitlines())
    assert "row * size + column" in Path(check[2]).read_text()
    done = cli("check", check[2], "--seconds", 0, "--rounds", 1)
    assert (done.returncode, done.stdout.count("ok ")) == (0, 5), done.stdout
    standings = cli.json(*tournament[1:], "--repetitions", 1, "--workers", 1)["standings"]
    assert {row["agent"]: row["forfeits"] for row in standings} == {"my-bot": {}, "random": {}}


def test_the_lines_are_as_documented():
    bot = shell_bot(
        "while read l; do echo $l >&2; case $l in start*) echo ready;; act*) echo 1;; esac; done"
    )
    arena.tournament(GAME, [bot, "constant"], repetitions=1, rounds=2, move_time=900, workers=1)
    start, act, step, _, last = map(str.split, arena.load_replay(1).record.output.splitlines()[1:])
    assert start[:5] == ["start", "0", "2", "2", "2"]
    assert 0 <= int(start[5]) < 2**31
    assert (act[0], act[2:]) == ("act", ["2", "0", "1", "1", "0"])
    assert 0 < float(act[1]) <= 900
    assert step == last == ["step", "1", "0", "5", "0", "1"]
    arena.tournament(f"{toys.__file__}::Nim", [bot, "random"], repetitions=1, workers=1)
    steps = [line.split() for line in latest_record().output.splitlines() if "step" in line]
    assert all(step[1:3].count("-1") == 1 for step in steps)
    assert [step[-1] for step in steps] == ["0"] * (len(steps) - 1) + ["1"]


def test_observations_are_flattened_in_row_major_order():
    planes = np.arange(6, dtype=np.float32).reshape(2, 3).T
    assert (
        " ".join(as_words((planes, [True, 0.5], np.array([-np.inf, 2]))))
        == "0 3 1 4 2 5 1 0.5 -Infinity 2"
    )


def test_a_game_whose_observations_are_not_numbers_refuses_a_program():
    class Words(toys.Nim):
        def new_state(self, rng):
            state = super().new_state(rng)
            state.observe = lambda seat: "a few"
            return state

    with pytest.raises(arena.UsageError, match="observations are not numbers"):
        arena.tournament(Words, [shell_bot(answering("echo 1")), "random"])


def test_a_compile_error_has_its_file_and_line_and_the_rest_play_on(cli):
    folder = save(
        {
            "amy.cpp": "#include <cstdio>\nint main() {\n    return missing;\n}",
            "bob.java": "class Bot {\n  public static void main(String[] a) {\n    int x = ;\n}}",
            "cy.js": "process.stdin;\n\nlet = = 1;",
            "dev/bot.toml": 'run = "./bot"\nbuild = "make"',
            "dev/Makefile": "bot:\n\tg++ src/main.cpp -o bot",
            "dev/src/main.cpp": "\n\nint main() { return 0 }",
            "eve/bot.toml": 'rnu = "./bot"',
        }
    )
    done = cli(
        "tournament", "--game", GAME, "--agent", folder, "--agent", "grim", "--agent", "random"
    )
    assert done.returncode == 0
    checked = cli("check", folder, "--game", GAME).stdout
    for name in ("amy.cpp", "bob.java", "cy.js", "dev/src/main.cpp"):
        assert f"{folder / name}, line 3: " in done.stderr
        assert f"{name}, line 3: load: " in checked
    assert "return missing;" in checked
    assert "Did you mean 'run'?" in done.stderr


def test_a_version_is_built_once_and_confined(tmp_path):
    (secret := tmp_path / "secret").write_text("private")
    build = f"od -An -N8 -tx8 /dev/urandom >stamp; ln -s {secret} link; cat {secret} >copy; true"
    bot = shell_bot(answering("cat stamp link copy >&2; echo 0"), build)
    first = alone(bot, repetitions=2, workers=2).output
    assert "private" not in first
    assert alone(bot).output == arena.load_replay(1).record.output == first
    (bot / "notes.txt").write_text("a new version")
    assert alone(bot).output != first
    assert "private" in alone(bot, trust=True).output


def test_a_build_that_hangs_is_ended(caplog):
    play(shell_bot("true", "sleep 1000"), "random", "grim", startup_time=1)
    assert "its build failed: it took more than 1 s" in caplog.text


@pytest.mark.parametrize(
    ("script", "reason", "words"),
    [
        (answering("echo thinking"), "illegal", "not 'thinking'. Print anything else on standard"),
        (answering("echo 99"), "illegal", "no action 99"),
        (answering("echo -2147483648"), "illegal", "one action or `resign`"),
        (answering("echo resign"), "illegal", "cannot be resigned"),
        (answering("echo oops >&2; exit 3"), "crash", "status 3, after printing 'oops'"),
        (answering("kill -9 $$"), "crash", "SIGKILL"),
        (answering("tr -d '\\n' </dev/zero"), "crash", "a line of over"),
        (answering("kill -STOP $$"), "timeout", "no answer within 1 s"),
        ("echo hello", "crash", "'hello', not `ready`"),
        ("./missing", "crash", "not found"),
    ],
)
def test_faults_are_explained(script, reason, words):
    forfeit = alone(shell_bot(script), move_time=1 if reason == "timeout" else 60).forfeit
    assert forfeit.reason == reason
    assert words in forfeit.detail


def test_a_program_may_resign(db):
    field = [shell_bot(answering("echo resign")), "random"]
    board = rows(arena.tournament(f"{toys.__file__}::Nim", field, repetitions=1, workers=1))
    assert (board["bot"].losses, board["bot"].forfeits) == (2, {})


@pytest.mark.parametrize(("language", "fault"), [("java", "legal[-1]"), ("javascript", "missing")])
def test_check_finds_the_line_of_an_exception(language, fault):
    [path] = write_starter("agent", "mybot", language=language).files
    path.write_text(path.read_text().replace("return legal[", f"return {fault} + legal["))
    with pytest.raises(CheckError) as caught:
        check_agent(path, GAME)
    [failure] = caught.value.failures
    assert fault in path.read_text().splitlines()[failure.line - 1]


def test_a_tournament_of_programs_resumes(db):
    bot = shell_bot(answering("echo 1"))
    play(bot, "random")
    arena.resume(repetitions=2)
    play(bot, "random", repetitions=2)
    assert outcomes(db, 1) == outcomes(db, 2)
