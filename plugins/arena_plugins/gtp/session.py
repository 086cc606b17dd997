"""The board that a GTP controller sets up, and the agent that plays on it."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Any, Final, cast

import numpy as np

import arena
from arena_plugins.go import Go
from arena_plugins.go.sgf_position import Position
from arena_plugins.gtp.moves import GtpMove
from arena_plugins.search.analysis import Analyst
from arena_plugins.search.budget import WatchedView

if TYPE_CHECKING:
    from arena_plugins.go.state import GoState
    from arena_plugins.gtp.analysis import Reporter

_USUAL_BOARDS: Final = ("go19", "go9", "go13")


class GtpSession:
    """A game under a GTP controller.

    Each colour has its own agent, which is made when it is first needed and is told the moves so
    far.
    """

    game: Go
    state: GoState
    can_analyse: bool
    """Whether the agent can show its search."""

    def __init__(
        self, entrant: arena.Entrant, game: str | None = None, seed: int | None = None
    ) -> None:
        self.entrant = entrant
        self.rng = np.random.default_rng(seed)
        self.moves: list[GtpMove] = []
        self._set_up = 0
        """How many of the moves are handicap or set-up stones."""
        self._agents: dict[int, arena.Agent] = {}
        refusals = []
        for name in [game] if game else _USUAL_BOARDS:
            if not isinstance(first := arena.make_game(name), Go):
                raise arena.UsageError(f"GTP is for Go, not {name}")
            if first.handicap_stones:
                raise arena.UsageError("under GTP, the controller sets the handicap")
            try:
                self._begin(first)
            except arena.UsageError as refusal:
                refusals.append(refusal)
            else:
                return
        raise refusals[0]

    def resize(self, size: int) -> None:
        """Starts an empty board of this size. Raises, changing nothing, if the agent refuses it."""
        self._begin(self._game_with(size=size))

    def set_komi(self, komi: float) -> None:
        """Changes the komi, and keeps the stones."""
        if komi != self.game.komi:
            self.game, [seat] = self._game_with(komi=komi), self.state.to_move
            self._rewind(len(self.moves))
            self.state.give_turn(seat)

    def clear(self) -> None:
        """Empties the board."""
        self._set_up = 0
        self._rewind(0)

    def undo(self) -> None:
        """Takes back the last move, unless it is a handicap or set-up stone."""
        if len(self.moves) <= self._set_up:
            raise arena.UsageError("cannot undo")
        seat = self.moves[-1].seat
        # A search reads each position afresh, and is slow to restart for every step back.
        self._rewind(len(self.moves) - 1, keep_agents=self.can_analyse)
        self.state.give_turn(seat)

    def load(self, position: Position, komi: float | None) -> None:
        """Switches to a recorded position. Raises, changing nothing, if it cannot be played."""
        game = self._game_with(size=position.size, komi=self.game.komi if komi is None else komi)
        position.check(game.new_state())
        self._begin(game)
        self.moves = list(map(GtpMove._make, position.stones + position.moves))
        self._set_up = len(position.stones)
        self._rewind(len(self.moves))
        self.state.give_turn(position.turn)

    def place_handicap(self, points: Sequence[int]) -> None:
        """Puts black stones on an empty board."""
        self.clear()
        for point in points:
            self.play(GtpMove(0, point))
        self._set_up = len(points)

    def play(self, move: GtpMove) -> None:
        """Makes a move for either colour."""
        if move.action not in self._state_for(move.seat).legal_actions(move.seat):
            raise arena.UsageError("illegal move")
        self.moves.append(move)
        self.state.play(*move)
        for seat, agent in list(self._agents.items()):
            # The move stands even if the agent fails. It is restarted for the next genmove, which
            # reports the error if it fails again.
            with suppress(arena.ArenaError), self._catch_agent_errors(seat):
                _notify(agent, seat, self.state, move)

    def generate(self, seat: int, seconds: float, reporter: Reporter | None = None) -> int:
        """Plays and returns the agent's move, or returns `arena.RESIGN`."""
        with self._thinking(seat, seconds, reporter) as (agent, view):
            action: Any = agent.act(view)
        legal = self._state_for(seat).legal_actions(seat)
        is_integer = isinstance(action, int | np.integer) and not isinstance(action, bool)
        if not is_integer or action not in (arena.RESIGN, *legal):
            raise arena.ArenaError(f"the agent chose the illegal move {action!r:.80}")
        if action != arena.RESIGN:
            self.play(GtpMove(seat, int(action)))
        return int(action)

    def analyse(self, seat: int, reporter: Reporter) -> None:
        """Has the agent search until the reporter stops it."""
        with self._thinking(seat, inf, reporter) as (agent, view):
            cast("Analyst", agent).analyse(view)

    def close(self) -> None:
        """Closes the agents."""
        for seat in list(self._agents):
            self._close_agent(seat)

    def _state_for(self, seat: int) -> GoState:
        """A copy of the position, with this seat to move."""
        state = self.state.copy()
        state.give_turn(seat)
        return state

    @contextmanager
    def _thinking(
        self, seat: int, seconds: float, reporter: Reporter | None
    ) -> Iterator[tuple[arena.Agent, arena.View]]:
        """A seat's agent and its view of the position, for one search."""
        deadline = monotonic() + seconds
        with self._catch_agent_errors(seat):
            if seat not in self._agents:
                self._start_agent(seat)
            agent, state = self._agents[seat], self._state_for(seat)
            if reporter:
                analyst = cast("Analyst", agent)
                margin = analyst.margin(state)
                watched = cast("WatchedView", WatchedView.of(state, seat, deadline - monotonic()))
                watched.watch = lambda: reporter.watch(analyst.tree, margin)
                yield agent, watched
            else:
                yield agent, arena.View.of(state, seat, deadline - monotonic())
        if reporter and reporter.is_restricted:
            self._close_agent(seat)

    def _begin(self, game: Go) -> None:
        """Switches to a new game, if the agent can play it.

        The agent is made now, which checks that it can, and compiles its kernels before any clock
        runs.
        """
        agent = self._make_agent(game, 0)
        self.game = game
        self.clear()
        self._agents[0], self.can_analyse = agent, isinstance(agent, Analyst)

    def _game_with(self, **changes: float) -> Go:
        options = {"size": self.game.size, "komi": self.game.komi, "suicide": self.game.suicide}
        game = arena.make_game("go", **options | changes)
        assert isinstance(game, Go)
        return game

    def _rewind(self, length: int, *, keep_agents: bool = False) -> None:
        """Keeps only the first `length` moves, and closes the agents, which saw the later ones."""
        if not keep_agents:
            self.close()
        del self.moves[length:]
        self.state = self.game.new_state()
        for move in self.moves:
            self.state.play(*move)

    def _make_agent(self, game: Go, seat: int) -> arena.Agent:
        return arena.make_agent(self.entrant, game, seat, seed=int(self.rng.integers(2**63)))

    def _start_agent(self, seat: int) -> None:
        agent = self._agents[seat] = self._make_agent(self.game, seat)
        state = self.game.new_state()
        for move in self.moves:
            state.play(*move)
            _notify(agent, seat, state, move)

    def _close_agent(self, seat: int) -> None:
        if (agent := self._agents.pop(seat, None)) is not None:
            try:
                agent.close()
            except Exception:
                traceback.print_exc()

    @contextmanager
    def _catch_agent_errors(self, seat: int) -> Iterator[None]:
        """Turns an agent's exception into the failure of one command, and discards that agent."""
        try:
            yield
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            self._close_agent(seat)
            raise arena.ArenaError(f"the agent failed: {type(error).__name__}: {error}") from None


def _notify(agent: arena.Agent, seat: int, state: GoState, move: GtpMove) -> None:
    actions = (None, move.action) if move.seat else (move.action, None)
    agent.observe(arena.Step(actions, (0.0, 0.0), arena.View.of(state, seat)))
