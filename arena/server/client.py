"""`arena.submit`, which uploads a bot to a ladder."""

from __future__ import annotations

import io
import os
import zipfile
from pathlib import Path
from typing import Final, NamedTuple

import httpx

from arena.entrants.submissions.archives import MAX_SUBMISSION_BYTES
from arena.entrants.submissions.names import files_in
from arena.errors import ArenaError, UsageError
from arena.server.server_options import site_address

_TIMEOUT: Final = httpx.Timeout(60, read=3600)
"""The answer comes after the check, which may wait for others."""


class Receipt(NamedTuple):
    """What a ladder says of an upload."""

    name: str
    """The participant whose bot it is."""
    upload: int
    """Counts their uploads, from 1."""
    entered: bool
    message: str
    file: str
    """If it was not entered, where it failed. It is empty if no line was at fault."""
    line: int
    source: str
    """The text of that line."""


def submit(
    path: str | os.PathLike[str], *, to: str | None = None, token: str | None = None
) -> Receipt:
    """Uploads a bot's file, archive or folder, and waits for its check.

    `to` and `token` default to `ARENA_URL` and `ARENA_TOKEN`. Raises if the upload is refused.
    """
    to, token = to or os.environ.get("ARENA_URL"), token or os.environ.get("ARENA_TOKEN")
    if not to:
        raise UsageError("give the ladder's address with --to or in ARENA_URL")
    if not token:
        raise UsageError("give the token from your invitation with --token or in ARENA_TOKEN")
    if not (token.isascii() and token.strip().isalnum()):
        raise UsageError("a token has only letters and digits: it ends your invitation's link")
    address = site_address(to)
    try:
        response = httpx.post(
            f"{address}/api/uploads",
            files={"file": _packed(Path(os.path.expanduser(path)))},
            headers={"Authorization": f"Bearer {token.strip()}"},
            timeout=_TIMEOUT,
        )
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise ArenaError(f"cannot reach {address}: {error}") from None
    except httpx.HTTPError:
        raise ArenaError(
            f"the connection was lost. {address}/bot.html shows whether the upload arrived"
        ) from None
    try:
        answer = response.json()
        if response.is_success:
            return Receipt(*(answer[field] for field in Receipt._fields))
        reason = f"the upload was refused: {answer['error']}"
    except (ValueError, LookupError, TypeError):
        status = f"{response.status_code} {response.reason_phrase}"
        reason = f"{address} did not answer as a ladder does, but with {status}"
    raise ArenaError(reason)


def _packed(path: Path) -> tuple[str, bytes]:
    """A file's name and contents, or those of a zip of a folder without its clutter."""
    if not path.is_dir() and not path.is_file():
        raise UsageError(f"there is no file or folder {path}")
    files = list(files_in(path)) if path.is_dir() else [path]
    if sum(file.stat().st_size for file in files) > MAX_SUBMISSION_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_SUBMISSION_BYTES // 10**6} MB")
    if path.is_file():
        return path.name, path.read_bytes()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in files:
            archive.write(file, file.relative_to(path))
    return f"{path.resolve().name}.zip", packed.getvalue()
