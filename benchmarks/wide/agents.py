"""Each agent against itself through `arena.play`, in moves a second, beside its fastest peer."""

import gc
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from math import ceil, inf
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import pettingzoo
import stable_baselines3 as sb3

import arena
from arena.entrants.registry import registry
from benchmarks.shared import bandit_peers, openspiel_peers, peers
from benchmarks.shared.commands import ARENA
from benchmarks.shared.timing import Work, rate, show

SECONDS_ALONE, SECONDS_BESIDE_A_PEER = 0.2, 0.6
LONGEST_ROUND = 0.6
"""Of a round that takes more seconds, only the first moves are timed."""
NOISE = 0.05
GAMES = {
    "go9": "go13",
    "bandit": "bandit:arms=1000",
    "adversarial-bandit": "adversarial-bandit:arms=1000",
    "prisoners-dilemma": "matrix (30 x 30)",
    "traveler": "traveler:high=300",
    "centipede:form=turns": "centipede (40 turns)",
    "gridworld": "gridworld:size=7",
    "kuhn-poker": "openspiel:id=leduc_poker",
    "openspiel:id=tic_tac_toe": "openspiel:id=connect_four",
    "openspiel:id=pig": "openspiel:id=othello",
    "gym:id=CartPole-v1": "gym:id=Acrobot-v1",
    "pettingzoo:id=tictactoe_v3": "pettingzoo:id=connect_four_v3",
    "atari:rom=pong": "atari:rom=breakout",
}
"""Each game, and a larger one of its kind."""
SPELLINGS = {
    "go9": "go9:opening=0",  # Opening moves would count as the agents' own.
    "go13": "go13:opening=0",
    "prisoners-dilemma": f"prisoners-dilemma:noise={NOISE}",
    "matrix (30 x 30)": "matrix:payoffs="
    + str([[(row * 7 + column * 13) % 10 for column in range(30)] for row in range(30)]),
    "centipede (40 turns)": "centipede:form=turns,payoffs="
    + str([[turn - turn % 2 * 2, turn + turn % 2 * 2] for turn in range(41)]),
}
STRATEGY = "GTFT"


class Figures(NamedTuple):
    """One agent in one game."""

    ours: float | None = None
    peer: str = ""
    ratio: float | None = None


class Stopwatch(arena.Agent):
    """Plays as another agent until its time is up, and then forfeits."""

    def __init__(self, agent: arena.Agent, seconds: float) -> None:
        self.agent, self.observe, self.end = agent, agent.observe, perf_counter() + seconds

    def act(self, view):
        return None if perf_counter() > self.end else self.agent.act(view)


def play(agent: str, game: arena.Game, rounds: int, seconds: float = inf):
    """A match's moves, its seconds, and whether they ran out. Making the agents is not timed."""
    with ExitStack() as made:
        seated = []
        for index in range(game.spec.players):
            seated.append(arena.make_agent(agent, game, index, index, rounds))
            made.callback(seated[-1].close)
        start = perf_counter()
        if seconds < inf:
            seated[0] = Stopwatch(seated[0], seconds)
        record = arena.play(game, seated, rounds)
        took = perf_counter() - start
    assert seconds < inf or not record.forfeit, record.forfeit
    return len(record.actions), took, bool(record.forfeit)


def measure(agent: str, game_name: str, scratch: Path) -> Figures:
    """Times a whole match of a length that fits, or if no round does, the first moves of one."""
    game = loaded(game_name)
    spelling = spell(agent, game, scratch)
    gc.freeze()  # Or whoever triggers a collection pays for scanning every library loaded so far.
    try:
        moves, took, was_cut = play(spelling, game, rounds := 1, LONGEST_ROUND)
    except arena.UsageError:
        return Figures()
    rivals = peers_of(agent, game)
    seconds = SECONDS_BESIDE_A_PEER if rivals else SECONDS_ALONE
    while took < seconds / 2:
        rounds = ceil(rounds * min(100, seconds / took))
        moves, took, _ = play(spelling, game, rounds)
    # A game's first moves cost a search the most, so the peer makes no more of them than we did.
    limits = (max(seconds, took), moves if was_cut else inf)
    rates = {name: rate(work, *limits) for name, work in rivals.items()}
    if not rates:
        return Figures(moves / took)
    fastest = max(rates, key=rates.get)
    return Figures(moves / took, fastest, moves / took / rates[fastest])


