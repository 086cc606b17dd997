"""Derives each game's and agent's seed from the tournament's.

Each is a hash, so that no seed depends on the order of play, and none reveals another.
"""

import random
import sys
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np


def game_seed(seed: int, repetition: int) -> int:
    """The seed of the game's chance events, which every match of a repetition shares."""
    return hashed(f"game {seed} {repetition}".encode())


def seat_seeds(seed: int, repetition: int, labels: Sequence[str]) -> list[int]:
    """A seed for each agent in a match."""
    match = f"agent {seed} {repetition} {list(labels)!a}"
    return [hashed(f"{match} {seat}".encode()) for seat in range(len(labels))]


def game_generators(seed: int) -> tuple[np.random.Generator, np.random.Generator]:
    """One generator to start rounds and one for steps, so that play cannot change a later deal."""
    return np.random.default_rng(seed), np.random.default_rng(seed + 1)


def stand_in_seed(game_seed: int, seat: int) -> int:
    """The seed of the random moves that follow a forfeit. It is the same whoever forfeits."""
    return hashed(b"stand-in %d %d" % (game_seed, seat))


def global_seed(seat_seed: int) -> int:
    """A seed for the global generators of `random`, NumPy and torch."""
    return hashed(b"global %d" % seat_seed)


def seed_globals(seed: int) -> None:
    """Seeds the generators that an agent may use in place of its seat's."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def hashed(data: bytes) -> int:
    """A 63-bit cryptographic hash."""
    return int.from_bytes(blake2b(data, digest_size=8).digest()) >> 1
