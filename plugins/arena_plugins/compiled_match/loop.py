"""The compiled match loop. It gives the same record as the ordinary one, or else gives up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from time import monotonic, thread_time
from typing import Any, Final

import numpy as np

import arena
from arena_plugins.compiled_match import CannotCompileError
from arena_plugins.compiled_match.calls import call_method, compiled_once, nanoseconds
from arena_plugins.compiled_match.layout import Layout, object_at
from arena_plugins.compiled_match.packing import Packed, Packer
from arena_plugins.compiled_match.workspace import STEPS_PER_RUN, Logs, PackedSeat, Workspace
from arena_plugins.jit import kernel

STEPS_PER_TIMED_STEP: Final = 61
"""Reading the clock takes longer than most calls, so only some are timed. This is a prime, so that
it keeps step with no short cycle in an agent's work."""

_LOOP_METHODS: Final = frozenset(["run"])


def play(game: arena.Game, match: arena.CompiledMatch) -> arena.State | None:
    """Plays a match and returns its last state.

    If an agent raises, moves illegally or may have been late, it leaves the agents as they were at
    the start and returns None. The ordinary loop then plays the match, and judges the fault.
    """
    generators = match.make_generators()
    state: Any = game.new_state(generators[0])
    if not hasattr(state, "restart") or type(state).notices_step is not arena.State.notices_step:
        raise CannotCompileError(f"this form of {game.spec.name} cannot be played compiled")
    # A tuple cannot change its length in compiled code, so this holds only whether it is empty.
    state.to_move = True
    workspace = Workspace.take(game, state)
    # The ordinary loop would start a new state, so that needs no undoing.
    packer = Packer(is_undoable=False)
    # What agents share is packed for each, so that no agent's layout depends on its rival.
    agent_packers = [Packer(is_undoable=True) for _ in match.agents]
    try:
        for seat, agent in enumerate(match.agents):
            workspace.seat(seat, agent, agent_packers[seat])
        loop = packer.pack(Loop(game, match, state, workspace, generators), _LOOP_METHODS)
        if not _run_to_end(loop, workspace.logs, match):
            for each in agent_packers:
                each.undo()
            return None
        packer.pack(state).copy_back(state)
    finally:
        workspace.close()
        for each in (packer, *agent_packers):
            each.close()
    state.to_move = ()
    return state  # type: ignore[no-any-return]


def _run_to_end(loop: Packed, logs: Logs, match: arena.CompiledMatch) -> bool:
    """Runs a loop and fills in the match's logs and times. Returns False if it gave up."""
    run = _compile_loop(loop.layout)
    players, rounds_left, all_steps, cpu_began = len(match.agents), match.rounds, 0, thread_time()
    while rounds_left:
        began = monotonic()
        try:
            steps, rounds = run(loop.address)
        except Exception:
            return False
        if monotonic() - began > match.move_time:
            return False
        rounds_left, all_steps = rounds_left - rounds, all_steps + steps
        match.log(
            logs.rewards[: steps * players],
            logs.round_ends[:rounds],
            logs.measured[:, : rounds * players],
        )
    *timed, timed_steps = logs.timed_nanoseconds.tolist()
    estimates = [1e-9 * each * all_steps / timed_steps for each in timed]
    # A timed call may have waited for a core, so the estimates are capped by the CPU time.
    share = min(1.0, (thread_time() - cpu_began) / (sum(estimates) or 1.0))
    match.seconds = [share * estimate for estimate in estimates]
    return True


@compiled_once
def _compile_loop(layout: Layout) -> Any:
    """The kernel that runs the `Loop` at an address."""
    loop_at = object_at(layout)

    def run(address: int) -> Any:
        return loop_at(address).run()

    compiled: Any = kernel(run)
    compiled.compile("(int64,)")
    return compiled


