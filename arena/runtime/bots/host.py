"""The process that imports a bot, to describe it or to play one match."""

from __future__ import annotations

import json
import os
import pickle
import resource
import site
import socket
import sys
import sysconfig
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, TypeAlias

import psutil

from arena import options
from arena.agent import Agent, Seat, Step, View
from arena.clock import Timer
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
from arena.errors import UsageError, describe
from arena.game import GameSpec
from arena.matches.answers import as_action, not_an_action
from arena.matches.match import listens
from arena.matches.seeds import seed_globals
from arena.runtime.bots import messages

SentView: TypeAlias = tuple[Any, Sequence[int], bytes | None]
"""An observation, the legal actions, and in a searchable game the pickled state."""
SentStep: TypeAlias = tuple[Any, Sequence[float], SentView, bool, bool]


@dataclass(frozen=True)
class DescribeRequest:
    """Asks what agents a file defines."""

    path: Path
    class_name: str
    options: Mapping[str, Any]
    folder: Path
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


def serve(channel: socket.socket) -> None:
    """Calls a task and sends back its result as JSON, or else plays until the match ends."""
    requests = channel.makefile("rb")
    try:
        megabytes, task = messages.read_request(requests)
        _limit_memory(megabytes)
        if callable(task):
            channel.sendall(messages.reply(messages.DONE, text=json.dumps(task())))
            return
        agent = _start(task)
        channel.sendall(messages.reply(messages.DONE, listens(agent)))
        while (message := messages.read_request(requests)) is not None:
            channel.sendall(_answer(agent, *message))
    except BaseException as error:
        traceback.print_exception(error)
        detail = describe(error)
        if isinstance(error, MemoryError):
            detail += f" (the limit is {megabytes} MB)"
        channel.sendall(messages.reply(messages.FAILED, isinstance(error, UsageError), detail))


def _limit_memory(megabytes: int) -> None:
    """Makes an allocation past the limit raise, where the system counts a process's data."""
    if used := getattr(psutil.Process().memory_info(), "data", 0):
        limit = used + megabytes * 2**20
        ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if ceiling == resource.RLIM_INFINITY or limit < ceiling:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def _describe(task: DescribeRequest) -> dict[str, Any]:
    folder = task.folder.resolve()
    os.chdir(task.path.parent)
    before = set(sys.modules)
    every, found = (classes_in(task.path, Agent, wanted) for wanted in ("", task.class_name))  # type: ignore[type-abstract]
    agents: list[dict[str, Any]] = []
    for class_name, agent in found.items():
        if "name" not in vars(agent) and len(every) == 1:
            agent.name = task.path.parent.name if task.path.stem == "agent" else task.path.stem
        try:
            typed = checked_options(agent, task.options, task.game, folder)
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
                "files": [str(file.resolve()) for file in agent_files(agent, typed, task.game)],
            }
        )
    installed = tuple(site.getsitepackages())
    libraries = [
        name
        for name in sys.modules.keys() - before
        if "." not in name and str(getattr(sys.modules[name], "__file__", "")).startswith(installed)
    ]
    return {"agents": agents, "libraries": sorted(libraries)}


def _start(task: StartRequest) -> Agent:
    os.chdir(task.source.path.parent)
    _unload_shadowed_modules(task.source.path.parent)
    seed_globals(task.global_seed)
    agent: type[Agent] = task.source.load()
    return agent(task.seat, **options.convert("", agent_parameters(agent), task.options))


def _unload_shadowed_modules(folder: Path) -> None:
    """Lets a bot import its own `utils`, even if the game's file has imported another."""
    libraries = (sysconfig.get_path("stdlib"), *site.getsitepackages())
    for name in {entry.partition(".")[0] for entry in os.listdir(folder)} & sys.modules.keys():
        file = getattr(sys.modules[name], "__file__", None)
        if file and not file.startswith(libraries) and not name.startswith("arena"):
            del sys.modules[name]


def _answer(
    agent: Agent, steps: Sequence[SentStep], then: SentView | str, deadline: float
) -> bytes:
    """Tells the agent the steps that it has missed, and then asks it to move, close or wait."""
    for actions, rewards, view, terminated, truncated in steps:
        agent.observe(Step(actions, rewards, _view(view, deadline), terminated, truncated))
    if isinstance(then, str):
        if then == "close":
            agent.close()
        return messages.reply(messages.DONE)
    answer = agent.act(_view(then, deadline))
    action = as_action(answer)
    if action is None:
        return messages.reply(messages.ILLEGAL, text=not_an_action(answer))
    return messages.reply(messages.DONE, max(-(2**63), min(action, 2**63 - 1)))


def _view(sent: SentView, deadline: float) -> View:
    observation, legal_actions, state = sent
    return View(
        observation,
        legal_actions,
        partial(pickle.loads, state) if state else None,
        Timer(deadline - monotonic()),
    )
