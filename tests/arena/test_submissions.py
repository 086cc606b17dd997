"""From a course's export to one bot for each person, and a row for everyone."""

import csv
import io
import json
import os
import shutil
import tarfile
import zipfile

import pytest

import arena
from arena.entrants.submissions import archives, find_submissions
from arena.entrants.submissions.finding import Submission
from arena.entrants.submissions.roster import Person, labels_on_roster, read_roster
from tests.arena.toys import rows, sql

GAME = "prisoners-dilemma"
DOVE = "def act(view):\n    return 0\n"
HAWK = "import arena\nclass Hawk(arena.Agent):\n    def act(self, view):\n        return 1\n"
HELPED_HAWK = "from utils import ACTION\ndef act(view):\n    return ACTION\n"
UTILS = "ACTION = 1\n"
BROKEN = "def act(view):\n    return (\n"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return data.getvalue()


def tarred(files, links=()):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            (member := tarfile.TarInfo(name)).size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
        for name, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
    return data.getvalue()


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": [cell]} for cell in cells]})


def save(path, files):
    """Writes files as a folder, or as a zip if that is the path's suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        path.write_bytes(zipped(files))
        return path
    for name, contents in files.items():
        (file := path / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path


def play(*agents, **settings):
    settings = {"repetitions": 1, "rounds": 1, "seed": 1, "workers": 1} | settings
    return arena.tournament(GAME, agents, **settings)


def statuses(board):
    return {row["agent"]: row["status"] for row in board.to_json()["standings"]}


def against_a_dove(db, tournament=1):
    """Each entrant's score against `constant`: 5 for a hawk, and 3 for a dove."""
    query = """SELECT agent, max(score) FROM results WHERE agent != 'constant' AND match IN
        (SELECT match FROM results WHERE agent = 'constant' AND tournament = ?) GROUP BY agent"""
    return dict(sql(db, query, tournament))


@pytest.fixture
def bots_in(tmp_path):
    """The text of each person's bot, or else why they have none."""

    def find(name, files):
        found = find_submissions(save(tmp_path / name, files), tmp_path / "arena.db.submissions")
        return {each.label: each.bot.read_text() if each.bot else each.problem for each in found}

    return find


@pytest.mark.parametrize("name", ["class", "class.zip"])
def test_a_bot_is_found_however_it_was_packed(tmp_path, db, name):
    cells = ["!pip install arena", "import arena\n%time x = 1", HAWK, "r = arena.play(0)", "r.x"]
    files = {
        "ann/agent.py": HAWK,
        "bob/main.py": HELPED_HAWK,
        "bob/utils.py": UTILS,
        "bob/test_main.py": DOVE,
        "cy/cy/agent.py": HAWK,
        "dee.tar.gz": tarred({"./dee/bot.py": HELPED_HAWK, "./dee/utils.py": UTILS}),
        "eve.zip": zipped({"__MACOSX/._a.py": "\0", "hw.zip": zipped({"src\\a.py": HAWK})}),
        "fay.ipynb": notebook(*cells),
        "gus.py.txt": HAWK,
        "hal/hw.ipynb": notebook(f"%%writefile utils.py\n{UTILS}", HELPED_HAWK),
        "ida/bot.py": DOVE,
        "ida/bot (1).py": HAWK,
        "jo.py": HELPED_HAWK,
        "utils.py": UTILS,
        "README.md": "Our class",
    }
    board = play("constant", save(tmp_path / name, files), schedule="round-robin")
    people = ["ann", "bob", "cy", "dee", "eve", "fay", "gus", "hal", "ida", "jo"]
    assert against_a_dove(db) == dict.fromkeys(people, 5)
    assert board.did_not_play == []


