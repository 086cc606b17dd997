"""A ladder through its commands and its HTTP interface."""

import codecs
import csv
import html
import io
import json
import os
import re
import resource
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from click.testing import CliRunner

import arena
from arena.cli import main
from arena.runtime import sandbox
from arena.server.invitations import revoke
from arena.store import Tournaments, open_database
from arena.store.published_seeds import is_published
from tests.arena.server.ladders import CRASHES, HELD, PERFECT, TIMID, nim, running, upload
from tests.arena.toys import sql, wait_for

SEED = 918273645546372819


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ladder")
    flags = {"seed": SEED, "trust": True, "max_upload": 1, "uploads_per_hour": 8, "human_games": 1}
    with running(folder, nim(folder), ["random"], **flags) as served:
        yield served


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setattr(main, "callback", None)  # It would redirect the engine's log.
    return lambda *words: CliRunner().invoke(main, [*map(str, words)])


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def test_a_folder_is_submitted_and_a_failed_version_leaves_it_playing(ladder, command, tmp_path):
    [invited] = json.loads(command("invite", "Ann", "--db", ladder.db, "--format", "json").stdout)
    assert invited["link"] == f"{ladder.url}/join/{invited['token']}"
    flags = ("--to", ladder.url, "--token", invited["token"])
    (folder := tmp_path / "mine").mkdir()
    (folder / "helper.py").write_text("def take(left):\n    return left % 3 or 1\n")
    (folder / "bot.py").write_text("import helper\nact = lambda v: helper.take(v.observation)\n")
    done = command("submit", folder, *flags)
    assert (done.exit_code, "entered as Ann" in done.stdout) == (0, True), done.output
    version = ladder.standings()["Ann"]["version"]

    (folder / "helper.py").write_text("def take(left):\n    return left // 0\n")
    done = command("submit", folder, *flags)
    assert done.exit_code == 1
    assert "helper.py, line 2: ZeroDivisionError" in done.stdout
    assert "return left // 0" in done.stdout
    ladder.wait_for_matches("Ann", 20)
    assert ladder.standings()["Ann"]["version"] == version

    def agrees():
        flags = ("--tournament", 1, "--db", ladder.db, "--format", "json")
        printed = json.loads(command("leaderboard", *flags).stdout)
        return printed | {"seed": None} == ladder.anybody.get("/api/standings").json()

    wait_for(agrees)


def test_bad_uploads_say_what_is_wrong(ladder):
    client = ladder.join("Bad")
    for name, contents, message, place in [
        ("bot.py", "def act(view):\n    return (\n", "SyntaxError", ("bot.py", 2)),
        ("../../a::b.py", "def act(view):\n\n    return 7\n", "no action 7", ("a__b.py", 3)),
        ("bot.js", "let x = process.stdin;\nlet x;\n", "already been declared", ("bot.js", 2)),
        ("essay.pdf", "%PDF", "no program", ("", 0)),
        ("bot.zip", "not a zip", "cannot be unpacked", ("", 0)),
        ("bot.zip", zipped({"../bot.py": TIMID}), "outside its folder", ("", 0)),
        ("bot.zip", zipped({"bot.py": "#" * 6 * 10**6}), "limit of 5 MB", ("", 0)),
    ]:
        answer = upload(client, contents, name).json()
        assert (answer["entered"], answer["file"], answer["line"]) == (False, *place), answer
        assert message in answer["message"]
        assert str(ladder.folder) not in answer["message"]
    assert "Bad" not in ladder.standings()

    refused = upload(client, "#" * (10**6 + 1))
    assert (refused.status_code, "limit of 1 MB" in refused.text) == (413, True)
    assert upload(client, CRASHES).status_code == 200
    refused = upload(client, TIMID)
    assert (refused.status_code, "8 uploads an hour" in refused.text) == (429, True)


def test_a_full_disk_only_delays_an_upload_s_check(ladder, monkeypatch, caplog):
    monkeypatch.setattr("arena.server.upload_queue._SECONDS_AFTER_AN_ERROR", 0.1)
    amy, before = ladder.join("Patient"), resource.getrlimit(resource.RLIMIT_FSIZE)
    upload(amy, CRASHES)  # By now a checker is running.
    checkers = [
        process
        for process in psutil.process_iter(["ppid", "cmdline"])
        if process.info["ppid"] == os.getpid()
        and "arena.server.checker" in (process.info["cmdline"] or ())
    ]
    archive = zipped({"bot.py": TIMID, "book.bin": bytes(2 * 10**6)})
    with ThreadPoolExecutor() as threads:
        try:
            for checker in checkers:
                checker.rlimit(resource.RLIMIT_FSIZE, (10**6, before[1]))
            sent = threads.submit(upload, amy, archive, "bot.zip")
            wait_for(lambda: sent.done() or "could not be checked yet" in caplog.text)
            assert not sent.done()
        finally:
            for checker in checkers:
                checker.rlimit(resource.RLIMIT_FSIZE, before)
    assert sent.result().json()["entered"]
    ladder.organiser.post("/organiser/remove", data={"label": "Patient"})


