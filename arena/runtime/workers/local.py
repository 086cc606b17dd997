"""Workers on this machine."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Future

from arena.runtime.crew import Crew
from arena.runtime.workers.messages import BatchResult, Job, MatchInPlay, WorkerSetup
from arena.runtime.workers.supervisor import Supervisor


class LocalPool:
    """A thread for each worker process, which does nothing but supervise it."""

    def __init__(self, setup: WorkerSetup, size: int) -> None:
        self.size = size
        self._crew = Crew(Supervisor(setup) for _ in range(size))

    def submit(self, batch: Sequence[Job]) -> Future[BatchResult]:
        return self._crew.threads.submit(self._play, batch)

    def update(self, setup: WorkerSetup) -> None:
        for supervisor in self._crew.members:
            supervisor.update(setup)

    def in_play(self) -> list[MatchInPlay]:
        return [match for supervisor in self._crew.members if (match := supervisor.in_play())]

    def close(self) -> None:
        self._crew.close()

    def _play(self, batch: Sequence[Job]) -> BatchResult:
        with self._crew.borrowed() as supervisor:
            return supervisor.play(batch)
