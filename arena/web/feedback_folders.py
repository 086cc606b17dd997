"""`arena.feedback`: a private folder for each entrant, with its results, faults and replays."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Final

from arena.display.escaping import printable, printable_lines
from arena.display.output import print_table
from arena.display.tables import Table
from arena.entrants.entry import Entry
from arena.game import Game
from arena.matches.output import output_of
from arena.standings.ratings import Rating, check_rating
from arena.standings.table import finite
from arena.store import Matches, StoredMatch, Tournaments, open_database
from arena.store.database import DatabaseName, snapshot
from arena.store.published_seeds import mark_published
from arena.web import listings, local_paths
from arena.web.folder import SiteFolder, check_not_a_file
from arena.web.own_matches import OwnFault, own_faults, rows_of
from arena.web.pages import Audience, Pages, assets
from arena.web.replays import ReplayBuilder
from arena.web.selection import check_replays
from arena.web.site_data import INDEX, PAGES, SiteData

DEFAULT_REPLAYS: Final = 100
MAX_REPLAY_BYTES: Final = 20_000_000
MAX_OUTPUT_CHARACTERS: Final = 5_000_000
_MAX_MATCHES_LISTED: Final = 1000
_MAX_FAULTS_LISTED: Final = 20
_MAX_NAME_BYTES: Final = 100


def feedback(
    out: str | os.PathLike[str] = "feedback",
    *,
    tournament: int | None = None,
    title: str = "Feedback",
    replays: int | None = None,
    games: Sequence[type[Game]] = (),
    rating: Rating = "trueskill",
    db: DatabaseName = None,
) -> dict[str, Path]:
    """Writes a folder in `out` for each entrant of a tournament, by default the latest.

    A folder holds the entrant's results, its faults, what it printed, and `replays` of its
    matches: by default up to 100. It holds no seed, and no other entrant's output, error messages
    or options. Somebody who did not play gets a folder that says why. Returns each entrant's
    folder, by its label.
    """
    check_replays(replays)
    check_rating(rating)
    root = Path(os.path.expanduser(out))
    check_not_a_file(root)
    with open_database(db) as connection:
        store = Tournaments(connection)
        chosen = store.get(tournament)
        if replays != 0:
            mark_published(connection, [chosen])  # A suite has one seed.
        with snapshot(connection):
            data = SiteData.read(connection, rating, store.with_suite(store.get(chosen.id)))
            out_of_play = {
                e.label: e for each in data.tournaments.values() for e in each.did_not_play
            }
            names = folder_names(data.entrant_pages.keys() | out_of_play.keys())
            paths = {label: root / name for label, name in names.items()}
            folders = {label: SiteFolder(path) for label, path in paths.items()}
            writer = _FeedbackWriter(data, title, ReplayBuilder(games), replays)
            for label, folder in folders.items():
                folder.replace(writer.files(label, out_of_play.get(label)))
    return paths


def folder_names(labels: Iterable[str]) -> dict[str, str]:
    """A safe name for each label's folder. No two are equal, even where letter case is ignored."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for label in sorted(labels):
        safe = re.sub(r"[^\w .,=+()'@-]", "_", label).encode()[:_MAX_NAME_BYTES]
        name = stem = safe.decode(errors="ignore").strip(" .-") or "entrant"
        copies = 1
        while name.casefold() in taken:
            copies += 1
            name = f"{stem} ({copies})"
        taken.add(name.casefold())
        names[label] = name
    return names


