"""Seeded random and damaged input for the parsers that arena has of its own.

`ARENA_FUZZ=100 pytest tests/arena/test_fuzz.py` tries a hundred times as many.
"""

import csv
import io
import json
import os
import random
import subprocess
import tarfile
import zipfile
from contextlib import suppress
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from sgfmill import sgf

import arena
from arena import specs
from arena.clock import Clock, Timer
from arena.entrants.braces import expand_braces
from arena.entrants.submissions import archives, find_submissions
from arena.entrants.submissions.roster import read_roster
from arena.runtime.bots import programs
from arena.runtime.bots.bot_process import BotError
from arena.runtime.bots.line_protocol import LineBot, as_words
from arena.tournaments.importing.files import GameFiles
from arena.tournaments.importing.games import Problems
from arena.tournaments.importing.tables import read_table
from arena_plugins.go.sgf_reader import SgfReader
from arena_plugins.matrix.payoff_files import read_payoffs

SCALE = int(os.environ.get("ARENA_FUZZ", "1"))
SCRAPS = [
    *(bytes([byte]) for byte in b"\0\r\n\t ,;:=\"'\\()[]{}#-+./01\xff"),
    *(text.encode() for text in ("\ufeff", "²", "٣", "\u2028", "nan", "1e999", "9" * 400)),
]


def seeded(count):
    return map(random.Random, range(count * SCALE))


def mutated(rng, data):
    """With a few stretches deleted, repeated or replaced."""
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 0, 1, 1, 5])
        middle = rng.choice([b"", data[start:end] * 3, rng.choice(SCRAPS), rng.choice(SCRAPS)])
        data = data[:start] + middle + data[end:]
    return data


