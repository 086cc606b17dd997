"""Runs in a bot's process: confines it, and then loads the bot to describe it or to play it."""

from __future__ import annotations

import ctypes
import errno
import json
import os
import pickle
import resource
import signal
import site
import sys
import sysconfig
import tempfile
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic
from typing import IO, Any, Final, NoReturn, TypeAlias

from arena import options
from arena.agent import Agent, Seat, Step, View, closes, listens
from arena.clock import Clock, Timer
from arena.entrants.agents import (
    RefusalError,
    agent_files,
    agent_parameters,
    all_options,
    checked_options,
)
from arena.entrants.registry import name_of
from arena.entrants.sources import InFile, classes_in
from arena.entrants.stored_options import options_json
from arena.errors import UsageError, describe, is_disk_full
from arena.game import GameSpec
from arena.matches.answers import as_action, not_an_action
from arena.matches.generators import seed_globals
from arena.runtime.bots import messages
from arena.runtime.bots.messages import DONE, REPLY, Launch
from arena.runtime.channel import read_object
from arena.runtime.sandbox.scratch import QUOTA_BYTES

_SLOW_OBSERVE: Final = 0.001
"""Quicker calls of `observe` share a time limit with the next call, which saves a message."""

SentView: TypeAlias = tuple[Any, Sequence[int] | int, bytes | None]
"""An observation, the legal actions or the n of `range(n)`, and any pickled state."""
SentStep: TypeAlias = tuple[Any, Sequence[float], SentView, bool, bool]
"""The fields of a `Step`."""

_LIBRARIES: Final = (sysconfig.get_path("stdlib"), *site.getsitepackages())
_SPARE_ADDRESS_SPACE: Final = 2**30
"""What another language's runtime may map on top of its memory limit, for stacks and the like."""
_SPARE_TASKS: Final = 4096
_MAX_OPEN_FILES: Final = 1024
_PR_SET_CHILD_SUBREAPER: Final = 36


@dataclass(frozen=True)
class DescribeRequest:
    """Asks what agents a file defines."""

    path: Path
    class_name: str
    default_name: str
    """The name for an agent that has none and is alone in its file."""
    options: Mapping[str, Any]
    folder: Path
    """The folder that relative paths in the options start from."""
    game: GameSpec

    def __call__(self) -> dict[str, Any]:
        return _describe(self)


@dataclass(frozen=True)
class StartRequest:
    """Asks for an agent to be made."""

    source: InFile
    options: Mapping[str, Any]
    seat: Seat
    global_seed: int


def serve(requests: int, answers: int, output: int, ruleset: int | None = None) -> None:
    """Does what the first message asks. With a Landlock `ruleset`, the process is confined."""
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    for descriptor in (requests, answers):
        os.set_inheritable(descriptor, False)
    # Unbuffered, since a program must find the lines that follow.
    launch: Launch = read_object(open(requests, "rb", buffering=0, closefd=False))  # noqa: SIM115
    send = partial(_write_all, answers)
    try:
        _set_up(launch, ruleset, send)
        if launch.command:
            _become(launch.command, requests, answers)
        if callable(launch.task):
            send(messages.reply(DONE, text=json.dumps(launch.task())))
        else:
            _play(launch.task, open(requests, "rb"), answers)  # noqa: SIM115
    except BaseException as error:
        traceback.print_exception(error)
        if launch.command:
            os._exit(127)
        send(_failure(error, launch.megabytes))


def _set_up(launch: Launch, ruleset: int | None, send: Callable[[bytes], None]) -> None:
    os.chdir(launch.folder)
    os.environ.update(launch.environment)
    if sys.platform == "linux":
        # An allocation past the limit fails at once. The parent checks all processes together.
        mapped = _SPARE_ADDRESS_SPACE if launch.command else _data_bytes()
        _limit(resource.RLIMIT_DATA, mapped + launch.megabytes * 2**20)
    if ruleset is None:
        if sys.platform == "linux":  # It adopts the orphans among its descendants.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        return
    from arena.runtime.sandbox import filesystem, python_support, syscalls

    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = launch.folder
    _limit(resource.RLIMIT_FSIZE, QUOTA_BYTES)
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_NOFILE, _MAX_OPEN_FILES)
    # This counts all the user's threads, so it only slows a fork bomb until the parent ends it.
    _limit(resource.RLIMIT_NPROC, _threads_on_machine() + _SPARE_TASKS)
    python_support.send_signals_through(
        lambda pid, number: send(messages.reply(messages.SIGNAL, 256 * pid + number))
    )
    filesystem.enforce(ruleset)
    syscalls.restrict_bot(is_build=launch.is_build)


def _data_bytes() -> int:
    return int(_read("/proc/self/statm").split()[5]) * resource.getpagesize()


