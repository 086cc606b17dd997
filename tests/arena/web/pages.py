"""Reads a written site without a browser, and makes the games and bots that it shows."""

import json
import re
from html.parser import HTMLParser
from textwrap import dedent
from urllib.parse import urlsplit

import arena

LABELS = ["<script>x</script>", "=1+1", "[bold]", "a]b\\", "a|b", "Zoë 李"]

RACE = """
import arena

class Track(arena.State):
    def __init__(self):
        self.place, self.to_move = 0, (0,)

    def legal_actions(self, seat):
        return (1, 2)

    def observe(self, seat):
        return self.place

    def step(self, actions, rng):
        self.place += actions[0]
        self.to_move = (0,) if self.place < 6 else ()
        return (actions[0],)
{methods}

class Race(arena.Game):
    name = "race"
    spec = arena.GameSpec(players=1, actions=3)
    formats = ("html", "txt")

    def new_state(self, rng):
        return Track()

    def export(self, replay, file_format):
        return b"<script>exported()</script>"
"""


class Page(HTMLParser):
    """A page's elements and its pieces of text."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.texts = [], []
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    @property
    def links(self):
        found = (own.get("href") or own.get("src") for _, own in self.elements)
        return [link for link in found if link and link != "data:,"]

    @property
    def command(self):
        return next(text for text in self.texts if re.match("arena (tournament|compare) ", text))

    @property
    def replay(self):
        return json.loads(re.search(r'id="frames">(.*?)</script>', self.source)[1])


def page(index, name):
    return Page(index.parent / "pages" / f"{name}.html")


def screens(edits, known_lines):
    """Each stored picture or text, rebuilt from its edits."""
    lines = []
    for own in edits:
        parts = [lines[slice(*e)] if isinstance(e, list) else [known_lines[e]] for e in own]
        lines = [line for part in parts for line in part]
        yield "\n".join(lines)


def shown(replay):
    """Each frame's picture or text."""
    stored = [each.partition("\n")[2] for each in screens(replay["screens"], replay["lines"])]
    return [stored[frame[3]] for frame in replay["frames"]]


def events(replay):
    """Each frame's moves, rewards and forfeits."""
    return [replay["events"][frame[2]] for frame in replay["frames"]]


def everything_in(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def dead_links(index):
    pages = [index, *index.parent.glob("pages/*.html")]
    links = ((path, urlsplit(link).path) for path in pages for link in Page(path).links)
    return [link for path, link in links if not (path.parent / link).exists()]


def play(game, agents, **settings):
    return arena.tournament(game, agents, **{"repetitions": 1, "seed": 1, "workers": 1} | settings)


def constants(*labels):
    return [arena.Entrant("constant", action=n, label=label) for n, label in enumerate(labels)]


def race(folder, methods=""):
    """Plays a game from a file, whose state has these methods too, as match 1."""
    file = folder / "race.py"
    indented = "".join(f"\n    {line}" for line in dedent(methods).splitlines())
    file.write_text(RACE.format(methods=indented))
    play(str(file), ["constant:action=1"])
    return file


def bot(path, act="return view.legal_actions[self.seat.rng.integers(2)]"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        "import arena\nfrom pathlib import Path\n\nclass Bot(arena.Agent):\n"
        "    def __init__(self, seat, book: Path | None = None):\n        super().__init__(seat)\n"
        f"    def act(self, view):\n        {act}\n"
    )
    return path