class _FeedbackWriter:
    def __init__(
        self, data: SiteData, title: str, builder: ReplayBuilder, replays: int | None
    ) -> None:
        self._data = data
        self._builder = builder
        self._asked = replays
        self._pages = Pages(data, title, Audience(), None if replays == 0 else builder, ())
        self._shorten = local_paths.publishable_paths()

    def files(self, label: str, did_not_play: Entry | None) -> dict[str, bytes]:
        """The contents of one entrant's folder. If it did not play, that entry says why."""
        store = Matches(self._data.connection)
        own_rows = [(each, rows_of(label, each)) for each in self._data.tournaments.values()]
        matches = [
            store.get(number)
            for leaderboard, rows in own_rows
            for number in leaderboard.results.match[rows].tolist()
        ]
        faults = own_faults(label, matches)
        contents, replayed = self._replays(label, _in_order_of_use(label, matches, faults))
        listed = [
            row
            for each, rows in own_rows
            for row in listings.match_rows(each, rows, listings.replay_mask(each.results, replayed))
        ]
        listed.sort(key=lambda row: not row.has_replay)
        texts = {
            "results.csv": _as_csv(_result_rows(label, matches)),
            "faults.txt": "".join(_fault_lines(faults)),
            "output.txt": "".join(_output_lines(label, matches))[:MAX_OUTPUT_CHARACTERS],
        }
        texts = {name: self._shorten(text) for name, text in texts.items() if text}
        index = self._pages.feedback(
            label,
            matches=listed[: max(_MAX_MATCHES_LISTED, len(replayed))],
            did_not_play=did_not_play,
            faults=faults[:_MAX_FAULTS_LISTED],
            replayed=replayed,
            downloads=list(texts),
        )
        return {
            **{f"{PAGES}/{name}": page for name, page in (assets() | contents).items()},
            **{name: text.encode(errors="replace") for name, text in texts.items()},
            INDEX: index,
        }

    def _replays(
        self, label: str, matches: Sequence[StoredMatch]
    ) -> tuple[dict[str, bytes], set[int]]:
        """The files of as many replays as there is room for, and those matches' numbers."""
        contents: dict[str, bytes] = {}
        replayed, size = set(), 0
        matches = [each for each in matches if self._has_moves(each)]
        for match in matches[: DEFAULT_REPLAYS if self._asked is None else self._asked]:
            if self._asked is None and size > MAX_REPLAY_BYTES:
                break
            shown = self._builder.build(match, self._data.tournament_of(match))
            added = shown.files(self._pages.match(shown, Audience(entrant=label)))
            contents |= added
            replayed.add(match.id)
            size += sum(map(len, added.values()))
        return contents, replayed

    def _has_moves(self, match: StoredMatch) -> bool:
        is_imported = self._data.tournament_of(match).conditions.imported
        return not is_imported or match.record.original is not None


def _in_order_of_use(
    label: str, matches: Sequence[StoredMatch], faults: Sequence[OwnFault]
) -> list[StoredMatch]:
    """An example of each fault, then its worst match against each opponent, then the rest."""
    worst_first = sorted(matches, key=lambda each: each.record.scores[each.labels.index(label)])
    by_opponents = {(each.tournament, frozenset(each.labels)): each for each in worst_first[::-1]}
    examples = [fault.matches[0] for fault in faults[:_MAX_FAULTS_LISTED]]
    return list({each.id: each for each in (*examples, *by_opponents.values(), *matches)}.values())


def _result_rows(label: str, matches: Sequence[StoredMatch]) -> Iterator[dict[str, Any]]:
    for match in matches:
        scores = list(map(finite, match.record.scores))
        reasons = match.record.forfeit_reasons
        for seat in (seat for seat, each in enumerate(match.labels) if each == label):
            others = [other for other in range(len(match.labels)) if other != seat]
            yield {
                "tournament": match.tournament,
                "match": match.id,
                "seat": seat,
                "score": scores[seat],
                "forfeit": reasons.get(seat),
                "seconds": round(match.record.seconds[seat], 4) if match.record.seconds else None,
                "opponent": [match.labels[other] for other in others],
                "opponent_score": [scores[other] for other in others],
            }


def _as_csv(rows: Iterable[dict[str, Any]]) -> str:
    file = io.StringIO()
    print_table(Table([], list(rows)), "csv", file)
    return file.getvalue().lstrip()


def _fault_lines(faults: Sequence[OwnFault]) -> Iterator[str]:
    for forfeit, matches in faults:
        numbers = ", ".join(str(match.id) for match in matches)
        yield f"{forfeit.reason}: {printable_lines(forfeit.detail)}\nMatches: {numbers}\n\n"


def _output_lines(label: str, matches: Sequence[StoredMatch]) -> Iterator[str]:
    for match in matches:
        if output := output_of(label, match.record.output):
            title = printable(f"Match {match.id}: {' v '.join(match.labels)}")
            yield f"=== {title} ===\n{printable_lines(output)}\n\n"
