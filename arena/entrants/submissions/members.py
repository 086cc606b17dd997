"""Lists the members of an archive, and raises for damage that Python's readers pass over."""

from __future__ import annotations

import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Final, NamedTuple

UNREADABLE: Final = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,  # A method of compression that Python lacks.
    RuntimeError,  # It needs a password.
    ValueError,  # A name or a place in the file is impossible.
    OverflowError,
    OSError,
)
"""What reading a damaged archive can raise. A `UsageError` is a `ValueError` too."""

_MAX_HEADER_BYTES: Final = 2**20
_MAX_PADDING_BYTES: Final = 2**24
_EXTENDED_HEADERS: Final = (b"L", b"K", b"x", b"X", b"g")
_CHECKSUM_IN_ZIP_HEADER: Final = 14
_CHECKSUM_FOLLOWS_DATA: Final = 0x08


class Member(NamedTuple):
    """An entry of a zip file or a tarball."""

    name: str
    size: int
    open: Callable[[], IO[bytes] | None] | None
    """Opens a regular file. Folders, links and devices have None."""
    link: str = ""


@contextmanager
def open_archive(name: str, file: IO[bytes]) -> Iterator[Iterator[Member]]:
    """Gives the members of a zip file or a tarball, which can be opened until the block ends."""
    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(file) as zipped:
            yield _zip_members(zipped)
    else:
        with tarfile.open(fileobj=file, tarinfo=_TarHeader) as tarred:
            yield _tar_members(tarred)


def why_unreadable(error: BaseException) -> str:
    """The cause of one of the `UNREADABLE` errors, in a few words."""
    if isinstance(error, RuntimeError) and "password" in str(error):
        return "it needs a password"
    return getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(":")


class _TarHeader(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> object:
        """`tarfile` reads an extended header into memory, whatever size it claims."""
        if self.type in _EXTENDED_HEADERS and not 0 <= self.size <= _MAX_HEADER_BYTES:
            raise ValueError("a header is damaged")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(archive: tarfile.TarFile) -> Iterator[Member]:
    """`tarfile` takes a bad header for the end, and stops before a compressed file's checksum."""
    for member in archive:
        if member.size < 0:
            raise tarfile.ReadError("a header is damaged")
        opener = partial(archive.extractfile, member) if member.isfile() else None
        yield Member(member.name, member.size, opener, member.linkname)
    archive.fileobj.seek(archive.offset)
    padding = archive.fileobj.read(_MAX_PADDING_BYTES)
    if not tarfile.BLOCKSIZE <= len(padding) < _MAX_PADDING_BYTES or padding.strip(b"\0"):
        raise tarfile.ReadError("it is damaged or cut short")


def _zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    """No checksum covers a zip file's index, in which damage can rename a member or hide some."""
    if archive.start_dir and not archive.infolist():  # An empty archive starts with its index.
        raise zipfile.BadZipFile("its index is damaged")
    for member in archive.infolist():
        # A comment whose length is wrong holds the next entries.
        if b"PK\1\2" in member.comment or _is_zeroed(archive, member):
            raise zipfile.BadZipFile("its index is damaged")
        with suppress(RuntimeError):  # A password or a rare method matters only if it is read.
            archive.open(member).close()  # This compares the name with the member's own copy.
        name = member.filename.replace("\\", "/")  # As PowerShell writes them.
        if stat.S_ISLNK(member.external_attr >> 16):
            with archive.open(member) as link:
                yield Member(name, 0, None, link.read(4096).decode(errors="replace"))
        else:
            opener = None if name.endswith("/") else partial(archive.open, member)
            yield Member(name, member.file_size, opener)


def _is_zeroed(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    """Whether the index has an empty file's checksum, 0, where the member's header has another."""
    if member.CRC or archive.fp is None:
        return False
    archive.fp.seek(member.header_offset + _CHECKSUM_IN_ZIP_HEADER)
    has_header_checksum = not member.flag_bits & _CHECKSUM_FOLLOWS_DATA
    return has_header_checksum and any(archive.fp.read(4))