@pytest.mark.parametrize("name", ["export", "export.zip"])
def test_canvas_gives_one_bot_for_each_person_from_their_latest_files(bots_in, name):
    files = {
        "adams_amy_10001_bot.py": DOVE,
        "adams_amy_10001_bot-1.py": DOVE,
        "adams_amy_10001_bot-10.py": HAWK,
        "adams_amy_10001_bot-2.py": DOVE,
        "chen_10003_my bot.py": DOVE,
        "chen_LATE_10003_my bot (1).py": HAWK,
        "fay_10020_bot.py": HELPED_HAWK,
        "fay_10020_utils.py": UTILS,
        "lee_10021_555001_bot.py": DOVE,
        "lee_10021_555002_bot-1.zip": zipped({"bot.py": HAWK}),
        "lee_10022_555003_bot.py": DOVE,
        "moss_10023_555004_report.pdf": "%PDF",
    }
    assert bots_in(name, files) == {
        "adams_amy": HAWK,
        "chen": HAWK,
        "fay": HELPED_HAWK,
        "lee (10021)": HAWK,
        "lee (10022)": DOVE,
        "moss": "empty",
    }


def test_a_late_bot_replaces_one_of_another_name_unless_it_imports_it(bots_in):
    extended = "from bot import Hawk\nclass Better(Hawk):\n    pass\n"
    files = {
        "li_10002_agent.py": DOVE,
        "li_10002_utils.py": UTILS,
        "li_LATE_10002_fixed.py": HELPED_HAWK,
        "wu_10003_bot.py": HAWK,
        "wu_LATE_10003_better.py": extended,
        "xi_10004_bot.py": DOVE,
        "xi_LATE_10004_utils.py": UTILS,
    }
    assert bots_in("export", files) == {"li": HELPED_HAWK, "wu": extended, "xi": DOVE}


@pytest.mark.parametrize("name", ["export", "export.zip"])
def test_moodle_with_folders_or_without(bots_in, name):
    files = {
        "Amy Adams_77_assignsubmission_file/hw1.py": HAWK,
        "Amy Adams_77_assignsubmission_onlinetext/onlinetext.html": "<p>Sorry",
        "Zoë O'Neil_78_assignsubmission_file_/bot.zip": zipped({"bot/agent.py": DOVE}),
        "Bo Li_79_assignsubmission_file_bot.py": HAWK,
    }
    assert bots_in(name, files) == {"Amy Adams": HAWK, "Bo Li": HAWK, "Zoë O'Neil": DOVE}


@pytest.mark.parametrize("name", ["export", "export.zip"])
def test_github_classroom_and_its_starter_code(bots_in, name):
    files = {}
    for user, bot in {"amy-a": HAWK, "bo99": HELPED_HAWK}.items():
        own = {".git/HEAD": "", "example.py": DOVE, "mine.py": bot, "venv/x.py": DOVE}
        files |= {f"clones/hw-1-{user}/{file}": text for file, text in own.items()}
    assert bots_in(name, files) == {"amy-a": HAWK, "bo99": HELPED_HAWK}


def test_ordinary_names_are_not_taken_for_an_export(bots_in):
    files = dict.fromkeys(
        ["dqn_500_steps.py", "dqn_900_steps.py", "team-a/agent.py", "team-b/agent.py"], DOVE
    )
    assert set(bots_in("bots", files)) == {"dqn_500_steps", "dqn_900_steps", "team-a", "team-b"}


def test_programs_in_other_languages_are_submissions(bots_in):
    program = "int main() {}"
    files = {
        "ann.cpp": program,
        "bob.zip": zipped({"Bot.java": "void main(String[] a)", "Util.java": "class Util {}"}),
        "cy/cy/bot.toml": "run = 'perl bot.pl'",
        "cy/cy/tool.py": DOVE,
    }
    assert bots_in("class", files) == {
        "ann": program,
        "bob": "void main(String[] a)",
        "cy": "run = 'perl bot.pl'",
    }


@pytest.mark.parametrize("name", ["class", "class.zip"])
def test_naming_a_classmates_files_neither_takes_them_nor_knocks_them_out(tmp_path, name):
    files = {
        "ann.py": DOVE + "WANTED = ['*.zip', 'cy.ipynb', 'dee', 'eve.py']",
        "ann_model.zip": zipped({"policy.pth": ""}),
        "bob.zip": zipped({"bot.py": HAWK}),
        "cy.ipynb": notebook(HAWK),
        "dee/hw.zip": zipped({"bot.py": HAWK}),
        "eve.py": HAWK,
        "fay.py": DOVE + "x = " + "+".join("1" * 50_000),
    }
    found = find_submissions(save(tmp_path / name, files), tmp_path / "arena.db.submissions")
    assert [each.label for each in found if each.bot] == ["ann", "bob", "cy", "dee", "eve", "fay"]
    assert (len(found), found[0].owns_folder) == (6, False)


