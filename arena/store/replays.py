"""Stored matches as replays, and a replay as text or plain data."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from arena.agent import RESIGN
from arena.game import Actions
from arena.loading.games import find_stored_game
from arena.matches.replay import Frame, Replay
from arena.matches.seeds import game_seed
from arena.store import Matches, StoredMatch, StoredTournament, Tournaments, open_database
from arena.store.database import DatabaseName


def load_replay(match: int, *, db: DatabaseName = None) -> Replay:
    """A stored match, ready to be walked through."""
    return replay_of(*read_match(match, db))


def read_match(match: int, db: DatabaseName) -> tuple[StoredMatch, StoredTournament]:
    """A match and its tournament."""
    with open_database(db) as connection:
        stored = Matches(connection).get(match)
        return stored, Tournaments(connection).get(stored.tournament)


def replay_of(match: StoredMatch, tournament: StoredTournament) -> Replay:
    """Rebuilds the match's game, which must still be installed and have the same rules."""
    game = find_stored_game(tournament.game, tournament.board).build()
    luck = game_seed(tournament.settings.seed, match.repetition)
    return Replay(game, match.labels, tournament.settings.rounds, luck, match.record)


def match_json(
    match: StoredMatch, tournament: StoredTournament, replay: Replay | None
) -> dict[str, Any]:
    """All that is stored of a match; with a replay, its steps too."""
    record = match.record
    document = {
        "match": match.id,
        "tournament": tournament.id,
        "repetition": match.repetition,
        "game": tournament.board.title,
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
                "played": played(frame),
                "rewards": list(map(float, frame.rewards)),
            }
            for frame in replay.frames()
            if frame.actions is not None
        ]
    return document


def played(frame: Frame) -> Actions:
    """A step's actions as each seat heard its own, which noise may have altered."""
    chosen = frame.actions or ()
    if RESIGN in chosen:
        return chosen
    return [frame.state.heard(seat, chosen)[seat] for seat in range(len(chosen))]


def step_text(replay: Replay, frame: Frame) -> str:
    """Who did what in a step, and what it earned."""

    def move(chosen: int, made: int | None) -> str:
        name = "resigns" if chosen == RESIGN else replay.game.action_name(chosen)
        if made is None or made == chosen:
            return name
        return f"{name} (became {replay.game.action_name(made)})"

    seats = zip(replay.labels, frame.actions or (), played(frame), strict=False)
    moves = ", ".join(f"{who}: {move(*both)}" for who, *both in seats if both[0] is not None)
    rewards = ", ".join(f"{reward:+g}" for reward in frame.rewards)
    return f"{moves}  ({rewards})" if any(frame.rewards) else moves


def move_lines(replay: Replay, *, boards: bool) -> Iterator[str]:
    """A line for each step, and the position after the last one, or after each."""
    frame = None
    for number, frame in enumerate(frame for frame in replay.frames() if frame.actions):
        where = f"round {frame.round + 1}" if replay.rounds > 1 else f"{number + 1}"
        yield f"{where:>4}. {step_text(replay, frame)}"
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
