import pytest

import arena


@pytest.fixture
def as_game(monkeypatch):
    """Makes a `gym` game of a function that makes an environment."""
    import gymnasium

    def register(make, options=""):
        monkeypatch.setitem(
            gymnasium.registry, "Mine", gymnasium.envs.registration.EnvSpec("Mine", make)
        )
        return arena.make_game(f"gym:id=Mine{options}")

    return register
