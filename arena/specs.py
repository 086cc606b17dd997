"""Parses and writes specs: the text `name:key=value,key=value` that names a game or an agent."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Final

from arena.errors import UsageError

MAX_DEPTH: Final = 8

_OPTIONS_START: Final = re.compile(r"(?<!:):(?=\s*[\w-]+\s*(=|,|$)|\s*$)")
_BOT_PATH: Final = re.compile(r"(?>[^:]*?/[^:/]).*?\.(?:py|cpp|java|js)(?=:|\s*$)", re.IGNORECASE)
"""The start of a spec that is clearly the path of a file. Colons inside it begin no options."""
_KEY: Final = re.compile(r"\s*([\w-]+)\s*=")
QUOTED: Final = re.compile(r""""[^"]*(?:""[^"]*)*"|'[^']*(?:''[^']*)*'""")
_LIST_TOKEN: Final = re.compile(rf"""{QUOTED.pattern}|[\[\]]""")
_BLANKS: Final = re.compile(r"\s*")
_PLAIN: Final = re.compile(r"""(?:[^\s,\[\]{}"']|\{\w*\})+""")
"""A value that needs no quotes. Its only braces are placeholders, which are never expanded."""


def parse(text: str) -> tuple[str, dict[str, str]]:
    """Splits a spec into its name and its options. The values are left as text."""
    path = _BOT_PATH.match(text)
    colon = _OPTIONS_START.search(text, path.end() if path else 0)
    if colon is None:
        return text.strip(), {}
    options: dict[str, str] = {}
    at = colon.end()
    while _skip_blanks(text, at) < len(text):
        key = _KEY.match(text, at)
        if key is None:
            raise UsageError(
                f"expected key=value at {text[at : at + 40]!r} in {text!r:.120}; "
                f"{_advice(text, at)}"
            )
        if key[1] in options:
            raise UsageError(f"the option {key[1]} is given twice in {text!r:.120}")
        value, at = _read_value(text, key.end())
        options[key[1]] = value
    return text[: colon.start()].strip(), options


def parse_list(text: str) -> list[str] | None:
    """The items of `[a,b]`, or None if the text is no list."""
    if not (text.startswith("[") and text.endswith("]")):
        return None
    inside, items, at = text[1:-1], [], 0
    while _skip_blanks(inside, at) < len(inside):
        item, at = _read_value(inside, at)
        items.append(item)
    return items


def format_spec(name: str, options: Mapping[str, Any]) -> str:
    """The text that `parse` reads back as this name and these options."""
    written = ",".join(f"{key}={format_value(value)}" for key, value in options.items())
    return f"{name}:{written}" if written else name


def format_value(value: Any) -> str:
    """One option's value as it is written in a spec."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, list | tuple):
        return f"[{','.join(map(format_value, value))}]"
    text = str(value)
    return text if _PLAIN.fullmatch(text) else '"' + text.replace('"', '""') + '"'


def _advice(text: str, at: int) -> str:
    """What to do about a comma that ended a value too soon, just before `at`."""
    if text.count("{", 0, at) <= text.count("}", 0, at):
        return "a value with commas goes in quotes"
    if "}" not in text[at:]:
        return "a brace is never closed"
    return (
        "braces make a sweep only in a tournament's games and agents, and a value with commas of "
        "its own goes in quotes"
    )


def _read_value(text: str, start: int) -> tuple[str, int]:
    """Reads one value, and returns it with the index after its comma.

    Inside quotes, a doubled quote stands for one quote. A backslash has no special meaning.
    """
    start = _skip_blanks(text, start)
    if text.startswith(('"', "'"), start):
        quoted = QUOTED.match(text, start)
        if quoted is None:
            raise UsageError(f"a quote is never closed in {text!r:.120}")
        end = _skip_blanks(text, quoted.end())
        if text[end : end + 1] not in ("", ","):
            raise UsageError(f"expected a comma after the quoted value in {text!r:.120}")
        quote = text[start]
        return quoted[0][1:-1].replace(quote * 2, quote), end + 1
    key = _KEY.match(text, start)  # An item of a list may be `key=[a,b]`.
    at = key.end() if key else start
    end = text.find(",", _end_of_list(text, at) if text.startswith("[", at) else at)
    end = len(text) if end < 0 else end
    return text[start:end].rstrip(), end + 1


def _end_of_list(text: str, start: int) -> int:
    depth = 0
    for token in _LIST_TOKEN.finditer(text, start):
        depth += (token[0] == "[") - (token[0] == "]")
        if depth > MAX_DEPTH:
            raise UsageError(f"lists may be nested at most {MAX_DEPTH} deep")
        if depth == 0:
            return token.end()
    raise UsageError(f"a bracket is never closed in {text!r:.120}")


def _skip_blanks(text: str, at: int) -> int:
    blanks = _BLANKS.match(text, at)
    return max(at, blanks.end()) if blanks else at
