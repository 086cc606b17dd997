import math
from pathlib import Path
from typing import Annotated, Literal

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import arena
from arena import options, specs
from arena.entrants.games import choose_game
from arena.entrants.sources import split_path


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("mcts", "mcts", {}),
        (" mcts: a = 1 , b=x ,", "mcts", {"a": "1", "b": "x"}),
        ("bandit:means=[0.5,0.4],pulls=3", "bandit", {"means": "[0.5,0.4]", "pulls": "3"}),
        ('gtp:command="go --a b,c:d=e"', "gtp", {"command": "go --a b,c:d=e"}),
        ("bots.py::Class:k=v", "bots.py::Class", {"k": "v"}),
        ("bots.py::Class", "bots.py::Class", {}),
        ("a:label==1+1", "a", {"label": "=1+1"}),
        ("a:label=a]b\\", "a", {"label": "a]b\\"}),
        ('a:label="a]b\\"', "a", {"label": "a]b\\"}),
        ("a:label='it''s'", "a", {"label": "it's"}),
        ("a:label=[bold]", "a", {"label": "[bold]"}),
    ],
)
def test_parse(text, name, values):
    assert specs.parse(text) == (name, values)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a:b", "expected key=value"),
        ("a:b=1,2", "goes in quotes"),
        ('a:b="x', "quote is never closed"),
        ("a:b=[1,2", "bracket is never closed"),
        ('a:b="x"y', "expected a comma"),
        ("a:b=1,b=2", "given twice"),
        ("a:b=" + "[" * 100_000, "nested"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_specs_name_their_cause(text, cause):
    with pytest.raises(arena.UsageError, match=cause):
        specs.parse(text)


@given(st.dictionaries(st.from_regex(r"[a-z_]{1,5}", fullmatch=True), st.text(), max_size=4))
def test_any_text_survives_a_spec(values):
    assert specs.parse(specs.format_spec("agent", values)) == ("agent", values)


@given(st.lists(st.lists(st.floats(allow_nan=False, allow_infinity=False))))
def test_nested_lists_survive_a_spec(table):
    parameter = options.Parameter("t", list[list[float]], None, arena.Option())
    assert (
        parameter.convert(specs.parse(specs.format_spec("g", {"t": table}))[1]["t"], Path())
        == table
    )


@given(st.text(alphabet="ab1:=,[]\"' \\-.", max_size=30))
def test_fuzzed_specs_parse_or_are_refused(text):
    try:
        name, values = specs.parse(text)
        for value in values.values():
            options.Parameter("x", object, None, arena.Option()).convert(value, Path())
    except arena.UsageError:
        return
    assert name in text


class Knobs:
    def __init__(
        self,
        count: Annotated[int, arena.Option("How many", 1, 10**6)] = 1,
        rate: float | None = None,
        fast: bool = False,
        mode: Literal["a", "b"] = "a",
        names: str | list[str] = "",
        file: Path | None = None,
        loose=3,
    ):
        pass


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("count", "1e3", 1000),
        ("count", "1_000", 1000),
        ("Count", 7, 7),
        ("rate", "2", 2.0),
        ("rate", "none", None),
        ("fast", "TRUE", True),
        ("mode", "B", "b"),
        ("names", "[x, 'y,z']", ["x", "y,z"]),
        ("names", "12", "12"),
        ("loose", "0.5", 0.5),
        ("loose", "[1,a]", [1, "a"]),
    ],
)
def test_values_are_typed_from_annotations(key, typed, value):
    converted = options.convert("knobs", options.parameters(Knobs), {key: typed})
    assert repr(converted) == repr({key.lower(): value})


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"cuont": 1}, "Did you mean 'count'"),
        ({"count": "1.5"}, "whole number"),
        ({"count": True}, "whole number"),
        ({"count": "0"}, "from 1 to 1,000,000"),
        ({"count": "9" * 5000}, "from 1 to 1,000,000"),
        ({"rate": "nan"}, "a number"),
        ({"fast": "2"}, "true or false"),
        ({"mode": "c"}, "a or b"),
        ({"file": "missing.bin"}, "there is no file"),
    ],
)
def test_bad_options_are_refused(given, cause):
    with pytest.raises(arena.UsageError, match=cause):
        options.convert("knobs", options.parameters(Knobs), given)


@pytest.mark.parametrize(
    ("kind", "bounds", "words"),
    [
        (float, (0, 1), "a number from 0 to 1"),
        (int | None, (1,), "a whole number of at least 1"),
        (int, (-math.inf, 1000), "a whole number of at most 1,000"),
        (int | bool, (0, 9), "a whole number from 0 to 9, true, or false"),
        (bool | Path, (), "true, false or a path"),
        (Literal["a", "b", "c"], (), "a, b or c"),
        (list[float], (0, 1), "a list of numbers from 0 to 1, written as [a,b]"),
        (
            list[list[int]] | Path,
            (0, 1),
            "a list of lists of whole numbers from 0 to 1, written as [[a,b],[c,d]], or a path",
        ),
        (list[bool], (), "a list of the words true or false, written as [a,b]"),
    ],
)
def test_allowed_values_are_put_in_plain_words(kind, bounds, words):
    assert options.Parameter("x", kind, None, arena.Option("", *bounds)).expected == words


def test_a_preset_is_its_game_with_options():
    assert choose_game("go:size=9") == choose_game("GO9:komi=7.5")
    assert choose_game("go:komi=7,size=9").title == "go9:komi=7"
    assert choose_game("go9:size=7").title == "go:size=7"


def test_agents_are_told_a_games_name_without_its_options():
    assert arena.make_game("bandit:means=[0.5,0.4]").spec.name == "bandit"


PIECES = st.sampled_from(
    [*"[],'\"=:~/-. 01a\0", "1e999", "nan", "none", "true", "9" * 5000, "[[", "]]", "\udc80"]
)
VALUES = st.lists(PIECES | st.text(max_size=2), max_size=8).map("".join)


@given(st.sampled_from(list(options.parameters(Knobs))), VALUES)
@example("file", "9" * 5000)
def test_fuzzed_values_are_typed_or_refused(key, text):
    try:
        _, given = specs.parse(f"knobs:{key}={text}")
        typed = options.convert("knobs", options.parameters(Knobs), given)
    except arena.UsageError:
        return
    assert 1 <= typed.get("count", 1) <= 10**6
    assert math.isfinite(typed.get("rate") or 0)


@given(
    st.sampled_from(["", "go:komi=", "bandit:means=", "matrix:payoffs=", "traveler:low="]), VALUES
)
@example("", "/")
@example("", "/\0")
@example("", "~nobody-at-all/game.py")
def test_fuzzed_games_are_made_or_refused(start, text):
    try:
        choice = choose_game(start + text)
        choice.build()
    except arena.UsageError:
        return
    assert choose_game(choice.title).options == choice.options


@pytest.mark.parametrize(
    "name", ["a:b.py", "c:d=e.py", "f::g.py", "h: i, j.py", "k:.py", "v:2/x.py"]
)
@pytest.mark.parametrize("class_name", ["", "Bot"])
def test_a_colon_in_a_files_name_begins_no_options(tmp_path, name, class_name):
    (file := tmp_path / name).parent.mkdir(exist_ok=True)
    file.touch()
    target = f"./{name}::{class_name}".removesuffix("::")
    assert specs.parse(target) == (target, {})
    assert specs.parse(f"{target}:label=a:b,model=m.py") == (
        target,
        {"label": "a:b", "model": "m.py"},
    )
    assert split_path(target, tmp_path) == (file, class_name)
