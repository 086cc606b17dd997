"""The shell command that plays a stored tournament again."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any, NamedTuple

from arena import specs
from arena.display.escaping import printable
from arena.entrants.entry import Entry
from arena.entrants.games import choose_game
from arena.entrants.sources import is_path
from arena.entrants.suites import suite_of
from arena.errors import ArenaError, UsageError
from arena.store import StoredTournament
from arena.web.local_paths import PathRewriter, publishable_paths, relative_paths


class RerunCommand(NamedTuple):
    """A shell command, and notes on what to know before running it."""

    text: str
    notes: Sequence[str]


def rerun_command(
    tournaments: Sequence[StoredTournament], entrants: Sequence[Entry], *, with_seed: bool
) -> RerunCommand | None:
    """The command that plays a tournament or a suite again, without the dropped entrants.

    A class contest gets none, since the paths of its submissions can hold students' ids. Nor does a
    ladder, which only `arena serve` plays.
    """
    if tournaments[0].settings.schedule == "ladder":
        return None
    if any(entrant.submitter or entrant.roster_id is not None for entrant in entrants):
        return None
    first, relative = tournaments[0], relative_paths()
    field = [entrant for entrant in entrants if not entrant.dropped]
    agents = [_quoted(_agent(entrant, relative)) for entrant in field]
    settings = dict(_settings(first))
    if not with_seed:
        del settings["seed"]
    if settings.get("schedule") == "compare" and len(agents) > 1:
        del settings["schedule"]
        verb = f"compare {agents[0]} {agents[1]}"
        entering = [f"--against {agent}" for agent in agents[2:]]
    else:
        verb, entering = "tournament", [f"--agent {agent}" for agent in agents]
    flags = " ".join(f"--{flag} {value}".strip() for flag, value in settings.items())
    games = " ".join(f"--game {_quoted(relative(game))}" for game in _games(tournaments))
    text = " \\\n  ".join([f"arena {verb} {games}", *entering, flags])

    notes = []
    if not with_seed:
        notes.append(
            "The seed is private, so this plays new matches under the same settings. "
            "The organiser can publish it with arena report --show-seeds."
        )
    if "./" in text:
        notes.append("Paths are relative to the folder in which this report was made.")
    if not first.game or not all(entrant.target for entrant in field):
        notes.append("Some classes came from a script: save them as classes.py first.")
    if first.settings.schedule in ("swiss", "adaptive"):
        notes.append("If entrants joined or left after the start, the pairings will differ.")
    return RerunCommand(text, notes)


def _settings(tournament: StoredTournament) -> Iterator[tuple[str, str]]:
    """The flags for settings that differ from the engine's defaults, with their values."""
    for setting in fields(tournament.settings):
        value = getattr(tournament.settings, setting.name)
        if value != setting.default:
            yield setting.name.replace("_", "-"), "" if value is True else specs.format_value(value)


def _agent(entrant: Entry, relative: PathRewriter) -> str:
    """An entrant's spec. Its label is kept exactly, because its seed is hashed from the label."""
    label = entrant.identity.label
    target = publishable_paths()(entrant.target) or f"classes.py::{entrant.identity.name}"
    given = {**entrant.options, **({"run_of": entrant.run_of} if entrant.run_of else {})}
    with suppress(UsageError):  # A label need not be a valid spec.
        as_typed = specs.parse(specs.format_spec(target, given))
        if not is_path(target) and specs.parse(label) == as_typed and label == label.strip():
            return label
    options = {key: _rewritten(value, relative) for key, value in given.items()}
    return specs.format_spec(target, options | {"label": label})


def _rewritten(value: Any, rewrite: PathRewriter) -> Any:
    if isinstance(value, list):
        return [_rewritten(item, rewrite) for item in value]
    return rewrite(value) if isinstance(value, str) else value


def _games(tournaments: Sequence[StoredTournament]) -> list[str]:
    """One short spec if it names the same games today, or else each game's stored spec."""
    stored = [each.game or f"classes.py::{each.conditions.title}" for each in tournaments]
    if not is_path(specs.parse(stored[0])[0]):
        with suppress(ArenaError, KeyError):
            short = _merged([each.conditions.title for each in tournaments])
            if [game.spec_string for game in suite_of(short) or [choose_game(short)]] == stored:
                return [short]
    return stored


def _merged(titles: Sequence[str]) -> str:
    """One spec for a suite's games, with a list of values for each option in which they differ."""
    if len(titles) == 1:
        return titles[0]
    names, options = zip(*map(specs.parse, titles), strict=True)
    values = {key: [each[key] for each in options] for key in options[0]}
    return specs.format_spec(
        names[0], {k: v if len(set(v)) > 1 else v[0] for k, v in values.items()}
    )


def _quoted(word: str) -> str:
    """Quotes a word for a shell. Control characters are escaped, so that pasting it is safe."""
    if printable(word) == word:
        return shlex.quote(word)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in word.encode(errors="replace")) + "'"
