"""Gaussian rewards and switching means, and the algorithms that are made for them."""

import math
import re
from collections import deque
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, special, stats

import arena
from arena.entrants.games import choose_game
from arena.matches.seeds import game_seed
from arena_plugins.bandits.kl_bounds import highest_bound_arm
from arena_plugins.bandits.sliding_window import SlidingWindowUcb

UNBOUNDED = [
    *("thompson-gaussian", "ucb1", "kl-ucb", "sliding-window-ucb:window=2000", "moss"),
    *("explore-first", "epsilon-greedy"),
]


def pull_all(game, arms, seed=0):
    rng = np.random.default_rng(seed)
    state = arena.make_game(game).new_state(rng)
    return state, np.array([state.step((arm,), rng)[0] for arm in arms])


def regrets(game, agent, seeds):
    game = arena.make_game(game)
    records = [arena.play(game, [agent], seed=seed) for seed in range(seeds)]
    return np.array([record.measures["mean_regret"][0] for record in records])


def test_gaussian_rewards_are_normal():
    _, rewards = pull_all("bandit:rewards=gaussian,sd=2,means=[-3,7],pulls=20000", [0] * 20_000)
    assert stats.kstest(rewards, stats.norm(-3, 2).cdf).pvalue > 0.01


def test_sd_is_among_the_conditions_only_of_gaussian_rewards():
    assert "sd" not in choose_game("bandit").options
    assert choose_game("bandit:rewards=gaussian,sd=1").title == "bandit:rewards=gaussian"
    assert choose_game("bandit:rewards=gaussian,sd=2").title == "bandit:rewards=gaussian,sd=2"


@pytest.mark.parametrize("agent", UNBOUNDED)
def test_the_units_of_gaussian_rewards_do_not_matter(agent):
    found = []
    for low, sd in ((0, 1), (900, 0.01), (-900, 200)):
        game = f"bandit:rewards=gaussian,pulls=1000,sd={sd},means={[low, low + sd / 2, low + sd]}"
        found.append(regrets(game, agent, 4).mean() / sd)
    # Thompson sampling's prior is only almost flat, so it may try the arms in another order.
    assert found == pytest.approx([found[0]] * 3, rel=0.15 if "thompson" in agent else 1e-6)
    assert found[0] < 250  # Choosing at random would lose 500.


@pytest.mark.parametrize("agent", ["thompson", "exp3"])
def test_an_algorithm_for_bounded_rewards_refuses_gaussian_ones(agent):
    with pytest.raises(arena.UsageError, match="needs bounded rewards"):
        arena.make_agent(agent, "bandit:rewards=gaussian")
    assert agent not in arena.make_game("bandit:rewards=gaussian").default_agents


def test_gaussian_thompson_sampling_draws_from_the_posterior_of_a_flat_prior():
    agent = arena.make_agent("thompson-gaussian", "bandit:rewards=gaussian,arms=2,sd=3")
    view, pulls = arena.View(0, range(2)), [0, 0]
    while min(pulls) < 1:
        pulls[arm := agent.act(view)] += 1
        agent.observe(arena.Step((arm,), (50 + 2 * arm,), view))
    chance = stats.norm.cdf(2 / (3 * math.hypot(pulls[0] ** -0.5, pulls[1] ** -0.5)))
    assert np.mean([agent.act(view) for _ in range(10_000)]) == pytest.approx(chance, abs=0.02)


def kl_bound(rewards, t, c=0):
    mean, level = np.mean(rewards), math.log(t) + c * math.log(max(math.log(t), 1))

    def excess(q):
        return len(rewards) * special.rel_entr([mean, 1 - mean], [q, 1 - q]).sum() - level

    return 1 if excess(1 - 1e-15) <= 0 else optimize.brentq(excess, mean, 1 - 1e-15)


def with_bonus(squared):
    return lambda rewards, t: np.mean(rewards) + math.sqrt(squared(t, len(rewards)) / len(rewards))


GAUSSIAN = "rewards=gaussian,sd=3"


@pytest.mark.parametrize(
    ("agent", "options", "index"),
    [
        ("kl-ucb", "means=[0.6,0.5,0.55,0.4]", kl_bound),
        ("kl-ucb", "means=[0,0.02,0.05,0.1]", kl_bound),
        ("kl-ucb:c=3", "means=[0.9,0.97,0.8,0.95]", lambda rewards, t: kl_bound(rewards, t, 3)),
        ("kl-ucb", "rewards=beta", kl_bound),
        ("kl-ucb", GAUSSIAN, with_bonus(lambda t, n: 2 * 9 * math.log(t))),
        ("ucb1", GAUSSIAN, with_bonus(lambda t, n: 8 * 9 * math.log(t))),
        ("moss", GAUSSIAN, with_bonus(lambda t, n: 4 * 9 * max(0, math.log(100 / n)))),
        ("sliding-window-ucb:window=7", "", with_bonus(lambda t, n: 0.6 * math.log(t))),
        ("sliding-window-ucb:window=60,xi=2", GAUSSIAN, with_bonus(lambda t, n: 72 * math.log(t))),
    ],
)
def test_every_pull_has_the_greatest_index_of_a_plain_implementation(agent, options, index):
    game = arena.make_game(f"switching-bandit:arms=4,pulls=400,changes=1,{options}")
    replay = arena.Replay(game, [agent], 1, game_seed(0, 0), arena.play(game, [agent]))
    window = re.search(r"window=(\d+)", agent)
    seen = deque(maxlen=window and int(window[1]))
    for frame in list(replay.frames())[1:]:
        by_arm = [[reward for pulled, reward in seen if pulled == arm] for arm in range(4)]
        indices = [index(rewards, len(seen)) if rewards else math.inf for rewards in by_arm]
        assert indices[frame.actions[0]] == pytest.approx(max(indices), rel=1e-9)
        seen.append((frame.actions[0], frame.rewards[0]))


