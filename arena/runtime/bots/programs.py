"""Builds bots in other languages, once for each version, and says how to run them."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import tempfile
import tomllib
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Final

from arena.clock import Timer
from arena.entrants.digests import file_digest
from arena.errors import ArenaError, DiskFullError, did_you_mean, is_disk_full
from arena.runtime.bots.bot_process import BotError, BotProcess
from arena.runtime.bots.launcher import Launcher
from arena.runtime.bots.ownership import program_files
from arena.runtime.bots.source import BotSource
from arena.runtime.process_tree import MARKER
from arena.runtime.sandbox.system_paths import cache_home
from arena.scratch import scratch_folder

_BUILD_MEGABYTES: Final = 2048
"""A compiler may use this much memory even if the bots have less."""
_MAX_MANIFEST_BYTES: Final = 10_000
_CHECKSUM: Final = ".arena-checksum"
_JVM_FLAGS: Final = (
    *("-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:ActiveProcessorCount=1", "-Xms8m"),
    *("-Djava.io.tmpdir=.", "-Duser.home=.", "-XX:+DisplayVMOutputToStderr"),
    *("-Xlog:disable", "-Xlog:all=warning:stderr"),  # Warnings would go to standard output.
)
_JAVA_STRUCTURE: Final = re.compile(
    r"[{}]|(public\s+(?:final\s+|abstract\s+)?)?\b(?:class|enum|record|interface)\s+(\w+)"
    r"|\bvoid\s+main\s*\("
)
_LOCATED_ERRORS: Final = tuple(
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^(?P<file>.+?):(?P<line>\d+):(?:\d+:)? (?:fatal )?(?P<text>error: .*)",  # GCC and javac.
        r"^(?:file://)?(?P<file>.+):(?P<line>\d+)\n(?:.*\n){1,4}?(?P<text>\w*Error\b.*)",  # Node.
        r'^Exception in thread ".*?" (?P<text>.*)\n(?:\tat java.*\n)*'
        r"\tat .*\((?P<file>.+):(?P<line>\d+)\)",  # Java.
        r"^(?P<text>.*) at (?P<file>\S+) line (?P<line>\d+)",  # Perl.
    )
)


class BuildError(ArenaError):
    """A program cannot be built, or its bot.toml is wrong."""


@dataclass(frozen=True)
class Program:
    """A bot's files, by their names in its scratch folder, and the commands that use them there."""

    files: Mapping[str, Path]
    run: tuple[str, ...]
    build: str = ""
    """A shell command, or an empty string if there is nothing to build."""


def built(source: BotSource, launcher: Launcher, megabytes: int, seconds: float) -> Program:
    """The program, with what its build makes among its files. Builds are kept between runs."""
    program = _program(source, megabytes)
    if not program.build:
        return program
    # A confined bot never plays what an unconfined build made, which might hold anything.
    key = ascii((program.build, source.confined, os.uname().machine, _digest(program.files)))
    kept = _builds_folder() / sha256(key.encode()).hexdigest()
    if kept.is_dir() and not _is_whole(kept):  # It would crash, and the bot would be blamed.
        shutil.rmtree(kept, ignore_errors=True)
    if not kept.is_dir():
        with closing(
            launcher.launch(source, files=program.files, megabytes=_BUILD_MEGABYTES)
        ) as process:
            _build(program, process, seconds)
            _keep(process.folder, kept)
    return replace(program, files={**program.files, **_made_files(kept)})


def located_error(program: Program, process: BotProcess) -> str:
    """The first error that a program or its compiler printed, as `FILE, line N: error`."""
    source = process.source
    for pattern in _LOCATED_ERRORS:
        for found in pattern.finditer(process.output):
            name = os.path.normpath(found["file"]).removeprefix(f"{source.path.parent}/")
            if name in program.files:
                file = source.files_by_name.get(name, source.path)  # The main file may be renamed.
                return f"{file}, line {found['line']}: {found['text']}"
    return ""


def _build(program: Program, process: BotProcess, seconds: float) -> None:
    script = 'sh -c "$1" </dev/null >&2; echo $?'
    launch = process.program_launch(
        ["/bin/sh", "-c", script, "build", program.build], is_build=True
    )
    path = process.source.path
    try:
        status = process.ask_line(launch, Timer(seconds).is_late).strip()
        process.end()
        process.check_quota()
    except BotError as error:
        cause = f"it took more than {seconds:g} s" if error.reason == "timeout" else error
        raise BuildError(f"{path}: its build failed: {cause}") from None
    if status != b"0":
        printed = " ".join(process.output.strip().splitlines()[-3:]) or "it printed nothing"
        raise BuildError(located_error(program, process) or f"{path}: its build failed: {printed}")


def _keep(scratch: Path, kept: Path) -> None:
    """Copies a build's plain files. Links are left out, since we could follow them anywhere."""
    try:
        with scratch_folder(kept.parent) as copy:
            for folder, _, names in os.walk(scratch):
                for file in (Path(folder, name) for name in names):
                    if not file.is_symlink() and file.is_file():
                        target = copy / file.relative_to(scratch)
                        target.parent.mkdir(parents=True, exist_ok=True)
                        shutil.copyfile(file, target)
                        target.chmod(0o700)
            (copy / _CHECKSUM).write_text(_digest(_made_files(copy)))
            try:
                copy.rename(kept)
            except OSError:
                if not kept.is_dir():  # Otherwise another worker has just kept the same build.
                    raise
    except OSError as error:
        kind = DiskFullError if is_disk_full(error) else BuildError
        raise kind(f"cannot keep a build in {kept.parent}: {error.strerror}") from None


