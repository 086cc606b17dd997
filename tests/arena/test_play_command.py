"""`arena play`, with a person at the keyboard."""

import json

import pytest
from click.testing import CliRunner

from arena.cli import main


def play(game, *agents, typed="", options=()):
    seats = [word for agent in agents for word in ("--agent", agent)]
    command = ["play", "--game", game, *seats, "--seed", "1", *options]
    return CliRunner().invoke(main, command, input=typed)


def scores(*arguments, options=(), **keywords):
    done = play(*arguments, options=["--format", "json", *options], **keywords)
    return [row["score"] for row in json.loads(done.stdout)]


def test_a_move_is_typed_by_its_name_its_start_or_its_number():
    typed = "COOPERATE\nd\n\nnonsense\n7\n1\n"
    found = scores("prisoners-dilemma", "human", "grim", typed=typed, options=["--rounds", "3"])
    assert found == pytest.approx([(3 + 5 + 1) / 3, (3 + 0 + 1) / 3])


def test_the_payoffs_are_shown_from_the_persons_side():
    shown = play("prisoners-dilemma", "grim", "human", typed="quit\n").stdout
    assert "| defect | 5, 0 | 1, 1 |" in shown


def test_go_shows_the_board_refuses_an_occupied_point_and_can_be_resigned():
    done = play("go:size=5,opening=0", "human", "constant", typed="c3\nC3\nresign\n")
    assert "Black to play" in done.stdout
    assert "C3 is not a legal move" in done.stdout
    assert "Black resigned" in done.stdout


def test_poker_shows_only_the_persons_card():
    shown = play("kuhn-poker", "human", "random", typed="quit\n").stdout
    assert sum(card in shown for card in ("jack", "queen", "king")) == 1


@pytest.mark.parametrize(
    ("game", "move"),
    [
        ("traveler", "80"),
        ("rock-paper-scissors", "rock"),
        ("centipede", "0"),
        ("centipede:form=turns", "stop"),
        ("kuhn-poker", "bet"),
        ("gridworld", "0\n1\n2\n3"),
    ],
)
def test_each_kind_of_built_in_game_is_played_to_its_end(game, move):
    assert len(scores(game, "human", "random", typed=f"{move}\n" * 2000)) == 2


def test_the_end_of_input_stops_the_match():
    done = play("bandit", "human", typed="0\n")
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (
        0,
        "The match was stopped before its end.",
    )


def test_a_missing_seat_is_named():
    done = play("go9", "human")
    assert (done.exit_code, "2 seats" in done.stderr) == (2, True)


def test_a_breakpoint_works_in_a_bot(cli, tmp_path):
    (tmp_path / "bot.py").write_text(
        "import arena\n"
        "class Bot(arena.Agent):\n"
        "    def act(self, view):\n"
        "        breakpoint()\n"
        "        return 1\n"
    )
    seats = ["--agent", "bot.py", "--agent", "grim", "--rounds", 1]
    done = cli("play", "--game", "prisoners-dilemma", *seats, input="p 6 * 7\nc\n")
    assert "(Pdb) 42" in done.stdout
    assert "bot.py: defect" in done.stdout
