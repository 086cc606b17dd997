"""Finds the games and agents in what a user names, and checks each of them."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeAlias, cast

from arena import specs
from arena.entrants.entrant import Entrant, EntrantLike, as_entrant
from arena.entrants.games import choose_game
from arena.entrants.registry import name_of, registry
from arena.entrants.sources import split_path
from arena.entrants.submissions import find_submissions, is_collection
from arena.entrants.submissions.main_file import NO_AGENT, choose_class
from arena.entrants.submissions.roster import Person, labels_on_roster
from arena.entrants.submissions.unpacking import as_handed_in, unpacked_folder
from arena.errors import UsageError
from arena.game import Game
from arena.origins import is_own
from arena.runtime.bots.ownership import require_sandbox, source_for
from arena.runtime.bots.source import BotSource, main_file
from arena.scratch import scratch_folder
from arena.testing.agents import examine_agents
from arena.testing.games import examine_game
from arena.testing.reports import FailedError, Failure, Limits, Place, Report
from arena.testing.subprocess_runner import SubprocessRunner
from arena.testing.watchdog import class_line
from arena.tournaments.entrant_loader import names_a_path

Target: TypeAlias = EntrantLike | type[Game]
Kind: TypeAlias = Literal["agent", "game"]


def examine(
    target: Target,
    limits: Limits,
    game: str | type[Game] | None = None,
    kind: Kind | None = None,
    people: Sequence[Person] = (),
) -> Iterator[Report]:
    """Checks each game or agent in a target, yielding reports as they are ready.

    If `game` is given, the target is taken to hold agents for that game.
    """
    choice = choose_game(game) if game else None
    with (
        scratch_folder() as scratch,
        closing(SubprocessRunner(limits, scratch, choice)) as runner,
    ):
        finder = _TargetFinder(
            limits,
            runner,
            "agent" if game else kind,
            unpacked_folder(scratch / "check"),
            people,
        )
        yield from (_with_places(finder.vetted(report), target) for report in finder.walk(target))
        if finder.agents:
            for report in examine_agents(finder.agents, choice, limits, scratch):
                yield _with_places(finder.vetted(report), target)


def _with_places(report: Report, target: Target) -> Report:
    """Fills in the files and lines that the target's own process could not name."""
    plugin = target.agent if isinstance(target, Entrant) else target
    failures = []
    for check, message, file, line in report.failures:
        if isinstance(plugin, type) and file.startswith("<"):  # A pickled class has no file.
            file = Place.of(
                getattr(plugin, "new_state" if issubclass(plugin, Game) else "act")
            ).file
        place = Place(file, line) if line else class_line(Place(file), message)
        failures.append(Failure(check, message, *place))
    return replace(report, failures=failures)