def _made_files(kept: Path) -> dict[str, Path]:
    files = (file for file in kept.rglob("*") if file.is_file() and file != kept / _CHECKSUM)
    return {str(file.relative_to(kept)): file for file in files}


def _digest(files: Mapping[str, Path]) -> str:
    contents = [(name, file_digest(file)) for name, file in sorted(files.items())]
    return sha256(ascii(contents).encode()).hexdigest()


def _is_whole(kept: Path) -> bool:
    checksum = kept / _CHECKSUM
    return checksum.is_file() and checksum.read_bytes() == _digest(_made_files(kept)).encode()


def _builds_folder() -> Path:
    folder = cache_home() / "arena" / "builds"
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else Path(_folder_for_this_run().name)


@cache
def _folder_for_this_run() -> tempfile.TemporaryDirectory[str]:
    """Stands in for the cache when there is no home folder to write to."""
    if parent := os.environ.get(MARKER):  # A worker is killed, and its parent deletes this folder.
        os.makedirs(parent, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix="arena-builds-", dir=parent)


def _program(source: BotSource, megabytes: int) -> Program:
    path, files = source.path, source.files_by_name
    suffix = path.suffix.lower()
    if suffix == ".toml":
        return _from_manifest(path, files)
    text = path.read_text("utf-8-sig", errors="replace")
    used = [f for f in program_files(path) if f != path and f in source.own_files]
    others = [file.name for file in used if file.suffix.lower() == suffix]
    if suffix == ".cpp":
        compiler = _tool(path, "g++", "clang++")
        units = [f"./{name}" for name in (path.name, *(o for o in others if f'"{o}"' not in text))]
        flags = ["-std=c++20", "-O2", "-pthread", "-w", "-Wfatal-errors", "-o", ".bot", "-x", "c++"]
        return Program(files, ("./.bot",), shlex.join([compiler, *flags, *units]))
    if suffix == ".java":
        file_name, main_class = _java_names(text)
        files[file_name] = files.pop(path.name)
        javac = [_tool(path, "javac"), *(f"-J{flag}" for flag in (*_JVM_FLAGS, "-Xmx1g"))]
        javac += ["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-nowarn", "-Xmaxerrs", "1"]
        # javac rejects the byte-order mark that some editors write.
        marked = [n for n in (file_name, *others) if files[n].read_bytes().startswith(BOM_UTF8)]
        unmark = [f"tail -c +4 ./{n} >.text && mv .text ./{n}" for n in map(shlex.quote, marked)]
        build = shlex.join([*javac, "-d", ".", file_name, *(f"./{name}" for name in others)])
        run = (_tool(path, "java"), *_JVM_FLAGS, f"-Xmx{megabytes}m", "-cp", ".", main_class)
        return Program(files, run, " && ".join([*unmark, build]))
    node, name = _tool(path, "node"), path.name
    if re.search(r"^(import\s*[\w{*'\"]|export\s)", text, re.MULTILINE):
        files[name := f"{path.stem}.mjs"] = files.pop(path.name)  # Node then accepts `import`.
    command = (node, f"--max-old-space-size={megabytes}", f"./{name}")
    return Program(files, command, shlex.join([node, "--check", f"./{name}"]))


def _java_names(text: str) -> tuple[str, str]:
    """The name that Java requires a source file to have, and the name of its main class."""
    code = re.sub(r'"(?:\\.|[^"\\\n])*+"?|\'(?:\\.|[^\'\\])\'|//.*|/\*[\s\S]*?(?:\*/|\Z)', "", text)
    public = main = present = ""
    depth = 0
    for token in _JAVA_STRUCTURE.finditer(code):
        if token[0] in "{}":
            depth += 1 if token[0] == "{" else -1
        elif token[2] and not depth:
            present = token[2]
            public = present if token[1] else public
        elif not token[2] and depth == 1 and (not main or present == public):
            main = present
    main = main or public or "Main"
    package = re.search(r"^[ \t]*package\s+([\w.]+)\s*;", code, re.MULTILINE)
    return f"{public or main}.java", f"{package[1]}.{main}" if package else main


def _from_manifest(path: Path, files: Mapping[str, Path]) -> Program:
    if path.stat().st_size > _MAX_MANIFEST_BYTES:
        raise BuildError(f"{path} is larger than the limit of {_MAX_MANIFEST_BYTES:,} bytes")
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise BuildError(f"{path}: {error}") from None
    commands = {key.lower(): value for key, value in table.items()}
    for key, value in commands.items():
        if key not in ("run", "build"):
            raise BuildError(
                f"{path}: there is no key {key!r:.60}. {did_you_mean(key, ['run', 'build'])}"
            )
        if not isinstance(value, str) or "\0" in value:
            raise BuildError(f'{path}: {key} must be a command in quotes, such as "perl bot.pl"')
    if not commands.get("run", "").strip():
        raise BuildError(f'{path}: it needs a line such as run = "perl bot.pl"')
    return Program(files, ("/bin/sh", "-c", commands["run"]), commands.get("build", ""))


def _tool(bot: Path, *names: str) -> str:
    """The first of these programs that is installed."""
    for name in names:
        if shutil.which(name):
            return name
    raise BuildError(f"{bot}: it needs {' or '.join(names)}, which is not installed")
