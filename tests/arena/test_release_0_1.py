"""Files that arena 0.1.0 wrote. They are never regenerated: every later release opens them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import arena
from tests.arena.toys import sql

RELEASE = Path(__file__).parents[1] / "fixtures" / "0.1.0"


@pytest.fixture
def stored(db):
    shutil.copy(RELEASE / "format-2.db", db)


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


def test_its_leaderboards_take_new_tournaments_that_measure_more(stored):
    old = arena.leaderboard(tournament=2)
    settings = {"rounds": old.conditions.rounds, "move_time": old.conditions.move_time}
    new = arena.tournament(old.game, ["random", "constant"], repetitions=1, workers=1, **settings)
    pooled = arena.leaderboard(old.game)
    assert pooled.matches == old.matches + 2
    assert {row.agent: row.measures for row in pooled.standings} == {
        row.agent: {"cooperation_rate": None, **row.measures}
        for row in (*old.standings, *new.standings)
    }


def test_the_weights_still_play():
    learner = arena.Entrant("q-learning", weights=RELEASE / "q-learning.safetensors")
    assert arena.play("prisoners-dilemma", [learner, "constant:action=0"]).actions == [1, 0]


def test_the_dqn_weights_still_balance_the_pole():
    learner = arena.Entrant("dqn", weights=RELEASE / "dqn.safetensors")
    assert arena.play("gym:id=CartPole-v1", [learner]).scores[0] > 100


def test_the_alphazero_weights_still_win():
    learner = arena.Entrant("alphazero", weights=RELEASE / "alphazero.safetensors", simulations=64)
    assert arena.play("go9", [learner, "mcts:simulations=200"]).scores[0] == 1


class Tidy(arena.Agent):
    """Has everyday names of its own, which no later hook of `Agent` may claim."""

    dependencies = notes = processes = 2

    def expand(self, node):
        return node + 1

    def act(self, view):
        return self.expand(0)


def test_an_old_agents_own_names_are_left_to_it():
    board = arena.tournament("prisoners-dilemma", [Tidy, "grim"], rounds=5, move_time=60, workers=1)
    assert [(row.agent, row.forfeits) for row in board.standings] == [("Tidy", {}), ("grim", {})]


@pytest.fixture(params=["writable", "on a full disk"])
def old_forfeits(request, db, monkeypatch):
    """Four tournaments of 0.1.0. `early` forfeits its first move, and `late` in a later round."""
    shutil.copy(RELEASE / "forfeits.sqlite", db)
    if request.param != "writable":  # Then a copy in memory is migrated.
        usage = shutil.disk_usage(db.parent)._replace(free=0)
        monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)


def test_old_forfeits_leave_rivals_their_reward_per_finished_round(old_forfeits):
    dilemma, three_players, no_range, bandit = (
        arena.leaderboard(tournament=number) for number in (1, 2, 3, 4)
    )
    assert [each.matches for each in (dilemma, three_players, no_range, bandit)] == [12, 3, 6, 6]
    means = {row.agent: row.mean_score for row in dilemma.standings}
    assert means == {"mean": 5, "nice": 1.5, "late": 0, "early": 0}
    # The game stopped before it could rank the other two.
    assert [(row.rank, row.wins) for row in three_players.standings] == [(1, 3), (1, 3), (3, 0)]
    assert [(row.agent, row.mean_score) for row in no_range.standings] == [
        ("top", 1),
        ("mid", 0),
        ("early", 0),
    ]
    assert [row.mean_regret for row in bandit.standings] == pytest.approx([0, 5, 5])
    assert {row.mean_seconds for row in bandit.standings} == {None}


def test_old_forfeits_replay_and_agree_with_the_view(db, cli):
    shutil.copy(RELEASE / "forfeits.sqlite", db)
    assert arena.load_replay(5).record.forfeits == ((1, "illegal", "there is no action 99", 4),)
    assert sql(db, "SELECT count(DISTINCT match), count(seconds) FROM results") == [(27, 0)]
    for number in (1, 2, 3, 4):
        query = "SELECT agent, avg(score) FROM results WHERE tournament = ? GROUP BY agent"
        means = {r.agent: r.mean_score for r in arena.leaderboard(tournament=number).standings}
        assert means == pytest.approx(dict(sql(db, query, number)))
    assert "early forfeited" in cli("history", 1).stdout


def test_the_migration_does_not_hide_damage(db):
    shutil.copy(RELEASE / "forfeits.sqlite", db)
    sql(db, "UPDATE ledger SET lines = zeroblob(length(lines)) WHERE tournament = 3")
    assert arena.leaderboard(tournament=1).matches == 12
    with pytest.raises(arena.ArenaError, match="is damaged"):
        arena.leaderboard(tournament=3)
