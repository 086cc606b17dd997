"""Each agent against itself through `arena.play`, in moves a second, beside its fastest peer."""

import gc
from contextlib import ExitStack, suppress
from functools import cache
from itertools import chain
from math import ceil, inf
from pathlib import Path
from time import perf_counter

import pettingzoo
import stable_baselines3 as sb3

import arena
from arena.entrants.registry import registry
from benchmarks.shared import bandit_peers, openspiel_peers, peers
from benchmarks.shared.commands import ARENA
from benchmarks.shared.timing import rate
from benchmarks.wide.rows import Peer, Request, Row, Timings, show_rows

SECONDS_ALONE, SECONDS_BESIDE_A_PEER = 0.1, 0.3
LONGEST_ROUND = 0.4
"""Of a round that takes more seconds, only the first moves are timed."""
NOISE = 0.05
GAMES = {
    "go9": "go19",
    "go:size=7": "go13",
    "connect-four": "othello",
    "hex:size=6": "hex:size=19",
    "bandit": "bandit:arms=1000",
    "bandit:rewards=gaussian,arms=13": "bandit:rewards=gaussian,arms=130",
    "switching-bandit:arms=7": "switching-bandit:arms=100,changes=40",
    "adversarial-bandit": "adversarial-bandit:arms=1000",
    "prisoners-dilemma": "matrix (20 x 20)",
    "rock-paper-scissors": "matrix (30 x 30)",
    "public-goods:players=3": "public-goods:players=40,endowment=200",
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
    "prisoners-dilemma": f"prisoners-dilemma:noise={NOISE}",
    "centipede (40 turns)": "centipede:form=turns,payoffs="
    + str([[turn - turn % 2 * 2, turn + turn % 2 * 2] for turn in range(41)]),
} | {
    f"matrix ({size} x {size})": "matrix:payoffs="
    + str([[(row * 7 + column * 13) % 10 for column in range(size)] for row in range(size)])
    for size in (20, 30)
}
STRATEGY = "GTFT"
BARE = "It has no referee: no clock, check of the move or record."

_tried: dict[str, dict[str, bool]] = {}
"""For each agent, whether it could play each game in which it has been tried."""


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


def measure(agent: str, game_name: str, request: Request) -> Timings:
    """Times a whole match of a length that fits, or if no round does, the first moves of one."""
    game, found = loaded(game_name), Timings()
    spelling = spell(agent, game, request.scratch)
    gc.freeze()  # Or whoever triggers a collection pays for scanning every library loaded so far.
    _tried.setdefault(agent, {})[game_name] = False
    try:
        _, took, was_cut = play(spelling, game, rounds := 1, LONGEST_ROUND)
    except arena.UsageError:
        return found
    _tried[agent][game_name] = True
    rivals = peers_of(agent, game_name)
    seconds = SECONDS_BESIDE_A_PEER if rivals else SECONDS_ALONE
    while took < seconds / 10:
        _, took, _ = play(spelling, game, rounds := 4 * rounds)
    rounds = ceil(rounds * seconds / took)
    for repeat in range(request.repeats):
        moves, took, was_cut = play(spelling, game, rounds, LONGEST_ROUND if was_cut else inf)
        found.ours.append(moves / took)
        # A game's first moves cost a search the most, so the peer makes no more than we did.
        limits = (max(seconds, took), moves if was_cut else inf)
        if repeat and found.peer:
            rivals = [each for each in peers_of(agent, game_name) if each.name == found.peer.name]
        if rivals:
            theirs, found.peer = max((rate(each.work, *limits), each) for each in rivals)
            found.ratios.append(moves / took / theirs)
    return found


@cache
def loaded(name: str) -> arena.Game:
    spelling = SPELLINGS.get(name, name)
    game = arena.make_game(spelling)
    with suppress(arena.UsageError):  # Opening moves would count as the agents' own.
        game = arena.make_game(f"{spelling}{',' if ':' in spelling else ':'}opening=0")
    play("random", game, 1)  # Loads or compiles what it needs.
    return game


def games_played() -> set[str]:
    return {SPELLINGS.get(name, name).partition(":")[0] for name in chain(*GAMES.items())}


def without_a_game() -> set[str]:
    """The agents that have been tried in every game, and could play none."""
    return {
        agent
        for agent, plays in _tried.items()
        if len(plays) == 2 * len(GAMES) and not any(plays.values())
    }


