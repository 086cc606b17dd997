"""Writes a match as an SGF collection, with one game tree for each round."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING, cast

from sgfmill import sgf

import arena

if TYPE_CHECKING:
    from arena_plugins.go.state import GoState


def write_sgf(game: arena.GameSpec, replay: arena.Replay) -> bytes:
    size, trees = game.facts["size"], []
    for number, frames in groupby(replay.frames(), key=lambda frame: frame.round):
        tree = _new_tree(game, replay, number)
        for frame in frames:
            state = cast("GoState", frame.state)
            for seat, action in enumerate(frame.actions or ()):
                if action == arena.RESIGN:
                    tree.get_root().set("RE", f"{'WB'[seat]}+R")
                elif action is not None:
                    point = None if action == size**2 else divmod(int(action), size)
                    tree.extend_main_sequence().set_move("bw"[seat], point)
                    if not state.to_move:
                        tree.get_root().set("RE", state.result())
                        tree.get_root().set("GC", state.summary())
        trees.append(tree)
    if forfeit := replay.forfeit:
        if len(trees) < replay.rounds and all(tree.get_root().has_property("RE") for tree in trees):
            trees.append(_new_tree(game, replay, len(trees)))
        root = trees[-1].get_root()
        root.set("RE", f"{'WB'[forfeit.seat]}+{'T' if forfeit.reason == 'timeout' else 'F'}")
        root.set("GC", f"{_printable(replay.labels[forfeit.seat])} forfeits: {forfeit.reason}")
    return b"".join(tree.serialise() for tree in trees)


def _new_tree(game: arena.GameSpec, replay: arena.Replay, number: int) -> sgf.Sgf_game:
    tree = sgf.Sgf_game(game.facts["size"])
    root = tree.get_root()
    root.set("PB", _printable(replay.labels[0]))
    root.set("PW", _printable(replay.labels[1]))
    root.set("KM", game.facts["komi"])
    root.set("RU", "Tromp-Taylor" if game.facts["suicide"] else "Chinese")
    root.set("RO", str(number + 1))
    return tree


def _printable(label: str) -> str:
    """Writes out control characters, such as an escape, which a terminal would otherwise obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in label)