class _TargetFinder:
    """Walks a target. It checks games, reports files that do not load, and collects `agents`."""

    def __init__(
        self,
        limits: Limits,
        runner: SubprocessRunner,
        kind: Kind | None,
        unpacked: Path,
        people: Sequence[Person],
    ) -> None:
        self._limits, self._runner, self._kind = limits, runner, kind
        self._unpacked, self._people = unpacked, people
        self.agents: dict[str, Entrant] = {}
        self._sources: dict[str, BotSource] = {}

    def vetted(self, report: Report) -> Report:
        """A report in which a confined file's failures point only to files that it can read.

        A failure is shown with its line of source, and a bot can claim to have failed anywhere.
        """
        source = self._sources.get(report.subject)
        if source is None or not source.confined:
            return report
        failures = []
        for failure in report.failures:
            file = os.path.normpath(failure.file)
            if failure.file and Path(file) not in source.own_files and is_own(file):
                place = str(Place(failure.file, failure.line))
                message = f"{place}: {failure.message}"
                failure = Failure(failure.check, message, str(source.path))
            failures.append(failure)
        return replace(report, failures=failures)

    def walk(self, target: Target) -> Iterator[Report]:
        if isinstance(target, type) and issubclass(target, Game):
            self._expect("game", name_of(target))
            yield examine_game(name_of(target), target, None, self._limits, self._runner)
            return
        entrant = as_entrant(cast(EntrantLike, target))
        name = entrant.agent
        if not isinstance(name, str):
            self._expect("agent", name_of(name))
            self.agents[name_of(name)] = entrant
            return
        games, agents = registry().games, registry().agents
        spec_string = entrant.typed or specs.format_spec(name, entrant.options)
        if name.lower() in agents and (self._kind == "agent" or name.lower() not in games):
            self._expect("agent", name)
            self.agents[spec_string] = entrant
        elif name.lower() in games:
            self._expect("game", name)
            yield examine_game(spec_string, spec_string, None, self._limits, self._runner)
        elif names_a_path(name, entrant.folder):
            path, class_name = split_path(name, entrant.folder)
            if is_collection(path):
                yield from self._collection(path, entrant)
            else:
                yield from self._file(main_file(path), class_name, entrant)
        else:
            raise registry().unknown("agent, game or file", name, [*games, *agents])

    def _collection(self, path: Path, entrant: Entrant) -> Iterator[Report]:
        """Takes one bot from each submission, and reports everyone who has none."""
        self._expect("agent", f"each file in {path}")
        self._kind = "agent"
        require_sandbox(path, trust=self._limits.trust)
        submissions = find_submissions(path, self._unpacked)
        labels, missing = labels_on_roster(submissions, self._people)
        for submission, label in zip(submissions, labels, strict=True):
            bot = submission.bot
            if bot is None:
                yield Report(label, failures=[Failure("submission", submission.detail)])
                continue
            if not (self._people or submission.submitter or bot.is_relative_to(self._unpacked)):
                label = relative_path(str(bot))
            while label in self.agents:
                label += " (again)"
            try:
                own = copy.copy(entrant)
                own.owns_folder, own.is_submission = submission.owns_folder, True
                source = self._source(label, bot, own)
                names = self._runner.classes(source, "")[1]
                if not names:
                    raise FailedError(Failure("load", f"it {NO_AGENT}", str(bot)))
                chosen = choose_class(bot, names) if len(names) > 1 else names[0]
            except FailedError as error:
                yield Report(label, failures=[error.failure._replace(check="load")])
            except UsageError as error:
                yield Report(label, failures=[Failure("submission", str(error), str(bot))])
            else:
                self.agents[label] = own
                own.agent = str(replace(source, class_name=chosen))
        for name in missing:
            yield Report(name, failures=[Failure("submission", "nothing was handed in")])

    def _file(self, path: Path, wanted: str, entrant: Entrant) -> Iterator[Report]:
        shown = relative_path(str(path))
        source = self._source(shown, path, entrant)
        try:
            games, agents = self._runner.classes(source, wanted)
        except FailedError as error:
            yield Report(shown, failures=[error.failure._replace(check="load")])
            return
        if not games and not agents:
            failure = Failure(
                "load",
                "it defines no subclass of arena.Agent or arena.Game, and no function act(view)",
                str(path),
            )
            yield Report(shown, failures=[failure])
        # A file with both is checked as a game, unless --game asks for its agents.
        are_games = bool(games) and self._kind != "agent"
        if games or agents:
            self._expect("game" if are_games or not agents else "agent", shown)
        classes = games if are_games else agents
        for class_name in classes:
            label = f"{shown}::{class_name}" if wanted or len(classes) > 1 else shown
            self._sources[label] = chosen = replace(source, class_name=class_name)
            if are_games:
                spec_string = specs.format_spec(f"{path}::{class_name}", entrant.options)
                yield examine_game(label, spec_string, chosen, self._limits, self._runner)
            else:
                self.agents[label] = copy.copy(entrant)
                self.agents[label].agent = str(chosen)

    def _source(self, label: str, path: Path, entrant: Entrant) -> BotSource:
        # A file that is checked as a game is the organiser's own, as it is in a tournament.
        trust = self._limits.trust or self._kind == "game"
        try:
            self._sources[label] = source_for(
                path,
                entrant.options,
                entrant.folder,
                owns_folder=entrant.owns_folder,
                is_submission=entrant.is_submission or entrant.from_pattern,
                trust=trust,
                game_files=self._runner.game_files,
            )
        except OSError as error:
            raise UsageError(f"{error.filename or path}: {error.strerror}") from None
        return self._sources[label]

    def _expect(self, found: Kind, name: str) -> None:
        if self._kind not in (None, found):
            both = "a game, not an agent" if found == "game" else "an agent, not a game"
            raise UsageError(f"{name} is {both}")


def relative_path(text: str) -> str:
    """A path relative to the current folder, if it is inside that folder."""
    return as_handed_in(text).removeprefix(os.path.join(os.getcwd(), ""))
