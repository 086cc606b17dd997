"""Chooses the games on which to check agents, and reports those that load or play on none."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Final

from arena.entrants.agents import RefusalError
from arena.entrants.entrant import Entrant
from arena.entrants.games import GameChoice, choose_game
from arena.entrants.registry import registry
from arena.entrants.sources import split_class
from arena.errors import ArenaError, UsageError
from arena.testing.agent_checks import AgentChecks
from arena.testing.reports import Failure, Limits, Place, Report

_WRONG_GAME_ADVICE: Final = (
    "If the agent is not meant for this game, name the right one with --game,"
    " or give the agent a `refusal` method."
)


def examine_agents(
    entrants: Mapping[str, Entrant],
    game: GameChoice | None,
    limits: Limits,
    scratch: Path,
) -> Iterator[Report]:
    """Checks each entrant on `game`, or without one, on a game of each kind that it accepts."""
    not_failed, refusals, tried = dict(entrants), {}, set()
    for kind in [[game]] if game else _kinds_of_game():
        waiting = dict(not_failed)
        for choice in kind:
            with closing(AgentChecks(choice, limits, scratch)) as checks:
                for label, entrant in list(waiting.items()):
                    try:
                        checks.add(label, entrant)
                    except RefusalError as refusal:
                        refusals[label] = str(refusal)
                        continue
                    except ArenaError as error:
                        if isinstance(error, UsageError) and len(entrants) == 1:
                            raise
                        failure = Failure.described("load", str(error), _file_of(entrant))
                        yield Report(label, failures=[failure])
                        del not_failed[label]
                    del waiting[label]
                for report in checks.reports():
                    tried.add(report.subject)
                    if report.failures:
                        del not_failed[report.subject]
                        report = report if game else replace(report, summary=_WRONG_GAME_ADVICE)
                    yield report
            if not waiting:
                break
    for label in not_failed:
        if label not in tried:
            failure = Failure("refusal", refusals.get(label, "no game is installed"))
            yield Report(
                label,
                failures=[failure],
                summary="Use --game to name a game that the agent can play.",
            )


def _kinds_of_game() -> list[list[GameChoice]]:
    """The installed games that need no options, grouped by kind, with the simplest first."""
    built_in = {
        name
        for plugin in registry().plugins
        if (package := plugin.entry_point.dist) and package.name == "arena-tournament"
        for name in plugin.games
    }
    kinds: dict[tuple[object, ...], list[tuple[tuple[object, ...], GameChoice]]] = {}
    for name, plugin in registry().games.items():
        try:
            choice = choose_game(name)
            spec = choice.build().spec
        except ArenaError:
            continue
        rank = (name not in built_in, spec.actions, name not in plugin.presets, len(name), name)
        kind = (spec.payoffs is None, -spec.players, spec.ranking)
        kinds.setdefault(kind, []).append((rank, choice))
    return [[choice for _, choice in sorted(kinds[kind])] for kind in sorted(kinds)]


def _file_of(entrant: Entrant) -> Place:
    return Place(split_class(str(entrant.agent))[0] if isinstance(entrant.agent, str) else "")
