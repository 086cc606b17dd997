"""Braces and globs, in entrants and games."""

import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import arena
from arena import specs
from arena.cli.tournament import tournament as tournament_command
from arena.entrants.braces import expand_braces
from arena.entrants.suites import games_of
from arena.entrants.sweeps import expand_entrants
from arena.tournaments.tournament_file import read_tournament_file

BOT = """
from pathlib import Path
import arena

class Reader(arena.Agent):
    def __init__(self, seat, weights: Path | None = None, note: str = "", shift: int = 0):
        super().__init__(seat)
        self.action = int(weights.read_text()) if weights else shift

    def act(self, view):
        return self.action
"""
BANDIT = "bandit:means=[0,0.5,1],pulls=5"


class Reader(arena.Agent):
    def __init__(self, seat, weights: Path | None = None, note: str = "", shift: int = 0):
        super().__init__(seat)
        self.action = int(weights.read_text()) if weights else shift

    def act(self, view):
        return self.action


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(*names, text="0"):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    return write


def labels(result):
    return [entry.label for entry in result.entries]


def play(agents, game=BANDIT):
    return arena.tournament(game, agents, repetitions=2, seed=1, workers=1)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("a:x={1,2},y={b, c}", "a:x=1,y=b a:x=1,y=c a:x=2,y=b a:x=2,y=c"),
        ("a:x={0.1..0.5..0.2}", "a:x=0.1 a:x=0.3 a:x=0.5"),
        ("a:x={100..0..50}", "a:x=100 a:x=50 a:x=0"),
        ("a:x={[1,2],[3]}", "a:x=[1,2] a:x=[3]"),
        ("a:x=[1,{2,3}]", "a:x=[1,2] a:x=[1,3]"),
        ('a:x={"b,c","{d,e}"}', 'a:x="b,c" a:x="{d,e}"'),
        ("a:w=run{1,2}/{rom}", "a:w=run1/{rom} a:w=run2/{rom}"),
        ("{a:x={1,2},b}", "a:x=1 a:x=2 b"),
        ("a:label=Bob's,x={1,2},y=it's", "a:label=Bob's,x=1,y=it's a:label=Bob's,x=2,y=it's"),
    ],
)
def test_braces_expand(spec, expected):
    assert expand_braces(spec) == expected.split()


@pytest.mark.parametrize(
    "spec",
    [
        "dqn:weights=runs/{rom}.safetensors",
        'a:x={"k":1}',
        'a:x=[{"k":1,"l":{"m":[1,2],"n":3}},{k:1,l:2}]',
        """gym:id=A,arguments=['sizes={"a":1,"b":2}',other={}]""",
        "a:x='{1,2}',y= \"{1..3}\"",
        "a:open={,close=}",
        "a:x=" + "{" * 10_000,
    ],
    ids=lambda spec: spec[:40],
)
def test_other_braces_are_text(spec):
    specs.parse(spec)
    assert expand_braces(spec) == [spec]


def test_braces_expand_as_in_bash():
    leaves = st.sampled_from(["a", "b1", "{1..3}", "{08..10}", "{3..-3..2}", "{x}"])
    patterns = st.recursive(
        leaves,
        lambda inner: (
            st.lists(inner, min_size=2, max_size=3).map(lambda parts: f"{{{','.join(parts)}}}")
            | st.lists(inner, min_size=2, max_size=2).map("".join)
        ),
        max_leaves=5,
    )
    drawn = []
    settings(max_examples=200)(given(patterns)(lambda pattern: drawn.append(pattern)))()
    script = "\n".join(f"echo _{pattern}" for pattern in drawn)
    printed = subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout
    assert [" ".join(expand_braces(f"_{pattern}")) for pattern in drawn] == printed.splitlines()


SCRAPS = st.lists(st.sampled_from([*"{{}}[],,=:\"' a10-", "..", "b=", "1..3"]), max_size=12).map(
    "".join
)


