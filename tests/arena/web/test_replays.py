import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.web import replay_frames
from arena.web.timeline import Timeline
from tests.arena.web.pages import dead_links, page, play, race, shown


@given(st.lists(st.lists(st.sampled_from("abcde"), max_size=8).map("\n".join), max_size=6))
def test_edits_rebuild_every_text(texts):
    track = replay_frames.TextDeltas()
    frames = [[track.add(text)] for text in texts]
    assert list(shown({"frames": frames, "lines": list(track.lines)}, 0, "lines")) == texts


def test_a_go_replay_has_every_position_and_the_sgf():
    play("go:size=5", ["random", "random"])
    index, replay = arena.report(), arena.load_replay(1)
    pictures = shown(page(index, "match-1").replay, 4, "pictures")
    assert list(pictures) == [frame.state.picture() for frame in replay.frames()]
    assert (index.parent / "pages/match-1.sgf").read_bytes() == replay.game.export(replay, "sgf")


def test_a_game_with_no_picture_or_text_shows_its_moves_and_observations(tmp_path):
    race(tmp_path)
    index = arena.report()
    replay = page(index, "match-1").replay
    assert list(shown(replay, 5, "texts")) == [f"Seat 0 sees {n}" for n in range(7)]
    assert replay["frames"][-1][2:4] == [["1"], ["6"]]
    # A browser would run the scripts in the game's own HTML.
    assert "exported()" not in page(index, "match-1").source
    assert (index.parent / "pages/match-1.txt").exists()


def test_a_long_match_shows_its_start_its_end_and_snapshots(monkeypatch):
    play("prisoners-dilemma", ["constant:action=1", "tit-for-tat"], rounds=100_000)
    match = page(arena.report(replays=1), "match-1")
    steps = [frame[0] for frame in match.replay["frames"]]
    assert steps[:50] == list(range(50))
    assert steps[-50:] == list(range(99_951, 100_001))
    assert any(49_000 < step < 51_000 for step in steps)
    assert match.replay["frames"][-1][3] == ["100,004", "99,999"]
    assert len(match.source) < 50_000
    assert "This long match is shown in" in match.text

    monkeypatch.setattr(replay_frames, "MAX_STEPS", 5000)
    assert "The replay stops after 5,000 steps" in page(arena.report(replays=1), "match-1").text


@pytest.mark.parametrize("fate", ["removed", "edited"])
def test_a_game_that_is_gone_or_changed_leaves_the_record(cli, tmp_path, fate):
    file = race(tmp_path)
    file.unlink() if fate == "removed" else file.write_text(file.read_text() + "\nnew = 1")
    done = cli("report")
    index = tmp_path / "leaderboards/index.html"
    assert done.returncode == 0
    assert done.stderr.count("Replays of race are incomplete") == 1
    assert "Only the record can be shown" in page(index, "match-1").text
    assert "1 1 1 1 1 1" in page(index, "match-1").text
    assert not dead_links(index)


@pytest.mark.parametrize("fault", ["ValueError('no ink')", "SystemExit('no ink')"])
def test_a_game_that_fails_in_replay_keeps_what_came_before(tmp_path, caplog, capsys, fault):
    race(
        tmp_path,
        f"""
        def picture(self):
            print("drawing")
            raise {fault}
        def text(self):
            if self.place == 3:
                raise {fault}
            return "#" * (self.place + 1)
        """,
    )
    match = page(arena.report(), "match-1")
    assert list(shown(match.replay, 5, "texts")) == ["#", "##", "###"]
    assert "The game failed while replaying" in match.text
    assert "no ink" in caplog.text
    assert "no ink" not in match.source
    assert not capsys.readouterr().out


def test_a_replay_that_misses_the_stored_score_says_so(tmp_path):
    step = "def step(self, actions, rng):\n    import os\n    self.to_move = ()\n"
    race(tmp_path, step + "    return (int.from_bytes(os.urandom(6)),)")
    assert "does not reach the stored scores" in page(arena.report(), "match-1").text


def test_a_timeline_gives_each_action_its_share():
    timeline = Timeline.of([(0, None), (1, None), (1, 1), (1, None)] * 100, "CD".__getitem__)
    assert (timeline.columns, timeline.key) == (100, [("c0", "C"), ("c1", "D")])
    assert timeline.seats[0]["c0"].startswith("M0 0V10M1 0V10")
    assert timeline.seats[0]["c1"].startswith("M0 10V40")
    assert list(timeline.seats[1]) == ["c1"]
