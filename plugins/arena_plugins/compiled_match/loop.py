"""The compiled match loop. It gives the same record as the ordinary one, or else gives up."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cache
from time import monotonic, thread_time
from typing import Any, Final

import numpy as np

import arena
from arena_plugins.compiled_match import CannotCompileError
from arena_plugins.compiled_match.calls import call_method, method_address, nanoseconds
from arena_plugins.compiled_match.layout import Layout, object_at
from arena_plugins.compiled_match.packing import Packer
from arena_plugins.jit import kernel

STEPS_PER_RUN: Final = 4096
"""After this many steps the loop returns to Python, which stores its logs and looks at the time."""
STEPS_PER_TIMED_STEP: Final = 61
"""Reading the clock takes longer than most calls, so only some are timed. This is a prime, so that
it keeps step with no short cycle in an agent's work."""


def play(game: arena.Game, match: arena.CompiledMatch) -> arena.State | None:
    """Plays a match and returns its last state.

    If an agent raises, moves illegally or may have been late, it leaves the agents as they were at
    the start and returns None. The ordinary loop then plays the match, and judges the fault.
    """
    generators = match.make_generators()
    state: Any = game.new_state(generators[0])
    if not hasattr(state, "restart"):
        raise CannotCompileError(f"this form of {game.spec.name} cannot be played compiled")
    # A tuple cannot change its length in compiled code, so this holds only whether it is empty.
    state.to_move = True
    with ExitStack() as stack:
        # The ordinary loop would start a new state and new logs, so those need no undoing.
        packer = stack.enter_context(closing(Packer(is_undoable=False)))
        # What agents share is packed for each, so that no agent's layout depends on its rival.
        own = [stack.enter_context(closing(Packer(is_undoable=True))) for _ in match.agents]
        seats = tuple(
            PackedSeat(index, agent, state, own[index], packer)
            for index, agent in enumerate(match.agents)
        )
        loop = Loop(game, match, state, seats, generators)
        packed = packer.pack(loop, frozenset(["run"]))
        if isinstance(run := _compile_loop(packed.layout), arena.ArenaError):
            raise run.with_traceback(None)

        cpu_began, rounds_left, length = thread_time(), match.rounds, 0
        while rounds_left:
            began = monotonic()
            try:
                steps, rounds = run(packed.address)
            except Exception:
                steps = 0
            if not steps or monotonic() - began > match.move_time:
                for each in own:
                    each.undo()
                return None
            rounds_left, length = rounds_left - rounds, length + steps * len(seats)
            match.log(
                loop.rewards[: steps * len(seats)],
                loop.round_ends[:rounds],
                loop.measured[:, : rounds * len(seats)],
            )

        # A timed call may have waited for a core, so the estimates are capped by the CPU time.
        timed = loop.timed_nanoseconds
        estimates = timed[:-1] * (1e-9 * length / len(seats) / timed[-1])
        share = min(1.0, (thread_time() - cpu_began) / (estimates.sum() or 1.0))
        match.seconds = (estimates * share).tolist()
        packer.pack(state, frozenset()).copy_back(state)
    state.to_move = ()
    return state  # type: ignore[no-any-return]


@cache
def _compile_loop(layout: Layout) -> Any:
    """The kernel that runs a loop, or else the error, so that it is tried only once."""
    loop_at = object_at(layout)

    def run(address: int) -> Any:
        return loop_at(address).run()

    compiled: Any = kernel(run)
    try:
        compiled.compile("(int64,)")
    except arena.ArenaError as error:
        return error
    return compiled


class _Message:
    """The base of what agents are given. All its attributes are packed, whoever reads them."""

    def compiled_attributes(self) -> Mapping[str, Any]:
        return vars(self)


class PackedView(_Message):
    """What compiled code has of an `arena.View`."""

    def __init__(self, observation: Any, legal_actions: range) -> None:
        self.observation, self.legal_actions = observation, legal_actions


class PackedStep(_Message):
    """What compiled code has of an `arena.Step`."""

    def __init__(self, players: int, view: PackedView) -> None:
        self.actions, self.rewards, self.view = [0] * players, [0.0] * players, view
        self.terminated = self.truncated = False


