import csv
import itertools
import json
import os
import signal
import time
from pathlib import Path

import pytest

import arena
from arena.training import checkpoints, curves

LEARNER = '''
import json
from pathlib import Path

import arena


class Averager(arena.Agent):
    """Tries each action, then mostly repeats the best."""

    def __init__(self, seat, weights: Path | None = None, explore: float = 0.2):
        super().__init__(seat)
        print("chatter")
        self.explore = explore
        blank = [[0, 0]] * seat.game.actions
        self.arms = json.loads(weights.read_text()) if weights else blank

    def act(self, view):
        if self.seat.rng.random() < self.explore:
            return self.seat.rng.choice(view.legal_actions)
        return max(view.legal_actions, key=lambda a: self.arms[a][0] / (self.arms[a][1] + 1))

    def observe(self, step):
        total, count = self.arms[action := step.actions[self.seat.index]]
        self.arms[action] = [total + step.rewards[self.seat.index], count + 1]

    def save(self, path):
        path.write_text(json.dumps(self.arms))
'''
BANDIT = "bandit:means=[0.1,0.2,0.9],pulls=50"


class Counter(arena.Agent):
    """Claims as many steps as it has been trained for."""

    def __init__(self, seat, weights: Path | None = None, stride: int = 1):
        super().__init__(seat)
        self.steps = int(weights.read_text())

    def act(self, view):
        return min(self.steps, max(view.legal_actions))

    @classmethod
    def trainer(cls, training, options):
        return Counting(options["stride"])


class Counting(arena.Trainer):
    def __init__(self, stride):
        self.stride, self.steps = stride, 0

    def advance(self, done):
        self.steps += self.stride
        return arena.Progress(self.steps, {"done": done, "unknown": float("nan")})

    def save(self, path, recipe):
        path.write_text(str(self.steps))

    def checkpoint(self, folder):
        self.save(folder / "steps", {})

    def restore(self, folder):
        self.steps = int((folder / "steps").read_text())


class Highest(arena.Game):
    """The higher number wins."""

    name = "highest"
    spec = arena.GameSpec(players=2, actions=50, ranking="outcome", score_range=(-1, 1))

    def new_state(self, rng):
        return Bids()


class Bids(arena.State):
    to_move = (0, 1)

    def legal_actions(self, seat):
        return range(50)

    def observe(self, seat):
        return 0

    def step(self, actions, rng):
        self.to_move, lead = (), (actions[0] > actions[1]) - (actions[0] < actions[1])
        return lead, -lead


@pytest.fixture
def out(tmp_path):
    return tmp_path / "w.json"


@pytest.fixture
def learner(tmp_path):
    path = tmp_path / "averager.py"
    path.write_text(LEARNER)
    return path


@pytest.fixture
def count(out, monkeypatch):
    monkeypatch.setattr(curves, "draw", lambda *_: None)
    return lambda agent=Counter, game=BANDIT, **more: arena.train(agent, game, out=out, **more)


def pulls(out):
    return [count for _, count in json.loads(out.read_text())]


def test_a_users_learner_trains_goes_on_and_plays(cli, learner, out):
    command = ["train", learner, "--game", BANDIT, "--out", out]
    first = cli.json(*command, "--steps", 1000, "--seed", 3)
    assert (first["steps"], first["seed"], sum(pulls(out))) == (1000, 3, 1000)
    assert Path(first["plot"]).read_bytes().startswith(b"\x89PNG")

    longer = cli(*command, "--steps", 1500)
    assert "Resuming from 1,000 steps" in longer.stderr
    assert "chatter" not in longer.stdout
    assert (sum(pulls(out)), sum(pulls(out.with_name("w.old.json")))) == (1500, 1000)
    rows = list(csv.DictReader(Path(first["curve"]).read_text().splitlines()))
    assert [row["steps"] for row in rows] == ["1000", "1500"]
    played = arena.play(BANDIT, [arena.Entrant(learner, weights=out, explore=0)])
    assert set(played.actions) == {2}


def test_a_seed_repeats_a_run_of_steps(count, learner, out):
    def trained(seed):
        count(learner, "prisoners-dilemma", steps=900, seed=seed, overwrite=True)
        assert sum(pulls(out)) == 900
        return out.read_text()

    assert trained(1) == trained(1) != trained(2)


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_run_goes_on(cli, count, learner, out, how, status):
    process = cli.start("train", learner, "--game", BANDIT, "--out", out, "--minutes", 5)
    while not out.exists():
        assert process.poll() is None
        time.sleep(0.02)
    with pytest.raises(arena.UsageError, match="another run"):
        count(learner, steps=1)
    process.send_signal(how)
    process.communicate()
    assert process.returncode == status
    saved = json.loads(Path(f"{out}.checkpoint/run.json").read_text())["steps"]
    assert count(learner, steps=saved + 100).steps == sum(pulls(out)) == saved + 100


