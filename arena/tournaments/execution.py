"""The options that say where a tournament's matches run. They are given anew for each run."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, Final, Self

from arena.errors import UsageError, missing_extra
from arena.options import Option

if TYPE_CHECKING:
    from arena.runtime.workers.dispatch import Pool
    from arena.runtime.workers.messages import WorkerSetup

MAX_WORKERS: Final = 1024


@dataclass(frozen=True)
class ExecutionOptions:
    """Each field is a flag, a key of a tournament file and a keyword in Python. None is stored."""

    workers: Annotated[
        int | None, Option("How many processes play matches. By default, one for each core.")
    ] = None
    cluster: Annotated[str | None, Option("The address of a dask scheduler to play on.")] = None
    trust: Annotated[
        bool,
        Option("Run bots from files outside the sandbox, with all your rights."),
    ] = False

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers not in range(1, MAX_WORKERS + 1):
            raise UsageError(f"workers must be from 1 to {MAX_WORKERS:,}, not {self.workers!r}")
        if self.trust not in (True, False, None):
            raise UsageError(f"trust must be true or false, not {self.trust!r:.40}")
        if self.cluster is not None and (advice := missing_extra("cluster", "distributed")):
            raise UsageError(advice)

    @classmethod
    def pop_from(cls, keywords: dict[str, Any]) -> Self:
        """Takes these options out of a function's keywords, which leaves its settings."""
        return cls(**{f.name: keywords.pop(f.name) for f in fields(cls) if f.name in keywords})

    def pool(self, setup: WorkerSetup) -> Pool:
        """Starts the workers for one tournament."""
        if self.cluster is not None:
            from arena.runtime.workers.cluster import ClusterPool

            return ClusterPool(setup, self.cluster)
        from arena.runtime.processes import usable_cores
        from arena.runtime.workers.local import LocalPool

        return LocalPool(setup, self.workers or usable_cores())
