"""The one match loop. Every step is a joint action by the seats in `state.to_move`."""

from __future__ import annotations

import errno
import traceback
from collections.abc import Callable, Sequence
from math import inf
from struct import Struct
from time import monotonic
from typing import Any

import numpy as np

from arena.agent import RESIGN, Agent, Step, View
from arena.errors import ArenaError, describe
from arena.game import Game, State
from arena.matches.record import Forfeit, ForfeitError, MatchRecord, NobodysFaultError, pack_actions
from arena.matches.replay import frames
from arena.matches.scoresheet import Scoresheet, defeat
from arena.matches.seeds import game_generators
from arena.matches.shared_state import IN_PLAY, LENGTH, MAX_ACTIONS, SharedMatchState


class Match:
    """Some rounds between the same agents. A fault of the game is raised; an agent's is scored."""

    def __init__(
        self,
        game: Game,
        rounds: int,
        game_seed: int,
        *,
        move_time: float = inf,
        startup_time: float = inf,
        shared: SharedMatchState | None = None,
    ) -> None:
        self._game = game
        self._rounds = rounds
        self._game_seed = game_seed
        self._move_time = move_time
        self._startup_time = startup_time
        self._shared = shared or SharedMatchState()
        self._shared.counters[LENGTH] = 0
        self._shared.counters[IN_PLAY] = 0
        self._sheet = Scoresheet(game)

    def play(
        self, makers: Sequence[Callable[[], Agent]], before_closing: Callable[[MatchRecord], None]
    ) -> MatchRecord:
        """Makes an agent for each seat, plays the match and closes them.

        An agent may hang or die in `close`, so if any has one, `before_closing` gets the record.
        """
        agents: list[Agent] = []
        try:
            try:
                for seat, make in enumerate(makers):
                    agents.append(self._on_startup_clock(seat, make))
                record = self.play_seated(agents)
            except ForfeitError as error:
                record = self._sheet.forfeited(error.forfeit, self._packed_actions())
            if any(map(_closes, agents)):
                before_closing(record)
            return record
        finally:
            self._shared.counters[IN_PLAY] = 0
            for seat, agent in enumerate(agents):
                self._close(seat, agent)

    def play_seated(self, agents: Sequence[Agent]) -> MatchRecord:
        """Plays the match between agents that the caller makes and closes."""
        self._shared.counters[IN_PLAY] = 1
        try:
            return self._play_rounds(agents)
        except ForfeitError as error:
            return self._sheet.forfeited(error.forfeit, self._packed_actions())

    def settle(self, forfeit: Forfeit, actions: Sequence[int]) -> MatchRecord:
        """Scores a match whose worker died, from the actions that its shared state held."""
        for frame in frames(self._game, self._game_seed, self._rounds, actions):
            self._sheet.rewards.extend(frame.rewards)
            if frame.last:
                self._sheet.round_ends.append(len(self._sheet.rewards))
        played = np.array(actions, np.int32).data
        return self._sheet.forfeited(forfeit, pack_actions(played, self._game.spec.actions))

    def _play_rounds(self, agents: Sequence[Agent]) -> MatchRecord:
        # One long function over locals: a call or an attribute per step shows in every benchmark.
        game, spec, sheet, move_time = self._game, self._game.spec, self._sheet, self._move_time
        players, searchable, measured = spec.players, spec.searchable, bool(game.measures)
        deadlines, counters = self._shared.deadlines, self._shared.counters
        shared, length = self._shared.actions, 0
        rewards_log, end_round = sheet.rewards, sheet.round_ends.append
        log_rewards, as_bytes = rewards_log.frombytes, Struct(f"{players}d").pack
        deal, chance = game_generators(self._game_seed)
        has_opening = type(game).opening is not Game.opening
        acts = [agent.act for agent in agents]
        listeners = [(seat, agent.observe) for seat, agent in enumerate(agents) if listens(agent)]
        nobody: list[Any] = [None] * players
        opening: list[int] = []
        new_object = object.__new__  # Setting a view's fields here is twice as fast as __init__.
        lease = copy_state = None
        legal: Sequence[int]

        for _ in range(self._rounds):
            state = game.new_state(deal)
            if has_opening:
                opening = [*game.opening(deal)][::-1]
            if searchable:
                copy_state = (lease := _StateLease(state)).copy
            hides_moves = type(state).heard is not State.heard
            views, legals = nobody.copy(), nobody.copy()
            to_move, resigner = state.to_move, None

            while to_move:
                chosen = nobody.copy()
                for seat in to_move:
                    if opening:
                        action = opening.pop()
                    else:
                        if (view := views[seat]) is None:
                            if type(legal := state.legal_actions(seat)) not in _FROZEN:
                                legal = _frozen(legal)
                            view = new_object(View)
                            view.observation = state.observe(seat)
                            view.legal_actions, view._copy_state = legal, copy_state
                        else:
                            legal = legals[seat]
                        if not legal:
                            raise ArenaError(f"seat {seat} is to move but has no legal action")
                        view._deadline = deadlines[seat] = deadline = monotonic() + move_time
                        try:
                            action = acts[seat](view)
                        except (Exception, SystemExit) as error:
                            raise _crash(seat, error) from None
                        finally:
                            deadlines[seat] = 0.0
                        if monotonic() > deadline:
                            raise _late(seat, move_time)
                        if type(action) is not int or action not in legal:
                            action = self._check_answer(state, seat, action, legal)
                            if action == RESIGN and resigner is None:
                                resigner = seat
                    chosen[seat] = shared[length] = action
                    length += 1

                actions = tuple(chosen)
                if lease:
                    lease.state = None
                    copy_state = (lease := _StateLease(state)).copy
                if resigner is None:
                    rewards = tuple(state.step(actions, chance))
                    to_move = state.to_move
                else:
                    rewards, to_move, hides_moves = defeat(spec, resigner), (), False
                if len(rewards) != players:
                    raise ArenaError(f"step returned {len(rewards)} rewards for {players} seats")
                if length > MAX_ACTIONS:
                    raise ArenaError(f"the match passed the limit of {MAX_ACTIONS:,} actions")
                log_rewards(as_bytes(*rewards))
                counters[LENGTH] = length

                truncated = not to_move and bool(state.truncated)
                terminated = not (to_move or truncated)
                for seat, observe in listeners:
                    legal = state.legal_actions(seat) if truncated or seat in to_move else ()
                    legals[seat] = legal = legal if type(legal) in _FROZEN else _frozen(legal)
                    step = new_object(Step)
                    step.actions = state.heard(seat, actions) if hides_moves else actions
                    step.rewards, step.terminated, step.truncated = rewards, terminated, truncated
                    step.view = views[seat] = view = new_object(View)
                    view.observation = state.observe(seat)
                    view.legal_actions, view._copy_state = legal, copy_state
                    view._deadline = deadlines[seat] = deadline = monotonic() + move_time
                    try:
                        observe(step)
                    except (Exception, SystemExit) as error:
                        raise _crash(seat, error) from None
                    finally:
                        deadlines[seat] = 0.0
                    if monotonic() > deadline:
                        raise _late(seat, move_time)

            end_round(len(rewards_log))
            if measured:
                sheet.measure(state)

        record = sheet.finished(state, self._packed_actions(), resigner is not None)
        if resigner is not None and self._rounds == 1:
            names = spec.facts.get("seat_names") or [f"seat {seat}" for seat in range(players)]
            return record._replace(summary=f"{names[resigner]} resigned")
        return record

    def _check_answer(self, state: State, seat: int, action: Any, legal: Sequence[int]) -> int:
        """Returns the action that an unusual answer stands for, or raises its forfeit."""
        number = as_action(action)
        if number is None:
            raise ForfeitError(seat, "illegal", not_an_action(action))
        if number in legal or (number == RESIGN and self._game.spec.ranking == "outcome"):
            return number
        if number == RESIGN:
            raise ForfeitError(seat, "illegal", "a game ranked by score cannot be resigned")
        if not 0 <= number < self._game.spec.actions:
            shown = number if abs(number) < 2**63 else "so large"
            raise ForfeitError(seat, "illegal", f"there is no action {shown}")
        rule = state.why_illegal(seat, number) or "it is not among the legal actions"
        raise ForfeitError(seat, "illegal", f"{self._game.action_name(number)} is illegal: {rule}")

    def _on_startup_clock(self, seat: int, call: Callable[[], Any]) -> Any:
        self._shared.deadlines[seat] = deadline = monotonic() + self._startup_time
        try:
            result = call()
        except (Exception, SystemExit) as error:
            raise _crash(seat, error) from None
        finally:
            self._shared.deadlines[seat] = 0
        if monotonic() > deadline:
            raise _late(seat, self._startup_time)
        return result

    def _close(self, seat: int, agent: Agent) -> None:
        if _closes(agent):
            try:
                self._on_startup_clock(seat, agent.close)
            except ForfeitError as error:  # The result already stands.
                print(f"seat {seat} failed to close: {error.forfeit.detail}")

    def _packed_actions(self) -> bytes:
        return pack_actions(self._shared.played(), self._game.spec.actions)


