"""Plays one match in this process, with no time limits and no database. For tests and training."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from arena.agent import Agent, Seat
from arena.entrants.agents import checked_options
from arena.entrants.entrant import EntrantLike, as_entrant
from arena.entrants.games import make_game
from arena.entrants.registry import registry
from arena.entrants.sources import classes_in, split_class
from arena.errors import UsageError
from arena.game import Game
from arena.matches import seeds
from arena.matches.match import Match
from arena.matches.record import MatchRecord


def find_agent(agent: EntrantLike) -> tuple[type[Agent], dict[str, Any]]:
    """An agent's class and its options as given. A file is imported into this process."""
    entrant = as_entrant(agent)
    if not isinstance(entrant.agent, str):
        return entrant.agent, dict(entrant.options)
    if (path := entrant.file) is None:
        return registry().agent(entrant.agent), dict(entrant.options)
    class_name = split_class(entrant.agent)[1]
    found = classes_in(path, Agent, class_name)  # type: ignore[type-abstract]
    if len(found) != 1:
        raise UsageError(f"{path} defines {len(found)} agents: pick one with {path.name}::Class")
    return found.popitem()[1], dict(entrant.options)


def make_agent(
    agent: EntrantLike, game: Game | str, index: int = 0, seed: int = 0, rounds: int = 1
) -> Agent:
    """Checks an agent's options against a game, and creates it for the seat `index`."""
    spec = (game if isinstance(game, Game) else make_game(game)).spec
    plugin, given = find_agent(entrant := as_entrant(agent))
    options = checked_options(plugin, given, spec, entrant.folder)
    return plugin(Seat(index, spec, rounds, seed), **options)


def play(
    game: Game | str | type[Game],
    agents: Sequence[EntrantLike | Agent],
    rounds: int = 1,
    seed: int = 0,
) -> MatchRecord:
    """Plays one match. Agents that are passed as objects are used as they are, and left open."""
    game = game if isinstance(game, Game) else make_game(game)
    if len(agents) != game.spec.players:
        raise UsageError(f"{game.spec.name} needs {game.spec.players} agents, not {len(agents)}")
    seat_seeds = seeds.seat_seeds(seed, 0, [""] * len(agents))
    with ExitStack() as cleanup:
        seated: list[Agent] = []
        for index, agent in enumerate(agents):
            if not isinstance(agent, Agent):
                agent = make_agent(agent, game, index, seat_seeds[index], rounds)
                cleanup.callback(agent.close)
            seated.append(agent)
        return Match(game, rounds, seeds.game_seed(seed, 0)).play_seated(seated)
