"""Handicaps and opening books."""

import numpy as np
import pytest
from sgfmill import sgf, sgf_moves

import arena
from arena.cli.replay import replay
from arena.entrants.games import choose_game
from arena_plugins.go import book as books
from arena_plugins.go import sgf_position
from arena_plugins.go.notation import vertex
from tests.plugins.go.drawn import choice


def openings(game):
    drawn = {tuple(game.opening(np.random.default_rng(seed))) for seed in range(60)}
    return {" ".join(map(game.action_name, opening)) for opening in drawn}


@pytest.fixture
def with_book(tmp_path):
    def make(text, **options):
        (tmp_path / "book.sgf").write_text(text)
        return arena.make_game("go9", book=tmp_path / "book.sgf", **options)

    return make


def test_a_handicap_is_on_the_board_with_white_to_move_and_little_komi():
    game = arena.make_game("go19:handicap=3")
    state = game.new_state()
    assert {vertex(at, 19) for at in np.flatnonzero(state.stones() == 1)} == {"D4", "Q16", "D16"}
    assert (state.to_move, game.komi) == ((1,), 0.5)
    assert arena.make_game("go9:handicap=2,komi=7.5").komi == 7.5
    stoneless = arena.make_game("go:size=5,handicap=1")
    assert (stoneless.new_state().to_move, stoneless.komi) == ((0,), 0.5)


@pytest.mark.parametrize("game", ["go:size=6,handicap=2", "go:size=8,handicap=5", "go:handicap=10"])
def test_a_handicap_must_fit_the_board(game):
    with pytest.raises(arena.UsageError, match=r"handicap must be (at most|.* from 0 to)"):
        arena.make_game(game)


@pytest.mark.parametrize(("size", "handicap", "moves"), [(9, 9, 32), (8, 4, 20), (7, 2, 23)])
def test_random_openings_keep_clear_of_the_handicap(size, handicap, moves):
    game = arena.make_game("go", size=size, handicap=handicap, opening=moves)
    state = game.new_state()
    for action in game.opening(np.random.default_rng(0)):
        state.step([action, action])
    assert np.count_nonzero(state.stones()) == handicap + moves
    assert not state.observe(0)[2].any()


@pytest.mark.parametrize("agent", ["mcts:simulations=300", "alphazero:simulations=60"])
def test_white_does_not_resign_a_handicap_game_at_its_start(agent):
    game = arena.make_game("go9:handicap=9")
    white = arena.make_agent(agent, game, 1)
    assert "resign" not in [choice(white, game.new_state()) for _ in range(4)]


def test_openspiels_search_sees_the_handicap():
    game = arena.make_game("go9:handicap=2")
    theirs = arena.make_agent("openspiel-mcts", game, 1)._go_state()
    assert np.flatnonzero(theirs.observation_tensor(0)[:81]).tolist() == list(game.handicap_stones)


def test_even_games_are_stored_as_they_were_before_there_were_handicaps():
    stored = {"komi": 7.5, "max_moves": None, "opening": 4, "size": 9, "suicide": False}
    assert choose_game("go9").options == choose_game("go9:handicap=0").options == stored


def test_a_tournaments_records_have_its_handicap_openings_and_clocks(tmp_path):
    (book := tmp_path / "book.sgf").write_text("(;SZ[9]HA[2]AB[cg][gc];W[cc](;B[gg])(;B[ee]))")
    field = ["random:label=one", "random:label=two,time_odds=2"]
    game = f"go9:handicap=2,book={book},max_moves=12"
    arena.tournament(game, field, repetitions=2, clock="100+5", workers=1)
    arguments = ["--tournament", "1", "--format", "sgf", "--out", str(tmp_path / "out")]
    replay.main(arguments, standalone_mode=False)
    starts = {"one": [], "two": []}
    for file in (tmp_path / "out").iterdir():
        tree = sgf.Sgf_game.from_bytes(file.read_bytes())
        root, *nodes = tree.get_main_sequence()
        assert [root.get(name) for name in ("HA", "KM", "TM", "OT")] == [2, 0.5, 100, "5 fischer"]
        board, moves = sgf_moves.get_setup_and_moves(tree)
        assert sorted(board.list_occupied_points()) == [("b", (2, 2)), ("b", (6, 6))]
        assert [colour for colour, _ in moves] == ["w", "b"] * 6
        starts[root.get("PB")].append(moves[:2])
        for colour, point in moves:
            if point:
                board.play(*point, colour)
        assert float(root.get("RE")[2:]) == abs(board.area_score() - 0.5)
        odds = 2 if root.get("PW") == "two" else 1
        left = 100 * odds
        for node in nodes[2::2]:
            left += 5 * odds - float(node.get("C").removesuffix(" s"))
            assert node.get("WL") == pytest.approx(left, abs=0.01)
    assert len(starts["one"]) == 2
    assert sorted(starts["one"]) == sorted(starts["two"])


