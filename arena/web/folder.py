"""Puts a site into a folder that may hold other things, and touches only what it wrote."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Final

from arena.errors import ArenaError, UsageError
from arena.scratch import scratch_folder
from arena.web.site_data import INDEX, PAGES

_MANIFEST: Final = f"{PAGES}/manifest.json"
_KEY: Final = "written by arena report"
_OWN_NAME: Final = re.compile(rf"({PAGES}/)?[\w-]+\.\w+")


class SiteFolder:
    """The site's folder. A file is ours only if the manifest lists its name and its hash."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.index = path / INDEX
        check_not_a_file(path)
        check_not_a_file(path / PAGES)
        self._written = self._read_manifest()
        self._check_free(INDEX)

    @property
    def has_results(self) -> bool:
        """Whether the last report showed a tournament."""
        return any(name.startswith(f"{PAGES}/tournament-") for name in self._written)

    def replace(self, files: Mapping[str, bytes]) -> None:
        """Writes these files, and removes those of the last report that are not among them."""
        for name in files:
            self._check_free(name)
        stale = [name for name in self._written.keys() - files.keys() if self._is_own(name)]
        hashes = {name: [_hash(data)] for name, data in files.items()}
        # While writing, the manifest lists old and new hashes, so an interrupted run can be redone.
        both = {
            name: [*self._written.get(name, ()), *hashes.get(name, ())]
            for name in (*stale, *hashes)
        }
        try:
            (self._path / PAGES).mkdir(parents=True, exist_ok=True)
            with scratch_folder(self._path) as scratch:
                for name, data in [_manifest(both), *files.items()]:
                    self._write(name, data, scratch)
                for name in stale:
                    (self._path / name).unlink()
                self._write(*_manifest(hashes), scratch)
        except OSError as error:
            raise ArenaError(f"cannot write in {self._path}: {error.strerror}") from None

    def _write(self, name: str, data: bytes, scratch: Path) -> None:
        (scratch / "file").write_bytes(data)
        (scratch / "file").replace(self._path / name)

    def _read_manifest(self) -> dict[str, list[str]]:
        try:
            listed = json.loads((self._path / _MANIFEST).read_bytes())[_KEY]
            return {name: list(own) for name, own in listed.items() if _OWN_NAME.fullmatch(name)}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._refusal(_MANIFEST) from None

    def _is_own(self, name: str) -> bool:
        path = self._path / name
        is_plain = path.is_file() and not path.is_symlink()
        return is_plain and _hash(path.read_bytes()) in self._written.get(name, ())

    def _check_free(self, name: str) -> None:
        path = self._path / name
        if (path.exists() or path.is_symlink()) and not self._is_own(name):
            raise self._refusal(name)

    def _refusal(self, name: str) -> UsageError:
        return UsageError(
            f"{self._path / name} was not written by arena or has been edited, "
            "so nothing was written: move it, or choose another folder with --out"
        )


def check_not_a_file(folder: Path) -> None:
    """Raises `UsageError` if something other than a folder has this path."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, not a folder: choose another with --out")


def _hash(data: bytes) -> str:
    """Hashes a file without its carriage returns, which a git checkout may add."""
    return hashlib.sha256(data.replace(b"\r", b"")).hexdigest()[:16]


def _manifest(hashes: Mapping[str, list[str]]) -> tuple[str, bytes]:
    return _MANIFEST, json.dumps({_KEY: hashes}, sort_keys=True).encode()
