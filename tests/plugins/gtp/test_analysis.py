"""Leela Zero's analysis commands, whose lines must suit the parsers of Sabaki and Lizzie."""

import io
import re
import threading

import pytest
from scipy.stats import binomtest

from arena_plugins.search.analysis import Candidate, Margin
from tests.plugins.gtp.talking import serve, talk

MOVE = r"(?:pass|[A-HJ]\d)"
INFO = re.compile(
    rf"move (?P<move>{MOVE}) visits (?P<visits>\d+) winrate (?P<winrate>\d+) prior (?P<prior>\d+) "
    rf"lcb (?P<lcb>\d+) order (?P<order>\d+) pv (?P<pv>{MOVE}(?: {MOVE})*)"
)
SEARCHERS = ["mcts", "mcts:plain=true", "alphazero"]
BLACK_IS_FAR_AHEAD = "set_free_handicap C3 G7 C7 G3 E5 C5 G5 E3 E7"


def candidates(line):
    assert line.startswith("info ")
    found = [INFO.fullmatch(each).groupdict() for each in line[5:].split(" info ")]
    return [{k: int(v) if v.isdecimal() else v for k, v in each.items()} for each in found]


class PatientController(io.BytesIO):
    """Both streams. After `lz-analyze`, it sends nothing until it has had three reports."""

    def __init__(self, text):
        super().__init__()
        self.lines, self.last, self.reports = iter(text.split(";")), "", threading.Semaphore(0)

    def readline(self, limit):
        for _ in range(3 * ("lz-analyze" in self.last)):
            self.reports.acquire(timeout=60)
        self.last = next(self.lines, "")
        return self.last.encode()

    def write(self, data):
        if data.startswith(b"info"):
            self.reports.release()
        return super().write(data)


def watch(text, agent):
    controller = PatientController(text)
    return serve(controller, controller, agent)


@pytest.mark.parametrize("agent", SEARCHERS)
def test_analysis_streams_until_the_next_command_and_changes_nothing(agent):
    said = "play b E5;showboard;7 lz-analyze 1;8 showboard"
    _, before, analysis, after = watch(said, agent)
    header, *lines = analysis.splitlines()
    assert (header, after) == ("=7", f"=8{before[1:]}")
    reports = list(map(candidates, lines))
    assert len(reports) >= 3
    assert reports[-1][0]["visits"] >= reports[0][0]["visits"] > 0
    moves = reports[-1]
    assert [move["order"] for move in moves] == list(range(len(moves)))
    assert [move["visits"] for move in moves] == sorted((m["visits"] for m in moves), reverse=True)
    assert sum(move["prior"] for move in moves) <= 10_000 + len(moves)
    assert all(move["lcb"] <= move["winrate"] <= 10_000 for move in moves)
    for move in moves[:3]:
        line = move["pv"].split()
        plays = [f"play {'wb'[turn % 2]} {vertex}" for turn, vertex in enumerate(line)]
        assert line[0] == move["move"]
        assert set(talk(";".join(["play b E5", *plays]))) == {"="}


@pytest.mark.parametrize("agent", ["mcts:simulations=300", "alphazero:simulations=40"])
@pytest.mark.parametrize(("colour", "is_ahead"), [("B", True), ("W", False)])
def test_a_move_comes_with_its_movers_win_rate(agent, colour, is_ahead):
    said = f"{BLACK_IS_FAR_AHEAD};lz-genmove_analyze {colour} 50"
    *_, report, played = talk(said, agent)[1].splitlines()
    best = candidates(report)[0]
    assert (best["winrate"] > 5000) == is_ahead
    assert played == f"play {best['move']}"


@pytest.mark.parametrize(("colour", "lowest", "highest"), [("b", 9500, 10_000), ("w", 0, 1000)])
def test_a_sure_win_has_a_win_rate_near_1_however_narrow_it_is(colour, lowest, highest):
    """Black has 45 points to White's 36 and 7.5 of komi, and neither has room to invade."""
    black = [f"play b {column}{row}" for column in "BE" for row in range(1, 10)]
    white = [f"play w {column}{row}" for column in "FH" for row in range(1, 10)]
    said = ";".join([*black, *white, f"lz-genmove_analyze {colour} 500"])
    report = talk(said, "alphazero:simulations=60")[-1].splitlines()[-2]
    assert lowest <= candidates(report)[0]["winrate"] <= highest


@pytest.mark.parametrize(("outcome", "margin"), [(1, 0.03), (-1, -0.9), (0.5, 0.2), (0, 0)])
def test_a_win_rate_leaves_out_the_margin(outcome, margin):
    value = 0.7 * outcome + 0.3 * margin
    assert Margin(0.3, margin).win_rate(value) == pytest.approx((1 + outcome) / 2)


def test_a_wild_estimate_of_the_margin_leaves_an_even_game_even():
    assert Margin(0.3, 0.8).win_rate(0) == 0.5


def test_a_move_with_analysis_is_the_same_move_and_is_played():
    _, board = talk("genmove b;showboard", "mcts:simulations=300")
    reply, same = talk("lz-genmove_analyze b interval 1;showboard", "mcts:simulations=300")
    assert same == board
    assert len(candidates(reply.splitlines()[-2])[0]["pv"].split()) > 1


@pytest.mark.parametrize("agent", ["mcts:simulations=900", "alphazero:simulations=60"])
def test_moves_can_be_allowed_or_avoided_for_one_search(agent):
    limits = "allow b A1:B2,pass 1 avoid b b1,pass 3 avoid w A1 1 minmoves 9"
    first, _, second = talk(f"lz-genmove_analyze b 99 {limits};undo;genmove b", agent)
    *_, report, played = first.splitlines()
    assert {move["move"] for move in candidates(report)} == {"A1", "A2", "B2"}
    assert played[5:] in ("A1", "A2", "B2")
    assert second[2:] not in ("A1", "A2", "B2")


def test_after_an_undo_it_is_the_earlier_position_that_is_analysed():
    said = "play b E5;lz-analyze w 1;undo;lz-analyze 1 allow b E5 1 allow w A1 1"
    assert candidates(watch(said, "mcts")[-1].splitlines()[-1])[0]["move"] == "E5"


def test_a_limit_on_moves_ends_with_its_analysis():
    assert watch("lz-analyze 1 allow b A1 1;genmove b", "mcts:simulations=200")[1] != "= A1"


def test_the_end_of_input_ends_an_analysis_with_a_report():
    [reply] = talk("lz-analyze b 100000", "mcts")
    assert candidates(reply.splitlines()[1])


@pytest.mark.parametrize("rest", ["red", "-1", "interval", "avoid b A1", "allow b A1:pass 1"])
def test_bad_arguments_fail_one_command(rest):
    assert talk(f"lz-analyze {rest};protocol_version", "mcts") == ["? syntax error", "= 2"]


def test_only_an_agent_that_can_analyse_lists_the_commands():
    said = "known_command lz-analyze;known_command lz-genmove_analyze"
    assert (talk(said, "mcts"), talk(said, "random")) == (["= true"] * 2, ["= false"] * 2)


def test_lizzie_can_be_told_a_version_that_it_accepts():
    assert talk("version", as_version="0.17") == ["= 0.17"]


@pytest.mark.parametrize(("wins", "visits"), [(0, 3), (7, 10), (500, 500)])
def test_the_lower_bound_is_wilsons(wins, visits):
    expected = binomtest(wins, visits).proportion_ci(method="wilson").low
    assert Candidate(visits, wins / visits, 0, []).lower_bound == pytest.approx(expected, abs=1e-4)