def test_a_form_past_its_limit_is_refused(ladder):
    assert ladder.organiser.post("/organiser/invite", data={"name": "x" * 10**5}).status_code == 413


def test_the_starters_are_entered_as_they_are(ladder):
    client = ladder.join("Starter")
    for language, name in [("python", "mybot.py"), ("javascript", "mybot.js")]:
        answer = upload(client, client.get(f"/starters/{language}").text, name).json()
        assert answer["entered"], answer
    assert "whoever takes the last" in client.get("/rules.txt").text
    assert zipfile.ZipFile(io.BytesIO(client.get("/game.zip").content)).namelist() == ["nim.py"]


def test_an_upload_is_confined_from_its_first_line_even_under_trust(ladder):
    mark = ladder.folder / "escaped"
    bot = f"""
import contextlib, os
assert os.getpid() != {os.getpid()}
with contextlib.suppress(OSError):
    open({str(mark)!r}, "w")
def act(view):
    with contextlib.suppress(OSError):
        return len(open({str(ladder.db)!r}, "rb").read())
    return 1
"""
    assert upload(ladder.join("Curious"), bot).json()["entered"]
    ladder.wait_for_matches("Curious", 2)
    assert (ladder.standings()["Curious"]["forfeits"], mark.exists()) == ({}, False)


def test_without_a_sandbox_uploads_are_refused(ladder, monkeypatch):
    monkeypatch.setattr(sandbox, "why_unavailable", lambda: "the sandbox needs Linux")
    refused = upload(ladder.join("Mac"), TIMID)
    assert (refused.status_code, "cannot confine" in refused.text) == (503, True)


def test_output_is_for_its_author_and_no_page_has_the_seed(ladder):
    name = "<i>Zoë</i> & co"
    zoe, yan = ladder.join(name), ladder.join("Yan")
    assert upload(zoe, PERFECT.format(secret="<b>zoe-secret")).json()["entered"]
    assert upload(yan, TIMID.format(secret="yan-secret")).json()["entered"]
    ladder.wait_for_matches(name, 20)
    ladder.wait_for_matches("Yan", 20)
    own = {
        label: sql(ladder.db, "SELECT match FROM results WHERE agent = ?", label)
        for label in (name, "Yan")
    }
    pages = ["/", "/api/standings", "/watch.html", "/rules.html", "/bot.html", "/play.html"]
    pages += [f"/match-{matches[0][0]}.html" for matches in own.values()]
    pages += ["/tournament-1-matches.html", "/organiser.html"]
    pages += {f"/{page}" for page in re.findall(r"entrant-\d+\.html", zoe.get("/").text)}
    for client, secrets in [
        (ladder.anybody, set()),
        (zoe, {"zoe"}),
        (yan, {"yan"}),
        (ladder.organiser, {"zoe", "yan"}),
    ]:
        responses = {page: client.get(page) for page in pages}
        assert all(each.status_code < 500 for each in responses.values())
        del responses["/api/standings"]
        text = "".join(each.text for each in responses.values())
        assert set(re.findall(r"(\w+)-secret", text)) == secrets
        assert html.escape(name) in text
        for hidden in (str(SEED), "<i>Zoë", "<b>zoe", "def act", ".submissions"):
            assert hidden not in text


def test_a_seed_serves_one_lineup_in_both_seat_orders(ladder):
    for text in (TIMID, PERFECT):
        assert upload(ladder.join("Twice"), text).json()["entered"]
        ladder.wait_for_matches("Twice", 20)
    for (seatings,) in sql(
        ladder.db, "SELECT group_concat(seating, ' ') FROM matches GROUP BY repetition"
    ):
        first, second = (seating.split(",") for seating in seatings.split())
        assert first == second[::-1]


