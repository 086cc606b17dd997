"""A small game, bots for it, and ladders to put them on."""

import threading
from contextlib import contextmanager

import httpx

import arena
from arena.server.serving import open_ladder
from tests.arena.toys import wait_for

NIM = '''
import arena

class Pile(arena.State):
    def __init__(self, left):
        self.left, self.to_move = left, (0,)

    def legal_actions(self, seat):
        return [take for take in (1, 2) if take <= self.left]

    def observe(self, seat):
        return self.left

    def step(self, actions, rng):
        [seat] = self.to_move
        self.left -= actions[seat]
        self.to_move = (1 - seat,) if self.left else ()
        return (0, 0) if self.left else (1, -1) if seat == 0 else (-1, 1)

    def picture(self):
        return f'<svg viewBox="0 0 200 100"><text x="90" y="50">{self.left} left</text></svg>'

class Nim(arena.Game):
    """Take one or two; whoever takes the last wins."""

    name = "nim"
    default_opening = 0
    spec = arena.GameSpec(
        players=2, actions=3, score_range=(-1, 1), ranking="outcome", searchable=True
    )

    def new_state(self, rng):
        return Pile(int(rng.integers(8, 20)))

    def action_name(self, action):
        return f"take {action}"

    def action_area(self, action):
        return 100 * (action - 1), 0, 100, 100
'''
PERFECT = "def act(view):\n    print('{secret}')\n    return view.observation % 3 or 1\n"
TIMID = "def act(view):\n    print('{secret}')\n    return 1\n"
CRASHES = "def act(view):\n    take = 1\n    return take // 0\n"
HELD = """
import os, time
moves = []
def act(view):
    while moves and os.path.exists({hold!r}):
        time.sleep(0.01)
    moves.append(1)
    return 1
"""
"""A bot that makes its second move only once a file is gone."""


def nim(folder):
    (file := folder / "game" / "nim.py").parent.mkdir(exist_ok=True)
    file.write_text(NIM)
    return str(file)


class Running:
    """A ladder that is served on loopback, from a thread of this process."""

    def __init__(self, ladder, folder):
        self.site, self.url, self.folder = ladder.site, ladder.address, folder
        self.db, self.organiser_link = folder / "arena.db", ladder.organiser_link
        self.anybody = self.client()
        self.organiser = self.client(ladder.site.access.console_token)

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def invite(self, name):
        return arena.invite(name, db=self.db)[0]

    def join(self, name):
        return self.client(self.invite(name).token)

    def standings(self):
        rows = self.anybody.get("/api/standings").json()["standings"]
        return {row["agent"]: row for row in rows}

    def wait_for_matches(self, label, matches):
        wait_for(lambda: self.standings()[label]["matches"] >= matches)

    @contextmanager
    def held_in_a_match(self, name):
        """Enters a bot whose first match lasts until the block has ended."""
        hold = self.folder / "hold"
        self.organiser.post("/organiser/pause", data={"paused": "true"})
        assert upload(self.join(name), HELD.format(hold=str(hold))).json()["entered"]
        hold.touch()
        self.organiser.post("/organiser/pause", data={"paused": "false"})
        try:
            yield
        finally:
            hold.unlink()


def upload(client, text, name="bot.py"):
    return client.post("/api/uploads", files={"file": (name, text)})


@contextmanager
def running(folder, game=None, agents=None, **flags):
    flags = {"port": 0, "workers": 1, "max_matches": 20} | flags
    with open_ladder(game, agents, db=folder / "arena.db", **flags) as ladder:
        (thread := threading.Thread(target=ladder.serve_requests)).start()
        try:
            yield Running(ladder, folder)
        finally:
            ladder.server.should_exit = True
            thread.join()
