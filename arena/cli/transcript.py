"""Formats a stored match as text or JSON, for `arena replay`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from arena.agent import RESIGN
from arena.game import Actions
from arena.matches.replay import Frame, Replay
from arena.store import StoredMatch, StoredTournament


def match_json(
    match: StoredMatch, tournament: StoredTournament, replay: Replay | None
) -> dict[str, Any]:
    """Everything that is stored of a match, and its steps if it can be replayed."""
    record = match.record
    document = {
        "match": match.id,
        "tournament": tournament.id,
        "repetition": match.repetition,
        "game": tournament.conditions.title,
        "rounds": tournament.settings.rounds,
        "agents": match.labels,
        "scores": record.scores,
        "measures": record.measures,
        "summary": record.summary,
        "forfeit": record.forfeit and record.forfeit._asdict(),
        "output": record.output,
        "actions": record.actions,
    }
    if replay is not None:
        document["steps"] = [
            {
                "round": frame.round,
                "actions": frame.actions,
                "played": _played(frame),
                "rewards": list(map(float, frame.rewards)),
            }
            for frame in replay.frames()
            if frame.actions is not None
        ]
    return document


def _played(frame: Frame) -> Actions:
    """The actions that took effect in a step. Noise can make them differ from those chosen."""
    chosen = frame.actions or ()
    if RESIGN in chosen:
        return chosen
    return [frame.state.heard(seat, chosen)[seat] for seat in range(len(chosen))]


def _step_text(replay: Replay, frame: Frame) -> str:
    """Who did what in a step, and what it earned."""

    def move(chosen: int, made: int | None) -> str:
        name = replay.action_name(chosen)
        if made is None or made == chosen:
            return name
        return f"{name} (became {replay.action_name(made)})"

    seats = zip(replay.labels, frame.actions or (), _played(frame), strict=False)
    moves = ", ".join(f"{who}: {move(*both)}" for who, *both in seats if both[0] is not None)
    rewards = ", ".join(f"{reward:+g}" for reward in frame.rewards)
    return f"{moves}  ({rewards})" if any(frame.rewards) else moves


def move_lines(replay: Replay, *, boards: bool) -> Iterator[str]:
    """A line for each step, then the final position. With `boards`, every position is shown."""
    frame = None
    for number, frame in enumerate(frame for frame in replay.frames() if frame.actions):
        where = f"round {frame.round + 1}" if replay.rounds > 1 else f"{number + 1}"
        yield f"{where:>4}. {_step_text(replay, frame)}"
        if boards:
            yield from frame.state.text().splitlines()
    if frame and not boards:
        yield from ["", *frame.state.text().splitlines()]


def ending_lines(match: StoredMatch) -> Iterator[str]:
    """How a match ended, and what its agents printed."""
    record = match.record
    if forfeit := record.forfeit:
        yield f"{match.labels[forfeit.seat]} forfeited ({forfeit.reason}): {forfeit.detail}"
    if record.summary:
        yield f"Result: {record.summary}"
    scores = zip(match.labels, record.scores, strict=True)
    yield "Scores: " + ", ".join(f"{label} {score:.6g}" for label, score in scores)
    if record.output:
        yield from ["", "Output:", *record.output.splitlines()]
