"""Messages between a referee and a bot's process: pickles go out, only plain data comes back."""

from __future__ import annotations

import pickle
import struct
from typing import IO, Any, Final

REQUEST: Final = struct.Struct("<Q")
"""The length of the pickle that follows."""
REPLY: Final = struct.Struct("<cqI")
"""A kind, a number, and the length of the text that follows."""
MAX_REPLY: Final = 1 << 20

DONE: Final = b"D"
ILLEGAL: Final = b"I"
FAILED: Final = b"F"

FORK: Final = 0
"""The order for a fork server to fork. Any other number is a bot to end."""


def request(message: Any) -> bytes:
    """A message for a child."""
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return REQUEST.pack(len(data)) + data


def read_request(stream: IO[bytes]) -> Any:
    """The next message, or None once the other end has closed."""
    header = stream.read(REQUEST.size)
    return pickle.loads(stream.read(*REQUEST.unpack(header))) if header else None


def reply(kind: bytes, number: int = 0, text: str = "") -> bytes:
    """A child's answer."""
    data = text.encode(errors="replace")[:MAX_REPLY]
    return REPLY.pack(kind, number, len(data)) + data