UNUSABLE = {
    "ann.py": HAWK,
    "bob.py": BROKEN,
    "cy/one.py": HAWK,
    "cy/two.py": DOVE,
    "dee.py": HAWK + HAWK.replace("Hawk", "Other"),
    "eve.zip": b"not a zip",
    "fay.docx": "",
    "gus.py": "print('hello')",
    "hal.ipynb": "{",
    "ida.zip": zipped({"../agent.py": HAWK}),
    "jo.py": "def act(): return 0",
}


def test_everyone_who_cannot_play_has_a_row_and_a_cause(cli, tmp_path, caplog):
    board = play(save(tmp_path / "class", UNUSABLE), "grim")
    expected = {
        "ann": "played",
        "grim": "played",
        "bob": "did not load",
        "cy": "several bots",
        "dee": "several bots",
        "eve": "could not be unpacked",
        "fay": "no bot found",
        "gus": "no bot found",
        "hal": "could not be unpacked",
        "ida": "could not be unpacked",
        "jo": "did not load",
    }
    assert statuses(board) == expected
    assert all(f"Not entered: {e.label}: {e.detail}" in caplog.text for e in board.did_not_play)
    sheet = list(
        csv.DictReader(cli("leaderboard", "--tournament", 1, "--format", "csv").stdout.splitlines())
    )
    assert {row["agent"]: row["status"] for row in sheet} == expected
    assert {(row["rank"], row["mean_score"], row["matches"]) for row in sheet[2:]} == {("", "", "")}
    assert "bob.py, line 2" in sheet[2]["detail"]
    assert "several bots" in cli("leaderboard").stdout
    assert (
        statuses(arena.resume()) == statuses(arena.resume(agents=[tmp_path / "class"])) == expected
    )


def test_the_site_shows_who_did_not_play_and_nothing_private(cli, tmp_path):
    (tmp_path / "roster.csv").write_text("name,id\nAnn,S-4711\nBob,S-4712\nCy Absent,S-4713\n")
    export = save(
        tmp_path / "class.zip", {"ann.py": HAWK, "bob.py": "raise OSError('sec' + 'ret')\n" + HAWK}
    )
    play(export, "grim", roster=tmp_path / "roster.csv")
    assert cli("report", "--out", "site").returncode == 0
    site = "".join(file.read_text(errors="replace") for file in (tmp_path / "site").rglob("*.*"))
    assert all(text in site for text in ("Cy Absent", "no submission", "did not load"))
    assert not any(text in site for text in ("S-471", "OSError", "def act"))


def test_check_names_everyone(cli, tmp_path):
    (tmp_path / "roster.csv").write_text("name\nAnn\nZed\n")
    save(tmp_path / "class.zip", UNUSABLE)
    done = cli(
        "check",
        "class.zip",
        "--game",
        GAME,
        "--rounds",
        1,
        "--roster",
        "roster.csv",
        "--format",
        "json",
    )
    passed = {row["subject"]: row["passed"] for row in json.loads(done.stdout)}
    failed = ["bob", "cy", "dee", "eve", "fay", "gus", "hal", "ida", "jo", "Zed"]
    assert (done.returncode, passed) == (1, {"Ann": True} | dict.fromkeys(failed, False))
    assert {entry.name for entry in tmp_path.iterdir()} == {"class.zip", "roster.csv"}


def test_a_class_that_the_bot_builds_on_is_not_entered(tmp_path, db):
    sparring = HAWK.replace("Hawk", "Sparring").replace("return 1", "return 0")
    bot = sparring + HAWK.replace("arena.Agent", "Sparring")
    play(save(tmp_path / "class", {"ann.py": bot}), "constant")
    assert against_a_dove(db) == {"ann": 5}


def test_one_persons_notebook_or_folder_plays_in_this_process(tmp_path):
    save(tmp_path, {"ann.ipynb": notebook(HAWK), "bob/main.py": DOVE})
    assert arena.play(GAME, [tmp_path / "ann.ipynb", tmp_path / "bob"]).actions == [1, 0]
    with pytest.raises(arena.UsageError, match="holds 2 bots"):
        arena.play(GAME, [tmp_path, "grim"])


