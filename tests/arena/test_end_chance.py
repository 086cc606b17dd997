"""Matches that end by chance, whose length the agents must not know."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import arena
from arena.cli.play import play
from arena.matches.lengths import longest_match, match_length
from arena.standings import head_to_head, standings
from arena.tournaments.schedules.compare import paired_differences
from tests.arena.bots import write
from tests.arena.toys import sql

GAME = "prisoners-dilemma"
DEFECTOR = "constant:action=1"


def run(*agents, **settings):
    defaults = {"end_chance": 0.2, "repetitions": 12, "seed": 1, "workers": 1}
    return arena.tournament(GAME, agents, **defaults | settings)


@pytest.mark.parametrize("cap", [3, 1000])
def test_lengths_are_geometric_up_to_the_cap(cap):
    draws = 20_000
    lengths = [match_length(cap, 0.3, seed) for seed in range(draws)]
    counts = Counter(lengths)
    for length in (1, 2, 3):
        chance = 0.7 ** (length - 1) * (1 if length == cap else 0.3)
        assert counts[length] / draws == pytest.approx(chance, abs=0.012)
    assert max(lengths) <= cap
    seat = arena.Seat(0, arena.make_game(GAME).spec, cap, end_chance=0.3)
    assert seat.expected_rounds == round(np.mean(lengths))


@pytest.mark.parametrize(("chance", "expected"), [(0, 50), (1e-300, 50), (1, 1)])
def test_the_expected_length_holds_at_extreme_chances(chance, expected):
    seat = arena.Seat(0, arena.make_game(GAME).spec, 50, end_chance=chance)
    assert seat.expected_rounds == expected


def test_a_single_match_needs_a_round():
    with pytest.raises(arena.UsageError, match="rounds must be at least 1"):
        arena.play(GAME, ["random", "random"], rounds=0)


def test_the_default_cap_is_almost_never_reached():
    assert 0.99 ** longest_match(0.01) < 1e-9 < 0.99 ** (longest_match(0.01) - 1)
    assert [longest_match(chance) for chance in (1, 1e-300)] == [1, 10**7]


def test_scores_replays_and_sql_follow_each_matchs_own_length(db):
    board = run("tit-for-tat", DEFECTOR)
    rows = sql(db, "SELECT match, repetition, rounds, score FROM results WHERE agent LIKE 'tit%'")
    assert len({(repetition, rounds) for _, repetition, rounds, _ in rows}) == 12
    lengths = [rounds for _, _, rounds, _ in rows]
    assert min(lengths) == 1 < 5 < max(lengths)
    for match, _, rounds, score in rows:
        replay = arena.load_replay(match)
        assert score == pytest.approx((rounds - 1) / rounds)
        assert replay.rounds == rounds == sum(frame.last for frame in replay.frames())
        assert len(replay.record.actions) == 2 * rounds
    frame = arena.load_results(board)
    assert set(zip(frame.match, frame.rounds, strict=True)) == {(m, n) for m, _, n, _ in rows}
    row = board.standings[1]
    [(by_sql,)] = sql(
        db, "SELECT sum(score * rounds) / sum(rounds) FROM results WHERE agent LIKE 'tit%'"
    )
    assert [row.mean_score, by_sql] == pytest.approx([1 - 1 / np.mean(lengths)] * 2)
    assert row.final_score == pytest.approx(np.average(np.greater(lengths, 1), weights=lengths))


def test_every_mean_is_the_discounted_payoff():
    # Tit-for-tat earns 0 and then 1 for ever, which discounts to 0.8. A plain mean is 0.6.
    board = run("tit-for-tat", DEFECTOR, repetitions=300, self_play=True)
    defector, row = board.standings
    assert row.score_interval[0] < 0.8 < row.score_interval[1] < row.score_interval[0] + 0.06
    assert row.cooperation_rate == pytest.approx(1 - row.mean_score)
    assert "discount factor of 0.8." in board.notes[0]
    payoffs = head_to_head(board.table).payoff
    assert payoffs == pytest.approx(np.array([[1, defector.mean_score], [row.mean_score, 3]]))
    means = {each.agent: each.mean for each in arena.Suite([board]).standings}
    assert means["tit-for-tat"] == pytest.approx(row.mean_score / 5)

    lengths = board.table.evidence.counted.rounds()[::2]
    without_each = 1 - 299 / (lengths.sum() - lengths)
    jackknife = np.sqrt(299 / 300 * ((without_each - row.mean_score) ** 2).sum())
    assert row.score_interval[1] - row.mean_score == pytest.approx(1.96793 * jackknife, rel=1e-4)


def test_self_play_is_weighed_by_length_and_a_total_is_not():
    board = run("grim", "random", self_play=True)
    frame = arena.load_results(board).query("agent == opponent == 'random'")
    expected = np.average(frame.score, weights=frame["rounds"])
    assert board.table.self_play["random"] == pytest.approx(expected)

    conditions = replace(board.conditions, summed=("cooperation_rate",))
    rows = standings(replace(board.results, conditions=conditions)).rows
    plain = arena.load_results(board).query("counted").groupby("agent").cooperation_rate.mean()
    assert {row.agent: row.cooperation_rate for row in rows} == pytest.approx(plain.to_dict())


def test_a_comparison_weighs_repetitions_by_length():
    settings = {"end_chance": 0.2, "repetitions": 5, "seed": 1, "workers": 1}
    arena.compare(DEFECTOR, "tit-for-tat", game=GAME, against=["grim"], **settings)
    results = arena.leaderboard().results
    # The defector gains 2 in the first round, and loses 2 in each of the others.
    leads = 0.2 * (2 - 2 * (results.rounds()[::4] - 1))
    assert paired_differences(results).values == pytest.approx(leads, abs=1e-6)


def test_the_sites_curves_run_over_shares_of_matches_even_if_the_first_was_short(tmp_path):
    board = run("tit-for-tat", DEFECTOR, end_chance=0.1, seed=2)
    assert board.results.rounds()[0] < 20 <= board.results.rounds().max()
    site = arena.report(out=tmp_path / "site", replays=1).parent
    page = (site / "pages" / "tournament-1.html").read_text(encoding="utf-8")
    assert "% of the match" in page
    assert "of random length with end chance 0.1" in page


def test_a_bot_is_told_the_same_whatever_the_length(tmp_path, db):
    act = "print(self.seat.rounds, self.seat.expected_rounds, self.seat.end_chance); return 0"
    (tmp_path / "echo").mkdir()
    (tmp_path / "echo" / "bot.toml").write_text('run = "perl bot.pl"')
    (tmp_path / "echo" / "bot.pl").write_text(
        r'$| = 1; while (<STDIN>) { @w = split; print "0\n" if /^act/;'
        r'if (/^start/) { print STDERR "told $w[4] $w[6]\n"; print "ready\n" } }'
    )
    run(write(tmp_path / "bot.py", act), tmp_path / "echo", repetitions=3)
    replays = [arena.load_replay(match) for match in range(1, 7)]
    assert len({replay.rounds for replay in replays}) > 1
    for replay in replays:
        assert replay.record.output.count("93 5 0.2") == replay.rounds
        assert "told 93 0.2" in replay.record.output


def test_a_fault_on_hearing_the_last_round_is_still_a_forfeit(tmp_path):
    bot = write(tmp_path / "bot.py")
    bot.write_text(bot.read_text() + "    def observe(self, step):\n        1 / 0\n")
    board = run(bot, DEFECTOR, end_chance=0.999, rounds=50, repetitions=1)
    assert (board.standings[1].forfeits, board.standings[1].mean_score) == ({"crash": 2}, 0)


def test_it_has_a_leaderboard_of_its_own():
    for chance in (0, 0.5):
        run("tit-for-tat", "grim", end_chance=chance, rounds=9, repetitions=1)
    assert [arena.leaderboard(GAME, end_chance=each).tournament for each in (0, 0.5)] == [1, 2]
    title = arena.leaderboard(GAME).title
    assert "2 matches of random length with end chance 0.5 and at most 9 rounds" in title


def test_a_compiled_match_is_as_long():
    match = GAME, ["tit-for-tat", "random"]
    records = [arena.play(*match, end_chance=0.01, compiled=each) for each in (True, False)]
    assert records[0] == records[1]
    assert 1 < len(records[0].actions) / 2 < longest_match(0.01)


def test_a_person_is_not_told_the_length():
    command = ["--game", GAME, "--agent", "human", "--agent", "grim", "--seed", "1"]
    command += ["--end-chance", "0.2", "--format", "json"]
    result = CliRunner().invoke(play, command, input="cooperate\n" * 93)
    assert "Round 1. Your move" in result.stderr
    assert "Round 1 of" not in result.stderr


@pytest.mark.parametrize("chance", [-0.1, 1.5, float("nan")])
def test_a_chance_outside_0_to_1_is_refused(chance):
    with pytest.raises(arena.UsageError, match="end_chance must be"):
        run("grim", DEFECTOR, end_chance=chance)
    with pytest.raises(arena.UsageError, match="end_chance must be"):
        arena.play(GAME, ["grim", "grim"], end_chance=chance)
