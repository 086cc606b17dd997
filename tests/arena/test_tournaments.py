import os
import signal
import subprocess
import sys

import psutil
import pytest

import arena
from arena.entrants.games import choose_game
from arena.entrants.versions import class_version
from arena.runtime.workers import spares
from arena.runtime.workers.messages import Job, WorkerSetup
from arena.runtime.workers.supervisor import Supervisor
from arena.tournaments import drafts, script_entrants
from tests.arena.toys import Dice, Gifts, Nim, outcomes, rows, sql


def constants(*actions):
    return [f"constant:action={action},label=c{action}" for action in actions]


def test_results_do_not_depend_on_the_number_of_workers(db):
    one, four = (
        arena.tournament(Nim, ["random"] * 5, seed=7, repetitions=4, workers=workers)
        for workers in (1, 4)
    )
    assert one.matches == 4 * 5 * 4
    assert outcomes(db, 1) == outcomes(db, 2)
    assert one.standings == four.standings
    assert set(rows(one)) == {"random", "random-2", "random-3", "random-4", "random-5"}
    pooled = arena.leaderboard("nim")
    assert (pooled.matches, pooled.standings) == (one.matches, one.standings)


def test_the_default_seed_is_fresh_and_repeats_the_tournament(db):
    first, second = (arena.tournament(Dice, ["random"], workers=1) for _ in range(2))
    assert first.seed != second.seed
    arena.tournament(Dice, ["random"], seed=first.seed, workers=1)
    assert outcomes(db, 3) == outcomes(db, 1) != outcomes(db, 2)


def test_a_simultaneous_game_is_ranked_by_score_and_self_play_is_not_rated():
    board = arena.tournament(Gifts, constants(0, 1, 2), repetitions=2, rounds=3, self_play=True)
    assert [(row.agent, row.mean_score) for row in board.standings] == [
        ("c0", 15),
        ("c1", 11),
        ("c2", 7),
    ]
    assert [row.matches for row in board.standings] == [8, 8, 8]
    assert board.table.self_play == {"c0": 0, "c1": 11, "c2": 22}
    assert board.standings[0].final_score == 15


def test_three_players_take_every_seat(db):
    class Trio(Gifts):
        def __init__(self):
            super().__init__(3)

    arena.tournament(Trio, constants(0, 1, 2), repetitions=2, workers=1)
    assert sql(db, "SELECT count(*) FROM results GROUP BY agent, seat") == [(2,)] * 9


def test_the_results_view(db):
    arena.tournament(Gifts, constants(1, 2), repetitions=1, rounds=4, workers=1)
    columns = "tournament, repetition, game, rounds, seat, agent, score, forfeit"
    assert sql(db, f"SELECT {columns} FROM results ORDER BY agent, seat") == [
        (1, 0, "gifts", 4, 0, "c1", 21, None),
        (1, 0, "gifts", 4, 1, "c1", 21, None),
        (1, 0, "gifts", 4, 0, "c2", 12, None),
        (1, 0, "gifts", 4, 1, "c2", 12, None),
    ]
    assert sql(db, "SELECT count(DISTINCT match), min(length(version)) FROM results") == [(2, 12)]


def test_adding_an_entrant_plays_only_its_matches(db):
    field = ["random", "tit-for-tat", "grim"]
    settings = {"seed": 5, "repetitions": 3, "rounds": 10, "workers": 1}
    arena.tournament("prisoners-dilemma", field[:2], **settings)
    before = sql(db, "SELECT * FROM results")
    grown = arena.resume(1, ["grim"])
    assert sql(db, "SELECT * FROM results")[: len(before)] == before
    whole = arena.tournament("prisoners-dilemma", field, **settings)
    assert outcomes(db, 1) == outcomes(db, 2)
    assert grown.standings == whole.standings
    assert arena.resume(1, ["grim"]).matches == 18


def test_a_tournament_can_be_lengthened(db):
    for repetitions in (2, 5):
        arena.tournament("bandit:pulls=5", ["random"], repetitions=repetitions, seed=1, workers=1)
    with pytest.raises(arena.UsageError, match="can only grow"):
        arena.resume(1, repetitions=1)
    arena.resume(1, repetitions=5)
    assert outcomes(db, 1) == outcomes(db, 2)