def test_writes_need_a_token_or_this_site_s_own_session(ladder):
    invited, browser = ladder.invite("Cookie"), ladder.client()
    assert upload(browser, TIMID).status_code == 401
    assert upload(ladder.client("0" * 40), TIMID).status_code == 401
    assert browser.get(f"/join/{'0' * 40}").status_code == 401
    cookie = browser.get(invited.link).headers["set-cookie"].lower()
    assert ("httponly" in cookie, "samesite=lax" in cookie) == (True, True)
    for origin, status in [
        (None, 403),
        ("null", 403),
        ("http://127.0.0.1:1", 403),
        (ladder.url, 303),
    ]:
        headers = {"Origin": origin} if origin else {}
        assert browser.post("/play/leave", headers=headers).status_code == status
    for control in ("pause", "deadline", "remove", "invite", "finals", "call-off"):
        assert ladder.client(invited.token).post(f"/organiser/{control}").status_code == 403
    assert browser.get("/marks.csv").status_code == 403
    assert browser.get("/", headers={"Host": "rebound.invalid"}).status_code == 421

    stored = b"".join(
        file.read_bytes() for file in ladder.folder.glob("arena.db*") if file.is_file()
    )
    assert invited.token.encode() not in stored
    assert browser.get("/bot.html").status_code == 200
    revoke("cookie", db=ladder.db)
    assert browser.get("/bot.html").status_code == 401


def test_a_match_in_progress_is_watched(ladder):
    shown = re.compile(r"(?s)Slow.*\d%20left.*[1-9] moves so far")
    with ladder.held_in_a_match("Slow"):
        wait_for(lambda: shown.search(ladder.anybody.get("/watch.html").text))
    ladder.organiser.post("/organiser/remove", data={"label": "Slow"})
    assert "Slow" not in ladder.standings()


def test_games_by_hand_are_limited_and_take_only_legal_moves(ladder):
    one, other = ladder.join("One"), ladder.join("Other")
    start = {"opponent": "random", "seat": "0"}
    assert one.post("/play/start", data=start | {"opponent": "nobody"}).status_code == 404
    assert one.post("/play/start", data=start | {"seat": "2"}).status_code == 400
    assert one.post("/play/start", data=start).status_code == 303
    assert other.post("/play/start", data=start).status_code == 429
    form = re.compile(r'"key" value="(\w+)">\n<button')
    key = wait_for(lambda: form.search(one.get("/play.html").text))[1]
    assert one.post("/play/move", data={"key": key, "move": "0"}).status_code == 400
    one.post("/play/move", data={"key": "stale", "move": "1"})
    one.post("/play/move", data={"key": key, "move": str(arena.RESIGN)})
    page = wait_for(lambda: "random won" in (text := one.get("/play.html").text) and text)
    assert "You: take" not in page


def test_poker_shows_a_person_and_a_spectator_nothing_hidden(tmp_path):
    (bot := tmp_path / "bots" / "slow.py").parent.mkdir()
    (hold := tmp_path / "hold").touch()
    bot.write_text(HELD.format(hold=str(hold)))
    with running(tmp_path, "kuhn-poker", ["random", bot]) as ladder:
        page = wait_for(
            lambda: "so far" in (text := ladder.anybody.get("/watch.html").text) and text
        )
        assert not re.search("(?i)jack|queen|king|image/svg", page)
        hold.unlink()
        amy = ladder.join("Amy")
        amy.post("/play/start", data={"opponent": "slow", "seat": "0"})
        page = wait_for(lambda: "Your move." in (text := amy.get("/play.html").text) and text)
        assert len(re.findall(r"(?i)\b(?:jack|queen|king)\b", page)) == 1
        assert "image/svg" not in page
        assert len(re.findall('name="move"', page)) == 2


def test_run_again_it_goes_on_with_the_same_ladder(tmp_path, command):
    game = nim(tmp_path)
    with running(tmp_path, game, ["random", "random:label=gone"], move_time=500) as ladder:
        token = ladder.invite("Amy").token
        assert upload(ladder.client(token), PERFECT).json()["entered"]
        ladder.wait_for_matches("Amy", 20)
        ladder.organiser.post("/organiser/remove", data={"label": "gone"})
        with pytest.raises(arena.ArenaError, match="being served already"), running(tmp_path):
            pass
        assert "a house bot is called" in command("invite", "Random", "--db", ladder.db).output
        ladder.organiser.post("/organiser/deadline", data={"deadline": "2001-01-01T01:00+01:00"})
    [(played, last_seed)] = sql(ladder.db, "SELECT count(*), max(repetition) FROM matches")

    (file := tmp_path / "ladder.toml").write_text(
        "move-time = 4\ndeadline = 2030-01-01T00:00:00\nport = 0"
    )
    assert "another --move-time" in command("serve", file, "--db", ladder.db).output
    assert (
        "plays nim" in command("serve", "--game", "traveler", "--port", 0, "--db", ladder.db).output
    )
    assert "arena serve" in command("resume", "--db", ladder.db).output

    shutil.rmtree(tmp_path / "arena.db.submissions")
    with running(tmp_path, None, ["random:label=gone", "random:label=new"]) as ladder:
        ladder.wait_for_matches("new", 20)
        assert ladder.standings().keys() == {"Amy", "random", "new"}
        assert (ladder.standings()["Amy"]["forfeits"], ladder.site.runner.problem) == ({}, "")
        assert "passed at 2001-01-01 00:00 UTC" in upload(ladder.client(token), TIMID).text
    [(first_seed,)] = sql(ladder.db, "SELECT min(repetition) FROM matches WHERE id > ?", played)
    assert first_seed > last_seed


