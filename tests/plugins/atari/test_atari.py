import base64
import io
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest
from ale_py import ALEInterface
from ale_py.roms import get_all_rom_ids, get_rom_path
from PIL import Image, ImageSequence

import arena
from arena_plugins.atari.roms import catalogue, find


def start(game, seed=0):
    rng = np.random.default_rng(seed)
    return arena.make_game(game).new_state(rng), rng


def finish(state, rng, choose):
    rewards = []
    while state.to_move:
        rewards += state.step([choose()], rng)
    return rewards


@pytest.mark.parametrize(
    ("rom", "skip"), [("pong", 4), ("breakout", 1), ("space_invaders", 3), ("asteroids", 4)]
)
def test_a_reused_emulator_plays_as_a_new_gymnasium_environment(rom, skip):
    name = "".join(part.title() for part in rom.split("_"))
    peer = gymnasium.make(f"ALE/{name}-v5", repeat_action_probability=0, frameskip=1)
    used, rng = start(f"atari:rom={rom},max_frames=600", seed=1)
    finish(used, rng, lambda: rng.integers(peer.action_space.n))
    del used

    state, rng = start(f"atari:rom={rom},sticky=0,frame_skip={skip}")
    assert len(state.legal_actions(0)) == peer.action_space.n
    screen = peer.reset(seed=0)[0]
    np.testing.assert_array_equal(state.observe(0), screen)
    for _ in range(250):
        action, points = rng.integers(peer.action_space.n), 0
        for _ in range(skip):
            previous, (screen, reward, over, _, info) = screen, peer.step(action)
            points += reward
        assert state.step([action], rng) == (points,)
        assert np.array_equal(state.observe(0), np.maximum(previous, screen))
        assert (state.lives, not state.to_move) == (info["lives"], over)
        if over:
            break


def test_an_asteroids_agent_sees_both_the_rocks_and_its_ship():
    def lit_pixels(options):
        state, rng = start(f"atari:rom=asteroids{options}")
        for _ in range(20):
            state.step([0], rng)
        return state.observe(0)[20:].any(axis=2).sum()

    assert 0 < lit_pixels(",max_pool=false") < 100 < 500 < lit_pixels("")


@pytest.mark.parametrize(
    ("options", "sticky", "noops", "frame_skip", "max_frames"),
    [
        ("rom=space_invaders", 0.25, 0, 4, 108_000),
        ("rom=pong,protocol=dqn2013", 0, 0, 4, 108_000),
        ("rom=space_invaders,protocol=dqn2013", 0, 0, 3, 108_000),
        ("rom=space_invaders,protocol=dqn2015", 0, 30, 4, 18_000),
        ("rom=pong,protocol=dqn2015,noops=0,sticky=0.1", 0.1, 0, 4, 18_000),
    ],
)
def test_a_protocol_sets_what_its_paper_states(options, sticky, noops, frame_skip, max_frames):
    settings = vars(arena.make_game(f"atari:{options}").settings)
    assert settings == {
        "sticky": sticky,
        "noops": noops,
        "frame_skip": frame_skip,
        "max_frames": max_frames,
        "max_pool": True,
    }


def test_each_game_of_a_suite_keeps_its_own_frame_skip():
    game = "atari:rom=[pong,space_invaders],protocol=dqn2013,max_frames=120"
    arena.tournament(game, ["random"], repetitions=1, workers=1)
    assert [len(arena.load_replay(match).record.actions) for match in (1, 2)] == [30, 40]


def test_stating_a_protocols_own_value_makes_no_second_leaderboard():
    for more in ("", ",protocol=v5,sticky=0.25,frame_skip=4"):
        arena.tournament(f"atari:rom=pong,max_frames=8{more}", ["random"], repetitions=1, workers=1)
    assert [board.matches for board in arena.all_leaderboards()] == [2]


