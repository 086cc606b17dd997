"""Unrated games between a person and a bot. Each has its own worker and seed, and is not stored."""

from __future__ import annotations

import json
import logging
import os
import secrets
import socket
import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import replace
from http import HTTPStatus
from time import monotonic
from typing import Final

from arena.agent import RESIGN
from arena.display.words import counted
from arena.entrants.entry import Entry, Identity
from arena.entrants.sources import source_of
from arena.errors import describe
from arena.matches.commentary import describe_forfeit, with_names
from arena.matches.record import MatchRecord
from arena.runtime.channel import Channel
from arena.runtime.workers.local import LocalPool
from arena.runtime.workers.messages import BatchResult, Job, WorkerSetup
from arena.scratch import scratch_folder
from arena.server.contest import Contest, private_seed
from arena.server.human_seat import HumanSeat, Screen
from arena.server.refusals import RefusedError
from arena.store import StoredMatch
from arena.tournaments.human_player import MOST_DEFAULT_ROUNDS_BY_HAND
from arena.web.explanations import result_sentence

IDLE_MINUTES: Final = 10
_GAMES_PER_HOUR: Final = 60
_YOU: Final = "You"
_HUMAN, _BOT = 0, 1
_NO_TIME_LIMIT: Final = 1e9
_MAX_SCREEN_BYTES: Final = 10**7

log = logging.getLogger("arena")


class HumanGame:
    """One match, which a thread plays from the moment that it is made."""

    def __init__(self, contest: Contest, opponent: Entry | None, seat: int) -> None:
        self._contest, self._opponent, self.seat = contest, opponent, seat
        players = range(contest.rules.spec.players)
        self.labels = [opponent.label if opponent and n != seat else _YOU for n in players]
        self.shown: tuple[str, Screen] = ("", Screen())
        """The latest screen, with a key that a move must quote, so that no tap counts twice."""
        self.result = ""
        """How it ended. It is empty while it goes on."""
        self._channel: Channel | None = None
        self._lock = threading.Lock()
        self._moved_at, self._is_closed = monotonic(), False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def move(self, key: str, action: int) -> None:
        """Plays an action. One that answers an earlier screen is ignored."""
        with self._lock:
            latest, screen = self.shown
            if key != latest or not screen.legal_actions or self._channel is None:
                return
            resigns = action == RESIGN and self._contest.rules.spec.forfeit_ends_match
            if action not in screen.legal_actions and not resigns:
                raise RefusedError(HTTPStatus.BAD_REQUEST, "that is not a legal move here")
            self.shown = "", screen._replace(legal_actions=())
            self._moved_at = monotonic()
            self._channel.send(b"%d\n" % action)

    def close(self) -> None:
        self._is_closed = True
        self._thread.join()

    def _run(self) -> None:
        try:
            result = self._play()
        except TimeoutError:
            result = f"The game was ended after {IDLE_MINUTES} minutes without a move."
        except Exception as error:
            log.warning("A game against a person failed: %s", describe(error))
            result = "The game could not be played to its end."
        self.shown = "", self.shown[1]._replace(legal_actions=(), round="")
        self.result = result

    def _play(self) -> str:
        with scratch_folder() as folder, socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address := os.path.join(folder, "seat"))
            listener.listen()
            listener.settimeout(0.1)
            setup = self._setup(address)
            seating = tuple(_HUMAN if n == self.seat else _BOT for n in range(len(self.labels)))
            with closing(LocalPool(setup, 1)) as pool:
                outcome = pool.submit([Job(0, seating)])
                self._relay(listener, outcome)
                result = outcome.result()
        if not result.finished:
            raise RuntimeError(result.faults[0][1] if result.faults else "its worker was lost")
        return self._describe(result.finished[0][1], setup.settings.rounds)

    def _setup(self, address: str) -> WorkerSetup:
        contest = self._contest
        settings = replace(contest.tournament.settings, seed=private_seed())
        if not settings.end_chance:
            settings = replace(settings, rounds=min(settings.rounds, MOST_DEFAULT_ROUNDS_BY_HAND))
        options = {"game": contest.game, "labels": self.labels, "address": address}
        human = Entry(
            Identity(_YOU, "human", "{}", ""),
            "",
            options | {"time_odds": _NO_TIME_LIMIT},
            source=source_of(HumanSeat),
        )
        bots = {_BOT: self._opponent} if self._opponent else {}
        return WorkerSetup(contest.game, {_HUMAN: human, **bots}, settings)

    def _relay(self, listener: socket.socket, outcome: Future[BatchResult]) -> None:
        """Takes in the seat's screens until the match is over."""

        def is_late() -> bool:
            return self._is_closed or monotonic() > self._moved_at + 60 * IDLE_MINUTES

        while True:
            was_over = outcome.done()
            with suppress(TimeoutError):
                connection = listener.accept()[0]
                break
            if was_over:
                return
            if is_late():
                raise TimeoutError
        with connection, suppress(EOFError):
            self._channel = channel = Channel(connection.fileno(), connection.fileno())
            try:
                while True:
                    screen = Screen(*json.loads(channel.read_line(_MAX_SCREEN_BYTES, is_late)))
                    with self._lock:
                        self.shown = secrets.token_hex(8), screen
            finally:
                with self._lock:
                    self._channel = None

    def _describe(self, record: MatchRecord, rounds: int) -> str:
        """The result, without anything that the bot printed or raised."""
        conditions = replace(self._contest.tournament.conditions, rounds=rounds)
        sentences = [result_sentence(StoredMatch(0, 0, 0, self.labels, record), conditions)]
        if record.summary:
            sentences.append(f"({with_names(record.summary, self.labels)})")
        sentences += [f"{self.labels[f.seat]} {describe_forfeit(f)}" for f in record.forfeits]
        return " ".join(sentences)


