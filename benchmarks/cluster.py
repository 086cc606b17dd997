"""A dask cluster on loopback beside local workers, and what one coordinator can take."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import arena
from benchmarks.shared.commands import tournament
from benchmarks.shared.timing import command_seconds
from tests.arena import toys
from tests.arena.test_cluster import NIM, Cluster


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        cluster, db = Cluster(Path(scratch), stack), Path(scratch, "arena.db")
        for _ in range(2):
            cluster.add_worker()
        remote = ("--cluster", cluster.address)
        slow = [f"{toys.__file__}::Dawdler:move=0.15"] * 2
        command = tournament(db, NIM, slow, "--seed", 1, "--repetitions")
        command_seconds(*command, 1, *remote)  # Waits for the workers to join.
        local, far = (command_seconds(*command, 30, *where) for where in (("--workers", 2), remote))
        print(f"60 matches of a second: {local:.1f} s locally, {far:.1f} s on the cluster")
        print(f"  the cluster costs {far / local - 1:.1%} more (target: under 10%)")
        flags = ("--rounds", 1, "--repetitions", 100_000, *remote)
        took = command_seconds(*tournament(db, "rock-paper-scissors", ["random"] * 2, *flags))
        print(f"200,000 one-move matches: {200_000 / took:,.0f} a second through one coordinator")
        print(f"  with one match to a task: {one_by_one(db, cluster.address):,.0f} a second")


def one_by_one(db, address):
    """Long matches are sent singly, so this is the rate that bounds a large cluster."""
    field = ["random"] * 2
    with mock.patch("arena.runtime.workers.dispatch._LARGEST_BATCH", 1):
        start = time.perf_counter()
        board = arena.tournament(
            "rock-paper-scissors", field, rounds=1, repetitions=1000, cluster=address, db=db
        )
    return board.matches / (time.perf_counter() - start)


if __name__ == "__main__":
    main()
