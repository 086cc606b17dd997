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
    """The lowest and highest total reward of one seat in one round; None if unbounded."""
    ranking: Ranking = "score"
    """`outcome` if only winning counts, `score` if the size of the reward does."""
    searchable: bool = False
    """Whether a State hides nothing, so that agents may have copies of it."""
    zero_sum: bool = False
    discrete: bool = False
    """Whether the same observations recur often enough for a tabular learner."""
    payoffs: NDArray[np.float64] | None = None
    """The public table `payoffs[seat, action_0, action_1]`, NaN where an action is illegal."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Other public facts as plain data, such as a board's size."""
    kernels: str = ""
    """The name of a module with compiled searches of this game, for agents that can use them."""
    compiled_rules: bytes = field(default=b"", repr=False)
    """The pickled rules of a compiled game, on which agents specialise their searches."""

    @property
    def forfeit_ends_match(self) -> bool:
        """Whether giving up settles the result, so that there is nothing to play on for."""
        return self.ranking == "outcome" and self.players == 2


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
            """Whether the round ended at a cap on its length, so that learners should bootstrap."""
    else:
        truncated = False

    @abstractmethod
    def legal_actions(self, seat: int) -> Sequence[int]:
        """The actions open to a seat in `to_move`, or after truncation those that were open."""

    @abstractmethod
    def observe(self, seat: int) -> Any:
        """What the seat sees now, on its turn or not. Return an immutable value or a copy."""

    @abstractmethod
    def step(self, actions: Actions, rng: np.random.Generator) -> Sequence[float]:
        """Plays `actions[seat]` for each seat in `to_move`, and returns every seat's reward."""

    def copy(self) -> Self:
        """A copy of the state that shares no mutable object with it."""
        return copy.deepcopy(self)

    def play_out(self, rng: np.random.Generator) -> Sequence[float] | None:
        """Plays uniformly random moves to the end, and returns each seat's total reward.

        Override it if the game can do that quickly. Searches call it and then discard the state.
        When it returns None, they play the moves one by one.
        """
        return None

    def heard(self, seat: int, actions: Actions) -> Actions:
        """The latest step's actions as `seat` is told them. An action that is None is hidden."""
        return actions

    def notices_step(self, seat: int) -> bool:
        """Whether `seat` is told of the latest step at all. It is asked if `heard` is overridden.

        It must be true if the seat moved, is paid or is to move, and at the end of the round.
        """
        return True

    def why_illegal(self, seat: int, action: int) -> str:
        """The rule that forbids an action, in words. It explains a forfeit."""
        return ""

    def measure(self, name: str, seat: int) -> float:
        """The finished round's value for one of `Game.measures`."""
        raise NotImplementedError(f"{type(self).__name__} does not measure {name}")

    def curves(self, seat: int) -> Mapping[str, Sequence[float]]:
        """Curves to plot for the finished round, by name, each at up to 50 evenly spaced points."""
        return {}

    def summary(self) -> str:
        """One line on how the finished round ended, which is stored with the match."""
        return ""

    def last_move_name(self, seat: int) -> str:
        """The name of the move that a seat has just made, if it depends on the position.

        In poker, one action is a check or a fold. By default, replays use `Game.action_name`.
        """
        return ""

    def text(self) -> str:
        """The position for a terminal, with nothing hidden.

        Here and in `picture`, replays replace `Seat 0`, `Seat 1` and so on with entrants' names.
        """
        return ""

    def picture(self) -> str:
        """The position as an SVG document, one element to a line."""
        return ""

    def video_frame(self) -> NDArray[np.uint8] | None:
        """The screen as rows, columns and RGB, if the site should play the game as video."""
        return None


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
    former_options: ClassVar[Mapping[str, Any]] = {}
    """For an option that was added later, its value in tournaments that were stored without it."""
    formats: ClassVar[Sequence[str]] = ()
    """The file formats that `export` writes."""
    keeps_move_times: ClassVar[bool] = False
    """Whether a tournament stores `MatchRecord.move_times`, for `export` to write."""
    compiles: ClassVar[bool] = False
    """Whether `play_compiled` is offered matches. It is not inherited."""

    spec: GameSpec
    default_agents: Sequence[str] = ("random",)
    default_rounds: int = 1
    default_repetitions: int = 10
    default_move_time: float = 60.0
    allows_copies: bool = False
    """Whether an entrant may fill several seats of a match. Only for a game that is ranked by
    score, and whose seats are all alike: a round robin plays each mix of entrants in one order."""
    default_opening: ClassVar[int] = 2
    """The default of the option `opening`, in a turn-based two-player game ranked by outcome.

    That many random moves start each round, unless the game overrides `opening`.
    """
    random_opening: int | None = None
    """The value of that option, which the engine fills in. With None, `opening` is used."""
    measures: Mapping[str, Literal["sum", "mean", "final"]] = {}
    """Extra columns of the standings, each with the way that a match's rounds are combined.

    `final` is the mean over the last tenth of the rounds. A suite of games aggregates a measure
    named `X_normalized`, on whose scale random play scores 0 and X scores 1.
    """
    match_measures: Sequence[str] = ()
    """More such columns, which `measure_match` works out once, from a whole match's rewards."""
    measure_descriptions: Mapping[str, str] = {}
    """A sentence on what each measure means, which the site prints under the standings."""
    steps_per_second: float = 4.0
    """How fast a replay plays at normal speed."""
    standings_notes: Sequence[str] = ()
    """Sentences that are printed under the standings, such as a caution about a measure."""
    fewest_actions: int = 1
    """The fewest actions in a round. Used to refuse a match that is certain to be too long."""

    @abstractmethod
    def new_state(self, rng: np.random.Generator) -> State:
        """The state in which a round starts."""

    def opening(self, rng: np.random.Generator) -> Sequence[int]:
        """Actions that are played for the seats, in order, before any agent is asked."""
        return ()

    def measure_match(self, name: str, rewards: NDArray[np.float64]) -> Sequence[float]:
        """Each seat's value for one of `match_measures`. `rewards` has shape [step, seat]."""
        raise NotImplementedError(f"{self.name} does not measure {name}")

    def play_compiled(self, match: arena.CompiledMatch) -> State | None:
        """Plays a whole match between agents that compile, and returns its last state.

        With None, the agents must be as they were, and the ordinary loop plays the match.
        """
        return None

    @classmethod
    def complete_options(cls, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """Fills in defaults that depend on other options.

        Results are then pooled whether or not a user typed such a default.
        """
        return options

    @classmethod
    def code_dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        """The distributions, modules or absolute paths that hold its rules, for its version."""
        return ()

    def suite(self) -> Sequence[Mapping[str, Any]]:
        """If the options name several games, returns the options of each of those games."""
        return ()

    def describe_rules(self) -> str:
        """The rules in a sentence or two, for spectators. By default, the docstring's opening."""
        return " ".join((type(self).__doc__ or "").partition("\n\n")[0].split())

    def warm_up(self) -> None:  # noqa: B027
        """Compiles code that agents may share, so that bots' processes start with it ready."""

    def uncompiled(self) -> Game | None:
        """The same game with its rules run as plain Python, if they are usually compiled.

        `arena check` plays both, and compares them.
        """
        return None

    def action_name(self, action: int) -> str:
        """The name that a player would use for an action."""
        return str(action)

    def action_area(self, action: int) -> tuple[float, float, float, float] | None:
        """Where a person taps a searchable game's `picture` to play an action, if anywhere.

        It is a rectangle's x, y, width and height, in the units of the picture's `viewBox`.
        """
        return None

    def describe_observation(self, observation: Any, seat: int) -> str:
        """An observation in words, for a person who plays a game that is not searchable.

        By default it is printed as it is, unless the game is a payoff table.
        """
        return "" if self.spec.payoffs is not None else f"You see: {observation}"

    def export(self, replay: arena.Replay, file_format: str) -> bytes:
        """The contents of a file that holds a stored match, in one of `formats`."""
        raise NotImplementedError(f"{self.name} does not write {file_format}")