def test_a_function_is_a_bot(tmp_path, db):
    def hawk(view):
        return 1

    copier = "last = 0\ndef act(view): return last\n"
    copier += "def observe(step):\n    global last\n    last = max(step.actions)\n"
    save(tmp_path, {"copier.py": copier})
    field = [hawk, lambda view: 0, arena.Entrant(hawk, label="twin"), "constant"]
    versions = {label: row.version for label, row in rows(play(*field, workers=2)).items()}
    assert against_a_dove(db) == {"hawk": 5, "lambda": 3, "twin": 5}
    assert versions["hawk"] == versions["twin"] != versions["lambda"]
    assert arena.resume(agents=field, repetitions=2).matches == 24
    assert arena.play(GAME, [hawk, tmp_path / "copier.py"], rounds=2).actions == [1, 0, 1, 1]
    assert rows(play(hawk, tmp_path / "copier.py", rounds=2))["copier"].mean_score == 0.5
    with pytest.raises(arena.UsageError, match="one argument"):
        arena.Entrant(lambda: 0)


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("up.zip", zipped({"ann.py": DOVE, "a/../../x.py": ""}), "outside its folder"),
        ("root.zip", zipped({"/x.py": ""}), "outside its folder"),
        ("windows.zip", zipped({"..\\x.py": ""}), "outside its folder"),
        ("link.tgz", tarred({"ann.py": DOVE}, [("bob.py", "../x.py")]), "outside its folder"),
        ("deep.zip", zipped({"a/" * 40 + "x.py": ""}), "nested more than 32"),
        ("large.zip", zipped({"x.py": "#" * 2_000_000}), "limit of 1 MB"),
        ("large.tar.gz", tarred({"x.py": "#" * 2_000_000}), "limit of 1 MB"),
        ("many.zip", zipped({f"{n}.py": "" for n in range(11)}), "limit of 10 files"),
        ("cut.zip", zipped({"ann.py": DOVE})[:-9], "cannot be unpacked"),
        ("empty.zip", zipped({}), "holds no bot"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_a_bad_archive_is_refused_and_leaves_nothing(tmp_path, monkeypatch, name, contents, cause):
    monkeypatch.setattr(archives, "MAX_EXPORT_BYTES", 10**6)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 10)
    save(tmp_path, {name: contents})
    with pytest.raises(arena.UsageError, match=cause):
        play(tmp_path / name, "grim", "random")
    assert os.listdir(tmp_path) == [name]


def test_one_persons_bad_archive_stops_nobody_else(bots_in, monkeypatch):
    monkeypatch.setattr(archives, "MAX_SUBMISSION_BYTES", 10**6)
    nested = zipped({"bot.py": DOVE})
    for _ in range(3):
        nested = zipped({"again.zip": nested})
    files = {"ann.zip": nested, "bob.zip": zipped({"a.py": "#" * 2_000_000}), "cy.py": DOVE}
    assert bots_in("class.zip", files) == {"ann": "unreadable", "bob": "unreadable", "cy": DOVE}


@pytest.mark.parametrize(
    "text",
    [
        'name,id\n"Adams, Amy",1\nZoë Li,2\n',
        "\ufeffName;ID\r\nAdams, Amy;1\r\n;\r\n Zoë  Li ;2\r\n",
        "Class of 2027, autumn\n\nID\tEmail\tNAME\n1\ta@b\tAdams, Amy\n2\tz@b\tZoë Li",
        'sep=;\nStudent;ID\n    Points Possible;\n"Adams, Amy";1\nZoë Li;2.0\nZoë Li;2\n',
    ],
)
def test_a_roster_as_spreadsheets_save_it(tmp_path, text):
    save(tmp_path, {"roster.csv": text})
    assert read_roster(tmp_path / "roster.csv") == [("Adams, Amy", "1"), ("Zoë Li", "2")]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Surname\nAmy,Adams\nAmy,Li\n",
        "Name;First name\nAdams;Amy\nLi;Amy\n",
        "Name,Surname\nAmy Adams,Adams\nAmy Li,Li\n",
    ],
)
def test_a_column_called_name_may_hold_half_of_it(tmp_path, text):
    save(tmp_path, {"roster.csv": text})
    assert read_roster(tmp_path / "roster.csv") == [("Amy Adams", ""), ("Amy Li", "")]


