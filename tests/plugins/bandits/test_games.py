import pickle

import numpy as np
import pytest

import arena


def pull_all(name, arms, seed=0):
    rng = np.random.default_rng(seed)
    state = arena.make_game(name).new_state(rng)
    rewards = [state.step((arm,), rng)[0] for arm in arms]
    assert not state.to_move
    return state, np.array(rewards)


@pytest.mark.parametrize("law", ["bernoulli", "beta", "uniform"])
def test_every_law_pays_its_mean_within_the_unit_interval(law):
    means = [0, 0.1, 0.5, 0.85, 1]
    _, rewards = pull_all(f"bandit:means={means},pulls=50000,rewards={law}", [*range(5)] * 10_000)
    assert rewards.reshape(-1, 5).mean(axis=0) == pytest.approx(means, abs=0.02)
    assert (rewards.min(), rewards.max()) == (0, 1)
    assert (len(set(rewards)) == 2) == (law == "bernoulli")


@pytest.mark.parametrize("pulls", [1, 7, 50, 100, 1234])
def test_regret_sums_the_gaps_between_true_means(pulls):
    record = arena.play(f"bandit:means=[0.2,0.7],pulls={pulls}", ["constant:action=0"])
    assert len(record.actions) == pulls
    assert record.measures["mean_regret"] == pytest.approx([0.5 * pulls])
    even = np.linspace(0, 0.5 * pulls, min(pulls, 50) + 1)[1:]
    assert record.curves["regret"][0] == pytest.approx(even, abs=0.5)


def test_a_pull_pays_alike_whatever_was_pulled_before():
    _, steady = pull_all("bandit:pulls=200,rewards=beta", [3] * 200)
    _, restless = pull_all("bandit:pulls=200,rewards=beta", [7, 3] * 100)
    assert list(steady[1::2]) == list(restless[1::2])


def test_a_matchs_rounds_have_the_same_means():
    def regret(pulls, rounds):
        record = arena.play(f"bandit:pulls={pulls}", ["constant:action=0"], rounds, seed=1)
        return record.measures["mean_regret"][0]

    assert regret(50, rounds=5) == pytest.approx(regret(50, rounds=1))
    assert regret(50, rounds=1) > 0


def test_more_pulls_than_a_match_can_hold_are_refused_at_once():
    with pytest.raises(arena.UsageError, match="from 1 to 50,000,000"):
        arena.make_game("bandit:pulls=50000001")


def test_entrants_share_their_luck_and_repetitions_do_not():
    result = arena.tournament(
        "bandit:pulls=500", ["constant", "constant"], repetitions=4, workers=1
    )
    regrets = result.results.measures[:, 0, 0].reshape(4, 2)
    scores = result.results.scores.reshape(4, 2)
    assert list(scores[:, 0]) == list(scores[:, 1])
    assert len(set(regrets[:, 0])) > 1


class Logger(arena.Agent):
    def __init__(self, seat):
        super().__init__(seat)
        # Whether the means were given or drawn is public, and says nothing of their values.
        facts = {**seat.game.facts, "rewards_redrawn": None}
        self.given = [{**vars(seat.game), "facts": facts}, seat.index, seat.rounds]

    def act(self, view):
        self.given.append((view.observation, view.legal_actions))
        with pytest.raises(arena.ArenaError):
            _ = view.state
        return 0

    def observe(self, step):
        self.given.append((step.actions, step.view.observation, step.terminated))


@pytest.mark.parametrize("game", ["bandit", "adversarial-bandit"])
def test_only_rewards_tell_an_agent_of_the_means(game):
    logs = set()
    for options in ("means=[0.123,0.9]", "means=[0.8,0.456]", "arms=2"):
        name = f"{game}:{options},pulls=20"
        agent = arena.make_agent(Logger, name)
        assert arena.play(name, [agent], seed=len(logs)).forfeit is None
        logs.add(pickle.dumps(agent.given))
    assert len(logs) == 1


class Guesser(arena.Agent):
    """Draws means as the game would, from its own seed."""

    def act(self, view):
        return int(np.random.default_rng(self.seat.seed).random(10).argmax())


def test_an_agents_seed_does_not_lead_to_the_means():
    regrets = [arena.play("bandit:pulls=1", [Guesser], seed=s).measures for s in range(300)]
    assert 0.04 < np.mean([regret["mean_regret"] == [0] for regret in regrets]) < 0.16


def test_adversarial_regret_agrees_with_a_pull_by_pull_account():
    means, arms = (
        np.array([0.9, 0.6, 0.3]),
        np.random.default_rng(1).choice(3, 500, p=[0.7, 0.2, 0.1]),
    )
    shares, offers = np.zeros(3), []
    for arm in arms:
        offers.append(means * (1 - 0.6 * shares))
        shares += (np.eye(3)[arm] - shares) / 20
    expected = np.sum(offers, axis=0).max() - np.array(offers)[range(500), arms].sum()
    game = "adversarial-bandit:means=[0.9,0.6,0.3],pulls=500,fatigue=0.6,recovery=20"
    assert pull_all(game, arms.tolist())[0].measure("mean_regret", 0) == pytest.approx(expected)


def test_an_arm_that_is_always_pulled_tires():
    _, rewards = pull_all("adversarial-bandit:means=[1,1],pulls=6000", [0] * 6000)
    assert rewards[0] == 1
    assert rewards[1000:].mean() == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("means=[0.5,1.5]", "at most 1"),
        ("means=[]", "from 1 to"),
        ("arms=3,means=[0.5,0.4]", "3 arms but 2 means"),
        ("arms=10,means=[0.5,0.4]", "10 arms but 2 means"),
        ("arms=0", "from 1 to"),
        ("rewards=cauchy", "bernoulli, beta"),
    ],
)
def test_bad_options_are_explained(options, cause):
    with pytest.raises(arena.UsageError, match=cause):
        arena.make_game(f"bandit:{options}")


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("bandit:pulls=5", "bandit:arms=10,pulls=5"),
        ("bandit:pulls=5,means=[0.5,0.4]", "bandit:arms=2,pulls=5,means=[0.5,0.4]"),
    ],
)
def test_stating_the_number_of_arms_makes_no_other_game(short, long):
    one, other = (
        arena.tournament(name, ["random"], repetitions=1, workers=1).conditions
        for name in (short, long)
    )
    assert one == other
    assert one.title == short