def spell(agent: str, game: arena.Game, scratch: Path) -> str:
    """An agent with the options that it needs."""
    if agent == "sb3" and game.spec.name == "gym":
        sb3.PPO("MlpPolicy", game.spec.facts["id"], seed=0).save(scratch / "model.zip")
        return f"sb3:path={scratch / 'model.zip'}"
    needed = {"axelrod": f":strategy={STRATEGY}", "gtp": f":command='{ARENA} gtp random'"}
    return agent + needed.get(agent, "")


def peers_of(agent: str, game_name: str) -> list[Peer]:
    game = loaded(game_name)
    spec, theirs = game.spec, openspiel_peers.their_game(game)
    name = spec.facts.get("id") or spec.facts.get("rom")
    match spec.name, agent:
        case "bandit", _ if agent in bandit_peers.POLICIES and "gaussian" not in game_name:
            solver = " It takes five Newton steps for every arm." if agent == "kl-ucb" else ""
            found = [
                Peer("NumPy loop", bandit_peers.numpy_loop(agent, spec.actions), BARE + solver)
            ]
            if agent == "thompson":
                found.append(Peer("MABWiser", bandit_peers.mabwiser_thompson(spec.actions), BARE))
            return found
        case "prisoners-dilemma", _ if agent in (*peers.AXELROD_NAMES, "axelrod"):
            strategy = peers.AXELROD_NAMES.get(agent, STRATEGY)
            return [Peer("Axelrod", peers.axelrod_match(strategy, NOISE), "It has no clock.")]
        case "gym", "random":
            return [Peer("Gymnasium's loop", peers.gymnasium_loop(name), BARE)]
        case "gym", "sb3":
            model = sb3.PPO("MlpPolicy", name, seed=0)
            return [Peer("Stable-Baselines3", peers.sb3_playing(model), BARE)]
        case "gym", "dqn":
            model = sb3.DQN("MlpPolicy", name, seed=0)
            unequal = "Each learns with its own default network, batch and rate of updates."
            return [Peer("Stable-Baselines3", peers.sb3_learning(model), unequal)]
        case "pettingzoo", "random":
            env = pettingzoo.make("aec", f"classic/{name.replace('_v', '-v')}")
            unequal = "It keeps the wrappers that check each call."
            return [Peer("PettingZoo's loop", peers.pettingzoo_loop(env), unequal)]
        case "atari", "random":
            return [Peer("The bare emulator", peers.bare_emulator(name), "It reads no screen.")]
        case "atari", "dqn":
            model = sb3.DQN("CnnPolicy", peers.grey_atari(name), buffer_size=1)
            unequal = "Each plays with its own default network. It does not pool two frames."
            return [Peer("Stable-Baselines3", peers.sb3_playing(model), unequal)]
        case _, "random" if theirs:
            return [Peer("OpenSpiel's loop", openspiel_peers.random_play(theirs), BARE)]
        case _, "mcts" if theirs:
            unequal = "Ours plays out by its own rules, and its choice of moves differs."
            if spec.name == "openspiel":
                unequal = "Both use OpenSpiel's playouts, but our tree is in Python."
            elif spec.facts.get("rules") == "go":
                unequal = "It is plain UCT, and fills eyes. Ours has RAVE, priors and patterns."
            return [Peer("OpenSpiel's C++ bot", openspiel_peers.searching(theirs, 2000), unequal)]
        case _, "openspiel-mcts":
            work = openspiel_peers.searching(theirs, 1000, solve=True)
            return [Peer("OpenSpiel's C++ bot", work, BARE)]
        case _, "q-learning" if spec.players == 2:
            unequal = "Its rates of learning and exploration differ, so it meets other states."
            return _learners(agent, game, unequal)
        # Its Nash-Q needs joint moves, and tries every support: a large table takes it for ever.
        case "prisoners-dilemma" | "rock-paper-scissors" | "gridworld", "nash-q":
            return _learners(agent, game, "It solves each table by nashpy's support enumeration.")
    return []


def _learners(agent: str, game: arena.Game, unequal: str) -> list[Peer]:
    return [Peer(*each, unequal) for each in openspiel_peers.learners(agent, game).items()]


def run(request: Request) -> None:
    rows = []
    for names in GAMES.items():
        for agent in registry().agents:
            if request.wants(agent, *names):
                small, large = (measure(agent, name, request) for name in names)
                if small.ours or large.ours:
                    games = " / ".join(map(_short, names))
                    rows.append(Row({"Agent": agent, "Small / large": games}, small, large))
    show_rows("Agents", rows, "Moves/s", is_rate=True)


def _short(name: str) -> str:
    return name.replace(":id=", ":").replace(":rom=", ":")
