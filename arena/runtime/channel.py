"""Carries bytes, lines and objects between a process and its child, with time limits."""

from __future__ import annotations

import os
import pickle
import select
import struct
import sys
from collections.abc import Callable
from time import monotonic
from typing import IO, Any, Final, TypeAlias

KEPT_OUTPUT: Final = 8192
"""How many of the last bytes that an agent printed are stored."""

IsLate: TypeAlias = Callable[[], bool]
"""Says whether to give up waiting. It is asked about every 50 ms, however busy the child is."""

_WAKE_MILLISECONDS: Final = 50
_QUICK_MILLISECONDS: Final = 5
_LENGTH: Final = struct.Struct("<Q")


def never_late() -> bool:
    """The `IsLate` of a wait with no time limit."""
    return False


class Channel:
    """Writes to one descriptor and reads from another, which may be the same socket.

    Its methods raise `TimeoutError` once `is_late` is true, and `EOFError` if the child has closed
    its end or died. The descriptors stay the caller's to close.
    """

    def __init__(
        self,
        reader: int,
        writer: int,
        has_died: Callable[[], bool] = lambda: False,
        output: int | None = None,
    ) -> None:
        """`has_died` is asked every 50 ms, since a dead child's children can hold its pipe open.

        `output` is a pipe that the child prints to. It is drained during waits.
        """
        self._reader, self._writer, self._output = reader, writer, output
        self._has_died = has_died
        self._next_check = monotonic() + _WAKE_MILLISECONDS / 1000
        self._unread = bytearray()
        self._readable, self._writable = select.poll(), select.poll()
        self._readable.register(reader, select.POLLIN)
        self._ready = [(reader, select.POLLIN)]
        self._writable.register(writer, select.POLLOUT)
        os.set_blocking(writer, False)
        if output is not None:
            os.set_blocking(output, False)
            self._readable.register(output, select.POLLIN)
            self._writable.register(output, select.POLLIN)
        self.printed = b""
        """The last bytes that have been read from `output`."""

    @classmethod
    def to_parent(cls) -> Channel:
        """In a module that `Child.python` runs, the other end of the child's `channel`."""
        descriptor = int(sys.argv[1])
        os.set_inheritable(descriptor, False)
        return cls(descriptor, descriptor)

    def send(self, data: bytes | memoryview, is_late: IsLate = never_late) -> None:
        """Writes all of `data`. If the child has closed its end, the next read reports it."""
        while True:
            try:
                if (sent := os.write(self._writer, data)) == len(data):
                    return
                data = memoryview(data)[sent:]
            except BlockingIOError:
                pass
            except ConnectionError:
                return
            self._wait(self._writable, is_late)

    def ask(self, data: bytes, is_late: IsLate) -> bytes:
        """Sends `data`, and returns what comes back at once, which is usually the whole answer.

        If it is not, `put_back` those bytes and go on with `read` or `read_line`.
        """
        self.send(data, is_late)
        if self._unread:
            return b""
        # The usual case of `_receive`, written out because it runs on every move.
        if (
            monotonic() < self._next_check
            and self._readable.poll(_QUICK_MILLISECONDS) == self._ready
        ):
            return os.read(self._reader, 1 << 16)
        return b""

    def put_back(self, data: bytes) -> None:
        """Makes the bytes that `ask` returned the next to be read."""
        self._unread += data

    def read(self, size: int, is_late: IsLate = never_late) -> bytearray:
        """The next `size` bytes."""
        unread = self._unread
        while len(unread) < size:
            self._receive(is_late)
        data = unread[:size]
        del unread[:size]
        return data

    def read_line(self, limit: int, is_late: IsLate = never_late) -> bytearray:
        """The next line, with its newline. Raises `OverflowError` past `limit` bytes."""
        unread = self._unread
        while not 0 <= (end := unread.find(b"\n")) <= limit:
            if len(unread) > limit:
                raise OverflowError
            self._receive(is_late)
        line = unread[: end + 1]
        del unread[: end + 1]
        return line

    def send_object(self, value: Any, is_late: IsLate = never_late) -> None:
        """Sends a value, for the other end's `receive_object`."""
        self.send(pickled(value), is_late)

    def receive_object(self, is_late: IsLate = never_late) -> Any:
        """The next value from the other end, which must be trusted since it sends a pickle."""
        (size,) = _LENGTH.unpack(self.read(_LENGTH.size, is_late))
        return pickle.loads(self.read(size, is_late))

    def read_output(self) -> bool:
        """Takes in what the child has printed. Returns false once nothing more can come."""
        try:
            chunk = b"" if self._output is None else os.read(self._output, 1 << 16)
        except BlockingIOError:
            return True
        self.printed = (self.printed + chunk)[-KEPT_OUTPUT:]
        return bool(chunk)

    def _receive(self, is_late: IsLate) -> None:
        self._wait(self._readable, is_late)
        try:
            chunk = os.read(self._reader, 1 << 16)
        except ConnectionError:
            chunk = b""
        if not chunk:
            raise EOFError
        self._unread += chunk

    def _wait(self, poll: select.poll, is_late: IsLate) -> None:
        while True:
            ready = False
            for descriptor, _ in poll.poll(_WAKE_MILLISECONDS):
                if descriptor != self._output:
                    ready = True
                elif not self.read_output():
                    self._readable.unregister(descriptor)
                    self._writable.unregister(descriptor)
            if (now := monotonic()) >= self._next_check:
                self._next_check = now + _WAKE_MILLISECONDS / 1000
                # It may have answered just before it died, so look once more.
                if self._has_died() and all(each == self._output for each, _ in poll.poll(0)):
                    raise EOFError
            elif ready:
                return
            if is_late():
                raise TimeoutError
            if ready:
                return


def pickled(value: Any) -> bytes:
    """A value as one message: the length of its pickle, and then the pickle."""
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(data)) + data


def read_object(stream: IO[bytes]) -> Any:
    """As `Channel.receive_object`, for a child that has nothing to do but block on a stream."""
    if not (header := stream.read(_LENGTH.size)):
        raise EOFError
    (size,) = _LENGTH.unpack(header)
    data = stream.read(size)
    while len(data) < size:  # An unbuffered stream may return less than was asked for.
        if not (more := stream.read(size - len(data))):
            raise EOFError
        data += more
    return pickle.loads(data)