class HumanGames:
    """Each person's latest game, by their name. Its methods may be called from any thread."""

    def __init__(self, contest: Contest, most_at_once: int) -> None:
        self._contest, self._most_at_once = contest, most_at_once
        self._games: dict[str, HumanGame] = {}
        self._starts: dict[str, list[float]] = {}
        self._lock = threading.Lock()

    def of(self, name: str) -> HumanGame | None:
        return self._games.get(name)

    def start(self, name: str, opponent_label: str, seat: int) -> None:
        """Starts a game in place of the person's last."""
        contest, opponent = self._contest, None
        if seat not in range(contest.rules.spec.players):
            raise RefusedError(HTTPStatus.BAD_REQUEST, f"the game has no seat {seat}")
        if contest.rules.spec.players > 1:
            if (entry := contest.entries().get(opponent_label)) is None or entry.dropped:
                raise RefusedError(HTTPStatus.NOT_FOUND, "that bot is not on the ladder")
            opponent = contest.playable([entry])[entry.id]
        with self._lock:
            starts = [start for start in self._starts.get(name, ()) if start > monotonic() - 3600]
            if len(starts) >= _GAMES_PER_HOUR:
                reason = f"the limit is {_GAMES_PER_HOUR} games an hour: try again later"
                raise RefusedError(HTTPStatus.TOO_MANY_REQUESTS, reason)
            others = [who for who, game in self._games.items() if who != name and not game.result]
            if len(others) >= self._most_at_once:
                limit = counted(self._most_at_once, "game")
                reason = f"this server allows {limit} against people at a time: try again later"
                raise RefusedError(HTTPStatus.TOO_MANY_REQUESTS, reason)
            self._starts[name] = [*starts, monotonic()]
            self._end(name)
            self._games[name] = HumanGame(contest, opponent, seat)

    def leave(self, name: str) -> None:
        with self._lock:
            self._end(name)

    def close(self) -> None:
        for name in list(self._games):
            self.leave(name)

    def _end(self, name: str) -> None:
        if game := self._games.pop(name, None):
            game.close()