def listens(agent: Agent) -> bool:
    """Whether an agent overrides `observe`, and so needs to be told of each step."""
    return getattr(agent.observe, "__func__", None) is not Agent.observe


def _closes(agent: Agent) -> bool:
    return type(agent).close is not Agent.close


def as_action(answer: Any) -> int | None:
    """An answer as a plain int, if it is a Python or NumPy integer."""
    is_integer = isinstance(answer, int | np.integer) and not isinstance(answer, bool)
    return int(answer) if is_integer else None


def not_an_action(answer: Any) -> str:
    """Why an answer of the wrong type is refused."""
    shown = f" {answer!r:.80}" if type(answer) in (str, float, bool, tuple, list) else ""
    return f"an action is an integer, not {type(answer).__name__}{shown}"


def timeout_detail(seconds: float) -> str:
    """The detail of a timeout."""
    return f"no answer within {seconds:g} s"


_FROZEN = (tuple, range)


def _frozen(legal: Sequence[int]) -> tuple[int, ...]:
    return tuple(legal.tolist() if isinstance(legal, np.ndarray) else legal)


class _StateLease:
    """Lets views copy the live state, until the next step changes it."""

    __slots__ = ("state",)

    def __init__(self, state: State) -> None:
        self.state: State | None = state

    def copy(self) -> State:
        if self.state is None:
            raise ArenaError("the game has moved on: read view.state while the view is current")
        try:
            return self.state.copy()
        except Exception as error:
            raise NobodysFaultError(describe(error)) from error


def _crash(seat: int, error: BaseException) -> Exception:
    if isinstance(error, ForfeitError | NobodysFaultError):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return NobodysFaultError(describe(error))
    traceback.print_exception(error)
    return ForfeitError(seat, "crash", describe(error))


def _late(seat: int, seconds: float) -> ForfeitError:
    return ForfeitError(seat, "timeout", timeout_detail(seconds))
