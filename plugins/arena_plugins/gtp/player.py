"""An agent that asks a GTP engine for its moves."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Final, cast

import arena
from arena_plugins.go.notation import parse_vertex, vertex
from arena_plugins.gtp.connection import GtpConnection
from arena_plugins.gtp.moves import COLOURS, GtpMove, setup_moves
from arena_plugins.gtp.time_left import TimeLeft

if TYPE_CHECKING:
    from arena_plugins.go.state import GoState

_CLEANUP: Final = "kgs-genmove_cleanup"


class EnginePlayer(arena.Agent):
    """Keeps an engine's board in step with the game, and makes it capture before it passes.

    The game counts every stone as alive, and any pass lets the opponent end it. So the engine's
    first pass is taken back, and from then on it is asked for cleanup moves. It is also asked for
    one whenever the opponent has just passed. Any capture that it still leaves is made for it.
    """

    _moves: list[GtpMove]
    _engine_moves: list[GtpMove] | None
    """The moves on the engine's board, or None if that board must be cleared first."""
    _has_passed: bool
    _was_told_per_move: bool | None
    """Whether the engine's time settings are for one move at a time; None if it has had none."""

    def __init__(
        self,
        seat: arena.Seat,
        command: Sequence[str],
        *,
        clock: bool | None = None,
        folder: str | None = None,
    ) -> None:
        super().__init__(seat)
        self._size: int = seat.game.facts["size"]
        self._pass = seat.game.actions - 1
        self._colour = COLOURS[seat.index]
        self._engine = GtpConnection(command, folder)
        try:
            if clock is None:  # Told its time, GNU Go drifts from the level that it was given.
                clock = self._engine.ask("name").text != "GNU Go"
            self._known_commands = self._engine.ask("list_commands").text.split()
            self._engine.require(f"boardsize {self._size}")
            self._clear_board()
        except BaseException:
            self.close()
            raise
        self._can_clean_up = _CLEANUP in self._known_commands
        self._clock = clock and "time_settings" in self._known_commands
        self._start_round()

    def observe(self, step: arena.Step) -> None:
        if step.terminated or step.truncated:
            self._start_round()
            self._engine_moves = None
        else:
            made = enumerate(step.actions)
            self._moves += [GtpMove(seat, action) for seat, action in made if action is not None]

    def act(self, view: arena.View) -> int:
        self._engine.is_late = view.timer.is_late
        action = self._choose(view)
        if not math.isinf(view.seconds_left):  # So that it cannot think in its rival's time.
            self._engine.freeze()
        return action

    def _choose(self, view: arena.View) -> int:
        time_left = TimeLeft(view.seconds_left, view.clock)
        with view.timer.paused():
            self._prepare(view, time_left)
        pass_would_end = bool(self._moves) and self._moves[-1].action == self._pass
        is_cleaning_up = self._can_clean_up and (self._has_passed or pass_would_end)
        action = self._generate(is_cleaning_up)
        if action != self._pass:
            return action
        self._has_passed = True
        with view.timer.paused():  # The engine has moved in time, and the rest is for our sake.
            if self._can_clean_up and not is_cleaning_up:
                self._prepare(view, time_left)
                action = self._generate(is_cleaning_up=True)
            if action != self._pass:
                return action
            return self._capture_dead_stones(cast("GoState", view.state))

    def process_ids(self) -> Iterable[int]:
        return self._engine.process_ids()

    def close(self) -> None:
        self._engine.close()

    def _start_round(self) -> None:
        # Told of a handicap, many engines give White a point for each stone. The referee does not.
        self._moves = [GtpMove(0, point) for point in self.seat.game.facts["handicap_stones"]]
        self._has_passed = False

    def _clear_board(self) -> None:
        self._engine.require("clear_board")
        self._engine.require(f"komi {self.seat.game.facts['komi']:g}")
        self._engine_moves = []
        self._was_told_per_move = None

    def _prepare(self, view: arena.View, time_left: TimeLeft) -> None:
        self._synchronise(view)
        self._tell_time(time_left)

    def _synchronise(self, view: arena.View) -> None:
        """Sends the engine the moves that it lacks, or the whole game if its board has diverged."""
        if self._send_moves() is None:
            return
        # The engine rejected a legal move, such as a suicide, so set up the resulting stones.
        self._moves = setup_moves(cast("GoState", view.state))
        self._engine_moves = None
        if refusal := self._send_moves():
            raise arena.ArenaError(refusal)

    def _send_moves(self) -> str | None:
        """Plays the missing moves on the engine's board. Returns a message if it refuses one."""
        known = self._engine_moves
        if known is None or known != self._moves[: len(known)]:
            self._clear_board()
            known = []
        for seat, action in self._moves[len(known) :]:
            command = f"play {COLOURS[seat]} {vertex(action, self._size)}"
            if not (reply := self._engine.ask(command)).ok:
                return f"the engine refused '{command}': {reply.text!r:.200}"
        self._engine_moves = self._moves.copy()
        return None

    def _generate(self, is_cleaning_up: bool) -> int:
        if is_cleaning_up:  # The command is optional, so an engine that refuses it plays on.
            self._can_clean_up, answer = self._engine.ask(f"{_CLEANUP} {self._colour}")
        if not (is_cleaning_up and self._can_clean_up):
            answer = self._engine.require(f"genmove {self._colour}")
        if answer.lower() == "resign":
            return arena.RESIGN
        try:
            action = parse_vertex(answer, self._size)
        except ValueError:
            detail = f"the engine's move {answer!r:.80} is not a vertex of this board"
            raise arena.ForfeitError(self.seat.index, "illegal", detail) from None
        self._engine_moves = [*self._moves, GtpMove(self.seat.index, action)]
        return action

    def _tell_time(self, time_left: TimeLeft) -> None:
        if not self._clock or math.isinf(time_left.seconds):
            return
        settings, remaining = time_left.commands(self._colour, self._known_commands)
        # Settings also restart the engine's own count of its time, so they are sent only once.
        if self._was_told_per_move != time_left.is_per_move:
            self._engine.ask(settings)
            self._was_told_per_move = time_left.is_per_move
        if "time_left" in self._known_commands:
            self._engine.ask(remaining)

    def _capture_dead_stones(self, state: "GoState") -> int:
        """A move towards capturing the opponent's dead stones, or else a pass.

        The engine's own word is taken if its pass would win. Otherwise the stones that playouts
        find dead come first, since an attack on a living group would throw the game away.
        """
        from arena_plugins.go.capturing import capturing_move
        from arena_plugins.go.endgame import mover_lead
        from arena_plugins.go.judging import judge

        named = set() if self._can_clean_up else self._named_dead()
        if named is not None and mover_lead(state) > 0:
            targets = [named]
        else:
            judged, named = set(judge(state).dead.ravel().nonzero()[0].tolist()), named or set()
            targets = [judged & named, judged - named, named - judged]
        moves = (capturing_move(state, sorted(points)) for points in targets)
        return next((action for action in moves if action is not None), self._pass)

    def _named_dead(self) -> set[int] | None:
        """The points that the engine says are dead, or None if it cannot say."""
        if "final_status_list" not in self._known_commands:
            return None
        reply = self._engine.ask("final_status_list dead")
        named = reply.text.upper().split()
        points = {point for point in range(self._pass) if vertex(point, self._size) in named}
        return points if reply.ok else None