def test_a_dropped_entrant_leaves_the_standings_but_not_the_store(db):
    arena.tournament("prisoners-dilemma", ["random", "grim", "constant"], repetitions=1, rounds=2)
    with pytest.raises(arena.UsageError, match="Did you mean 'grim'"):
        arena.resume(drop=["grin"])
    with pytest.raises(arena.UsageError, match="at least 2"):
        arena.resume(drop=["grim", "random"])
    assert set(rows(arena.resume(drop=["grim"]))) == {"random", "constant"}
    assert set(rows(arena.leaderboard("prisoners-dilemma"))) == {"random", "constant"}
    assert arena.resume(agents=["grim"]).matches == len(outcomes(db)) == 6


def test_conditions_and_identities_are_kept_apart():
    for game, rounds, agent in [
        ("prisoners-dilemma", 2, "constant:action=0,label=x"),
        ("prisoners-dilemma:noise=0.1", 3, "grim"),
        ("prisoners-dilemma", 3, "constant:action=0,label=x"),
        ("prisoners-dilemma", 3, "constant:action=1,label=x"),
    ]:
        arena.tournament(game, [agent, "random"], rounds=rounds, repetitions=1, workers=1)
    assert [board.matches for board in arena.all_leaderboards()] == [4, 2, 2]
    latest = arena.leaderboard("prisoners-dilemma:noise=0")
    assert len(rows(latest)) == 3
    assert "2 rounds (--like 1)" in latest.notes[-1]
    assert arena.leaderboard("prisoners-dilemma", rounds=2).tournament == 1


def test_classes_from_a_script_play_on_several_workers_with_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text("""
import arena

class Undercut(arena.Agent):
    name = "undercut"

    def __init__(self, seat: arena.Seat, start: int = 100) -> None:
        super().__init__(seat)
        self.claim = start

    def act(self, view: arena.View) -> int:
        return max(self.claim, min(view.legal_actions))

    def observe(self, step: arena.Step) -> None:
        self.claim = step.actions[1 - self.seat.index] - 1

agents = [Undercut, arena.Entrant(Undercut, start=90, label="u90")]
result = arena.tournament("traveler", agents, repetitions=2, rounds=2, workers=2)
print([(row.agent, row.mean_score) for row in result.standings])
print(arena.resume(agents=[*agents, "random"]).matches)
""")
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    # Claims of 100 and 90 earn 88 and 92; then 89 and 99 earn 91 and 87.
    assert printed == "[('u90', 89.5), ('undercut', 89.5)]\n12\n"


def test_a_script_class_that_is_not_passed_again_is_needed_only_for_new_matches():
    class Meek(arena.Agent):
        def act(self, view):
            return 0

    arena.tournament("prisoners-dilemma", [Meek, "random"], repetitions=1, rounds=1, workers=1)
    script_entrants._runs.clear()  # As in a new process.
    assert arena.resume().matches == 2
    with pytest.raises(arena.UsageError, match="Meek cannot be loaded"):
        arena.resume(agents=["grim"])
    assert arena.resume(agents=["grim", Meek]).matches == 6


def test_a_notebooks_class_is_versioned_by_all_that_it_uses():
    def version(cell):
        exec(
            f"import arena\nclass A(arena.Agent):\n def act(s, v): return f()\n{cell}",
            cells := {"__name__": "__main__"},
        )
        return class_version(cells["A"])

    cells = [
        "def f(): return 0",
        "def f(): return 1",
        "N = [0]\ndef f(): return N[0]",
        "N = [1]\ndef f(): return N[0]",
    ]
    assert len(set(map(version, cells))) == 4
    assert version(cells[2]) == version(f"unused = 1\n{cells[2]}")