@settings(max_examples=400)
@given(SCRAPS, SCRAPS, st.lists(SCRAPS, max_size=3))
def test_any_text_expands_or_is_refused_and_a_written_spec_is_no_sweep(first, second, items):
    with suppress(arena.UsageError):
        for each in expand_braces(f"a:x={first}{second}"):
            specs.parse(each)
    written = specs.format_spec("a", {"x": first, "y": second, "z": items})
    assert expand_braces(written) == [written]
    assert specs.parse(written)[1]["x"] == first


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("constant:action={1..999999999999}", "limit of 2,000"),
        ("constant:action=" + "{1,2}" * 100, "limit of 2,000"),
        ("constant:action=" + "{1," * 9 + "}" * 9, "at most 8 deep"),
        ("constant:action={1,2", "a brace is never closed"),
        ("constant:action={1..2..0}", "cannot be 0"),
        ("constant:action={0.1..0.5}", "needs a step"),
        ('constant:action={"a":1,"b":2}', "goes in quotes"),
        ("q-learning:weights=none/*.safetensors", r"no file matches none/\*.safetensors"),
        ("none/*.py", "no file matches"),
        ("~nobody-at-all/bot.py:weights=*", "there is no file"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_pattern_is_refused_with_its_cause(spec, cause):
    with pytest.raises(arena.UsageError, match=cause):
        play([spec])


def test_globs_enter_files_in_natural_order_and_leave_text_alone(files):
    files("r/s10.w", "r/s9.w", "r/.s1.w", "r/deep/s1.w", "odd/[a]*.w", "odd/[a]b.w", "odd/{1..2}")
    entrant = arena.Entrant(Reader, weights="r/*.w", note="r/*.w", label="net")
    assert [(e.label, e.options) for e in expand_entrants([entrant])] == [
        ("net-s9", {"weights": "r/s9.w", "note": "r/*.w"}),
        ("net-s10", {"weights": "r/s10.w", "note": "r/*.w"}),
    ]

    def weights(pattern):
        return [e.options["weights"] for e in expand_entrants([f"dqn:weights={pattern}"])]

    assert weights("r/**/s?.w") == ["r/deep/s1.w", "r/s9.w"]
    assert weights("./r//s?.w") == ["./r/s9.w"]
    assert weights("odd/[a]?.w") == ["odd/[a]*.w", "odd/[a]b.w"]
    assert weights("odd/[a]*.w") == ["odd/[a]*.w"]  # A file has that very name.
    assert weights("odd/{1..2}") == ["odd/{1..2}"]


def test_a_glob_keeps_a_placeholder_so_that_each_run_is_one_entrant_of_a_suite(files):
    files("s_1_pong", "s_2_pong", "s_1_space_invaders", "s_2_space_invaders")
    for rom in ("pong", "space_invaders"):
        game = arena.GameSpec(players=1, actions=2, facts={"rom": rom})
        found = expand_entrants(["dqn:weights=*_{rom},label=dqn"], game)
        assert [(e.label, e.options["weights"]) for e in found] == [
            ("dqn-s_1", "s_1_{rom}"),
            ("dqn-s_2", "s_2_{rom}"),
        ]


def test_bots_from_files_are_swept_and_labelled_with_their_values(files):
    files("bots/a.py", "bots/b.py", text=BOT)
    files("w/1", text="1")
    files("w/2", text="2")
    result = play(["bots/a.py:weights=w/*", "bots/*.py:note=w/*", "bots/b.py:shift={1,2},label=s"])
    assert labels(result) == ["a:weights=w/1", "a:weights=w/2", "a", "b", "s-1", "s-2"]
    assert {row.agent for row in result.standings if row.mean_score == 5} == {
        "a:weights=w/2",
        "s-2",
    }


def test_the_command_line_files_and_python_expand_alike(files):
    files("study/b1.py", "study/b2.py", text=BOT)
    files(
        "study/t.toml",
        text="""game = "bandit:arms={2,3},pulls=5"
        agents = [
            "random:time_odds={0.5,2}",
            {name = "constant:action={0,1}", label = "c"},
            {name = "constant", action = "{0..1}"},
        ]""",
    )
    agents = ["random:time_odds={0.5,2}", "constant:action={0,1},label=c"]
    game = "bandit:arms={2,3},pulls=5"
    in_python = play([*agents, arena.Entrant("constant", action="{0..1}")], game)
    assert [each.game for each in in_python.games] == [f"bandit:arms={n},pulls=5" for n in (2, 3)]
    assert labels(in_python.games[0]) == [
        *("random:time_odds=0.5", "random:time_odds=2", "c-0", "c-1"),
        *("constant:action=0", "constant:action=1"),
    ]
    flags = [f"--agent={agent}" for agent in [*agents, "constant:action={0..1}"]]
    for arguments in (["study/t.toml"], [f"--game={game}", *flags]):
        done = CliRunner().invoke(
            tournament_command, [*arguments, "--repetitions=2", "--seed=1", "--workers=1"]
        )
        assert done.exit_code == 0, done.exception
        assert arena.leaderboard(game).standings == in_python.standings
        assert arena.leaderboard(game).games[0].tournament > 2

    files("study/g.toml", text=r"agents = ['..\study\b*.py']")
    found = read_tournament_file(Path("study/g.toml"))["agents"]
    assert [entrant.file.name for entrant in found] == ["b1.py", "b2.py"]


def test_a_glob_of_games_is_a_suite(files):
    for name in ("Dice", "Nim"):
        text = f"from tests.arena import toys\nclass My{name}(toys.{name}): name = 'my{name}'"
        files(f"games/{name}.py", text=text)
    assert [game.name for game in games_of("games/*.py")] == ["myDice", "myNim"]


@pytest.mark.parametrize("stray", [["ucb1:c=2"], ["ucb1:c=2", "ucb1:c=3"]])
def test_a_pattern_that_the_shell_expanded_is_explained(stray):
    done = CliRunner().invoke(tournament_command, ["--game=bandit", "--agent=ucb1:c=1", *stray])
    assert "put them in quotes" in str(done.exception)


def test_an_option_with_no_annotation_is_swept_by_a_glob_that_matches_files(files):
    class Plain(arena.Agent):
        def __init__(self, seat, weights=None, depth=1, note=""): ...

    source = BOT.replace("weights: Path | None = None, note: str = ", "weights=None, note=")
    files("plain.py", text=source.replace("weights.read_text()", "open(weights).read()"))
    files("w/1", text="1")
    files("w/2", text="2")
    for agent in (Plain, "plain.py"):
        for weights, note in (("2*x/3", "w/*"), ("*", "{1,2}"), ("{rom}/*", "")):
            [kept] = expand_entrants([arena.Entrant(agent, weights=weights, note=note)])
            assert kept.options == {"weights": weights, "note": note}
    swept = expand_entrants([arena.Entrant(Plain, weights="w/*", depth="{1,2}")])
    assert [tuple(each.options.values()) for each in swept] == [
        (weights, depth) for weights in ("w/1", "w/2") for depth in "12"
    ]
    scores = {row.agent: row.mean_score for row in play(["plain.py:weights=w/*"]).standings}
    assert (len(scores), scores["plain:weights=w/2"]) == (2, 5)


def test_a_sets_name_is_no_part_of_a_label():
    found = expand_entrants(["dqn:weights={@all,b},label=x"])
    assert [each.label for each in found] == ["x", "x-b"]
