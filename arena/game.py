"""What a game plugin implements: a Game makes States, and a State is one round in progress."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    import arena

Ranking: TypeAlias = Literal["outcome", "score"]

Actions: TypeAlias = Sequence[int | Any]
"""A joint action: one entry for each seat, None where the seat did not move."""


@dataclass(frozen=True, kw_only=True, eq=False)
class GameSpec:
    """A game's public facts. Agents see it as `seat.game`, so it must hold no secret."""

    name: str = ""
    """The game's or its preset's name, without options. The engine fills it in."""
    players: int
    actions: int
    """How many actions there are: every legal action is in `range(actions)`."""
    observation_shape: tuple[int, ...] = ()
    score_range: tuple[float, float] | None = None
    """The least and the most that one seat can earn in one round; None if unbounded."""
    ranking: Ranking = "score"
    """`outcome` if only winning counts, `score` if the size of the reward does."""
    searchable: bool = False
    """Whether a State hides nothing, so that agents may have copies of it."""
    zero_sum: bool = False
    discrete: bool = False
    """Whether observations recur often enough to index a table."""
    payoffs: NDArray[np.float64] | None = None
    """The public table `payoffs[seat, action_0, action_1]`, NaN where an action is illegal."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Other public facts as plain data, such as a board's size."""
    kernels: str = ""
    """The name of a module with compiled searches of this game, for agents that can use them."""


class State(ABC):
    """One round in progress. It holds no random generator: chance comes through `step`."""

    __slots__ = ()

    if TYPE_CHECKING:
        # Read-only, so that a game may supply either an attribute or a property.
        @property
        def to_move(self) -> Sequence[int]:
            """The seats that act in the next step; empty once the round is over."""

        @property
        def truncated(self) -> bool:
            """Whether a cap cut the round short, so that learners should bootstrap."""
    else:
        truncated = False

    @abstractmethod
    def legal_actions(self, seat: int) -> Sequence[int]:
        """What a seat in `to_move` may do; after truncation, what it could have done."""

    @abstractmethod
    def observe(self, seat: int) -> Any:
        """What the seat sees, at any time: a value that is immutable or that nobody else holds."""

    @abstractmethod
    def step(self, actions: Actions, rng: np.random.Generator) -> Sequence[float]:
        """Plays `actions[seat]` for each seat in `to_move`, and returns every seat's reward."""

    def copy(self) -> Self:
        """A state that shares nothing changeable with this one."""
        return copy.deepcopy(self)

    def play_out(self, rng: np.random.Generator) -> Sequence[float] | None:
        """Each seat's rewards from uniformly random play to the end, if the game has a quick way.

        Searches call it, and then drop the state. With None they play on step by step.
        """
        return None

    def heard(self, seat: int, actions: Actions) -> Actions:
        """What `seat` is told of the step just made: None hides a move; noise may alter one."""
        return actions

    def why_illegal(self, seat: int, action: int) -> str:
        """The rule that forbids an action."""
        return ""

    def measure(self, name: str, seat: int) -> float:
        """The finished round's value for one of `Game.measures`."""
        raise NotImplementedError(f"{type(self).__name__} does not measure {name}")

    def curves(self, seat: int) -> Mapping[str, Sequence[float]]:
        """Named curves over the finished round, each read at the ends of up to 50 equal parts."""
        return {}

    def summary(self) -> str:
        """One line on how the finished round ended and was scored. It is stored."""
        return ""

    def text(self) -> str:
        """The position for a terminal, with nothing hidden."""
        return ""

    def picture(self) -> str:
        """The position as an SVG document, one element to a line."""
        return ""


class Game(ABC):
    """A game's rules. Its options are its constructor's annotated arguments.

    The constructor runs whenever the game is named, so it only checks options (raising
    `UsageError`) and sets `spec`; slow imports belong in `new_state`. The class's docstring,
    which `arena games NAME` prints, describes the actions and observations.
    """

    name: ClassVar[str]
    version: ClassVar[str] = ""
    """Results under different rules are never pooled. By default, a hash of the source."""
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Other names for this game with some options set."""
    formats: ClassVar[Sequence[str]] = ()
    """The file formats that `export` writes."""

    spec: GameSpec
    default_agents: Sequence[str] = ("random",)
    default_rounds: int = 1
    default_repetitions: int = 10
    default_move_time: float = 60.0
    measures: Mapping[str, Literal["sum", "mean", "final"]] = {}
    """Extra columns, and how a match's rounds combine; `final` is the mean of the last tenth."""
    notes: Sequence[str] = ()
    """Sentences that are printed under the standings, such as a caution about a measure."""
    fewest_actions: int = 1
    """That a round can have, so that a match which would pass the limit is refused at once."""
    repeats_count_once: bool = False
    """Whether a match repeated move for move is no new evidence, as in Go."""

    @abstractmethod
    def new_state(self, rng: np.random.Generator) -> State:
        """The start of a round."""

    def opening(self, rng: np.random.Generator) -> Sequence[int]:
        """Actions that are played for the seats, in order, before any agent is asked."""
        return ()

    @classmethod
    def complete_options(cls, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """Fills in defaults that depend on other options, so that one game has one board."""
        return options

    def suite(self) -> Sequence[Mapping[str, Any]]:
        """If the options name several games, the options that pick out each of them."""
        return ()

    def action_name(self, action: int) -> str:
        """An action as a player would say it."""
        return str(action)

    def export(self, replay: arena.Replay, file_format: str) -> bytes:
        """A stored match in one of `formats`."""
        raise NotImplementedError(f"{self.name} does not write {file_format}")