def test_dying_at_any_write_loses_no_more_than_the_last_checkpoint(count, out, monkeypatch):
    flush = checkpoints._flush
    for survived in range(10):
        count(steps=2, overwrite=True)
        calls = iter(range(survived))

        def dying(path, calls=calls):
            if next(calls, None) is None:
                raise KeyboardInterrupt
            flush(path)

        with monkeypatch.context() as patch:
            patch.setattr(checkpoints, "_flush", dying)
            with pytest.raises(KeyboardInterrupt):
                count(steps=5)
        assert int(out.read_text()) >= 2
        assert count(steps=6).steps == int(out.read_text()) == 6
        assert len([name for name in os.listdir(f"{out}.checkpoint") if name.isdecimal()]) == 1


def test_a_finished_run_is_left_alone_and_its_lost_files_come_back(count, out, capsys):
    run = count(steps=4)
    assert run.figures == {"done": 0.75}
    curve = run.curve.read_text()
    out.unlink()
    run.curve.unlink()
    assert count(steps=3).steps == int(out.read_text()) == 4
    assert run.curve.read_text() == curve
    assert "already" in capsys.readouterr().err


def test_minutes_end_a_run(count):
    assert count(minutes=0.002).minutes >= 0.002


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"seed": 2}, "the seed was 1, not 2"),
        ({"agent": arena.Entrant(Counter, stride=2)}, "stride was 1, not 2"),
        ({"game": "traveler"}, "the game was .*, not traveler"),
    ],
)
def test_a_checkpoint_with_other_settings_is_refused(count, out, other, message):
    count(steps=2, seed=1)
    with pytest.raises(arena.UsageError, match=message):
        count(steps=4, **other)
    assert out.read_text() == "2"


@pytest.mark.parametrize("trained_before", [False, True])
def test_someone_elses_file_is_replaced_only_on_request_and_kept(count, out, trained_before):
    if trained_before:
        count(steps=1)
    out.write_text("precious")
    with pytest.raises(arena.UsageError, match="--overwrite"):
        count(steps=2)
    assert Path(f"{out}.checkpoint").exists() == trained_before
    count(steps=2, overwrite=True)
    assert (out.read_text(), out.with_name("w.old.json").read_text()) == ("2", "precious")


def test_a_damaged_checkpoint_says_what_to_do(count, out):
    count(steps=1)
    next(Path(f"{out}.checkpoint").glob("*/state/steps")).write_text("?")
    with pytest.raises(arena.ArenaError, match="--overwrite"):
        count(steps=2)
    Path(f"{out}.checkpoint/run.json").write_text("{")
    with pytest.raises(arena.UsageError, match="damaged"):
        count(steps=2)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "--minutes or --steps"),
        ({"steps": 0}, "steps must be"),
        ({"minutes": float("nan")}, "minutes must be"),
        ({"steps": 1, "seed": -1}, "seed must be"),
        ({"steps": 1, "workers": 0}, "workers must be"),
        ({"steps": 1, "agent": "random"}, "random cannot be trained"),
        ({"steps": 1, "game": "atari:rom=dqn2013"}, "is a suite"),
    ],
)
def test_bad_usage_leaves_nothing_behind(count, tmp_path, given, message):
    with pytest.raises(arena.UsageError, match=message):
        count(**given)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("sound", "broken", "message"),
    [
        ("return self.seat.rng.choice(view.legal_actions)", "return 99", r"forfeited \(illegal\)"),
        ("path.write_text(json.dumps(self.arms))", "1 / 0", "averager.py, line .*ZeroDivision"),
        ("path.write_text(", "path.with_suffix('.npy').write_text(", "wrote weights.npy"),
    ],
)
def test_a_learners_fault_is_named(count, learner, out, sound, broken, message):
    learner.write_text(LEARNER.replace(sound, broken))
    with pytest.raises(arena.ArenaError, match=message):
        count(learner, steps=100)
    assert not out.exists()


def test_snapshots_are_rated_in_a_game_ranked_by_outcome(out, db, monkeypatch):
    # On this clock, two snapshots are both taken "after 0.00 min".
    monkeypatch.setattr("arena.training.run.monotonic", itertools.count(step=0.001).__next__)
    run = arena.train(Counter, Highest, out=out, steps=49, seed=1, workers=1, strength=8)
    assert [run.strength[0]["agent"], run.strength[-1]["agent"]] == ["random", "final"]
    assert run.strength[-1]["mu"] > run.strength[1]["mu"]
    assert not db.exists()


def test_a_long_runs_curve_stays_short():
    curve = []
    for second in range(1, 100_001):
        curves.extend(curve, second, second, {})
    assert 500 < len(curve) < 4000
    assert curve[-1]["steps"] == 100_000


@pytest.mark.parametrize(
    "name", ["{}.csv", "{}.png", "{}.checkpoint/1000/params", "{}.checkpoint/run.json"]
)
def test_files_beside_the_weights_are_replaced_only_on_request_and_kept(count, out, name):
    (theirs := out.parent / name.format(out.name)).parent.mkdir(parents=True, exist_ok=True)
    theirs.write_text("my marks")
    with pytest.raises(arena.UsageError, match="--overwrite"):
        count(steps=3)
    assert theirs.read_text() == "my marks"
    count(steps=3, overwrite=True)
    count(steps=6)
    kept = [file for file in out.parent.rglob("*") if file.is_file()]
    assert [file.read_bytes() for file in kept].count(b"my marks") == 1