def test_the_catalogue_has_every_one_player_rom_and_agrees_with_the_emulator():
    roms = catalogue()
    assert set(get_all_rom_ids()) - set(roms) == {"combat", "joust", "maze_craze", "warlords"}
    for rom in list(roms.values())[::9]:
        ale = ALEInterface()
        ale.loadROM(get_rom_path(rom.name))
        assert rom.codes == tuple(action.value for action in ale.getMinimalActionSet())
        state, _ = start(f"atari:rom={rom.name}")
        spec = arena.make_game(f"atari:rom={rom.name}").spec
        assert state.observe(0).shape == spec.observation_shape == (*ale.getScreenDims(), 3)
    assert (len(find("atari57")), len(find("dqn2013"))) == (57, 7)


def test_each_frame_repeats_the_last_action_a_quarter_of_the_time(monkeypatch):
    sent = []
    monkeypatch.setattr(ALEInterface, "act", lambda _, code: sent.append(code) or 0)
    state, rng = start("atari:rom=boxing")
    for step in range(9000):
        state.step([step % 18], rng)
    stale = np.reshape(sent, (-1, 4)) != (np.arange(9000) % 18)[:, None]
    np.testing.assert_allclose(stale.mean(0), 0.25 ** np.arange(1, 5), atol=0.012)


def test_a_seed_repeats_an_episode_and_another_changes_it():
    def last_screen(seed):
        state, rng = start("atari:rom=boxing,max_frames=400", seed)
        moves = np.random.default_rng(0)
        finish(state, rng, lambda: moves.integers(18))
        return state.observe(0).tobytes()

    assert last_screen(1) == last_screen(1) != last_screen(2)


def test_no_op_starts_idle_for_one_to_thirty_frames():
    idle = [start("atari:rom=pong,sticky=0,noops=30", seed)[0].frames for seed in range(150)]
    assert (min(idle), max(idle)) == (1, 30)


def test_a_copy_goes_its_own_way():
    state, rng = start("atari:rom=pong,sticky=0")
    for _ in range(30):
        state.step([2], rng)
    twin, before = state.copy(), state.observe(0)
    assert np.array_equal(twin.observe(0), before)
    for _ in range(10):
        twin.step([3], rng)
    assert np.array_equal(state.observe(0), before)
    for _ in range(10):
        state.step([3], rng)
    assert np.array_equal(state.observe(0), twin.observe(0))


def test_the_score_is_raw_points_over_all_lives():
    state, rng = start("atari:rom=space_invaders")
    earned = {}
    while state.to_move:
        lives = state.lives
        earned[lives] = earned.get(lives, 0) + state.step([1], rng)[0]
    assert sum(points > 1 for points in earned.values()) > 1
    assert state.score == sum(earned.values())
    assert not state.truncated
    normalised = (state.score - 148) / (1668.7 - 148)
    assert state.measure("human_normalized", 0) == pytest.approx(normalised)


def test_a_learner_that_clips_rewards_is_scored_on_the_raw_ones(monkeypatch):
    points = iter([4, 0, 0, 0, 7, 0, 0, 0, 1, 0, 0, 0])
    lives = iter([3, 2, 1])
    monkeypatch.setattr(ALEInterface, "act", lambda *_: next(points))
    monkeypatch.setattr(ALEInterface, "game_over", lambda *_, **__: next(lives) == 1)
    record = arena.play("atari:rom=breakout", ["dqn:learn=true,clip_rewards=true,replay=100"])
    assert record.scores[0] == 12


def test_other_emulator_settings_never_share_a_table():
    games = ["atari:rom=pong,max_frames=40" + more for more in ("", ",sticky=0", ",noops=30")]
    for game in games:
        arena.tournament(game, ["random"], repetitions=2, workers=1)
    assert [board.matches for board in arena.all_leaderboards()] == [2, 2, 2]


def test_an_agent_that_never_serves_is_cut_short_and_counts(db):
    game = "atari:rom=breakout,max_frames=1002"
    [row] = arena.tournament(game, ["constant:action=0"], repetitions=2, workers=1).standings
    assert (row.mean_score, row.matches, row.truncated, row.forfeits) == (0, 2, 1, {})
    assert sqlite3.connect(db).execute("SELECT score FROM results").fetchall() == [(0,), (0,)]
    record = arena.play(game, ["constant:action=0"])
    assert record.summary == "0 points in 1,002 frames, truncated at the frame cap"


