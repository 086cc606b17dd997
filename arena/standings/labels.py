"""Tells apart, in a table, entrants that have the same label."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence

from arena.entrants.entry import Identity


def distinct_labels(entrants: Sequence[Identity]) -> list[str]:
    """A unique name for each entrant: its label, and what differs if another has that label too."""
    namesakes = defaultdict(list)
    for entrant in entrants:
        namesakes[entrant.label].append(entrant)
    labels = [_qualified(entrant, namesakes[entrant.label]) for entrant in entrants]
    uses = Counter(labels)
    return [
        label if uses[label] == 1 else f"{label} #{place}" for place, label in enumerate(labels, 1)
    ]


def _qualified(entrant: Identity, namesakes: Sequence[Identity]) -> str:
    """The label, followed by the agent, options or version in which it differs from namesakes."""
    if len(namesakes) == 1:
        return entrant.label
    marks = []
    if any(other.name != entrant.name for other in namesakes):
        marks.append(entrant.name)
    siblings = [other for other in namesakes if other.name == entrant.name]
    options = [json.loads(other.options) for other in siblings]
    for key, value in json.loads(entrant.options).items():
        if any(other.get(key) != value for other in options):
            marks.append(f"{key}={value if isinstance(value, str) else json.dumps(value)}")
    if any(other.version != entrant.version for other in siblings):
        marks.append(f"version {entrant.version[:12]}")
    return f"{entrant.label} ({', '.join(marks)})" if marks else entrant.label
