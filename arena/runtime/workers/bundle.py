"""Carries a tournament's setup, with its users' files, to another machine."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Final

from arena.entrants.agents import agent_files, all_options, checked_options
from arena.entrants.digests import file_digest
from arena.entrants.entry import Entry
from arena.entrants.files import files_under
from arena.entrants.registry import registry
from arena.entrants.sources import InFile, Installed, Source, pickled
from arena.entrants.versions import agent_version, class_version, releases
from arena.errors import ArenaError, UsageError
from arena.game import GameSpec
from arena.runtime import sandbox
from arena.runtime.bots.source import BotSource
from arena.runtime.workers.messages import WorkerSetup

MAX_BYTES: Final = 2**30


@dataclass(frozen=True)
class Bundle:
    """A tournament's setup, its files' contents, and the versions of the code that it uses."""

    setup: WorkerSetup
    files: Mapping[Path, bytes]
    versions: Mapping[str, str]

    @classmethod
    def pack(cls, setup: WorkerSetup) -> Bundle:
        paths = set(setup.game.files)
        for entry in setup.entries.values():
            is_bot = isinstance(entry.source, InFile)
            paths.update(entry.files if is_bot else files_under(_paths(entry.options)))
        if sum(path.stat().st_size for path in paths) > MAX_BYTES:
            raise UsageError(
                f"the entrants' files are larger than the limit of {MAX_BYTES:,} bytes"
            )
        portable = replace(
            setup,
            game=replace(setup.game, source=_portable(setup.game.source)),
            entries={n: replace(e, source=_portable(e.source)) for n, e in setup.entries.items()},
        )
        return cls(
            portable, {path: path.read_bytes() for path in paths}, _installed_versions(portable)
        )

    def unpack(self, root: Path) -> WorkerSetup:
        """Writes the files under `root`, and returns the setup with its paths moved there.

        Raises if this machine has another version of arena, a plugin, weights or an engine.
        """
        here = _installed_versions(self.setup)
        for name, wanted in self.versions.items():
            if here.get(name) != wanted:
                raise ArenaError(f"it has {name} {here.get(name, 'missing')}, not {wanted}")
        for path, contents in self.files.items():
            (copy := _under(root, path)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(contents)
        game = self.setup.game
        game = replace(
            game,
            source=_moved_source(game.source, root),
            options=self._moved_options(game.options, root),
            files=_all_under(root, game.files),
        )
        spec = game.build().spec
        entries = {
            n: self._moved_entry(entry, spec, root) for n, entry in self.setup.entries.items()
        }
        return replace(self.setup, game=game, entries=entries)

    def _moved_entry(self, entry: Entry, spec: GameSpec, root: Path) -> Entry:
        options = self._moved_options(entry.options, root)
        is_confined = isinstance(entry.source, BotSource) and entry.source.confined
        if is_confined and (reason := sandbox.why_unavailable()):
            raise ArenaError(f"it cannot confine {entry.label}, since {reason}")
        if isinstance(entry.source, Installed):
            agent = entry.source.load()
            given = replace(entry, options=options).agent_options
            typed = checked_options(agent, given, spec)
            here = agent_version(agent, all_options(agent, typed), spec)
            if not f"{entry.identity.version}+".startswith(f"{here}+"):
                raise ArenaError(f"it has {entry.label} {here}, not {entry.identity.version}")
            files = agent_files(agent, typed, spec)
            if sorted(map(file_digest, files)) != sorted(entry.files.values()):
                raise ArenaError(
                    f"it has different weights or another executable for {entry.label}"
                )
        return replace(
            entry,
            source=_moved_source(entry.source, root),
            options=options,
            files={},
            fixed_files=(),
        )

    def _moved_options(self, options: Mapping[str, Any], root: Path) -> dict[str, Any]:
        # A bot's options came back as JSON, in which a path is text.
        sent = {str(place) for path in self.files for place in (path, *path.parents[:-1])}
        return {
            key: type(value)(_under(root, Path(value))) if str(value) in sent else value
            for key, value in options.items()
        }


def _portable(source: Source) -> Source:
    """Pickles a class by value unless it is a plugin's, since a node may be unable to import it."""
    if isinstance(source, Installed) and not registry().holds(plugin := source.load()):
        return pickled(plugin, whole_module=True)
    return source


def _installed_versions(setup: WorkerSetup) -> dict[str, str]:
    """The versions, on this machine, of arena and of the plugins that a setup uses."""
    found = {"arena-tournament": version("arena-tournament")}
    sources = {setup.game.source, *(entry.source for entry in setup.entries.values())}
    for plugin in registry().plugins:
        classes = [*map(registry().game, plugin.games), *map(registry().agent, plugin.agents)]
        for used in classes:
            package = plugin.entry_point.dist
            if package and Installed(used.__module__, used.__qualname__) in sources:
                found[package.name] = package.version
    if isinstance(setup.game.source, Installed):
        with suppress(ImportError):  # The plugin is then reported as missing.
            game = setup.game.source.load()
            found[game.__qualname__] = class_version(game)
            found |= releases(game.code_dependencies(setup.game.options))
    return found


def _paths(options: Mapping[str, Any]) -> list[Path]:
    return [value for value in options.values() if isinstance(value, Path)]


def _moved_source(source: Source, root: Path) -> Source:
    if isinstance(source, BotSource):
        own, given = _all_under(root, source.own_files), _all_under(root, source.given_paths)
        source = replace(source, own_files=own, given_paths=given)
    return replace(source, path=_under(root, source.path)) if isinstance(source, InFile) else source


def _all_under(root: Path, paths: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(_under(root, path) for path in paths)


def _under(root: Path, path: Path) -> Path:
    return root / path.relative_to(path.anchor)
