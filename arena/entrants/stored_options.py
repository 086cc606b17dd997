"""Writes options in the one form in which they are stored and compared."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from arena.entrants.digests import object_digest


def options_json(options: Mapping[str, Any]) -> str:
    """Options as JSON with sorted keys. An object that JSON cannot hold is written as its hash."""
    return json.dumps(options, sort_keys=True, ensure_ascii=False, default=_as_plain_data)


def _as_plain_data(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return object_digest(value)
