"""The server that lends out a GPU, here with a processor in its place."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

import arena
from arena_plugins.alphazero.crew import ServedCrew
from arena_plugins.alphazero.layout import survey
from arena_plugins.alphazero.network import Network
from arena_plugins.alphazero.recipes import Recipe
from arena_plugins.alphazero.selfplay import SelfPlay, most_leaves
from arena_plugins.alphazero.server import Server
from arena_plugins.alphazero.workers import Worker

GO = arena.make_game("go:size=5")
LAYOUT = survey(GO, 0.3)
RECIPE = Recipe(blocks=1, channels=8, games=4, simulations=8)


def test_each_client_gets_its_own_answers_from_the_latest_weights():
    layout = replace(LAYOUT, binary=False)
    server, latest = Server(Network(layout, 1, 8), 3, 50), Network(layout, 1, 8).eval()
    server.weights = latest.arrays()
    rng = np.random.default_rng(0)

    def error(client, count):
        images = rng.random((count, 5, 5, 12), np.float32)
        with torch.no_grad():
            expected = latest(torch.tensor(images).permute(0, 3, 1, 2))
        pairs = zip(client(images), expected[:2], strict=True)
        return max(np.abs(found - wanted.numpy()).max() for found, wanted in pairs)

    with ThreadPoolExecutor(3) as threads:
        for _ in range(20):
            assert max(threads.map(error, server.clients, rng.integers(1, 51, 3))) < 1e-5
    del server.clients
    server.join()


def test_a_child_plays_through_it_as_it_would_alone_and_hears_of_its_failure():
    network = Network(LAYOUT, 1, 8)
    alone = SelfPlay(GO, LAYOUT, RECIPE, [1]).play(network.arrays(), 400)
    server = Server(network, 1, most_leaves(RECIPE))
    (client,) = server.clients
    worker = Worker(GO, LAYOUT, RECIPE, [1], client=client)
    client.release()
    try:
        assert alone.games
        assert worker.play({}, 400).result() == alone
        server.weights = {"nothing": np.zeros(1)}
        with pytest.raises(arena.ArenaError, match=r"(?s)self-play failed: .*Missing key"):
            worker.play({}, 4).result()
    finally:
        worker.close()
        server.join()


def test_a_served_crew_plays_exactly_the_steps_that_are_left():
    training = arena.Training(GO, "go:size=5", seed=1, steps=650)
    crew = ServedCrew(training, RECIPE, Network(LAYOUT, 1, 8), 100)
    try:
        crew.start(cores=0)
        crew.refresh()
        harvests = [crew.collect() for _ in range(5)]
    finally:
        crew.close()
    assert [harvest.steps for harvest in harvests] == [120] * 4 + [70]
    assert sum(harvest.games for harvest in harvests) > 0