def damaged(rng, data):
    """As a disk or a download does it: cut short, a bit flipped, or a stretch zeroed."""
    at = rng.randrange(len(data))
    flipped = data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]
    zeroed = data[:at] + bytes(len(data[at : at + 16])) + data[at + 16 :]
    return rng.choice([data[:at], data[: at // 512 * 512], flipped, flipped, zeroed])


def as_csv(rng, rows, delimiters=",;\t"):
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    style = {"delimiter": rng.choice(delimiters), "lineterminator": rng.choice(["\n", "\r\n"])}
    csv.writer(text := io.StringIO(), quoting=quoting, **style).writerows(rows)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig"]))


def names(rng, count):
    middles = ("".join(rng.choices("ab,;\"'é古 (]\\", k=rng.randint(0, 3))) for _ in range(count))
    return [" ".join(f"N{middle}{number}".split()) for number, middle in enumerate(middles)]


def test_a_clock_reads_back_as_it_is_written():
    for rng in seeded(500):
        main, extra = (f"{10 ** rng.uniform(-6, 4):.{rng.randint(6, 12)}f}" for _ in range(2))
        assert Clock.parse(f"{main}+{extra}") == (float(main), float(extra), 0, 0)
        for text in (f"{main}+{extra}", f"{main}/3x{extra}"):
            assert Clock.parse(str(Clock.parse(text))) == Clock.parse(text)
            try:
                clock = Clock.parse(mutated(rng, text.encode()).decode(errors="replace"))
            except arena.UsageError:
                continue
            assert clock.total > 0
            assert Clock.parse(str(clock)) == clock


def test_ranges_expand_as_in_bash():
    def end(rng):
        return f"{rng.randint(-30, 30):0{rng.choice([1, 1, 3])}}"

    steps = ["", "..1", "..7", "..-3"]
    drawn = [f"_{{{end(rng)}..{end(rng)}{rng.choice(steps)}}}{{a,}}" for rng in seeded(200)]
    script = "\n".join(f"echo {pattern}" for pattern in drawn)
    printed = subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout
    assert [" ".join(expand_braces(pattern)) for pattern in drawn] == printed.splitlines()


def test_a_spec_that_is_read_is_read_alike_once_written():
    sound = b"""bots/a.py::B:x={1,{2..4}},y=[[1,"a,]"],[{0..1..0.5}]],z='it''s',w={"a":1}"""
    read = 0
    for rng in seeded(500):
        try:
            texts = expand_braces(mutated(rng, sound).decode(errors="replace"))
            name, options = specs.parse(rng.choice(texts))
        except arena.UsageError:
            continue
        assert specs.parse(specs.format_spec("a", options)) == ("a", options), name
        read += 1
    assert read > 20


def test_a_programs_answer_is_the_action_that_it_spells_or_a_forfeit():
    for rng in seeded(2000):
        line = mutated(rng, rng.choice([b"7", b"12", b"resign", b"-2147483648"]))
        line = line.partition(b"\n")[0] + b"\n"
        process = SimpleNamespace(ask_line=lambda message, _: message)
        bot = LineBot(process, None, SimpleNamespace(), 1)
        bot._exchange(b"ready\n", Timer())
        word = line.decode("utf-8-sig", "replace").strip()
        is_number = word.isascii() and word.removeprefix("-").isdigit()
        try:
            action = bot._exchange(line, Timer())
        except BotError as error:
            assert (error.reason, str(error).isprintable()) == ("illegal", True)  # noqa: PT017
            assert not is_number or abs(int(word)) >= 2**31 or len(word) > 19
        else:
            assert word == "resign" if action == arena.RESIGN else is_number and action == int(word)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i8", "u8"])
def test_a_program_is_sent_the_very_numbers_that_were_observed(dtype):
    for rng in seeded(100):
        observed = np.frombuffer(rng.randbytes(rng.randint(1, 3) * int(dtype[1])), dtype)
        sent = [json.loads(word) for word in as_words(observed)]
        assert all(
            a == b or (a != a and b != b) for a, b in zip(sent, observed.tolist(), strict=True)
        )


def test_a_bot_toml_gives_a_command_or_one_line(tmp_path):
    path, sound = tmp_path / "bot.toml", b'build = "make"\n"run" = """./bot -d 4"""\n'
    odd = [b"run = " + b"[" * 4000, b"run = " + b"9" * 5000, b'"a\\nb" = 1']
    for data in [*odd, *(mutated(rng, sound) for rng in seeded(200))]:
        path.write_bytes(data)
        try:
            assert programs._from_manifest(path, {}).run[-1].strip()
        except programs.BuildError as error:
            assert "\n" not in str(error)  # noqa: PT017


def games_in(games):
    seats = [games.names[player] for player in games.players]
    return list(zip(seats[::2], seats[1::2], games.scores[::2].tolist(), strict=True))


def test_a_table_gives_the_games_that_were_written():
    results = {1: ["1-0", "win", "3:2"], 0: ["1/2-1/2", "½-½", "Draw"], -1: ["0-1", "0 – 1", "L"]}  # noqa: RUF001
    for rng in seeded(150):
        people = names(rng, 4)
        played = [(*rng.sample(people, 2), rng.choice([1, 0, -1])) for _ in range(5)]
        rows = [(a, "note", b, rng.choice(results[sign])) for a, b, sign in played]
        data = as_csv(rng, [("Player A", "Date (UTC)", "player_b", "RESULT"), *rows])
        assert games_in(read_table("", "", data, None, Problems())) == played
        for table in (data, b"match,agent,score\n1,a,2\n1,b,0.5\n2,a,1\n2,b,3\n2,c,3\n"):
            with suppress(arena.UsageError):
                games = read_table("", "", mutated(rng, table), None, Problems())
                assert games.sizes.sum() == len(games.players) == np.isfinite(games.scores).sum()
                assert all(games.names[player] for player in games.players)


def test_a_roster_gives_the_people_that_were_written(tmp_path):
    path = tmp_path / "roster.csv"
    for rng in seeded(100):
        people = [(name, str(number)) for number, name in enumerate(names(rng, 5), 100)]
        path.write_bytes(data := as_csv(rng, [("Name", "ID"), *people]))
        assert read_roster(path) == people
        path.write_bytes(mutated(rng, data))
        with suppress(arena.UsageError):
            read = read_roster(path)
            assert len({person.name for person in read}) == len(read)


def test_a_payoff_file_gives_the_table_that_was_written(tmp_path):
    for rng in seeded(100):
        height, width = rng.randint(1, 3), rng.randint(1, 3)
        numbers = [
            Fraction(rng.randint(-9, 9), rng.randint(1, 4)) for _ in range(2 * height * width)
        ]
        table = np.reshape(numbers, (height, width, 2))
        by_column = " ".join(map(str, table.transpose(1, 0, 2).ravel()))
        files = {
            "a.csv": as_csv(rng, [[f"{a},{b}" for a, b in row] + [""] for row in table], ","),
            "a.nfg": f'NFG 1 R "t" {{ "a" "b" }} {{ {height} {width} }} {by_column}'.encode(),
        }
        for name, data in files.items():
            (path := tmp_path / name).write_bytes(data)
            assert np.array_equal(read_payoffs(path)[0], table.astype(float))
            path.write_bytes(mutated(rng, data))
            with suppress(arena.UsageError):
                assert np.isfinite(arena.make_game("matrix", payoffs=path).spec.score_range).all()


def test_sgf_gives_the_game_that_sgfmill_wrote():
    for rng in seeded(150):
        game, players = sgf.Sgf_game(size := rng.randint(2, 19)), tuple(names(rng, 2))
        for key, value in zip(("PB", "PW", "RE", "KM"), (*players, "W+R", 375), strict=True):
            game.get_root().set(key, value)
        game.get_root().set("AP", ("foxwq", "1"))
        actions = [rng.randrange(size * size) for _ in range(6)]
        for number, action in enumerate(actions):
            (node := game.extend_main_sequence()).set_move("bw"[number % 2], divmod(action, size))
            node.set("C", "".join(rng.choices("()[];\\B\n", k=4)))
        game.get_root().new_child().set_move("b", (0, 0))  # A variation.
        data = game.serialise()
        for read in SgfReader().read(data * 2, None):
            assert (read.players, read.scores, read.actions) == (players, (-1, 1), actions)
        charset = rng.choice([b"UTF-8", b"utf-7", b"unicode_escape", b"gbk", b"utf-16", b"idna"])
        odd = data.replace(b"UTF-8", charset).replace(b"PB[", b"PB[+2AA-\\ud800")
        for read in SgfReader().read(mutated(rng, rng.choice([data, odd])), None):
            assert read.error or len(read.players) == 2
            assert "".join([*read.players, read.summary, read.text, read.error]).encode()


def test_a_damaged_notebook_stops_nobody_else(tmp_path):
    (folder := tmp_path / "class").mkdir()
    (folder / "ann.py").write_text("def act(view): return 0")
    sound = [b"%%writefile helper.py\nx = 1", b"!pip list\ndef act(view):\n    return -1"]
    odd = [[b"-" * 50_000 + b"1"], [b"%%writefile a\0b\n"]]
    for cells in [*odd, *([mutated(rng, cell) for cell in sound] for rng in seeded(20))]:
        code = [{"cell_type": "code", "source": cell.decode("latin-1")} for cell in cells]
        (folder / "bo.ipynb").write_text(json.dumps({"cells": code}))
        ann, bo = find_submissions(folder, tmp_path / "unpacked")
        assert ann.bot
        assert bo.bot or bo.detail


TABLES = {f"week{n}/{n}.csv": f"a,b,result\nann{n},bo,1-0\n".encode() for n in range(3)}


def packed(suffix):
    data = io.BytesIO()
    if suffix == "zip":
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, contents in TABLES.items():
                archive.writestr(zipfile.ZipInfo(name), contents)
    else:
        with tarfile.open(fileobj=data, mode=f"w:{suffix[4:]}") as archive:
            for name, contents in TABLES.items():
                (member := tarfile.TarInfo(name)).size = len(contents)
                archive.addfile(member, io.BytesIO(contents))
    return data.getvalue()


@pytest.mark.parametrize("suffix", ["zip", "tar", "tar.gz", "tar.bz2", "tar.xz"])
def test_a_damaged_archive_is_refused_or_gives_all_its_files(tmp_path, suffix):
    path, sound = tmp_path / f"games.{suffix}", packed(suffix)
    for number, rng in enumerate(seeded(150 if suffix == "zip" else 60)):
        data = damaged(rng, sound)
        if suffix == "tar" and any(text not in data for text in TABLES.values()):
            continue  # A plain tar file has checksums only for its headers.
        path.write_bytes(data)
        with suppress(arena.UsageError):
            read = GameFiles(None, Problems()).read(path)
            assert list(map(games_in, read)) == [[(f"ann{n}", "bo", 1)] for n in range(3)]
        with suppress(arena.UsageError):
            archives.unpack(path, out := tmp_path / str(number), archives.Allowance(10**6))
            assert {str(f.relative_to(out)): f.read_bytes() for f in out.glob("*/*")} == TABLES
