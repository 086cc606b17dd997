"""Decides which files are a bot's own, and so which it can read when it is confined.

That depends on where the files lie, on what they are, and on who else may use them. What a bot's
own source mentions can only narrow the choice, and a link never widens it.
"""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Final

from arena.entrants.files import files_of, files_under
from arena.entrants.submissions.main_file import candidates_in, defines_bot
from arena.entrants.submissions.names import MANIFEST, is_archive, is_source_as_text
from arena.errors import UsageError
from arena.runtime import sandbox
from arena.runtime.bots.source import BotSource, is_program

_MODULES: Final = (".py", ".h", ".hpp", ".cpp", ".java", ".js")
_WEIGHTS: Final = (
    *(".npy", ".npz", ".pt", ".pth", ".safetensors", ".onnx"),
    *(".pkl", ".pickle", ".joblib", ".h5", ".keras", ".ckpt"),
)

log = logging.getLogger("arena")


def require_sandbox(collection: Path, *, trust: bool) -> None:
    """Refuses a folder or an archive of bots if they cannot be confined and are not trusted."""
    is_one_file = collection.is_file() and not is_archive(collection.name)  # Such as a notebook.
    if not trust and not is_one_file and (reason := sandbox.why_unavailable()):
        raise UsageError(
            f"the bots in {collection} cannot be confined here, since {reason}. "
            "If you trust their authors with your files, add --trust"
        )


def source_for(
    path: Path,
    options: Mapping[str, Any],
    folder: Path,
    *,
    owns_folder: bool,
    trust: bool,
    is_submission: bool = False,
    game_files: Collection[Path] = (),
) -> BotSource:
    """The bot in a file, with no class chosen yet. Paths in `options` are relative to `folder`.

    A submission was found in a folder, and not named by the user, who so vouches for less.
    The data among `game_files` may hold the game's secrets, so it is never a loose bot's.
    """
    confined = not trust and not sandbox.why_unavailable()
    owns_folder = _owns_folder(path, is_persons=owns_folder, confined=confined)
    wanted = set(program_files(path) if is_program(path) else files_of(path))
    if owns_folder:
        wanted.update(files_under([path.parent]))
    given = given_paths(options.values(), folder)
    own = wanted
    if confined:
        secret = {file.resolve() for file in game_files if file.suffix != ".py"}
        public = [file for file in wanted if owns_folder or file.resolve() not in secret]
        own = _permitted(path, public, owns_folder=owns_folder, is_submission=is_submission)
    if withheld := [f for f in sorted(wanted - own) if not any(map(f.is_relative_to, given))]:
        _report_withheld(path, tuple(withheld))
    return BotSource(
        path,
        "",
        confined=confined,
        own_files=tuple(sorted(own)),
        given_paths=given,
        owns_folder=owns_folder,
    )


def program_files(path: Path) -> list[Path]:
    """A program's file, and the source files beside it that it names, directly or not."""
    modules = [file for file in path.parent.iterdir() if file.suffix.lower() in _MODULES[1:]]
    found, unread = {path}, [path]
    while unread:
        words = set(re.findall(r"[\w-]+", unread.pop().read_text("utf-8", errors="replace")))
        named = {file for file in modules if file.stem in words and file.is_file()} - found
        unread += (used := [file for file in named if not _is_bot(file)])
        found.update(used)
    return sorted(found)


def _owns_folder(path: Path, *, is_persons: bool, confined: bool) -> bool:
    folder, name = path.parent, path.name.lower()
    if name == MANIFEST:
        if confined and Path.home().is_relative_to(folder):
            raise UsageError(f"{path} would own your whole home folder: give it one of its own")
        return True
    if Path.cwd().is_relative_to(folder):
        return False
    if is_persons or name != "agent.py":
        return is_persons
    # One student's agent.py may lie in the folder that holds the whole class.
    return not confined or not (Path.home().is_relative_to(folder) or _rivals(path))


def _permitted(
    path: Path, wanted: Collection[Path], *, owns_folder: bool, is_submission: bool
) -> set[Path]:
    folder, real_folder = path.parent, path.parent.resolve()
    if owns_folder and not path.resolve().is_relative_to(real_folder):
        raise UsageError(f"{path} is a link that reaches outside its folder")
    others = [file for file in wanted if file != path and not _is_database(file)]
    if others and not owns_folder:
        rivals = _rivals(path)
        others = [
            file for file in others if _belongs_to_loose_bot(file, path, rivals, is_submission)
        ]
    places = {real_folder / file.relative_to(folder) for file in (path, *others)}
    return {path, *(file for file in others if file.resolve() in places)}


