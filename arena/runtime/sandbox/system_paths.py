"""What every confined bot may read: the interpreter, libraries and system programs."""

from __future__ import annotations

import json
import os
import re
import shutil
import site
import sys
import sysconfig
from collections.abc import Collection, Iterable
from functools import cache
from importlib.metadata import PathDistribution
from importlib.util import find_spec
from pathlib import Path
from typing import Final

_SYSTEM: Final = (
    "bin",
    "lib*",
    *(f"usr/{part}" for part in ("bin", "include", "lib*", "share")),
    *(f"usr/local/{part}" for part in ("bin", "include", "lib*", "share")),
    "nix/store",
    # The rest of /etc can hold passwords, and the rest of /proc shows other command lines.
    *(f"etc/{part}" for part in ("ld.so.cache", "localtime", "java*", "perl", "ssl/openssl.cnf")),
    *(f"proc/{part}" for part in ("cpuinfo", "meminfo", "stat")),
    "sys/devices/system/cpu",
    "dev/random",
    "dev/urandom",
    "dev/zero",
)
_TOOLS: Final = ("g++", "clang++", "java", "javac", "node")
"""The programs that are found on the organiser's PATH even outside the system's folders."""
_INSTALLATION: Final = ("bin", "conf", "include", "lib", "lib64", "libexec", "pyvenv.cfg")
"""What is readable of an installation. Its other contents may be a user's own work."""


def readable_paths() -> set[Path]:
    """The files and folders that every bot may read."""
    candidates = [
        *(path for pattern in _SYSTEM for path in Path("/").glob(pattern)),
        *map(Path, (sysconfig.get_path("stdlib"), *library_folders())),
        *map(Path, filter(os.path.isabs, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))),
        *development_packages().values(),
        cache_home() / "numba",  # The compiled code of plugins that are installed read-only.
    ]
    programs = [Path(sys.executable), *_tools()]
    candidates += programs
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    prefixes |= {program.resolve().parent.parent for program in programs}
    candidates += [prefix / part for prefix in prefixes - {Path.home()} for part in _INSTALLATION]
    found = {path.resolve() for path in candidates if os.path.exists(path)}
    return {path for path in found if found.isdisjoint(path.parents)}


def without(paths: Iterable[Path], private: Collection[Path]) -> list[Path]:
    """Paths that cover all that `paths` do, except for the private folders that lie inside them."""
    kept = []
    for path in paths:
        if any(path in folder.parents for folder in private):
            kept += without((entry for entry in path.iterdir() if not entry.is_symlink()), private)
        elif path not in private:
            kept.append(path)
    return kept


def program_search_path() -> str:
    """The PATH of a confined bot."""
    folders = [Path(sys.executable).parent, *(tool.parent for tool in _tools())]
    return os.pathsep.join(
        dict.fromkeys([*map(str, folders), "/usr/local/bin", "/usr/bin", "/bin"])
    )


def cache_home() -> Path:
    """The folder for the user's caches."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


@cache
def library_folders() -> tuple[str, ...]:
    """The folders on Python's path that hold installed packages."""
    added = [path for path in sys.path if os.path.isabs(path) and _holds_packages(Path(path))]
    return tuple(dict.fromkeys([*site.getsitepackages(), *added]))


@cache
def development_packages() -> dict[str, Path]:
    """By name, the packages that are installed from a checkout (`pip install -e`), and arena.

    Only the packages are readable. The checkout around them may hold a contest and its database.
    """
    names = {"arena"}
    for folder in library_folders():
        for record in Path(folder).glob("*.dist-info/direct_url.json"):
            if json.loads(record.read_bytes()).get("dir_info", {}).get("editable"):
                package = PathDistribution(record.parent)
                names.add(re.sub(r"[-.]", "_", package.name).lower())
                names.update((package.read_text("top_level.txt") or "").split())
                names.update(point.module.partition(".")[0] for point in package.entry_points)
    found = {}
    for name in sorted(filter(str.isidentifier, names)):
        if (spec := find_spec(name)) and spec.origin and spec.has_location:
            found[name] = Path(spec.origin).parent if spec.parent else Path(spec.origin)
    return found


def _holds_packages(folder: Path) -> bool:
    return any(folder.glob("*.dist-info"))


def _tools() -> list[Path]:
    return [Path(path) for path in map(shutil.which, _TOOLS) if path and os.path.isabs(path)]
