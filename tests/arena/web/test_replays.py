import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.web import replay_frames, replays
from arena.web.text_deltas import TextDeltas
from arena.web.timeline import Timeline
from tests.arena.web.pages import bot, dead_links, events, page, play, race, screens, shown


@given(st.lists(st.lists(st.sampled_from("abcde"), max_size=8).map("\n".join), max_size=6))
def test_edits_rebuild_every_text(texts):
    deltas = TextDeltas()
    indexes = [deltas.add(text) for text in texts]
    rebuilt = list(screens(deltas.edits, list(deltas.lines)))
    assert [rebuilt[index] for index in indexes] == texts


def test_a_go_replay_has_every_position_and_the_sgf():
    play("go:size=5", ["random", "random"])
    index, replay = arena.report(), arena.load_replay(1)
    pictures = shown(page(index, "match-1").replay)
    assert list(pictures) == [frame.state.picture() for frame in replay.frames()]
    assert (index.parent / "pages/match-1.sgf").read_bytes() == replay.game.export(replay, "sgf")


def test_a_game_with_no_picture_or_text_shows_its_moves_and_observations(tmp_path):
    race(tmp_path)
    index = arena.report()
    replay = page(index, "match-1").replay
    assert shown(replay) == [f"constant:action=1 sees {n}" for n in range(7)]
    assert events(replay)[-1] == [[[0, "1", "", "agent"]], [1], []]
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
    frame, totals = [*match.replay["totals"].items()][-1]
    assert totals == [steps[int(frame)] + 4, steps[int(frame)] - 1]
    assert len(match.source) < 50_000
    assert "This long match is shown in" in match.text

    monkeypatch.setattr(replay_frames, "MAX_STEPS", 5000)
    assert "The replay stops after 5,000 steps" in page(arena.report(replays=1), "match-1").text


@pytest.mark.parametrize("fate", ["removed", "edited"])
def test_a_game_that_is_gone_or_changed_leaves_the_record(cli, tmp_path, fate):
    file = race(tmp_path)
    file.unlink() if fate == "removed" else file.write_text(file.read_text() + "\nnew = 1")
    done = cli("report")
    index = tmp_path / "site/index.html"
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
    assert shown(match.replay) == ["#", "##", "###"]
    assert "The game failed while replaying" in match.text
    assert "no ink" in caplog.text
    assert "no ink" not in match.source
    assert not capsys.readouterr().out


@pytest.mark.parametrize("hang", ["while True: pass", "__import__('time').sleep(1000)"])
def test_a_game_that_hangs_in_replay_is_named_and_not_tried_again(tmp_path, caplog, hang):
    """The picture itself brings the alarm forward, so nothing else has to beat a clock."""
    file = race(
        tmp_path,
        f"""
        def picture(self):
            import signal
            assert 0 < signal.setitimer(signal.ITIMER_REAL, 0.01)[0] <= {replays.SECONDS_FOR_A_HANG}
            print("x", file=open("{tmp_path}/calls.log", "a", 1))
            {hang}
        """,
    )
    arena.resume(repetitions=3)
    index = arena.report()
    assert f"{file}, line" in caplog.text
    assert "no answer within 180 s" in caplog.text
    assert "Only the record can be shown" in page(index, "match-3").text
    assert len((tmp_path / "calls.log").read_text().split()) <= 1


def test_a_replay_that_misses_the_stored_score_says_so(tmp_path):
    step = "def step(self, actions, rng):\n    import os\n    self.to_move = ()\n"
    race(tmp_path, step + "    return (int.from_bytes(os.urandom(6)),)")
    assert "does not reach the stored scores" in page(arena.report(), "match-1").text


def test_a_timeline_gives_each_action_its_share():
    timeline = Timeline.of([(0, None), (1, None), (1, 1), (1, None)] * 100, "CD".__getitem__)
    assert (timeline.columns, timeline.key) == (100, [("c0", "C"), ("c1", "D")])
    assert timeline.seats[0] == {"c0": "M0 0V10H100V0", "c1": "M0 10V40H100V10"}
    assert list(timeline.seats[1]) == ["c1"]


def test_opening_moves_are_not_credited_to_the_agents():
    play("go:size=5,opening=3", ["random", "random"])
    moves = [moves[0] for moves, _, _ in events(page(arena.report(), "match-1").replay)[1:6]]
    assert [move[3] for move in moves] == ["opening"] * 3 + ["agent"] * 2


def test_noise_is_marked_and_the_move_agrees_with_the_reward():
    play("prisoners-dilemma:noise=0.3", ["constant", "constant"], rounds=40)
    match = page(arena.report(), "match-1")
    paid = {"cooperate": {"cooperate": 3, "defect": 0}, "defect": {"cooperate": 5, "defect": 1}}
    intentions = set()
    for (first, second), rewards, _ in events(match.replay)[1:]:
        assert rewards[0] == paid[first[1]][second[1]]
        intentions.add((first[1], first[2]))
    assert intentions == {("cooperate", ""), ("defect", "cooperate")}


def test_a_forfeit_in_a_long_match_is_marked_where_it_happens(tmp_path):
    act = "self.turn = getattr(self, 'turn', 0) + 1; return 0 if self.turn != 1234 else 7"
    play("prisoners-dilemma", [bot(tmp_path / "late.py", act), "grim"], rounds=3000)
    index = arena.report()
    for match in (page(index, "match-1"), page(index, "match-2")):
        steps = zip(match.replay["frames"], events(match.replay), strict=True)
        [(step, [(seat, words)])] = [(frame[0], event[2]) for frame, event in steps if event[2]]
        assert (step, match.replay["labels"][seat]) == (1234, "late")
        assert words.startswith("made an illegal move")
        steps = zip(match.replay["frames"], events(match.replay), strict=True)
        movers = {(frame[0] >= 1234, event[0][seat][3]) for frame, event in steps if event[0]}
        assert movers == {(False, "agent"), (True, "stand-in")}
        assert "#step=1234" in match.links
        assert "gets the game's lowest score" in match.text