def _threads_on_machine() -> int:
    return int(_read("/proc/loadavg").split()[3].split(b"/")[1])


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read(256)


def _limit(kind: int, limit: int) -> None:
    with suppress(ValueError):  # There is a lower limit already.
        ceiling = resource.getrlimit(kind)[1]
        limit = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
        resource.setrlimit(kind, (limit, limit))


def _become(command: Sequence[str], requests: int, answers: int) -> NoReturn:
    os.dup2(requests, 0)
    os.dup2(answers, 1)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and that is inherited.
        signal.signal(number, signal.SIG_DFL)
    os.execvp(command[0], list(command))


def _failure(error: BaseException, megabytes: int) -> bytes:
    detail, cause = describe(error), 0
    if isinstance(error, MemoryError):
        detail += f" (the limit is {megabytes} MB)"
    elif isinstance(error, UsageError):
        cause = messages.BAD_USAGE
    elif isinstance(error, OSError) and error.errno == errno.EFBIG:
        detail += f" (its quota is {QUOTA_BYTES >> 20} MB)"
    elif is_disk_full(error):
        cause = messages.NO_SPACE
    return messages.reply(messages.FAILED, cause, detail)


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def _describe(task: DescribeRequest) -> dict[str, Any]:
    before = set(sys.modules)
    _unload_shadowed_modules(task.path.parent)
    every, found = (classes_in(task.path, Agent, wanted) for wanted in ("", task.class_name))  # type: ignore[type-abstract]
    agents: list[dict[str, Any]] = []
    for class_name, agent in found.items():
        if "name" not in vars(agent) and len(every) == 1:
            agent.name = task.default_name
        try:
            typed = checked_options(agent, task.options, task.game, task.folder)
        except RefusalError as refusal:
            agents.append({"class": class_name, "refusal": str(refusal)})
            continue
        agents.append(
            {
                "class": class_name,
                "name": name_of(agent),
                "version": str(vars(agent).get("version", "")),
                "options": options_json(typed),
                "all_options": options_json(all_options(agent, typed)),
                "files": [os.path.abspath(file) for file in agent_files(agent, typed, task.game)],
            }
        )
    return {"agents": agents, "modules": sorted(sys.modules.keys() - before)}


def _play(request: StartRequest, requests: IO[bytes], answers: int) -> None:
    """Makes the agent, and then tells it the steps that it has missed and asks it for moves."""
    _unload_shadowed_modules(request.source.path.parent)
    seed_globals(request.global_seed)
    plugin: type[Agent] = request.source.load()
    # Reading a constructor's signature is slow, and most bots are given no options.
    if given := request.options:
        given = options.convert("", agent_parameters(plugin, given), given)
    agent = plugin(request.seat, **given)
    methods = messages.HAS_OBSERVE if listens(agent) else 0
    if closes(agent):
        methods |= messages.HAS_CLOSE
    os.write(answers, messages.reply(DONE, methods))
    while True:
        steps, then, seconds, clock = read_object(requests)
        timer = Timer(seconds, clock and Clock(*clock))
        for actions, rewards, view, terminated, truncated in steps:
            agent.observe(Step(actions, rewards, _view(view, timer), terminated, truncated))
            if (spent := monotonic() - timer.started) > _SLOW_OBSERVE:
                os.write(answers, REPLY.pack(messages.HEARD, 0, 0))
                timer = _after_observe(timer, spent)
        answer: Any = 0
        if then == "close":
            agent.close()
        elif then != "wait":
            answer = agent.act(_view(then, timer))
        if (action := answer if type(answer) is int else as_action(answer)) is None:
            os.write(answers, messages.reply(messages.ILLEGAL, text=not_an_action(answer)))
        else:
            os.write(answers, REPLY.pack(DONE, max(-(2**63), min(action, 2**63 - 1)), 0))


def _after_observe(timer: Timer, spent: float) -> Timer:
    """The next call's timer. It has a whole move time, but the game clock has run on."""
    if (clock := timer.clock) is None:
        return Timer(timer.allowed)
    main_time = max(clock.main_time - spent, 0.0)
    return Timer(min(timer.allowed, clock.total - spent), clock._replace(main_time=main_time))


def _unload_shadowed_modules(folder: Path) -> None:
    """Lets a bot import its own `utils`, even if the game has imported another."""
    for name in {entry.partition(".")[0] for entry in os.listdir(folder)} & sys.modules.keys():
        file = getattr(sys.modules[name], "__file__", None)
        if file and not file.startswith(_LIBRARIES) and not name.startswith("arena"):
            del sys.modules[name]


def _view(sent: SentView, timer: Timer) -> View:
    observation, legal, state = sent
    legal_actions = range(legal) if isinstance(legal, int) else legal
    return View(observation, legal_actions, partial(pickle.loads, state) if state else None, timer)
