"""Command lines, and bots to enter."""

import sys
from pathlib import Path

ARENA = str(Path(sys.executable).with_name("arena"))
BOT = """
import arena

class Bot(arena.Agent):
    last = None

    def act(self, view):
        slips = self.last is None or self.seat.rng.random() < {slips}
        return view.legal_actions[0] if slips else self.last

    def observe(self, step):
        self.last = step.actions[1 - self.seat.index]
"""


def tournament(db, game, agents, *flags):
    entrants = [word for agent in agents for word in ("--agent", agent)]
    return ARENA, "tournament", "--db", db, "--game", game, *entrants, *flags


def class_tournament(folder: Path):
    """Writes 50 bots, and returns the command that plays their 2,450 matches of 200 rounds."""
    (bots := folder / "class").mkdir()
    for number in range(50):
        (bots / f"student{number}.py").write_text(BOT.format(slips=number / 100))
    flags = ("--rounds", 200, "--repetitions", 1)
    return tournament(folder / "class.db", "prisoners-dilemma", [bots], *flags)
