"""Every game with every agent that can play it, and every command, at the usual size and larger.

Name parts to run only those: python -m benchmarks.wide agents commands
"""

import sys
import tempfile
import time
from pathlib import Path

import arena
from arena.loading.registry import registry
from benchmarks.engine import ARENA, BOT, seconds, tournament

SECONDS_EACH = 0.15
LARGE_TABLE = [[(row * 7 + column * 13) % 10 for column in range(30)] for row in range(30)]
GAMES = {
    "go9": "go13",
    "bandit": "bandit:arms=1000",
    "adversarial-bandit": "adversarial-bandit:arms=1000",
    "prisoners-dilemma": f"matrix:payoffs={LARGE_TABLE}",
    "traveler": "traveler:high=300",
    "centipede:form=turns": "centipede",
    "gridworld": "gridworld:size=7",
    "kuhn-poker": "openspiel:id=leduc_poker",
    "openspiel:id=tic_tac_toe": "openspiel:id=connect_four",
    "gym:id=CartPole-v1": "gym:id=Acrobot-v1",
    "pettingzoo:id=tictactoe_v3": "pettingzoo:id=connect_four_v3",
    "atari:rom=pong": "atari:rom=breakout",
}
"""Each game, and a larger one of its kind."""
OPTIONS = {"axelrod": "axelrod:strategy=GTFT"}


class Stopwatch(arena.Agent):
    """Plays as another agent until its time is up, and then forfeits."""

    def __init__(self, agent):
        self.agent, self.observe = agent, agent.observe
        self.moves, self.start, self.now = 0, None, None

    def act(self, view):
        self.now = time.perf_counter()
        self.start = self.start or self.now
        if self.moves and self.now > self.start + SECONDS_EACH:
            return None
        self.moves += 1
        return self.agent.act(view)


def microseconds(agent, game):
    """For each of the agent's moves, with the game and a random rival; None if it refuses."""
    rounds = 10**6
    try:
        watch = Stopwatch(arena.make_agent(OPTIONS.get(agent, agent), game, rounds=rounds))
    except arena.UsageError:
        return None
    arena.play(game, [watch, *["random"] * (game.spec.players - 1)], rounds)
    watch.agent.close()
    return 1e6 * (watch.now - watch.start) / watch.moves


def agents() -> None:
    rows = []
    for names in GAMES.items():
        games = [arena.make_game(name) for name in names]
        for agent in registry().agents:
            usual, larger = (microseconds(agent, game) for game in games)
            if usual or larger:
                growth = usual and larger and larger / usual
                rows.append((agent, names[0], usual, names[1][:28], larger, growth))
    show(
        "Microseconds for a move",
        ["Agent", "Game", "Time", "Larger", "Time", "Growth"],
        rows,
    )


def commands() -> None:
    times = {}
    for entrants in (5, 50):
        with tempfile.TemporaryDirectory() as scratch:
            for name, command in commands_on(Path(scratch), entrants):
                times.setdefault(name, []).append(1000 * seconds(*command))
    rows = [(name, few, many, many / few) for name, (few, many) in times.items()]
    show("Milliseconds for a command", ["Command", "5 entrants", "50", "Growth"], rows)


def commands_on(folder, entrants):
    db, bot, size = ("--db", folder / "arena.db"), folder / "bot.py", f"go:size={5 + entrants // 6}"
    bot.write_text(BOT.format(slips=0.1))
    game, short = "prisoners-dilemma", ("--rounds", 20, "--seed", 1)
    yield "tournament", tournament(db[1], game, ["random"] * entrants, *short, "--repetitions", 2)
    for name, *arguments in (
        ("resume", "--agent", "grim", *db),
        ("leaderboard", *db),
        ("leaderboard", "--crosstable", *db),
        ("history", 1, *db),
        ("replay", 1, *db),
        ("report", "--out", folder / "site", *db),
        ("compare", "mcts:simulations=50", "random", "--game", size, "--seed", 1, *db),
        ("train", "q-learning", "--game", game, "--steps", 2000 * entrants, "--out", folder / "q"),
        ("check", bot, "--game", game),
        ("games",),
        ("agents", "--game", size),
        ("plugins",),
    ):
        yield name + " --crosstable" * ("--crosstable" in arguments), (ARENA, name, *arguments)


def show(title, headers, rows):
    """Prints rows with the greatest growth, their last figure, first."""
    rows = sorted(rows, key=lambda row: -(row[-1] or 0))
    columns = [
        arena.Column(header, str(place), "" if isinstance(rows[0][place], str) else ",.1f")
        for place, header in enumerate(headers)
    ]
    cells = [{str(place): value for place, value in enumerate(row)} for row in rows]
    arena.print_table(arena.Table(columns, cells, title))


def main() -> None:
    for part in (agents, commands):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()


if __name__ == "__main__":
    main()
