"""Files that a released arena wrote. They are never regenerated: every later one opens them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import arena
from tests.arena.toys import sql

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(params=sorted(FIXTURES.glob("*/*.db")), ids=lambda file: file.stem)
def stored(request, db):
    shutil.copy(request.param, db)


def test_the_database_opens_whole(stored, db):
    go, dilemma, bandit = (arena.leaderboard(tournament=number) for number in (1, 2, 3))
    assert [standings.matches for standings in (go, dilemma, bandit)] == [6, 4, 6]
    assert {row.agent: row.forfeits for row in go.standings}["stubborn"] == {"illegal": 4}
    assert {row.agent for row in dilemma.standings} == {"grim", "tit-for-tat"}
    assert sql(db, "SELECT count(DISTINCT match) FROM results") == [(24,)]
    for row in bandit.standings:
        [(mean,)] = sql(
            db, "SELECT avg(score) FROM results WHERE tournament = 3 AND agent = ?", row.agent
        )
        assert row.mean_score == pytest.approx(mean)
        assert row.mean_regret > 0


def test_its_matches_replay_to_their_scores(stored):
    for match in range(1, 25):
        replay = arena.load_replay(match)
        rewards = [frame.rewards for frame in replay.frames() if frame.actions]
        if not replay.forfeit:
            assert np.sum(rewards, axis=0) / replay.rounds == pytest.approx(replay.scores)


def test_its_tournaments_take_new_entrants(stored):
    assert len(arena.resume(3, ["thompson"], workers=1).standings) == 3


def test_the_weights_still_play(release):
    learner = arena.Entrant("q-learning", weights=release / "q-learning.safetensors")
    assert arena.play("prisoners-dilemma", [learner, "constant:action=0"]).actions == [1, 0]


def test_the_dqn_weights_still_balance_the_pole(release):
    learner = arena.Entrant("dqn", weights=release / "dqn.safetensors")
    assert arena.play("gym:id=CartPole-v1", [learner]).scores[0] > 100


def test_the_alphazero_weights_still_win(release):
    learner = arena.Entrant("alphazero", weights=release / "alphazero.safetensors", simulations=64)
    assert arena.play("go9", [learner, "mcts:simulations=200"]).scores[0] == 1
