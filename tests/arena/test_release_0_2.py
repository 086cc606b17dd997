"""Files that arena 0.2.0 wrote. They are never regenerated: every later release opens them.

The expected figures are those that it printed when it wrote them.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import arena
from tests.arena.server.ladders import running, upload
from tests.arena.toys import sql

RELEASE = Path(__file__).parents[1] / "fixtures" / "0.2.0"
KNOCKOUT, RANDOM_LENGTH, CLASS, CSV_IMPORT, SGF_IMPORT, LADDER = range(1, 7)
AMYS_TOKEN = "80a90e2dfd31f389674951762703c581769115f6"


@pytest.fixture
def stored(db):
    shutil.copy(RELEASE / "format-3.db", db)


def column(tournament, name):
    standings = arena.leaderboard(tournament=tournament).standings
    return {row.agent: getattr(row, name) for row in standings}


def test_the_database_opens_whole(stored, db):
    boards = [arena.leaderboard(tournament=number) for number in range(1, 7)]
    assert [board.matches for board in boards] == [12, 4, 6, 3, 1, 444]
    assert column(KNOCKOUT, "rank") == {"b": 1, "a": 2, "c": 3, "d": 3}
    assert sql(db, "SELECT count(seconds) FROM results WHERE tournament = 1") == [(24,)]
    scores = column(RANDOM_LENGTH, "mean_score")
    assert scores == pytest.approx({"grim": 3.087, "random": 0.560}, abs=1e-3)
    assert column(CLASS, "forfeits") == {"amy": {}, "grim": {}, "bo": {"illegal": 4}}
    assert [(e.label, e.status) for e in boards[2].did_not_play] == [("cy", "no submission")]
    assert column(CSV_IMPORT, "draws") == {"Amy": 0, "Bo": 1, "Cy": 1}
    assert column(SGF_IMPORT, "wins") == {"Bo": 1, "Amy": 0}


def test_its_matches_replay_to_their_scores(stored):
    for match in [*range(1, 23), 470]:
        replay = arena.load_replay(match)
        rewards = [frame.rewards for frame in replay.frames() if frame.actions]
        if not replay.forfeit:
            assert np.sum(rewards, axis=0) / replay.rounds == pytest.approx(replay.scores)


def test_an_imported_game_keeps_its_original(stored, cli):
    assert "C[A comment]" in cli("replay", 26, "--format", "sgf").stdout


def test_its_tournaments_take_new_entrants(stored):
    assert arena.resume(RANDOM_LENGTH, ["tit-for-tat"], workers=1).matches == 12


def test_its_ladder_goes_on_with_its_uploads_and_invitations(tmp_path):
    shutil.copy(RELEASE / "format-3.db", tmp_path / "arena.db")
    with running(tmp_path) as ladder:
        assert ladder.standings().keys() == {"Amy", "grim", "tit-for-tat"}
        assert ladder.standings()["Amy"]["mean_score"] == pytest.approx(1.4)
        assert upload(ladder.client(AMYS_TOKEN), "def act(view): return 0").json()["upload"] == 2


def test_the_distributional_dqn_weights_still_score():
    learner = arena.Entrant("dqn", weights=RELEASE / "dqn-qbert.safetensors")
    game = "atari:rom=qbert,protocol=dqn2013,max_frames=1600"
    assert arena.play(game, [learner], seed=1).scores[0] > 500  # Random play gets about 150.


def test_the_connect_four_weights_still_win():
    learner = arena.Entrant("alphazero", weights=RELEASE / "alphazero-connect-four.safetensors")
    assert arena.play("connect-four", [learner, "mcts:simulations=50"], seed=1).scores[0] == 1


def test_the_go_weights_that_take_the_komi_still_win():
    learner = arena.Entrant(
        "alphazero", weights=RELEASE / "alphazero-go.safetensors", simulations=16
    )
    game = "go:size=7,komi=0.5"
    assert arena.play(game, [learner, "mcts:simulations=200"], seed=1).scores[0] == 1
