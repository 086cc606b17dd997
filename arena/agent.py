"""What an agent plugin implements, and everything that it is given."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, Final

from arena.clock import Clock, Timer
from arena.errors import ArenaError

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np

    from arena.game import Actions, GameSpec, State
    from arena.trainer import Trainer, Training

RESIGN: Final = -(2**31)
"""The action that gives up a round of a game ranked by outcome.

It is far from any real action, so that a mistake in arithmetic cannot produce it.
"""

_NO_LIMIT: Final = Timer()


@dataclass(frozen=True)
class Seat:
    """An agent's place in one match."""

    index: int
    game: GameSpec
    rounds: int = 1
    """The match's length. With an `end_chance`, it is only the most that the length can be."""
    seed: int = field(default=0, repr=False)
    """This seat's own seed. The game's seed cannot be worked out from it."""
    end_chance: float = 0.0
    """The chance that the match ends after each round. If it is not 0, the length is hidden."""

    @property
    def expected_rounds(self) -> int:
        """The match's mean length, to the nearest round, for agents that plan over a horizon."""
        return max(1, round(mean_length(self.rounds, self.end_chance)))

    @cached_property
    def rng(self) -> np.random.Generator:
        """The random generator that an agent should use, so that a seed repeats a tournament."""
        from numpy.random import default_rng

        return default_rng(self.seed)


def mean_length(rounds: int, end_chance: float) -> float:
    """The mean number of rounds in a match that has at most `rounds`, and may end by chance."""
    ends_by_chance = 1 - (1 - end_chance) ** rounds  # A tiny chance rounds to 0 here.
    return ends_by_chance / end_chance if ends_by_chance else rounds


class View:
    """What one seat knows at one moment. `legal_actions` is empty when it cannot move."""

    __slots__ = ("_copy_state", "legal_actions", "observation", "timer")

    def __init__(
        self,
        observation: Any,
        legal_actions: Sequence[int],
        copy_state: Callable[[], State] | None = None,
        timer: Timer = _NO_LIMIT,
    ) -> None:
        self.observation = observation
        self.legal_actions = legal_actions
        self._copy_state = copy_state
        self.timer = timer

    @classmethod
    def of(cls, state: State, seat: int, seconds: float = inf, clock: Clock | None = None) -> View:
        """A view of a searchable state, for asking an agent to move outside a match."""
        legal_actions = state.legal_actions(seat) if seat in state.to_move else ()
        return cls(
            state.observe(seat),
            legal_actions,
            state.copy,
            Timer(min(seconds, clock.total) if clock else seconds, clock),
        )

    @property
    def seconds_left(self) -> float:
        """The seconds that remain before this move is forfeited."""
        return self.timer.seconds_left

    @property
    def clock(self) -> Clock | None:
        """The seat's game clock as this call began, or None in a match without `--clock`."""
        return self.timer.clock

    @property
    def state(self) -> State:
        """A new copy of the position, which the agent may change freely."""
        if self._copy_state is None:
            raise ArenaError("view.state needs a searchable game, and a view that is still current")
        return self._copy_state()


@dataclass(slots=True)
class Step:
    """What one seat is told of one step. `actions` and `rewards` are indexed by seat."""

    actions: Actions
    rewards: Sequence[float]
    view: View
    """The view after the step."""
    terminated: bool = False
    truncated: bool = False


class Agent(ABC):
    """A player. One object plays one match; its options are its constructor's arguments.

    The constructor has a longer time limit than a move, so load weights and compile there.
    """

    name: ClassVar[str]
    version: ClassVar[str] = ""
    """Results of different versions are never pooled. By default, a hash of the source."""
    trains_on_mixes: ClassVar[bool] = False
    """Whether its `trainer` can learn several games at once, which it finds in `Training.mix`."""
    compiles: ClassVar[bool] = False
    """Whether numba can compile `act` and `observe`, so that whole matches may run compiled.

    It is not inherited: a subclass plays in the ordinary loop unless it says so too.
    """
    takes_any_option: ClassVar[bool] = False
    """Whether options that the constructor does not name go to its `**keywords`, unchecked."""

    def __init__(self, seat: Seat) -> None:
        self.seat = seat

    @abstractmethod
    def act(self, view: View) -> int:
        """Chooses one of `view.legal_actions`."""

    def observe(self, step: Step) -> None:  # noqa: B027
        """Is called after every step, whoever made it. It must return within the move time."""

    def close(self) -> None:  # noqa: B027
        """Frees the agent's files and processes. It is called however the match ends."""

    def process_ids(self) -> Iterable[int]:
        """The ids of the processes that think for this agent, if it has started any.

        The seat is charged for their CPU time, and is not charged while they wait for a core.
        """
        return ()

    @classmethod
    def refusal(cls, game: GameSpec, options: Mapping[str, Any]) -> str | None:
        """Why the agent cannot play this game with these options, or None if it can.

        `options` holds every option, defaults included.
        """
        return None

    @classmethod
    def expand_options(cls, options: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        """If the options name several entrants, returns the options to change for each of them."""
        return ()

    @classmethod
    def files(cls, game: GameSpec, options: Mapping[str, Any]) -> Sequence[Path]:
        """The weights or executables that the agent plays with, apart from `Path` options.

        Their contents count in the agent's version.
        """
        return ()

    @classmethod
    def code_dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        """The distributions that decide its moves. Their releases become part of its version."""
        return ()

    def save(self, path: Path) -> None:
        """Writes what the agent has learnt to a file that its `weights` option reads.

        An agent with this method can be trained by `arena train`.
        """
        raise NotImplementedError

    @classmethod
    def trainer(cls, training: Training, options: Mapping[str, Any]) -> Trainer | None:
        """The agent's own training method. With None, `arena train` uses plain self-play."""
        return None


def listens(agent: Agent) -> bool:
    """Whether an agent overrides `observe`, and so needs to be told of each step."""
    return getattr(agent.observe, "__func__", None) is not Agent.observe


def closes(agent: Agent) -> bool:
    """Whether an agent overrides `close`, and so has something to do when its match ends."""
    return getattr(agent.close, "__func__", None) is not Agent.close
