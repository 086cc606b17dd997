"""Splits an SGF file into games, and reads the properties along a game's lines of play.

sgfmill's parser is several times slower, gives no line numbers, stops at a collection's first bad
game, and takes the second byte of some Chinese and Japanese characters for a backslash or bracket.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Final, NamedTuple

_START: Final = re.compile(rb"\(\s*;")
_CHARSET: Final = re.compile(rb"(?<![A-Z])CA\s*\[\s*([^\]\s]{1,40})\s*\]")
_CHARSET_WITHIN: Final = 4096
_NEXT_ROOT: Final = re.compile(rb"\n\(;\s*(GM|FF|CA|SZ)\[")
"""Most collections start each game on a new line, with a property that only a root has."""
_NO_CHARSETS: Final = ("punycode", "raw-unicode-escape", "unicode-escape", "utf-7")
"""Python's codecs that can give halves of characters, which no database stores."""
_WIDER: Final = {
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
    "ascii": "utf-8",
}
"""Programs name an old character set, and write the larger one that took its place."""
_FIRST_OF_TWO_BYTES: Final = {
    "cp932": rb"\x81-\x9f\xe0-\xfc",
    "gb18030": rb"\x81-\xfe",
    "cp950": rb"\x81-\xfe",
}

_TEXT: Final = r"(?:[^\\\]]++|\\.)*+"
_VALUE: Final = re.compile(rf"\[({_TEXT})\]", re.DOTALL)
_MAIN_LINE: Final = re.compile(rf"(?:[^)\[]++|\[{_TEXT}\])*+", re.DOTALL)
_PROPERTY: Final = re.compile(
    rf"(?<![A-Za-z])([A-Za-z]++)\s*+\[({_TEXT})\]((?:\s*+\[{_TEXT}\])*+)",
    re.DOTALL,
)
_WITHOUT_NOTES: Final = re.compile(
    rf"{_PROPERTY.pattern}(?:\s*+(?:BL|WL|OB|OW|C)\[{_TEXT}\])*+", re.DOTALL
)
"""Also passes over the clocks and comments that follow most moves, which is much faster."""
_TOKEN: Final = re.compile(rf"([()])|{_PROPERTY.pattern}|\[{_TEXT}\]", re.DOTALL)
_LOWER_CASE: Final = re.compile("[a-z]")
_ESCAPE: Final = re.compile(r"\\(?:\r\n|\n\r|[\r\n]|(.))")


class GameText(NamedTuple):
    """One game of a file, with its variations, or the reason that it cannot be read."""

    line: int
    text: str = ""
    error: str = ""


def split_games(data: bytes, encoding: str | None) -> Iterator[GameText]:
    """Each game in a file, decoded. `encoding` is for the games that have no property CA."""
    line, counted, position, is_damaged = 1, 0, 0, False
    while found := _START.search(data, position):
        start = found.start()
        line, counted = line + data.count(b"\n", counted, start), start
        try:
            charset = _charset(data, start, encoding)
            # Without this bound, each of many unclosed games would be read to the file's end.
            end = _next_root(data, start) if is_damaged else len(data)
            position = _end_of_game(data, start, end, charset)
        except ValueError as error:
            yield GameText(line, error=str(error))
            position, is_damaged = _next_root(data, start), True
        else:
            yield GameText(line, _decoded(data[start:position], charset))
    if not position:
        yield GameText(1, error="there is no SGF game in this file")


def main_line(text: str) -> list[tuple[str, str, str]]:
    """The properties of a game's first variation: name, first value and any further values."""
    found = _MAIN_LINE.match(text)  # The first closing bracket ends the first variation.
    return _WITHOUT_NOTES.findall(text, 0, found.end() if found else 0)


def variations(text: str) -> Iterator[list[tuple[str, str, str]]]:
    """Like `main_line`, for each path from a game's start to the end of a variation."""
    path: list[tuple[str, str, str]] = []
    forks, is_at_leaf = [], False
    for bracket, name, first, further in _TOKEN.findall(text):
        if bracket == "(":
            forks.append(len(path))
            is_at_leaf = True
        elif bracket and forks:
            if is_at_leaf:
                yield path.copy()
            del path[forks.pop() :]
            is_at_leaf = False
        elif name:
            path.append((name, first, further))


def short_name(name: str) -> str:
    """A property's name without the lower case that old versions allowed, as in `PlayerBlack`."""
    return _LOWER_CASE.sub("", name) or name.upper()


def values(first: str, further: str) -> list[str]:
    """All the values of a property that `main_line` gave."""
    return [first, *_VALUE.findall(further)]


def simple_text(value: str) -> str:
    """A value as one line of plain text."""
    return " ".join(_ESCAPE.sub(r"\1", value).split())


def as_utf_8(text: str) -> bytes:
    """A game as a file in UTF-8, whatever character set it was in."""
    rest = _PROPERTY.sub(lambda found: "" if found[1] == "CA" else found[0], text)
    return f"{rest.replace(';', ';CA[UTF-8]', 1)}\n".encode()


def _charset(data: bytes, start: int, default: str | None) -> str | None:
    found = _CHARSET.search(data, start, start + _CHARSET_WITHIN)
    if found and not _START.search(data, start + 1, found.start()):
        default = found[1].decode("latin-1")
    if default is None:
        return None
    try:
        b" ".decode(default, "ignore")
        if (name := codecs.lookup(default).name) in _NO_CHARSETS:
            raise LookupError
    except (LookupError, ValueError):
        raise ValueError(f"its character set, {default!r}, is unknown") from None
    return _WIDER.get(name, name)


def _decoded(game: bytes, charset: str | None) -> str:
    if charset is None:
        # The format's default is Latin-1, but Fox and most programs since write UTF-8 without CA.
        with suppress(UnicodeDecodeError):
            return game.decode()
    # Servers cut long comments short in the middle of a character.
    return game.decode(charset or "latin-1", "replace")


def _next_root(data: bytes, start: int) -> int:
    found = _NEXT_ROOT.search(data, start)
    return found.start() if found else len(data)


def _end_of_game(data: bytes, start: int, end: int, charset: str | None) -> int:
    next_bracket = _next_bracket(_FIRST_OF_TWO_BYTES.get(charset or "", b"")).match
    depth, position = 1, start + 1
    while depth:
        if not (found := next_bracket(data, position, end)):
            raise ValueError("the game is cut short: a bracket is never closed")
        depth, position = depth + (1 if found[1] == b"(" else -1), found.end()
    return position


@cache
def _next_bracket(first_bytes: bytes) -> re.Pattern[bytes]:
    """Matches up to the next round bracket that is not in a value."""
    pair = rb"|[%b]." % first_bytes if first_bytes else b""
    value = rb"\[(?:[^\\\]%b]++|\\.%b)*+\]" % (first_bytes, pair)
    return re.compile(rb"(?:[^()\[]++|%b)*+([()])" % value, re.DOTALL)