class Loop:
    """A match in progress. Its methods run only compiled."""

    def __init__(
        self,
        game: arena.Game,
        match: arena.CompiledMatch,
        state: Any,
        workspace: Workspace,
        generators: tuple[np.random.Generator, np.random.Generator],
    ) -> None:
        self.state, self.rounds_left = state, match.rounds
        self.seats: Any = workspace.packed_seats
        self.logs: Any = workspace.packed_logs
        self.start_rng, self.step_rng = generators
        self.measure = _measurer(tuple(game.measures))
        self.call_number = monotonic()  # Counting from the time makes it differ between matches.
        self.calls, self.actions, self.length = match.calls, match.actions, match.length

    def run(self) -> tuple[int, int]:
        """Plays on, and returns how many steps it played and how many rounds it finished."""
        state, seats, logs, players = self.state, self.seats, self.logs, len(self.seats)
        length = self.length[0]
        steps = rounds = until_timed = 0
        self.show_state()
        while steps < STEPS_PER_RUN and self.rounds_left:
            is_timed = until_timed == 0
            until_timed = STEPS_PER_TIMED_STEP - 1 if is_timed else until_timed - 1
            if is_timed:
                logs.timed_nanoseconds[players] += 1
            for seat in seats:
                action = self.call(seat, seat.act, seat.view, is_timed)
                if not seat.first_action <= action <= seat.last_action:
                    raise ValueError("an illegal action")
                logs.chosen[seat.index] = self.actions[length + seat.index] = action
            rewards = state.step(logs.chosen, self.step_rng)
            if len(rewards) != players:
                raise ValueError("the wrong number of rewards")
            self.length[0] = length = length + players
            for seat in seats:
                logs.rewards[steps * players + seat.index] = rewards[seat.index]
                seat.view.observation = state.observe(seat.index)
                if seat.observe:
                    self.describe_step(seat, rewards)
                    self.call(seat, seat.observe, seat.step, is_timed)
            steps += 1
            if not state.to_move:
                self.end_round(rounds)
                rounds += 1
        return steps, rounds

    def call(self, seat: PackedSeat, method: int, argument: Any, is_timed: bool) -> int:
        """Calls an agent. Meanwhile `calls` shows a supervisor whom to blame for a hang."""
        self.calls[seat.index] = self.call_number = self.call_number + 1
        began = nanoseconds() if is_timed else 0
        answer = call_method(method, seat.agent, argument)
        if is_timed:
            self.logs.timed_nanoseconds[seat.index] += nanoseconds() - began
        self.calls[seat.index] = 0.0
        return answer

    def describe_step(self, seat: PackedSeat, rewards: Sequence[float]) -> None:
        state, step = self.state, seat.step
        heard = state.heard(seat.index, self.logs.chosen)
        for other in range(len(self.seats)):
            step.actions[other], step.rewards[other] = heard[other], rewards[other]
        step.truncated = not state.to_move and state.truncated
        step.terminated = not (state.to_move or state.truncated)
        step.view = seat.view_at_end if step.terminated else seat.view
        seat.view_at_end.observation = seat.view.observation

    def end_round(self, place: int) -> None:
        """Logs a finished round at a place in this run's logs, and starts the next."""
        self.logs.round_ends[place] = self.length[0]
        for number in range(len(self.logs.measured)):
            for seat in self.seats:
                value = self.measure(self.state, number, seat.index)
                self.logs.measured[number, place * len(self.seats) + seat.index] = value
        self.rounds_left -= 1
        if self.rounds_left:
            self.state.restart(self.start_rng)
            self.show_state()

    def show_state(self) -> None:
        for seat in self.seats:
            seat.view.observation = self.state.observe(seat.index)


@cache
def _measurer(names: tuple[str, ...]) -> Callable[[arena.State, int, int], float]:
    """Makes a function that takes a game's measure by its number."""

    def measure(state: arena.State, number: int, seat: int) -> float:
        return state.measure(names[number], seat)

    return measure if names else lambda state, number, seat: 0.0
