"""Limits the files that a process can open, with Landlock.

The parent makes a ruleset for each bot, and the bot's process enforces it on itself. Rules follow
the file that a path finally leads to, so a link gives no access to its target.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Final

import py_landlock as landlock
from py_landlock import AccessFs, PathBeneathAttr, RulesetFd, Scope

_RESOLVE_UNIX: Final = 1 << 16
"""The right to connect to a named Unix socket. It is newer than the library."""
_RIGHTS_SINCE_VERSION: Final = {
    1: AccessFs.REFER - 1,
    2: AccessFs.REFER,
    3: AccessFs.TRUNCATE,
    5: AccessFs.IOCTL_DEV,
    9: _RESOLVE_UNIX,
}
_READ: Final = int(AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.READ_DIR)
_WRITE: Final = ~int(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.IOCTL_DEV)
_FOR_FILES: Final = int(
    AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
)


@cache
def version() -> int:
    """The version of Landlock that the kernel has."""
    return int(landlock.get_abi_version())


def limits_signals() -> bool:
    """Whether Landlock can keep signals inside a sandbox, as it does from Linux 6.12."""
    return version() >= 6


def limits_unix_sockets() -> bool:
    """Whether Landlock can keep a process from connecting to Unix sockets outside its sandbox."""
    return version() >= 9


class FileRules:
    """Makes the rulesets of bots that may all read the same paths, which it holds open."""

    def __init__(self, readable: Iterable[Path]) -> None:
        self._rules = [*_rules(readable, _READ), *_rules([Path(os.devnull)], _WRITE)]

    def ruleset(self, readable: Iterable[Path], writable: Iterable[Path]) -> int:
        """The descriptor of a new ruleset that allows these paths too. The caller closes it."""
        scopes = Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET if limits_signals() else 0
        ruleset = landlock.create_ruleset(landlock.RulesetAttr(_known_rights(), 0, scopes))
        for rule in self._rules:
            landlock.add_rule(ruleset, rule)
        _allow(ruleset, readable, _READ)
        _allow(ruleset, writable, _WRITE)
        return ruleset

    def close(self) -> None:
        while self._rules:
            os.close(self._rules.pop().parent_fd)


def enforce(ruleset: int) -> None:
    """Confines this process, and all that it starts, to a ruleset and to its own part of /proc."""
    _allow(RulesetFd(ruleset), [Path("/proc/self")], _READ)
    landlock.restrict_self(RulesetFd(ruleset), None)
    os.close(ruleset)


@cache
def _known_rights() -> int:
    return sum(rights for since, rights in _RIGHTS_SINCE_VERSION.items() if since <= version())


def _allow(ruleset: RulesetFd, paths: Iterable[Path], rights: int) -> None:
    for rule in _rules(paths, rights):
        landlock.add_rule(ruleset, rule)
        os.close(rule.parent_fd)


def _rules(paths: Iterable[Path], rights: int) -> Iterable[PathBeneathAttr]:
    """A rule for each of the paths that can be reached. Each rule holds an open descriptor."""
    for path in paths:
        try:
            descriptor = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue
        applicable = rights if stat.S_ISDIR(os.fstat(descriptor).st_mode) else rights & _FOR_FILES
        yield PathBeneathAttr(applicable & _known_rights(), descriptor)