def _belongs_to_loose_bot(
    file: Path, bot: Path, rivals: Collection[Path], is_submission: bool
) -> bool:
    """Whether a file is for a bot that shares its folder, perhaps with the organiser's files."""
    top = bot.parent / file.relative_to(bot.parent).parts[0]
    if top in rivals or any(_is_named_after(top, rival, unless=bot) for rival in rivals):
        return False
    suffix = file.suffix.lower()
    if suffix in _MODULES:
        return True
    if _is_named_after(top, bot):
        # A student chooses the bot's name, which could be `marks.py`.
        return suffix in _WEIGHTS or not (is_submission or _is_organisers(file))
    if suffix not in _WEIGHTS or top.name.startswith("."):
        return False
    # Among submissions, weights that no bot names may be those of somebody who has left.
    return not any(is_submission or _may_use(rival, top) for rival in rivals)


def _may_use(bot: Path, entry: Path) -> bool:
    """Whether a loose bot names a file or folder beside it. Its code may be too broken to parse."""
    if not bot.is_file():
        return False
    files = program_files(bot) if is_program(bot) else files_of(bot)
    code = (file.read_bytes() for file in files if file == bot or file.suffix.lower() in _MODULES)
    name = os.fsencode(entry.name)
    return any(file.is_relative_to(entry) for file in files) or any(name in text for text in code)


def _is_organisers(file: Path) -> bool:
    """Whether a file is an archive, which may hold bots, or a tournament file, with its seed."""
    if file.suffix.lower() == ".toml":
        return bool(re.search(rb"(?im)^[^\w\n]*(games?|agents?|seed)\W*=", file.read_bytes()))
    return is_archive(file.name)


def _is_named_after(entry: Path, bot: Path, unless: Path | None = None) -> bool:
    """Whether `entry` is called like `amy.npy` or `amy_net.pt` for the bot `amy.py`."""
    if unless and entry.stem == unless.stem and not _is_named_after(unless, bot):
        return False
    return bool(re.match(rf"{re.escape(bot.stem)}($|[-_. ])", entry.name, re.IGNORECASE))


def _rivals(bot: Path) -> set[Path]:
    """The files and folders beside a bot that hold another one."""
    beside = (entry for entry in bot.parent.iterdir() if not entry.name.startswith((".", "__")))
    return {entry for entry in beside if entry != bot and _is_bot(entry)}


def _is_bot(entry: Path) -> bool:
    try:
        return _holds_bot(entry, entry.stat().st_mtime_ns)
    except OSError:
        return False


@lru_cache(maxsize=4096)
def _holds_bot(entry: Path, _modified: int) -> bool:
    if entry.is_file() and (entry.suffix.lower() == ".ipynb" or is_source_as_text(entry.name)):
        return bool(re.search(rb"def\s+act\b|\b(int|void)\s+main\b", entry.read_bytes()))
    if not entry.is_dir():
        return entry.is_file() and defines_bot(entry)
    if (entry / "pyvenv.cfg").exists():
        return False
    try:
        return bool(candidates_in(entry))
    except UsageError:  # It is too large to search.
        return True


def _is_database(file: Path) -> bool:
    main_file = file.with_name(re.sub(r"(?<=.)-(wal|shm|journal)$", "", file.name))
    with (main_file if main_file.is_file() else file).open("rb") as opened:
        return opened.read(16) == b"SQLite format 3\0"


def given_paths(values: Iterable[Any], folder: Path) -> tuple[Path, ...]:
    """The option values that name something on disk. Only the bot's code knows their types."""
    paths: list[Path] = []
    for value in values:
        if isinstance(value, list | tuple):
            paths += given_paths(value, folder)
        elif isinstance(value, str | os.PathLike) and os.fspath(value):
            paths.append(folder / os.path.expanduser(value))
    return tuple(path.resolve() for path in paths if os.path.exists(path))


@lru_cache(maxsize=4096)
def _report_withheld(bot: Path, files: tuple[Path, ...]) -> None:
    """Warns once, however often the bot is loaded."""
    names = ", ".join(str(file.relative_to(bot.parent)) for file in files[:5])
    log.warning(
        "%s cannot read %s%s, which may be somebody else's. "
        "Enter the bot as agent.py in a folder of its own with its files, or add --trust",
        bot,
        names,
        " and more" if len(files) > 5 else "",
    )
