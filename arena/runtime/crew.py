"""Shares a few child processes among threads, which do nothing but wait on them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import LifoQueue
from typing import Generic, Protocol, TypeVar


class _Parent(Protocol):
    """The parent's end of a child process."""

    def interrupt(self) -> None:
        """Makes the thread that is waiting on the child give up soon."""

    def close(self) -> None: ...


Member = TypeVar("Member", bound=_Parent)


class Crew(Generic[Member]):
    """As many `threads` as `members`, so that a task can always borrow one."""

    def __init__(self, members: Iterable[Member]) -> None:
        self.members = list(members)
        self.threads = ThreadPoolExecutor(len(self.members))
        self._idle: LifoQueue[Member] = LifoQueue()
        for member in self.members:
            self._idle.put(member)

    @contextmanager
    def borrowed(self) -> Iterator[Member]:
        """The idle member that was used last, so that no more processes start than are needed."""
        member = self._idle.get()
        try:
            yield member
        finally:
            self._idle.put(member)

    def close(self) -> None:
        """Abandons the tasks, and closes every member."""
        for member in self.members:
            member.interrupt()
        self.threads.shutdown(cancel_futures=True)
        for member in self.members:
            member.close()
