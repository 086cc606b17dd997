"""Reads a text file that an organiser wrote, such as a roster or a tournament file."""

import os
from typing import Final

from arena.errors import UsageError

MAX_CHARACTERS: Final = 10_000_000


def read_text(path: str | os.PathLike[str], kind: str, save_as: str = "UTF-8") -> str:
    """A UTF-8 file's text. Errors call the file a `kind`, and may advise the format `save_as`."""
    try:
        with open(os.path.expanduser(path), encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise UsageError(f"cannot read the {kind} {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text: save it as {save_as}") from None
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"{path} is larger than the limit of {MAX_CHARACTERS:,} characters")
    return text