class PackedSeat:
    """One agent's place in the loop. `agent`, `act` and `observe` are addresses."""

    def __init__(
        self, index: int, agent: arena.Agent, state: arena.State, own: Packer, shared: Packer
    ) -> None:
        actions = state.legal_actions(index)
        legal = range(actions[0], actions[-1] + 1)
        if actions != legal and list(actions) != list(legal):
            raise CannotCompileError("the compiled loop needs legal actions that form a range")
        self.index, self.first_action, self.last_action = index, legal[0], legal[-1]
        self.view = PackedView(state.observe(index), legal)
        self.view_at_end = PackedView(self.view.observation, range(0))
        self.step = PackedStep(agent.seat.game.players, self.view)

        packed = own.pack(agent, frozenset(["act", "observe"]))
        view, step = (shared.pack(each, frozenset()).layout for each in (self.view, self.step))
        self.agent, self.act = packed.address, method_address(packed.layout, "act", view)
        self.observe = 0
        if type(agent).observe is not arena.Agent.observe:
            self.observe = method_address(packed.layout, "observe", step)


class Loop:
    """A match in progress. Its methods run only compiled."""

    def __init__(
        self,
        game: arena.Game,
        match: arena.CompiledMatch,
        state: Any,
        seats: Sequence[PackedSeat],
        generators: tuple[np.random.Generator, np.random.Generator],
    ) -> None:
        self.state, self.seats, self.rounds_left = state, seats, match.rounds
        self.start_rng, self.step_rng = generators
        self.measure = _measurer(tuple(game.measures))
        self.chosen = [0] * len(seats)
        self.call_number = monotonic()
        self.calls, self.actions, self.length = match.calls, match.actions, match.length
        # The logs of one run: [step * seat], [round], and [measure, round * seat].
        self.rewards = np.empty(STEPS_PER_RUN * len(seats))
        most_rounds = min(STEPS_PER_RUN, match.rounds)
        self.round_ends = np.empty(most_rounds, np.int64)
        self.measured = np.empty((len(game.measures), most_rounds * len(seats)))
        self.timed_nanoseconds = np.zeros(len(seats) + 1)
        """Each seat's time in the timed steps, and then the number of those steps."""

    def run(self) -> tuple[int, int]:
        """Plays on, and returns how many steps it played and how many rounds it finished."""
        state, seats, players = self.state, self.seats, len(self.seats)
        length = self.length[0]
        steps = rounds = until_timed = 0
        while steps < STEPS_PER_RUN and self.rounds_left:
            is_timed = until_timed == 0
            until_timed = STEPS_PER_TIMED_STEP - 1 if is_timed else until_timed - 1
            if is_timed:
                self.timed_nanoseconds[players] += 1
            for seat in seats:
                action = self.call(seat, seat.act, seat.view, is_timed)
                if not seat.first_action <= action <= seat.last_action:
                    raise ValueError("an illegal action")
                self.chosen[seat.index] = self.actions[length + seat.index] = action
            rewards = state.step(self.chosen, self.step_rng)
            if len(rewards) != players:
                raise ValueError("the wrong number of rewards")
            self.length[0] = length = length + players
            for seat in seats:
                self.rewards[steps * players + seat.index] = rewards[seat.index]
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
            self.timed_nanoseconds[seat.index] += nanoseconds() - began
        self.calls[seat.index] = 0.0
        return answer

    def describe_step(self, seat: PackedSeat, rewards: Sequence[float]) -> None:
        state, step = self.state, seat.step
        heard = state.heard(seat.index, self.chosen)
        for other in range(len(self.seats)):
            step.actions[other], step.rewards[other] = heard[other], rewards[other]
        step.truncated = not state.to_move and state.truncated
        step.terminated = not (state.to_move or state.truncated)
        step.view = seat.view_at_end if step.terminated else seat.view
        seat.view_at_end.observation = seat.view.observation

    def end_round(self, place: int) -> None:
        """Logs a finished round at a place in this run's logs, and starts the next."""
        self.round_ends[place] = self.length[0]
        for number in range(len(self.measured)):
            for seat in self.seats:
                value = self.measure(self.state, number, seat.index)
                self.measured[number, place * len(self.seats) + seat.index] = value
        self.rounds_left -= 1
        if self.rounds_left:
            self.state.restart(self.start_rng)
            for seat in self.seats:
                seat.view.observation = self.state.observe(seat.index)


@cache
def _measurer(names: tuple[str, ...]) -> Callable[[arena.State, int, int], float]:
    """Makes a function that takes a game's measure by its number."""

    def measure(state: arena.State, number: int, seat: int) -> float:
        return state.measure(names[number], seat)

    return measure if names else lambda state, number, seat: 0.0