def test_a_crash_shows_in_the_marks_and_under_its_files_own_name_in_feedback(cli, tmp_path):
    crasher = "def act(view):\n    raise KeyError(7)\n"
    files = {"li_10002_bot.py": crasher, "wu_10003_bot.py": BROKEN}
    play(save(tmp_path / "export.zip", files), "constant")
    sheet = cli("leaderboard", "--tournament", 1, "--format", "csv").stdout
    marks = {row["agent"]: row for row in csv.DictReader(io.StringIO(sheet))}
    assert {k: v for k, v in marks["li"].items() if "forfeits" in k} == {"forfeits_crash": "2"}
    assert marks["wu"]["status"] == "did not load"
    folders = arena.feedback(tmp_path / "feedback", replays=0)
    assert (folders["li"] / "faults.txt").read_text().startswith("crash: bot.py, line 2")
    assert 'File "bot.py"' in (folders["li"] / "output.txt").read_text()
    assert ">bot.py, line 2" in (folders["wu"] / "index.html").read_text()


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("who\nAmy\n", "heading 'name'"),
        ("name\n", "nobody"),
        ("name\nAmy\nBo\nAmy\n", "lines 2 and 4 both have the name Amy"),
        ("name,id\nAmy,1\nBo,1\n", "lines 2 and 3 both have the id 1"),
        ("name\nZoë\n".encode("latin-1"), "UTF-8"),
        ("name,id\nAdams, Amy,1\n", "line 2 has more cells than there are headings"),
    ],
)
def test_a_mistake_in_a_roster_is_named(tmp_path, contents, cause):
    save(tmp_path, {"roster.csv": contents})
    with pytest.raises(arena.UsageError, match=cause):
        read_roster(tmp_path / "roster.csv")


@pytest.mark.parametrize(
    ("label", "submitter", "name"),
    [
        ("adamsamy", "canvas:5", "Amy J. Adams"),
        ("chen", "canvas:10003", "Wei Chen"),
        ("chen", "canvas:9", "chen"),
        ("Somebody Else", "moodle:10003", "Somebody Else"),
        ("Zoe ONeil", "moodle:1", "O'Neil, Zoë"),
        ("lisam (8)", "canvas:8", "Sam Li (8)"),
        ("lisam", "canvas:9", "lisam"),
        ("octo-cat", "github:hw-octo-cat", "O'Neil, Zoë"),
        ("hw-octo-cat", "", "O'Neil, Zoë"),
        ("amy_adams_final", "", "Amy J. Adams"),
        ("wei", "", "Wei Chen"),
        ("sam", "", "sam"),
    ],
)
def test_a_submission_goes_to_the_one_person_that_it_fits(label, submitter, name):
    people = [
        Person("Amy J. Adams", ""),
        Person("Wei Chen", "10003"),
        Person("O'Neil, Zoë", "octo-cat"),
        Person("Sam Li (7)", "7"),
        Person("Sam Li (8)", "8"),
    ]
    assert labels_on_roster([Submission(label, submitter=submitter)], people)[0] == [name]


def test_a_submission_that_fits_two_people_names_them(caplog):
    people = [Person("Amy Adams", ""), Person("Amy Brown", ""), Person("Bo Li", "")]
    assert labels_on_roster([Submission("amy"), Submission("zed")], people)[0] == ["amy", "zed"]
    assert "amy could be Amy Adams or Amy Brown," in caplog.text
    assert "zed matches nobody" in caplog.text


