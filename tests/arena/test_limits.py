"""Each stated limit, through the real command, with little memory and time to spare."""

import gzip
import json
import resource
import subprocess
import sys
import tarfile

import pytest

from tests.arena import toys
from tests.arena.test_submissions import DOVE, notebook, save, zipped

ABSURD = 10**30
GIFTS = f"{toys.__file__}::Gifts"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.fixture
def capped(cli, tmp_path):
    """Plays a tournament file, in a process that would soon fail if it tried to do the work."""

    def run(game="prisoners-dilemma", agent="random", entrants=2, file="cup.toml", **flags):
        agents = f"'{agent}'," * entrants
        (tmp_path / "cup.toml").write_text(f"game = '{game}'\nagents = [{agents}]")
        words = [f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items()]
        return cli("tournament", file, *words, preexec_fn=cap)

    return run


def listed(item, count):
    return f"[{','.join([item] * count)}]"


LIMITS = {
    "entrants": (2_000, 200_000, lambda n: {"entrants": n}),
    "matches": (10**8, 2 * 10**8, lambda n: {"repetitions": -(-n // 2)}),
    "repetitions": (10**8, ABSURD, lambda n: {"repetitions": n}),
    "budget": (10**8, ABSURD, lambda n: {"game": "go9", "schedule": "adaptive", "budget": n}),
    "rounds": (10**7, ABSURD, lambda n: {"rounds": n}),
    "actions": (5 * 10**7, 10**11, lambda n: {"game": "bandit", "rounds": -(-n // 10_000)}),
    "move-time": (86_400, ABSURD, lambda n: {"move_time": n}),
    "workers": (1_024, ABSURD, lambda n: {"workers": n}),
    "players": (64, ABSURD, lambda n: {"game": f"{GIFTS}:players={n}"}),
    "arms": (100_000, ABSURD, lambda n: {"game": f"bandit:arms={n}"}),
    "pulls": (5 * 10**7, ABSURD, lambda n: {"game": f"bandit:pulls={n}"}),
    "table": (1_000, 20_000, lambda n: {"game": f"matrix:payoffs={listed('[1]', n)}"}),
    "claims": (1_000, ABSURD, lambda n: {"game": f"traveler:high={n}"}),
    "grid": (100, ABSURD, lambda n: {"game": f"gridworld:size={n}"}),
    "board": (19, ABSURD, lambda n: {"game": f"go:size={n}"}),
    "simulations": (10**9, ABSURD, lambda n: {"game": "go9", "agent": f"mcts:simulations={n}"}),
    "nesting": (8, 10**6, lambda n: {"game": f"matrix:payoffs={'[' * n}{']' * n}"}),
}


@pytest.mark.parametrize("name", LIMITS)
def test_past_a_limit_is_refused_in_one_line_that_states_it(capped, db, name):
    limit, absurd, request = LIMITS[name]
    for size in (limit + 1, absurd):
        done = capped(**request(size))
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        assert f" {limit:,}" in done.stderr
    assert not db.exists()


def test_an_endless_tournament_file_is_refused(capped):
    done = capped(file="/dev/zero")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "10,000,000 characters" in done.stderr


@pytest.mark.parametrize(
    ("at_the_limit", "matches"),
    [
        ({"game": "bandit:arms=100000,pulls=10"}, 2),
        ({"game": "traveler:low=0,high=1000"}, 2),
        ({"game": "gridworld:size=100"}, 2),
        ({"game": f"{GIFTS}:players=64", "entrants": 64}, 64),
        ({"workers": 1_024, "move_time": 86_400}, 2),
    ],
    ids=["arms", "claims", "grid", "players", "workers"],
)
def test_at_a_limit_is_played(capped, db, at_the_limit, matches):
    done = capped(**{"rounds": 1, "repetitions": 1, "workers": 1} | at_the_limit)
    assert done.returncode == 0, done.stderr
    assert toys.stored(db) == matches


def tar_header(name, size, kind=tarfile.REGTYPE):
    header = tarfile.TarInfo(name)
    header.size, header.type = size, kind
    return header.tobuf(tarfile.GNU_FORMAT)


def files_past_limits():
    """Also files that are within them, but on which a careless parser would take hours."""
    nested = zipped({"a.csv": "a,b,result"})
    for _ in range(3):
        nested = zipped({"a.zip": nested})
    return {
        "long.toml": f"game = 'bandit'\nagents = ['{'a/' * 10**6}']",
        "number.toml": "rounds = " + "9" * 5000,
        "large.tgz": gzip.compress(tar_header("a.py", 5 * 10**9)),
        "header.tgz": gzip.compress(tar_header("a", 5 * 10**9, tarfile.XHDTYPE)),
        "backwards.tar": tar_header("a", 0) + tar_header("b", -512),
        "deep.zip": zipped({"a/" * 33 + "a.py": ""}),
        "nested.zip": nested,
        "code.zip": zipped({"ann/bot.py": DOVE + "1," * 5_000_000}),
        "code.ipynb": notebook(DOVE + "1," * 5_000_000),
        "manifest/bot.toml": "a." * 100_000 + "a = 1",
        "rows.csv": "name\n" + "#\n" * 4_000_000,
        "name.csv": "name\n" + "a " * 101,
        "games.csv": "a,b,result" + "\r" * (10**7 + 2),
        "wide.csv": "a,b,result" + "," * 90_000 + "\nx,y,1-0" * 5000,
        "brackets.csv": "a,b,result" + "".join(f"\n{n}{'a(' * 60_000},y,1-0" for n in range(20)),
        "cut.sgf": "\n(;GM[1]" * 20_000,
        "letters.sgf": f"(;{'A' * 10**6})",
        "book.sgf": "(;SZ[9]" + "(;B[aa])" * 10_001 + ")",
        "tall.csv": "1\n" * 10**6,
        "commas.csv": "1" + "," * 10**6 + "\nx",
        "deep.nfg": "{" * 30_000_000,
    }


PLAY = "tournament --game prisoners-dilemma --agent grim"
REFUSALS = {
    f"{PLAY} --agent constant:action={{1..{10**17}}}": "limit of 2,000",
    f"{PLAY} --agent constant:action={'{1,' * 10**4}{'}' * 10**4}": "8 deep",
    f"{PLAY} --agent random:time_odds=1001": "1,000",
    f"{PLAY} --clock 86401+0": "86,400",
    f"{PLAY} --clock 1/1001x1": "1,000",
    f"{PLAY} --schedule knockout --groups 1001": "1,000",
    f"{PLAY} --schedule sampled --budget {ABSURD}": "100,000,000",
    "tournament long.toml": "line 2",
    "tournament number.toml": "not valid TOML",
    f"{PLAY} --agent large.tgz": "4,000 MB",
    f"{PLAY} --agent header.tgz": "cannot be unpacked",
    f"{PLAY} --agent backwards.tar": "damaged",
    f"{PLAY} --agent deep.zip": "32 deep",
    f"{PLAY} --agent code.zip": "10 MB of code",
    f"{PLAY} --agent code.ipynb": "10 MB of code",
    f"{PLAY} --agent manifest": "10,000 bytes",
    f"{PLAY} --roster /dev/zero": "10,000,000 characters",
    f"{PLAY} --roster rows.csv": "10,000 rows",
    f"{PLAY} --roster name.csv": "200 characters",
    "import nested.zip": "3 deep",
    "import header.tgz": "cannot read",
    "import huge.csv": "1,000 MB",
    "import games.csv": "10,000,000 games",
    "import wide.csv": "2,000 columns",
    "import brackets.csv": "200 characters",
    "import cut.sgf": "cut short",
    "import letters.sgf": "no finished game",
    "tournament --game go9:book=book.sgf": "10,000 lines",
    "tournament --game matrix:payoffs=/dev/zero": "32 MB",
    "tournament --game matrix:payoffs=tall.csv": "1,000 rows",
    "tournament --game matrix:payoffs=commas.csv": "not a payoff",
    "tournament --game matrix:payoffs=deep.nfg": "8 deep",
    "serve --game traveler --port 0 --max-upload 201": "200",
}
RUN_EACH = """
import json, sys
from click.testing import CliRunner
from arena.cli import main
runs = (CliRunner().invoke(main, command.split()) for command in json.load(sys.stdin))
print(json.dumps([(run.exit_code, run.stdout, run.stderr) for run in runs]))
"""


def test_files_and_flags_past_their_limits_are_refused(tmp_path, db):
    """One capped process runs all the commands, since starting one costs more than refusing."""
    save(tmp_path, files_past_limits())
    with (tmp_path / "huge.csv").open("w") as sparse:
        sparse.truncate(10**9 + 1)
    options = {"input": json.dumps(list(REFUSALS)), "cwd": tmp_path, "preexec_fn": cap}
    printed = subprocess.check_output([sys.executable, "-c", RUN_EACH], text=True, **options)
    for (command, cause), (status, output, errors) in zip(
        REFUSALS.items(), json.loads(printed), strict=True
    ):
        assert (status, output) == (2, ""), (command[:99], errors)
        assert cause in errors, command[:99]
        assert len(errors) < 1000, command[:99]
    assert not db.exists()