def test_finals_are_seeded_by_the_ladder_and_mark_everyone(tmp_path, command, caplog):
    with running(tmp_path, nim(tmp_path), ["random"], max_matches=2) as ladder:
        ladder.organiser.post("/organiser/remove", data={"label": "random"})
        ladder.invite("Idle")
        for name, text in [("Zoë", TIMID), ("Best", PERFECT), ("Tried", CRASHES)]:
            upload(ladder.join(name), text)
        ladder.wait_for_matches("Best", 2)
        form = {"schedule": "knockout", "repetitions": "1"}
        assert ladder.organiser.post("/organiser/finals", data=form).status_code == 303
        assert "started already" in ladder.organiser.post("/organiser/finals", data=form).text
        wait_for(lambda: ladder.organiser.get("/marks.csv").is_success)
        sheet = ladder.organiser.get("/marks.csv").content
        page = ladder.anybody.get("/tournament-2.html").text
        last_moment = {"deadline": "9999-12-31T23:59:59.999999"}
        assert ladder.organiser.post("/organiser/deadline", data=last_moment).status_code == 303
    assert sheet.startswith(codecs.BOM_UTF8)
    marks = {row["agent"]: row for row in csv.DictReader(sheet.decode("utf-8-sig").splitlines())}
    assert {name: row["status"] for name, row in marks.items()} == {
        "Best": "played",
        "Zoë": "played",
        "Tried": "did not load",
        "Idle": "no submission",
    }
    assert ("ZeroDivision" in marks["Tried"]["detail"], "ZeroDivision" in page) == (True, False)
    with open_database(ladder.db) as connection:
        assert [entry.label for entry in Tournaments(connection).entrants(2)] == ["Best", "Zoë"]
        assert all(is_published(connection, each.seed) for each in Tournaments(connection).all())
    assert "a ladder's finals" in command("resume", "--trust", "--db", ladder.db).output
    with running(tmp_path, deadline="2030-01-01"):
        assert "The deadline was 9999-12-31 23:59 UTC" in caplog.text


def test_a_score_game_s_ladder_is_not_pooled_with_its_finals(tmp_path):
    bots = ["grim", "tit-for-tat", "constant:action=1"]
    with running(tmp_path, "prisoners-dilemma", bots, rounds=5, max_matches=4) as ladder:
        ladder.wait_for_matches("grim", 4)
        assert arena.leaderboard("prisoners-dilemma", db=ladder.db).tournament == 1
        ladder.organiser.post("/organiser/remove", data={"label": "grim"})
        form = {"schedule": "round-robin", "repetitions": "1", "house_bots": "on"}
        assert ladder.organiser.post("/organiser/finals", data=form).status_code == 303
        wait_for(lambda: ladder.organiser.get("/marks.csv").is_success)
    pooled = arena.leaderboard("prisoners-dilemma", db=ladder.db)
    assert (pooled.tournament, pooled.table.by_score) == (2, True)


def test_an_invitation_warns_if_its_database_has_no_ladder(ladder, db, caplog):
    ladder.invite("Known")
    assert "no ladder yet" not in caplog.text
    arena.invite("Amy", db=db)
    assert f"{db} has no ladder yet" in caplog.text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["serve", "--port", 0], "name a game"),
        (["serve", "--game", "traveler", "--port", 0, "--agent", "nobody"], "nobody"),
        (["serve", "--game", "traveler", "--deadline", "friday"], "2030-05-01T17:00"),
        (["serve", "--game", "traveler", "--url", "ladder"], "https://"),
        (["serve", "--game", "traveler", "--port", 70000], "to 65,535"),
        (["tournament", "--game", "traveler", "--schedule", "ladder"], "arena serve"),
        (["invite"], "name somebody"),
        (["invite", "a\x1b[2J"], "printable"),
        (["invite", "Amy", "--revoke"], "nobody called"),
        (["submit", "bot.py"], "ARENA_URL"),
        (["submit", "missing.py", "--to", "http://127.0.0.1:1", "--token", "a"], "no file"),
    ],
)
def test_bad_commands_are_refused_and_store_no_ladder(command, db, words, cause):
    done = command(*words)
    assert (done.exit_code, cause in done.output) == (2, True), done.output
    assert not db.exists() or sql(db, "SELECT * FROM tournaments") == []
