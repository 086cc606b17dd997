"""The ordinary match loop. Every step is a joint action by the seats in `state.to_move`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import inf
from struct import Struct
from time import monotonic
from typing import Any, Final

import numpy as np

from arena.agent import RESIGN, Agent, Step, View, closes, listens
from arena.errors import ArenaError, UsageError, describe
from arena.game import Game, State
from arena.matches.answers import as_forfeit, checked_action, is_from_outside
from arena.matches.compiled import CompiledMatch, can_be_compiled
from arena.matches.forfeits import StandIn, defeat, resignation, scores_after_forfeits
from arena.matches.generators import game_generators
from arena.matches.lengths import match_length
from arena.matches.openings import has_opening, opening_actions
from arena.matches.record import (
    Forfeit,
    ForfeitError,
    MatchRecord,
    MoveTime,
    NobodysFaultError,
    pack_actions,
)
from arena.matches.scoresheet import Scoresheet
from arena.matches.seeds import stand_in_seed
from arena.matches.shared_state import LENGTH, MAX_ACTIONS, SharedMatchState
from arena.matches.timing import SeatTimer, Stopwatch, TimeLimits, refresh_baseline

_IMMUTABLE: Final = (tuple, range)


class Match:
    """Some rounds between the same agents. A fault of the game is raised; an agent's is scored."""

    def __init__(
        self,
        game: Game,
        rounds: int,
        game_seed: int,
        *,
        end_chance: float = 0.0,
        limits: Sequence[TimeLimits] = (),
        shared: SharedMatchState | None = None,
        stopwatch: Stopwatch | None = None,
        forfeits: Sequence[Forfeit] = (),
        on_forfeit: Callable[[Forfeit], None] = lambda _: None,
        stand_ins: bool = True,
        compiled: bool | None = False,
        similar_matches: int = 1,
    ) -> None:
        """`limits` has an entry for each seat. `forfeits` are those of an earlier attempt.

        Without `stand_ins`, the first forfeit ends the match. With `compiled` true the game must
        play the match in compiled code, and with None it may, if `similar_matches` make that pay.
        The agents are of no use after that.
        """
        self._game = game
        self._most_rounds = rounds
        self.rounds = match_length(rounds, end_chance, game_seed)
        """The match's true length. With an `end_chance`, no agent may be told it."""
        self._game_seed = game_seed
        self._shared = shared or SharedMatchState()
        self._shared.counters[LENGTH] = 0
        self._stopwatch = stopwatch
        self._is_timed = bool(limits)
        self._compiled, self._similar_matches = compiled, similar_matches
        self.timers = [
            SeatTimer(seat, own, self._shared, stopwatch)
            for seat, own in enumerate(limits or [TimeLimits()] * game.spec.players)
        ]
        self._move_times: list[MoveTime] = []
        for timer in self.timers if limits and game.keeps_move_times else ():
            timer.move_times = self._move_times
        self._forfeits = {forfeit.seat: forfeit for forfeit in forfeits}
        self._on_forfeit = on_forfeit
        self._plays_on = stand_ins and not game.spec.forfeit_ends_match
        self._seconds_at_forfeit: dict[int, float] = {}
        self._sheet = Scoresheet(game, rounds)

    def play(
        self, makers: Sequence[Callable[[], Agent]], before_closing: Callable[[MatchRecord], None]
    ) -> MatchRecord:
        """Makes an agent for each seat, plays the match and closes them.

        An agent may hang or die in `close`, so if any has one, `before_closing` gets the record.
        """
        agents: list[Agent] = []
        refresh_baseline(self._stopwatch, ())
        try:
            try:
                for seat, make in enumerate(makers):
                    agents.append(self._start(seat, make))
                record = self.play_seated(agents)
            except ForfeitError:
                record = self._decided()
            if any(map(closes, agents)):
                before_closing(record)
            return record
        finally:
            for seat, agent in enumerate(agents):
                self._close(seat, agent)

    def play_seated(self, agents: Sequence[Agent]) -> MatchRecord:
        """Plays the match between agents that the caller makes and closes."""
        with suppress(ForfeitError):
            record = self._play_compiled(agents) or self._play_rounds(agents)
            return self._with_forfeits_and_times(self._penalised(record))
        return self._decided()

    def _play_compiled(self, agents: Sequence[Agent]) -> MatchRecord | None:
        """The record, if the game plays the match in compiled code and nobody is at fault."""
        game, shared = self._game, self._shared
        if self._compiled is False:
            return None
        if not can_be_compiled(game, agents) or self.timers[0].clock or has_opening(game):
            if self._compiled:
                raise UsageError("a compiled match needs a game and agents with `compiles = True`")
            return None
        match = CompiledMatch(
            agents=agents,
            rounds=self.rounds,
            make_generators=partial(game_generators, self._game_seed),
            move_time=min(timer.allowed for timer in self.timers),
            similar_matches=self._similar_matches,
            is_required=bool(self._compiled),
            calls=shared.calls,
            actions=shared.actions[:MAX_ACTIONS],
            length=shared.counters[LENGTH : LENGTH + 1],
            sheet=Scoresheet(game, self._most_rounds),
        )
        if (last := game.play_compiled(match)) is None:
            shared.counters[LENGTH] = 0
            for seat in range(len(agents)):
                shared.calls[seat] = 0.0
            return None
        for timer, seconds in zip(self.timers, match.seconds, strict=True):
            timer.used = seconds
        return match.sheet.finished(last, self._packed_actions(), resigned=False)

    def _play_rounds(self, agents: Sequence[Agent]) -> MatchRecord:
        # One long function over locals: a call or an attribute per step shows in every benchmark.
        game, spec, sheet, timers = self._game, self._game.spec, self._sheet, self.timers
        players, searchable, measured = spec.players, spec.searchable, bool(game.measures)
        calls, counters = self._shared.calls, self._shared.counters
        actions_log, length = self._shared.actions, 0
        rewards_log, end_round = sheet.rewards, sheet.round_ends.append
        log_rewards, as_bytes = rewards_log.frombytes, Struct(f"{players}d").pack
        start_rng, step_rng = game_generators(self._game_seed)
        opens, has_clock = has_opening(game), timers[0].clock is not None
        acts = [agent.act for agent in agents]
        listeners = [
            (s, agent.observe, timers[s]) for s, agent in enumerate(agents) if listens(agent)
        ]
        nobody: list[Any] = [None] * players
        new_object = object.__new__  # Setting a view's fields here is twice as fast as __init__.
        refresh_at = -inf
        opening: Iterator[int] | None = None
        lease = copy_state = None
        legal: Sequence[int]
        action: Any

        for _ in range(self.rounds):
            state = game.new_state(start_rng)
            if opens:
                opening = opening_actions(game, state, start_rng)
            if searchable:
                copy_state = (lease := _StateLease(state)).copy
            if has_clock:
                for timer in timers:
                    timer.start_round()
            hides_moves = type(state).heard is not State.heard
            views, legals = nobody.copy(), nobody.copy()
            to_move, resigner = state.to_move, None

            while to_move:
                chosen = nobody.copy()
                for seat in to_move:
                    if opening and (action := next(opening, None)) is None:
                        opening = None
                    if not opening:
                        timer = timers[seat]
                        if (view := views[seat]) is None:
                            if type(legal := state.legal_actions(seat)) not in _IMMUTABLE:
                                legal = _as_tuple(legal)
                            view = new_object(View)
                            view.observation, view.timer = state.observe(seat), timer
                            view.legal_actions, view._copy_state = legal, copy_state
                        else:
                            legal = legals[seat]
                        if not legal:
                            raise ArenaError(f"seat {seat} is to move but has no legal action")
                        if (now := monotonic()) > refresh_at:
                            refresh_at, now = refresh_baseline(self._stopwatch, timers), monotonic()
                        timer.started = calls[seat] = now
                        try:
                            try:
                                action = acts[seat](view)
                            except BaseException as error:
                                raise self._failed_call(seat, error) from None
                            finally:
                                calls[seat] = 0.0
                            if (spent := monotonic() - timer.started) > timer.unchecked:
                                timer.end_call(moved=True)
                            else:
                                timer.used += spent
                            if type(action) is not int or action not in legal:
                                action = checked_action(game, state, seat, action, legal)
                                if action == RESIGN and resigner is None:
                                    resigner = seat
                        except ForfeitError as error:
                            acts[seat], views[seat] = (
                                self._stand_in(error.forfeit, length).act,
                                None,
                            )
                            listeners = [each for each in listeners if each[0] != seat]
                            action = acts[seat](View(None, legal))
                    chosen[seat] = actions_log[length] = action
                    length += 1

                actions = tuple(chosen)
                if lease:
                    lease.state = None
                    copy_state = (lease := _StateLease(state)).copy
                if resigner is None:
                    rewards = tuple(state.step(actions, step_rng))
                    to_move = state.to_move
                else:
                    rewards = resignation(spec, resigner, sheet.round_totals())
                    to_move, hides_moves = (), False
                if len(rewards) != players:
                    raise ArenaError(f"step returned {len(rewards)} rewards for {players} seats")
                if length > MAX_ACTIONS:
                    raise ArenaError(f"the match passed the limit of {MAX_ACTIONS:,} actions")
                log_rewards(as_bytes(*rewards))
                counters[LENGTH] = length

                truncated = not to_move and bool(state.truncated)
                terminated = not (to_move or truncated)
                for seat, observe, timer in listeners:
                    if hides_moves and not state.notices_step(seat):
                        continue
                    legal = state.legal_actions(seat) if truncated or seat in to_move else ()
                    legals[seat] = legal = legal if type(legal) in _IMMUTABLE else _as_tuple(legal)
                    step = new_object(Step)
                    step.actions = state.heard(seat, actions) if hides_moves else actions
                    step.rewards, step.terminated, step.truncated = rewards, terminated, truncated
                    step.view = views[seat] = view = new_object(View)
                    view.observation, view.timer = state.observe(seat), timer
                    view.legal_actions, view._copy_state = legal, copy_state
                    if (now := monotonic()) > refresh_at:
                        refresh_at, now = refresh_baseline(self._stopwatch, timers), monotonic()
                    timer.started = calls[seat] = now
                    try:
                        try:
                            observe(step)
                        except BaseException as error:
                            raise self._failed_call(seat, error) from None
                        finally:
                            calls[seat] = 0.0
                        if (spent := monotonic() - timer.started) > timer.unchecked:
                            timer.end_call(moved=False)
                        else:
                            timer.used += spent
                    except ForfeitError as error:
                        acts[seat], views[seat] = self._stand_in(error.forfeit, length).act, None
                        listeners = [each for each in listeners if each[0] != seat]

            end_round(len(rewards_log))
            if measured:
                sheet.measure(state)

        record = sheet.finished(state, self._packed_actions(), resigner is not None)
        if resigner is not None and self._most_rounds == 1:
            names = spec.facts.get("seat_names") or [f"seat {seat}" for seat in range(players)]
            return record._replace(summary=f"{names[resigner]} resigned")
        return record

    def _failed_call(self, seat: int, error: BaseException) -> ForfeitError:
        """The forfeit for an exception. It is a timeout if the call was already late."""
        timer = self.timers[seat]
        timer.charge_call()
        if timer.allowed < 0 and not is_from_outside(error):
            return timer.timeout()
        return as_forfeit(seat, error)

    def _stand_in(self, forfeit: Forfeit, at: int) -> Agent:
        """Records a forfeit, and returns who plays the seat on. Raises if the match is decided."""
        if forfeit.seat not in self._forfeits:
            self._forfeits[forfeit.seat] = forfeit = forfeit._replace(at=at)
            self._on_forfeit(forfeit)
        if not self._plays_on:
            raise ForfeitError(forfeit.seat, forfeit.reason, forfeit.detail)
        self._seconds_at_forfeit[forfeit.seat] = self.timers[forfeit.seat].used
        self.timers[forfeit.seat].stop()
        return StandIn(stand_in_seed(self._game_seed, forfeit.seat))

    def _decided(self) -> MatchRecord:
        """The record of a match that a forfeit ended."""
        [loser] = self._forfeits
        record = MatchRecord(defeat(self._game.spec, loser), {}, {}, self._packed_actions())
        return self._with_forfeits_and_times(record)

    def _penalised(self, record: MatchRecord) -> MatchRecord:
        """The record of a match that was played to its end, with its forfeiters' scores lowered."""
        if not self._forfeits:
            return record
        scores = scores_after_forfeits(self._game.spec, record.scores, self._forfeits)
        return record._replace(scores=scores, earned=record.scores)

    def _with_forfeits_and_times(self, record: MatchRecord) -> MatchRecord:
        if self._forfeits:
            forfeits = sorted(self._forfeits.values(), key=lambda forfeit: forfeit.at)
            record = record._replace(forfeits=tuple(forfeits))
        if self._is_timed:
            seconds = [timer.used for timer in self.timers]
            for seat, used in self._seconds_at_forfeit.items():  # Without the stand-in's time.
                seconds[seat] = used
            record = record._replace(seconds=seconds, move_times=tuple(self._move_times))
        return record

    def _start(self, seat: int, make: Callable[[], Agent]) -> Agent:
        """Makes a seat's agent, or its stand-in if that fails."""
        made: list[Agent] = []
        try:
            self.timers[seat].call_on_startup_time(lambda: made.append(make()))
        except BaseException as error:
            forfeit = as_forfeit(seat, error).forfeit
            if made:  # It started, but too late.
                self._close(seat, made[0])
            return self._stand_in(forfeit, at=0)
        self.timers[seat].process_ids = made[0].process_ids
        return made[0]

    def _close(self, seat: int, agent: Agent) -> None:
        if closes(agent):
            try:
                self.timers[seat].call_on_startup_time(agent.close)
            except BaseException as error:  # The result already stands.
                print(f"seat {seat} failed to close: {as_forfeit(seat, error).forfeit.detail}")

    def _packed_actions(self) -> bytes:
        spec = self._game.spec
        return pack_actions(self._shared.played(), spec.actions, quick=spec.ranking != "outcome")


def _as_tuple(legal: Sequence[int]) -> tuple[int, ...]:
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
