"""Tries agents in the engine's own workers, against an opponent that plays at random."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from math import inf
from pathlib import Path
from time import monotonic
from typing import Final

from arena.display.words import counted
from arena.entrants.agents import RefusalError
from arena.entrants.entrant import Entrant
from arena.entrants.entry import Entry
from arena.entrants.games import GameChoice, choose_game
from arena.entrants.registry import registry
from arena.entrants.sources import InFile
from arena.errors import ArenaError, UsageError
from arena.game import Game
from arena.matches.record import Forfeit, MatchRecord
from arena.matches.settings import Settings
from arena.runtime.workers.messages import Job, WorkerSetup
from arena.runtime.workers.supervisor import Supervisor
from arena.testing import probe
from arena.testing.reports import FailedError, Failure, Limits, Place, Report
from arena.testing.watchdog import last_place, unseeded_line
from arena.tournaments.entrant_loader import EntrantLoader

_OPPONENT: Final = 0
_MOST_MATCHES: Final = 12
_NAME_ITS_GAME: Final = (
    "If it is not meant for this game, name its own with --game, or give it a `refusal` method."
)


def examine_agents(
    entrants: Mapping[str, Entrant],
    game: GameChoice | None,
    limits: Limits,
    scratch: Path,
) -> Iterator[Report]:
    """Reports on labelled entrants: on `game`, or on one of each kind that they accept."""
    standing, refusals, tried = dict(entrants), {}, set()
    for kind in [[game]] if game else kinds_of_game():
        waiting = dict(standing)
        for choice in kind:
            with closing(_Trials(choice, limits, probe.Notes(scratch))) as trials:
                for label, entrant in list(waiting.items()):
                    try:
                        trials.admit(label, entrant)
                    except RefusalError as refusal:
                        refusals[label] = str(refusal)
                        continue
                    except ArenaError as error:
                        if isinstance(error, UsageError) and len(entrants) == 1:
                            raise
                        failure = Failure.described("load", str(error), _file_of(entrant))
                        yield Report(label, failures=[failure])
                        del standing[label]
                    del waiting[label]
                for report in trials.reports():
                    tried.add(report.subject)
                    if report.failures:
                        del standing[report.subject]
                        report = report if game else replace(report, summary=_NAME_ITS_GAME)
                    yield report
            if not waiting:
                break
    for label in standing:
        if label not in tried:
            failure = Failure("refusal", refusals.get(label, "no game is installed"))
            yield Report(
                label, failures=[failure], summary="Name a game that it plays with --game."
            )


def kinds_of_game() -> list[list[GameChoice]]:
    """The installed games that need no options, grouped by how they are played, plainest first."""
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


class _Trials:
    """Some agents on one game. They share a worker, as they would in a tournament."""

    def __init__(self, choice: GameChoice, limits: Limits, notes: probe.Notes) -> None:
        self._choice = choice
        self._game = choice.build()
        self._limits = limits
        self._notes = notes
        self._entries: dict[str, Entry] = {}
        self._loader = EntrantLoader(self._game.spec, self._settings(is_file=True))

    def close(self) -> None:
        self._loader.close()

    def admit(self, label: str, entrant: Entrant) -> None:
        [self._entries[label]] = self._loader.entries(entrant)

    def reports(self) -> Iterator[Report]:
        if not self._entries:
            return
        [opponent] = self._loader.entries(Entrant(Game.default_agents[0]))
        entries = dict(enumerate([opponent, *map(self._probed, self._entries.values())]))
        is_file = any(isinstance(entry.source, InFile) for entry in entries.values())
        setup = WorkerSetup(self._choice, entries, self._settings(is_file=is_file))
        with closing(Supervisor(setup)) as supervisor:
            for number, (label, entry) in enumerate(self._entries.items(), 1):
                home = Place(str(entry.source.path) if isinstance(entry.source, InFile) else "")
                try:
                    summary = self._try(supervisor, number, home)
                except FailedError as error:
                    yield Report(label, self._choice.title, [error.failure])
                else:
                    yield Report(label, self._choice.title, summary=summary)

    def _settings(self, *, is_file: bool) -> Settings:
        limits = self._limits
        return Settings(
            repetitions=_MOST_MATCHES,
            rounds=limits.rounds_of(self._game),
            seed=limits.seed,
            move_time=limits.move_time,
            startup_time=limits.to_load(is_file=is_file),
            memory=limits.memory,
        )

    def _probed(self, entry: Entry) -> Entry:
        probed = probe.Probed(entry.source, entry.options, self._limits, self._notes)
        source: object = probed
        if isinstance(entry.source, InFile):
            source = probe.ProbedFile(entry.source.path, entry.source.class_name, probed)
        libraries = (*entry.libraries, probe.__name__)
        return replace(entry, source=source, options={}, libraries=libraries)  # type: ignore[arg-type]

    def _try(self, supervisor: Supervisor, number: int, home: Place) -> str:
        """Plays each seat in turn, every match twice, until the time is spent."""
        players, end = self._game.spec.players, inf
        self._notes.slowest.write_text("")
        matches, actions, remark = 0, 0, ""
        while matches < players or (matches < _MOST_MATCHES and monotonic() < end):
            seat = matches % players
            seating = tuple(number if place == seat else _OPPONENT for place in range(players))
            first, again = (
                self._play(supervisor, Job(matches, seating), seat, home) for _ in range(2)
            )
            end = min(end, monotonic() + self._limits.seconds)  # Start-up does not count.
            if (differs := _first_difference(first.actions, again.actions)) is not None:
                raise FailedError(self._unrepeatable(differs, home))
            matches, actions = matches + 1, actions + len(first.actions)
            remark = ", cut short by --seconds" if first.forfeit else remark
        slowest = max(map(float, self._notes.slowest.read_text().split()), default=0.0)
        played = f"{counted(matches, 'match')} with {counted(actions, 'action')}"
        return f"{played}{remark}; its slowest move took {slowest * 1000:,.1f} ms"

    def _play(self, supervisor: Supervisor, job: Job, seat: int, home: Place) -> MatchRecord:
        self._notes.trace.write_text("")
        result = supervisor.play([job])
        while result.unplayed:
            result = supervisor.play(result.unplayed)
        for _, cause in result.faults:
            raise FailedError(Failure.described("game", cause, Place()))
        [(_, record)] = result.finished
        if (forfeit := record.forfeit) and forfeit.detail != probe.ENOUGH:
            if forfeit.seat != seat:
                raise FailedError(Failure.described("game", forfeit.detail, Place()))
            place = last_place(self._notes.trace, home)
            raise FailedError(_explained(forfeit, len(record.actions), place))
        return record

    def _unrepeatable(self, difference: tuple[int, int, int], home: Place) -> Failure:
        played, *actions = difference
        first, second = map(self._game.action_name, actions)
        message = (
            f"on one seed, action {played + 1:,} of a match was {first} once and {second} the next"
            " time. Draw from self.seat.rng, and depend on neither the clock nor earlier matches"
        )
        return Failure("seed", message, *unseeded_line(last_place(self._notes.trace, home)))


def _file_of(entrant: Entrant) -> Place:
    return Place(str(entrant.agent).rpartition("::")[0])


def _explained(forfeit: Forfeit, played: int, place: Place) -> Failure:
    when = f"in seat {forfeit.seat}, after {counted(played, 'action')} of a match"
    advice = {
        "illegal": ". Return one of view.legal_actions",
        "timeout": ". It was at this line; --move-time and --startup-time set the limits",
        "crash": "",
    }[forfeit.reason]
    return Failure.described(forfeit.reason, f"{forfeit.detail} ({when}){advice}", place)


def _first_difference(first: Sequence[int], second: Sequence[int]) -> tuple[int, int, int] | None:
    """Where two matches part, and their actions there. Either may have been cut short."""
    pairs = enumerate(zip(first, second, strict=False))
    return next(((place, a, b) for place, (a, b) in pairs if a != b), None)