def test_a_folder_is_read_as_people_save_it(tmp_path):
    files = {
        "a.sgf": "\ufeff(;GM[1]SZ[9]C[a (nice\\] one)]\r\n;B[ee]\r\n\r\n;W[cc])\r\n".encode(),
        "deeper/B.SGF": "From: me\n(;SZ[9]PB[Zoë];Black[gg];White[cg])(;SZ[9];B[aa])".encode("l1"),
        "again.sgf": b"(;SZ[9];B[ee]BL[10];W[cc])",
        "large.sgf": b"(;B[pd])",
        "handicap.sgf": b"(;SZ[9]HA[2]AB[cg][gc];W[cc])",
        "._a.sgf": b"\0\5\x16\7",
        "notes.txt": b"(;SZ[9];B[ii])",
    }
    (tmp_path / "deeper").mkdir()
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    game = arena.make_game("go9", book=tmp_path)
    assert openings(game) == {"E5 C7", "G3 C3", "A9"}
    assert game.standings_notes == (
        "The book has 3 distinct openings. Left out, for another board or handicap: 2.",
    )
    assert openings(arena.make_game("go9", book=tmp_path, handicap=2)) == {"C7"}


@pytest.mark.parametrize(
    ("record", "options", "expected"),
    [
        (";B[ee](;W[cc](;B[gg])(;B[cg]))(;W[dd])", {}, {"E5 C7 G3", "E5 C7 C3", "E5 D6"}),
        (";B[ee](;W[cc](;B[gg])(;B[cg]))(;W[dd])", {"opening": 2}, {"E5 C7", "E5 D6"}),
        ("RE[B+R];B[ee](;W[cc])(;W[dd])", {}, {"E5 C7"}),
        (";B[ee];W[cc];B[];W[]", {"opening": 3}, {"E5 C7"}),
        (";W[ee];B[cc];B[dd]", {}, {"pass E5 C7 pass D6"}),
        ("AB[aa:ab]AW[ee]PL[W]", {}, {"A9 E5 A8"}),
        ("AB[aa:ab]AW[ee];B[gg]", {}, {"A9 pass A8 E5 G3"}),
    ],
)
def test_a_books_lines(with_book, record, options, expected):
    assert openings(with_book(f"(;SZ[9]{record})", **options)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no SGF game"),
        ("(;SZ[9])", "no opening"),
        ("(;SZ[19];B[ee])", "no opening in SGF for 9x9 .* for other boards"),
        (
            "(;SZ[9];B[ee])\n(;SZ[9];B[ee];W[ee])",
            r"book.sgf, line 2: White .* after E5: E5 is occupied",
        ),
        ("(;SZ[9];B[ee])\n\n(;SZ[9];B[e", "line 3: the game is cut short"),
        ("(;SZ[9];B[ee];W[];B[])", "a whole game, so say how many moves"),
        ("(;GM[2]SZ[9];B[ee])", "not a game of Go"),
        ("(;SZ[9]" + "(;B[ee])" * 6 + ")", "more than 5 lines"),
        ("(;SZ[9];B[ee])" + " " * 100, "over 100 bytes"),
    ],
)
def test_a_bad_book_is_refused_with_the_place_and_cause(with_book, monkeypatch, text, cause):
    monkeypatch.setattr(books, "MAX_LINES", 5)
    monkeypatch.setattr(sgf_position, "MAX_FILE_BYTES", 100)
    with pytest.raises(arena.UsageError, match=cause):
        with_book(text)
