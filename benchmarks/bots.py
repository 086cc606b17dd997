"""Confined bots: a class of them, a C++ program, and two Python bots beside Kaggle's runner.

kaggle-environments pins other libraries' versions, so install it without them:
pip install --no-deps kaggle-environments && pip install jsonschema requests
"""

import tempfile
from pathlib import Path

from benchmarks.shared.commands import class_tournament, tournament
from benchmarks.shared.parts import run_named
from benchmarks.shared.peers import kaggle_steps
from benchmarks.shared.timing import command_seconds, rate, show

TIT_FOR_TAT = """
#include <iostream>
#include <sstream>
#include <string>
int main() {
    std::string line, command;
    int seat = 0, moves[2] = {0, 0};
    while (std::getline(std::cin, line)) {
        std::istringstream words(line);
        words >> command;
        if (command == "start") { words >> seat; std::cout << "ready" << std::endl; }
        if (command == "step") words >> moves[0] >> moves[1];
        if (command == "act") std::cout << moves[1 - seat] << std::endl;
    }
}
"""
ARENA_COUNTER = """
import arena

class Bot(arena.Agent):
    last = 0

    def act(self, view):
        return (self.last + 1) % 3

    def observe(self, step):
        self.last = step.actions[1 - self.seat.index]
"""
KAGGLE_COUNTER = """
def agent(observation, configuration):
    return ((observation.lastOpponentAction if observation.step else 0) + 1) % 3
"""


def a_class() -> None:
    with tempfile.TemporaryDirectory() as folder:
        took = command_seconds(*class_tournament(Path(folder)))
    work = "50 confined bots: 2,450 matches of 200 rounds"
    show("A class", [{"Work": work, "Seconds": took, "Target": 28}])


def cpp() -> None:
    rounds, rows = 50_000, []
    with tempfile.TemporaryDirectory() as folder:
        (bot := Path(folder, "tft.cpp")).write_text(TIT_FOR_TAT)
        for rival, name, bots in (("tit-for-tat", "The built-in one", 1), (bot, "Itself", 2)):
            flags = ("--repetitions", 1, "--workers", 1, "--rounds")
            command = tournament(f"{folder}/db", "prisoners-dilemma", [bot, rival], *flags)
            command_seconds(*command, 1)  # Builds it.
            moves = 2 * rounds * bots / command_seconds(*command, rounds)
            rows.append({"Against": name, "Its moves a second": moves, "Target": 30_000})
    show("A C++ tit-for-tat on one worker, start-up included", rows)


def kaggle() -> None:
    steps, repetitions = 1000, 50
    with tempfile.TemporaryDirectory() as folder:
        (ours := Path(folder, "ours.py")).write_text(ARENA_COUNTER)
        (theirs := Path(folder, "theirs.py")).write_text(KAGGLE_COUNTER)
        flags = ("--rounds", steps, "--repetitions", repetitions, "--workers", 1)
        took = command_seconds(
            *tournament(f"{folder}/db", "rock-paper-scissors", [ours] * 2, *flags)
        )
        their_rate = rate(kaggle_steps(str(theirs), steps), seconds=2)
    our_rate = 2 * repetitions * steps / took
    row = {"arena, confined, with start-up": our_rate, "kaggle-environments": their_rate}
    row |= {"Ratio": our_rate / their_rate, "Target": 10}
    show("Rock-paper-scissors steps a second, two Python bots from files", [row])


if __name__ == "__main__":
    run_named(a_class, cpp, kaggle)
