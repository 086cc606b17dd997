"""Positions from drawings, and moves by name."""

import arena
from arena_plugins.go import Go
from arena_plugins.go.notation import parse_vertex, vertex

BLACK, WHITE = 0, 1

# Whoever fills B1 or D1 is captured.
SEKI = """
    . O . O . O .
    O O O O O O O
    O O O O O O O
    X X X X X O .
    X O O O X O O
    X O O O X O .
    X . O . X O O
"""


def position(drawing, turn=BLACK, **options):
    """X is Black and O is White; the top row comes first. Returns the game and the state."""
    rows = [row.split() for row in drawing.strip().splitlines()][::-1]
    game = Go(size=len(rows), opening=0, **options)
    state = game.new_state()
    for action, mark in enumerate(mark for row in rows for mark in row):
        if mark != ".":
            state.give_turn("XO".index(mark))
            state.step([action, action])
    state.give_turn(turn)
    assert state.stones().tolist() == [[{"X": 1, "O": -1, ".": 0}[m] for m in row] for row in rows]
    return game, state


def play(state, moves):
    """Plays moves such as "A1 pass B2" in turn, and returns the last rewards."""
    for move in moves.split():
        rewards = state.step([parse_vertex(move, state.size)] * 2)
    return rewards


def stone(state, name):
    return ".XO"[state.stones().flat[parse_vertex(name, state.size)]]


def objection(state, name):
    """Why a move is illegal, or nothing; `legal_actions` must agree."""
    action, seat = parse_vertex(name, state.size), state.to_move[0]
    reason = state.why_illegal(seat, action)
    assert (action in state.legal_actions(seat)) == (not reason)
    return reason


def choice(agent, state):
    action = agent.act(arena.View.of(state, state.to_move[0]))
    return "resign" if action == arena.RESIGN else vertex(action, state.size)
