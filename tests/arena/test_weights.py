from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

import arena

GAME = arena.GameSpec(name="maze", players=1, actions=4, facts={"map": "a", "bonus": 1})
ARRAYS = {"table": np.arange(12.0).reshape(3, 4).T, "count": np.array(7)}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "w.safetensors"
    arena.save_weights(path, ARRAYS, agent="q", game=GAME, settings={"n": 2}, recipe={"a": "b"})
    return path


def test_weights_come_back_for_any_variant_of_their_game(path):
    weights = arena.load_weights(path, agent="q", game=replace(GAME, facts={"map": "a"}))
    assert (weights.settings, weights.recipe) == ({"n": 2}, {"a": "b"})
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(weights.arrays[name], array, strict=True)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"agent": "other"}, "for the agent q, not other"),
        ({"version": 2}, "is in format 1"),
        ({"game": replace(GAME, facts={"map": "b"})}, "maze:map=a, not maze:map=b"),
        ({"game": replace(GAME, actions=5)}, "4 actions.*5 actions"),
    ],
)
def test_weights_for_something_else_are_refused(path, asked, message):
    with pytest.raises(arena.UsageError, match=message):
        arena.load_weights(path, **{"agent": "q", "game": GAME} | asked)


def test_a_file_cut_anywhere_is_refused(path):
    whole = path.read_bytes()
    for length in range(0, len(whole), 17):
        path.write_bytes(whole[:length])
        with pytest.raises(arena.UsageError, match="cut short"):
            arena.load_weights(path, agent="q", game=GAME)


def test_a_changed_byte_of_any_array_is_refused(path):
    whole = path.read_bytes()
    for back in range(1, sum(array.nbytes for array in ARRAYS.values()) + 1):
        damaged = bytearray(whole)
        damaged[-back] ^= 1
        path.write_bytes(damaged)
        with pytest.raises(arena.UsageError, match="is damaged"):
            arena.load_weights(path, agent="q", game=GAME)


def test_other_safetensors_and_folders_are_refused(path):
    safetensors.numpy.save_file({"x": np.zeros(1)}, path)
    with pytest.raises(arena.UsageError, match="not written by `arena train`"):
        arena.load_weights(path, agent="q", game=GAME)
    with pytest.raises(arena.UsageError, match="is a folder"):
        arena.load_weights(path.parent, agent="q", game=GAME)