def test_a_contest_goes_on_through_late_exports_with_its_roster(tmp_path):
    roster = (
        save(tmp_path, {"r.csv": "name,id\nAmy Adams,10001\nBo Li,10002\nCy Wu,10003\n"}) / "r.csv"
    )
    first = {"adams_10001_bot.py": DOVE, "li_10002_bot.py": BROKEN, "guest_10009_a.py": DOVE}
    board = play(save(tmp_path / "first.zip", first), "constant", roster=roster)
    assert [(row["agent"], row["id"], row["status"]) for row in board.to_json()["standings"]][
        3:
    ] == [
        ("Bo Li", "10002", "did not load"),
        ("Cy Wu", "10003", "no submission"),
    ]
    (tmp_path / "first.zip").unlink()
    assert statuses(arena.resume(repetitions=2)) == statuses(board)

    late = {"adams_10001_bot-1.py": BROKEN, "li_10002_new.py": HAWK, "wu_LATE_10003_bot.py": HAWK}
    arena.resume(agents=[save(tmp_path / "late.zip", late)])
    assert statuses(arena.resume(drop=["Cy Wu"])) == {
        "Amy Adams": "did not load",
        "Bo Li": "played",
        "Cy Wu": "withdrawn",
        "guest": "played",
        "constant": "played",
    }
    board = arena.resume(
        agents=[save(tmp_path / "all.zip", late | first | {"li_10002_bot.py": ""})]
    )
    assert set(rows(board)) == {"Bo Li", "guest", "constant"}

    roster.write_text("name,id\nAmy Adams,10001\nBo Li,10002\nDi Guest,10009\nEd New,10010\n")
    after = statuses(arena.resume(roster=roster))
    assert (after["Di Guest"], after["Ed New"], "guest" in after) == (
        "played",
        "no submission",
        False,
    )


def test_the_same_export_again_plays_nothing_new(tmp_path, db):
    files = {"ann.zip": zipped({"agent.py": DOVE}), "bob.ipynb": notebook(HAWK), "cy.py": DOVE}
    play(save(tmp_path / "one.zip", files))
    arena.resume(agents=[save(tmp_path / "two.zip", files)])
    arena.resume()
    assert sql(db, "SELECT count(DISTINCT match), count(DISTINCT agent) FROM results") == [(6, 3)]


def test_a_broken_or_deleted_submission_is_out_at_once_and_the_rest_go_on(tmp_path, caplog):
    files = dict.fromkeys(["ann.py", "bob.py", "cy.py", "dee/main.py"], DOVE)
    play(folder := save(tmp_path / "class", files))
    save(folder, {"ann.py": BROKEN})
    shutil.rmtree(folder / "dee")
    out = {"ann": "did not load", "dee": "submission deleted"}
    assert {e.label: e.status for e in arena.resume().did_not_play} == out
    assert "ann is out of the standings until it loads again" in caplog.text
    assert {e.label: e.status for e in arena.resume(repetitions=2).did_not_play} == out
    save(folder, files)
    assert (arena.resume().matches, arena.resume().did_not_play) == (24, [])


@pytest.mark.parametrize("how", [shutil.copytree, shutil.move])
@pytest.mark.parametrize("name", ["submissions", "submissions.zip"])
def test_a_contests_folder_can_be_copied_or_moved(tmp_path, how, name):
    one, two = tmp_path / "one", tmp_path / "two"
    play(save(one / name, {"ada.py": DOVE, "ben/bot.py": HAWK}), "grim", db=one / "a.db")
    how(one, two)
    assert len(rows(arena.resume(db=two / "a.db"))) == 3
    save(two / name, {"ada.py": HAWK, "ben/bot.py": DOVE, "dev.py": DOVE})
    assert set(rows(arena.resume(agents=[two / name], db=two / "a.db"))) == {
        "ada",
        "ben",
        "dev",
        "grim",
    }


def test_a_namesake_in_another_class_replaces_nobody(tmp_path):
    play(save(tmp_path / "monday", {"ada.py": DOVE, "ben.py": DOVE}))
    board = arena.resume(agents=[save(tmp_path / "friday", {"ada.py": HAWK, "cy.py": DOVE})])
    assert set(rows(board)) == {"ada", "ada-2", "ben", "cy"}


def test_a_file_with_a_latin_1_name_plays_and_forfeits_like_any_other(cli, tmp_path):
    files = {os.fsdecode(b"chlo\xe9.py"): DOVE, os.fsdecode(b"zo\xeb/a.py"): "def act(v): 1 / 0"}
    play(save(tmp_path / "class", files), "grim")
    table = rows(arena.resume(repetitions=2))
    assert (table["chloé"].matches, table["zoë"].forfeits) == (8, {"crash": 8})
    assert cli("report", "--out", "site").returncode == 0