def test_a_suite_has_a_table_for_each_game_and_an_aggregate(cli):
    game = "atari:rom=[pong,breakout,tetris],max_frames=400"
    agents = ["--agent", "random", "--agent", "constant:action=1"]
    suite = cli.json("tournament", "--game", game, *agents, "--repetitions", 3, "--workers", 1)
    pong, breakout, tetris = suite["games"]
    assert pong["game"] == "atari:rom=pong,max_frames=400"
    assert "human_normalized" not in tetris["standings"][0]
    for row in suite["standings"]:
        own = [r for g in (pong, breakout) for r in g["standings"] if r["agent"] == row["agent"]]
        assert row["median"] == pytest.approx(np.mean([r["human_normalized"] for r in own]))
        if interval := row["iqm_interval"]:  # There is none if three seeds all scored alike.
            assert interval[0] <= row["iqm"] <= interval[1]
    assert "tetris" in suite["notes"][1]
    assert "Interquartile mean" in cli("leaderboard", "--tournament", 1).stdout


def test_the_output_says_when_the_protocol_or_cap_is_not_the_references():
    assert not arena.make_game("atari:rom=pong,protocol=dqn2015,max_frames=108000").standings_notes
    assert not arena.make_game("atari:rom=tetris").standings_notes
    [note] = arena.make_game("atari:rom=pong,protocol=dqn2015").standings_notes
    assert re.search(r"have max_frames=18000, .* with max_frames=108000\.", note)
    game = "atari:rom=[pong,breakout],max_frames=8"
    suite = arena.tournament(game, ["random"], repetitions=1, workers=1)
    for table in (suite, *suite.games):
        assert sum("have sticky=0.25, noops=0, max_frames=8" in note for note in table.notes) == 1


def test_a_tournament_from_before_pooling_replays_and_resumes_without_it(db):
    shutil.copy(Path(__file__).parents[2] / "fixtures/0.1.0/atari.sqlite", db)
    assert arena.resume(1, ["constant:action=1"], workers=1).matches == 4
    for match in range(1, 5):
        replay = arena.load_replay(match)
        assert not replay.game.settings.max_pool
        assert sum(sum(frame.rewards) for frame in replay.frames()) == replay.scores[0] > 0


def test_a_gif_holds_every_screen_of_the_stored_episode(cli, tmp_path):
    arena.tournament("atari:rom=qbert,max_frames=480", ["random"], repetitions=1, workers=1)
    assert cli("replay", 1, "--out", "episode.gif").returncode == 0
    replay = arena.load_replay(1)
    seen = [frame.state.observe(0) for frame in replay.frames()]
    with Image.open(tmp_path / "episode.gif") as gif:
        frames = [
            (np.array(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(gif)
        ]
    assert len(frames) == len(seen) == 121
    assert all(np.array_equal(shown, real) for (shown, _), real in zip(frames, seen, strict=True))
    assert sum(duration for _, duration in frames) == pytest.approx(121_000 / 15, abs=10)


def test_the_picture_is_the_screen():
    state, _ = start("atari:rom=breakout")
    [image] = ElementTree.fromstring(state.picture())
    png = base64.b64decode(image.get("href").partition(",")[2])
    assert np.array_equal(Image.open(io.BytesIO(png)).convert("RGB"), state.observe(0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("rom=SpaceInvaders", "Did you mean 'space_invaders'?"),
        ("rom=warlords", "no one-player ROM"),
        ("rom=[]", "names no game"),
        ("rom=pong,sticky=2", "from 0 to 1"),
        ("rom=pong,noops=30,max_frames=30", "less than max_frames"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(arena.UsageError, match=re.escape(message)):
        arena.make_game(f"atari:{options}")


def test_a_missing_emulator_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ale_py", None)
    with pytest.raises(arena.UsageError, match=r"pip install 'arena-tournament\[atari\]'"):
        arena.make_game("atari:rom=pong")


def test_naming_a_suite_imports_nothing_heavy():
    code = (
        "import arena, sys; arena.make_game('atari:rom=atari57'); "
        "print({'ale_py', 'torch', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
