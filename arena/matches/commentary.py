"""Says who did what in a replay, in the words that the terminal and the site both use."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final, Literal, NamedTuple

from arena.agent import RESIGN
from arena.matches.record import Forfeit
from arena.matches.replay import Frame, Replay

_SEAT: Final = re.compile(r"\b[Ss]eat (\d+)\b")
_FAULTS: Final = {
    "illegal": "made an illegal move",
    "timeout": "ran out of time",
    "crash": "crashed",
}


class NamedMove(NamedTuple):
    """One seat's part of a step."""

    seat: int
    name: str
    """The action that took effect."""
    intended: str
    """The action that was chosen, if noise replaced it. Otherwise it is empty."""
    chosen_by: Literal["agent", "opening", "stand-in"]


def played_actions(frame: Frame) -> Sequence[int | None]:
    """The actions that took effect in a step. Noise can make them differ from those chosen."""
    chosen = frame.actions or ()
    if RESIGN in chosen:
        return chosen
    return [frame.state.heard(seat, chosen)[seat] for seat in range(len(chosen))]


def named_moves(replay: Replay, frame: Frame, actions_so_far: int) -> tuple[NamedMove, ...]:
    """The moves of a step. `actions_so_far` counts the match's actions, this step's included."""
    replaced = [each.seat for each in replay.record.forfeits if each.at < actions_so_far]
    moves = []
    for seat, played in enumerate(played_actions(frame)):
        if frame.actions is None or (chosen := frame.actions[seat]) is None:
            continue
        name, intended = replay.action_name(chosen), ""
        if played is not None and played != chosen:
            name, intended = replay.action_name(played), name
        elif chosen != RESIGN:
            name = str(frame.state.last_move_name(seat)) or name
        chosen_by = "opening" if frame.opening else "stand-in" if seat in replaced else "agent"
        moves.append(NamedMove(seat, name, intended, chosen_by))  # type: ignore[arg-type]
    return tuple(moves)


def describe_forfeit(forfeit: Forfeit) -> str:
    """The words that follow the forfeiter's name. They hold no text that it could have written."""
    return f"{_FAULTS[forfeit.reason]}, and forfeited."


def with_names(text: str, labels: Sequence[str]) -> str:
    """Replaces each `Seat 0`, `seat 1` and so on in a game's text with that seat's label."""

    def label(found: re.Match[str]) -> str:
        seat = int(found[1])
        return labels[seat] if seat < len(labels) else found[0]

    return _SEAT.sub(label, text) if "eat " in text else text