class SlidingWindowKlUcb(SlidingWindowUcb):
    """Our window under KL-UCB's bound, which is the form whose regret is published."""

    compiles = True

    def choose(self):
        entropies = np.zeros(self.arms)
        for arm in range(self.arms):
            if 0 < self.sums[arm] < self.counts[arm]:
                mean = self.sums[arm] / self.counts[arm]
                entropies[arm] = -mean * math.log(mean) - (1 - mean) * math.log(1 - mean)
        level = math.log(min(self.pulls, self.window) or 1)
        return highest_bound_arm(self.counts, self.sums, entropies, level, 0, False, self.random)


# Problems 1 and 2 in chapter 6 of Besson's thesis (2019), which has 1,000 runs of each.
PROBLEM_1 = "[[.3,.5,.9],[.3,.2,.9],[.3,.2,.1],[.7,.2,.1],[.7,.5,.1]]"
PROBLEM_2 = "[[.4,.5,.9],[.5,.4,.7],[.6,.3,.5],[.7,.2,.3],[.8,.1,.1]]"


@pytest.mark.parametrize(
    ("agent", "means", "mean", "deviation"),
    [
        ("kl-ucb", PROBLEM_1, 270, 76),
        ("kl-ucb", PROBLEM_2, 162, 59),
        (SlidingWindowKlUcb, PROBLEM_1, 177, 34),
        (SlidingWindowKlUcb, PROBLEM_2, 182, 34),
    ],
)
def test_regret_is_as_published(agent, means, mean, deviation):
    game = arena.make_game(
        f"switching-bandit:pulls=5000,changes=[1000,2000,3000,4000],means={means}"
    )
    records = [arena.play(game, [agent], seed=seed, compiled=True) for seed in range(100)]
    found = np.mean([record.measures["mean_regret"] for record in records])
    assert found == pytest.approx(mean, abs=3 * deviation / 10)


def test_the_default_window_suits_the_number_of_changes():
    agent = arena.make_agent("sliding-window-ucb", "switching-bandit:pulls=10000,changes=2")
    assert agent.window == 429  # 2 sqrt(10,000 ln 10,000 / 2)


def test_means_switch_when_given_and_regret_follows_the_best_arm():
    game = "switching-bandit:pulls=6,means=[[1,0],[0,1],[1,1]],changes=[2,5]"
    state, rewards = pull_all(game, [0] * 6)
    assert rewards.tolist() == [1, 1, 0, 0, 0, 1]
    assert state.curves(0)["regret"] == [0, 0, 1, 2, 3, 3]


def test_one_list_of_means_moves_among_the_arms_at_random_pulls():
    game = "switching-bandit:pulls=20,means=[1,0],changes=3"
    times = [np.flatnonzero(np.diff(pull_all(game, [0] * 20, seed)[1])) for seed in range(60)]
    assert {len(each) for each in times} == {3}
    assert set(np.concatenate(times)) == set(range(19))


def test_a_compiled_match_of_several_rounds_is_the_same():
    for agent, rewards in (("kl-ucb", "bernoulli"), ("sliding-window-ucb", "gaussian")):
        match = f"switching-bandit:pulls=700,rewards={rewards}", [agent], 3
        assert arena.play(*match, compiled=True) == arena.play(*match, compiled=False)


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ("bandit:sd=2", "only for rewards=gaussian"),
        ("switching-bandit:pulls=4", r"changes \(4\) must be below pulls"),
        ("switching-bandit:changes=[5,5]", "must rise"),
        ("switching-bandit:changes=[10000]", "must rise"),
        ("switching-bandit:changes=2,means=[[0,1],[1,0]]", "need 3 lists of means, not 2"),
        ("switching-bandit:means=[[0,1],[1]]", "2 arms but 1 means"),
        ("switching-bandit:means=[[0,1],[1,2]]", "at most 1"),
        ("switching-bandit:means=[[]]", "from 1 to"),
        ("switching-bandit:arms=1000,changes=1000", "at most 1,000,000"),
    ],
)
def test_bad_options_are_explained(game, cause):
    with pytest.raises(arena.UsageError, match=cause):
        arena.make_game(game)


def test_the_documented_bandit_admits_the_built_in_algorithms(tmp_path):
    page = (Path(__file__).parents[3] / "docs/reference/repeated-games.md").read_text(
        encoding="utf-8"
    )
    [source] = re.findall(r"```python\n(# dice\.py\n.*?)```", page, re.DOTALL)
    (file := tmp_path / "dice.py").write_text(source)
    for agent in ("thompson", "exp3", *UNBOUNDED):
        # The dice average 2.5, 3.5 and 6.5, so choosing at random earns about 4,170.
        assert arena.play(str(file), [agent]).scores[0] > 5_300
    (file := tmp_path / "no_range.py").write_text(re.sub(r"score_range=.*", "", source))
    with pytest.raises(arena.UsageError, match="needs the scale of the rewards"):
        arena.make_agent("ucb1", str(file))