@pytest.mark.parametrize(
    ("game", "agents", "settings", "cause"),
    [
        ("go8", None, {}, "Did you mean 'go"),
        ("go9:komy=7", None, {}, "Did you mean 'komi'"),
        ("go9", ["random", "mtcs"], {}, "Did you mean 'mcts'"),
        ("go9", ["random", "mcts:simulation=5"], {}, "Did you mean 'simulations'"),
        ("go9", ["random", "thompson"], {}, "thompson cannot play go9"),
        ("traveler", ["random", "constant:action=101"], {}, "numbered from 0 to 100"),
        ("go9", ["random"], {}, "at least 2"),
        ("go9", "random", {}, "a list"),
        ("go9", ["random", "missing.py"], {}, "no file"),
        ("go9", ["random"] * 2_001, {}, "at most 2,000"),
        ("go9", ["random"] * 3, {"repetitions": 10**8}, "the limit"),
        ("go9", ["random"] * 2, {"rounds": 0}, "rounds must be"),
        ("go9", ["random"] * 2, {"seed": 2**63}, "seed must be"),
        ("go9", ["random"] * 2, {"move_time": float("nan")}, "move_time must be"),
        ("go9", ["random"] * 2, {"workers": 0}, "workers must be"),
        ("go9", ["random"] * 2, {"rating": "ello"}, "Did you mean 'elo'"),
    ],
)
def test_bad_requests_store_nothing(db, game, agents, settings, cause):
    with pytest.raises(arena.UsageError, match=cause):
        arena.tournament(game, agents, **settings)
    assert not db.exists()


def test_several_games_make_a_suite(cli, tmp_path):
    games = ["prisoners-dilemma", "rock-paper-scissors"]
    (tmp_path / "both.toml").write_text(f"game = {games}\n")
    rest = ["--agent", "random", "--agent", "constant", "--rounds", 2, "--repetitions", 1]
    for naming in (["--game", games[0], "--game", games[1]], ["both.toml"]):
        played = cli.json("tournament", *naming, *rest, "--workers", 1)["games"]
        assert [(each["game"], each["matches"]) for each in played] == [(g, 2) for g in games]
    with pytest.raises(arena.UsageError, match="named 2 times"):
        arena.tournament(["go9", "go:size=9"])


def test_a_suite_with_a_class_from_a_script_resumes():
    class Pairs(Gifts):
        name = "pairs"

    arena.tournament([Pairs, "traveler"], ["random", "constant:action=2"], repetitions=1, rounds=1)
    suite = arena.resume(game=[Pairs], repetitions=2)
    assert [(each.game, each.matches) for each in suite.games] == [("pairs", 4), ("traveler", 4)]


def test_control_characters_in_a_label_reach_sgf_as_text(cli):
    field = [arena.Entrant("random", label="zoë\x1b[2J"), "random"]
    arena.tournament("go:size=5", field, repetitions=1, workers=1)
    written = cli("replay", 1, "--format", "sgf").stdout
    assert "\x1b" not in written
    assert "zoë\\\\x1b[2J" in written


def workers():
    children = psutil.Process().children()
    return {child.pid for child in children if "arena.runtime.workers.worker" in child.cmdline()}


def test_a_worker_is_kept_only_after_built_ins_and_gives_the_same_results(monkeypatch):
    def scores(*agents):
        options = {"rounds": 20, "repetitions": 2, "seed": 1, "workers": 1}
        return arena.tournament("rock-paper-scissors", agents, **options).results.scores.tolist()

    monkeypatch.setattr(spares, "SECONDS_KEPT", 600)
    fresh = scores("random", "q-learning")
    [kept] = workers()
    scores("sarsa", "constant")
    assert (scores("random", "q-learning"), workers()) == (fresh, {kept})
    scores("random", lambda view: 0)
    assert workers() == {kept}
    monkeypatch.setattr(spares, "SECONDS_KEPT", 0)
    monkeypatch.setenv("ANOTHER", "environment")
    scores("random", "constant")
    assert kept not in workers()


class AlwaysRock(arena.Agent):
    def act(self, view):
        return 0


def test_a_kept_worker_is_not_used_if_it_has_died_nor_kept_if_it_has_run_a_users_code(monkeypatch):
    def setup(agent):
        draft = drafts.draft(choose_game("rock-paper-scissors"), ["random", agent], {})
        return WorkerSetup(draft.game, dict(enumerate(draft.entries)), draft.settings)

    def play(first, *later):
        supervisor = Supervisor(first)
        for each in (first, *later):
            supervisor.update(each)
            assert len(supervisor.play([Job(0, (0, 1))]).finished) == 1
        supervisor.close()

    monkeypatch.setattr(spares, "SECONDS_KEPT", 600)
    monkeypatch.setenv("ONLY_FOR", "this test's workers")
    play(setup("constant"))
    [kept] = workers()
    os.kill(kept, signal.SIGKILL)
    os.waitid(os.P_PID, kept, os.WEXITED | os.WNOWAIT)
    play(setup("constant"), setup(AlwaysRock), setup("constant"))
    assert workers() == set()
