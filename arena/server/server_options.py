"""The options of `arena serve` that are not settings of a tournament."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Final, Self
from urllib.parse import urlsplit

from arena import options
from arena.errors import UsageError
from arena.options import Option

DEFAULT_URL: Final = "http://127.0.0.1:8000"


@dataclass(frozen=True)
class ServerOptions:
    """Each field is a flag, a key of the tournament file and a keyword in Python."""

    host: Annotated[str, Option("The address to listen on.")] = "127.0.0.1"
    port: Annotated[int, Option("The port to listen on, or 0 for a free one.", 0, 65535)] = 8000
    url: Annotated[
        str | None, Option("The address that people use, if the server is behind a proxy.")
    ] = None
    title: Annotated[str, Option("The name of the site.")] = "Ladder"
    deadline: Annotated[
        str | None,
        Option("Take no uploads after this time, such as 2030-05-01T17:00, in UTC by default."),
    ] = None
    max_matches: Annotated[
        int, Option("Stop refining a bot's place once it has played this many matches.", 1, 10**7)
    ] = 400
    max_upload: Annotated[int, Option("The megabytes that an upload may have.", 1, 200)] = 20
    uploads_per_hour: Annotated[
        int, Option("How many uploads each person may make in an hour.", 1, 10**6)
    ] = 20
    human_games: Annotated[
        int, Option("How many people may play against a bot at the same time.", 0, 1000)
    ] = 4

    @classmethod
    def pop_from(cls, keywords: dict[str, Any]) -> Self:
        """Takes these options out of a function's keywords. None stands for the default."""
        given = {name: keywords.pop(name, None) for name in options.parameters(cls)}
        return options.with_stated(cls, "serve", given)

    @property
    def max_upload_bytes(self) -> int:
        return self.max_upload * 10**6


def parse_deadline(text: str) -> float:
    """A date and time as seconds since 1970. Without an offset, it is in UTC."""
    try:
        moment = datetime.fromisoformat(text.strip()).replace(microsecond=0)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
    except (ValueError, OverflowError):
        raise UsageError(f"a deadline is written as 2030-05-01T17:00, not {text!r:.60}") from None


def format_time(seconds: float) -> str:
    """A moment as `2030-05-01 17:00 UTC`."""
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"


def site_address(url: str) -> str:
    """The scheme, host and port of an address. Any path, such as an invitation's, is dropped."""
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.lower()}"
    except ValueError:
        pass
    raise UsageError(f"an address is written as https://ladder.example.org, not {url!r:.80}")