@cache
def loaded(name: str) -> arena.Game:
    game = arena.make_game(SPELLINGS.get(name, name))
    play("random", game, 1)  # Loads or compiles what it needs.
    return game


def spell(agent: str, game: arena.Game, scratch: Path) -> str:
    """An agent with the options that it needs."""
    if agent == "sb3" and game.spec.name == "gym":
        sb3.PPO("MlpPolicy", game.spec.facts["id"], seed=0).save(scratch / "model.zip")
        return f"sb3:path={scratch / 'model.zip'}"
    needed = {"axelrod": f":strategy={STRATEGY}", "gtp": f":command='{ARENA} gtp random'"}
    return agent + needed.get(agent, "")


def peers_of(agent: str, game: arena.Game) -> dict[str, Work]:
    spec, theirs = game.spec, openspiel_peers.their_game(game)
    name = spec.facts.get("id") or spec.facts.get("rom")
    match spec.name, agent:
        case "bandit", "thompson":
            return {
                "NumPy loop": bandit_peers.numpy_loop(agent, spec.actions),
                "MABWiser": bandit_peers.mabwiser_thompson(spec.actions),
            }
        case "bandit", _ if agent in bandit_peers.POLICIES:
            return {"NumPy loop": bandit_peers.numpy_loop(agent, spec.actions)}
        case "prisoners-dilemma", "tit-for-tat" | "grim" | "random" | "axelrod":
            strategy = peers.AXELROD_NAMES.get(agent, STRATEGY)
            return {"Axelrod": peers.axelrod_match(strategy, NOISE)}
        case "gym", "random":
            return {"Gymnasium's loop": peers.gymnasium_loop(name)}
        case "gym", "sb3":
            return {"Stable-Baselines3": peers.sb3_playing(sb3.PPO("MlpPolicy", name, seed=0))}
        case "gym", "dqn":
            return {"Stable-Baselines3": peers.sb3_learning(sb3.DQN("MlpPolicy", name, seed=0))}
        case "pettingzoo", "random":
            env = pettingzoo.make("aec", f"classic/{name.replace('_v', '-v')}")
            return {"PettingZoo's loop": peers.pettingzoo_loop(env)}
        case "atari", "random":
            return {"The bare emulator": peers.bare_emulator(name)}
        case "atari", "dqn":
            model = sb3.DQN("CnnPolicy", peers.grey_atari(name), buffer_size=1)
            return {"Stable-Baselines3": peers.sb3_playing(model)}
        case _, "random" if theirs:
            return {"OpenSpiel's loop": openspiel_peers.random_play(theirs)}
        case _, "mcts" if theirs:
            return {"OpenSpiel's C++ bot": openspiel_peers.searching(theirs, 2000)}
        case _, "openspiel-mcts":
            return {"OpenSpiel's C++ bot": openspiel_peers.searching(theirs, 1000, solve=True)}
        case _, "q-learning" if spec.players == 2:
            return openspiel_peers.learners(agent, game)
        # Its Nash-Q needs joint moves, and tries every support: a large table takes it for ever.
        case "prisoners-dilemma" | "gridworld", "nash-q":
            return openspiel_peers.learners(agent, game)
    return {}


def run(scratch: Path, is_wanted: Callable[..., bool]) -> None:
    with_peers, alone = [], []
    for names in GAMES.items():
        for agent in registry().agents:
            if not is_wanted("agents", agent, *names):
                continue
            usual, larger = (measure(agent, name, scratch) for name in names)
            row = {"Agent": agent, "Games": " / ".join(map(_short, names))}
            row |= {"Moves/s": usual.ours, "Larger": larger.ours}
            if peer := usual.peer or larger.peer:
                ratios = {"Ratio": usual.ratio, "Ratio, larger": larger.ratio}
                with_peers.append(row | {"Peer": peer} | ratios)
            elif usual.ours or larger.ours:
                alone.append(
                    row | {"Slowdown": usual.ours and larger.ours and usual.ours / larger.ours}
                )
    with_peers.sort(key=lambda row: min(row["Ratio"] or inf, row["Ratio, larger"] or inf))
    alone.sort(key=lambda row: -(row["Slowdown"] or 0))
    show("Agents beside a peer, worst first", with_peers)
    show("Agents with no peer, the greatest slowdown first", alone)


def _short(name: str) -> str:
    return name.rpartition("id=")[2].rpartition("rom=")[2]
