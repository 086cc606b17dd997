"""Formats a match as text or JSON, for `arena replay` and `arena play`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from arena.display.words import duration
from arena.matches.commentary import NamedMove, named_moves, played_actions, with_names
from arena.matches.record import MatchRecord
from arena.matches.replay import Replay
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
        "rounds": tournament.rounds_in(match.repetition),
        "agents": match.labels,
        "scores": record.scores,
        "measures": record.measures,
        "summary": record.summary,
        "forfeit": record.forfeit and record.forfeit._asdict(),
        "forfeits": [forfeit._asdict() for forfeit in record.forfeits],
        "seconds": record.seconds,
        "output": record.output,
        "actions": record.actions,
    }
    if replay is not None:
        document["steps"] = [
            {
                "round": frame.round,
                "actions": frame.actions,
                "played": played_actions(frame),
                "opening": frame.opening,
                "rewards": list(map(float, frame.rewards)),
            }
            for frame in replay.frames()
            if frame.actions is not None
        ]
    return document


def _move_text(move: NamedMove, label: str) -> str:
    name = f"{move.intended} (became {move.name})" if move.intended else move.name
    return (
        f"{label}: {name}" if move.chosen_by == "agent" else f"{label} ({move.chosen_by}): {name}"
    )


def move_lines(replay: Replay, *, boards: bool) -> Iterator[str]:
    """A line for each step, then the final position. With `boards`, every position is shown."""
    frame, played = None, 0
    for number, frame in enumerate(frame for frame in replay.frames() if frame.actions):
        played += sum(action is not None for action in frame.actions or ())
        where = f"round {frame.round + 1}" if replay.rounds > 1 else f"{number + 1}"
        moves = named_moves(replay, frame, played)
        line = ", ".join(_move_text(move, replay.labels[move.seat]) for move in moves)
        if any(frame.rewards):
            line += f"  ({', '.join(f'{reward:+g}' for reward in frame.rewards)})"
        yield f"{where:>4}. {line}"
        if boards:
            yield from with_names(frame.state.text(), replay.labels).splitlines()
    if frame and not boards:
        yield from ["", *with_names(frame.state.text(), replay.labels).splitlines()]


def result_lines(record: MatchRecord, labels: Sequence[str]) -> Iterator[str]:
    """Each forfeit, and the game's own summary of the result."""
    for forfeit in record.forfeits:
        yield f"{labels[forfeit.seat]} forfeited ({forfeit.reason}): {forfeit.detail}"
    if record.summary:
        yield f"Result: {record.summary}"


def ending_lines(match: StoredMatch) -> Iterator[str]:
    """How a match ended, and what its agents printed."""
    record = match.record
    yield from result_lines(record, match.labels)
    scores = zip(match.labels, record.scores, strict=True)
    yield "Scores: " + ", ".join(f"{label} {score:.6g}" for label, score in scores)
    if record.seconds:
        times = zip(match.labels, record.seconds, strict=True)
        yield "Time used: " + ", ".join(f"{label} {duration(seconds)}" for label, seconds in times)
    if record.output:
        yield from ["", "Output:", *record.output.splitlines()]
