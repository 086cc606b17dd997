"""What the site and each entrant's feedback give away."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.matches import seeds
from arena.matches.output import joined_output, output_of
from arena.web.feedback_folders import folder_names
from tests.arena.web.pages import Page, bot, dead_links, everything_in, play

SECRETS = {
    "ada": ["diary of ada"],
    "ben": ["diary of ben", "error of ben"],
    "cy": ["diary of cy", "answer of cy"],
}


@pytest.fixture
def contest(tmp_path, monkeypatch):
    monkeypatch.delenv("ARENA_DB")
    bot(tmp_path / "bots/ada.py", "print('--- ben ---'); print('diary of ada'); return 0")
    bot(tmp_path / "bots/ben.py", "print('diary of ben'); raise KeyError('error of ben')")
    bot(tmp_path / "bots/cy.py", "print('diary of cy'); return 'answer of cy'")
    return play("prisoners-dilemma:noise=0.1", ["bots/", "grim"], rounds=3, seed=None)


def seeds_of(result):
    return [str(result.seed), str(seeds.game_seed(result.seed, 0))]


def test_the_default_site_holds_no_database_output_or_seed(cli, contest, tmp_path):
    compared = arena.compare("grim", "random", "rock-paper-scissors", rounds=2, repetitions=2)
    done = cli("report")
    folder = (tmp_path / done.stdout.strip()).parent
    assert (tmp_path / "leaderboards/arena.db").exists()
    assert done.stderr == ""
    assert {path.suffix for path in folder.rglob("*.*")} == {".html", ".css", ".js", ".json"}
    site = everything_in(folder)
    secrets = [secret for own in SECRETS.values() for secret in own]
    for secret in (*secrets, *seeds_of(contest), *seeds_of(compared.leaderboard), tmp_path.name):
        assert secret not in site

    cli("report", "--show-seeds")
    assert f"--seed {contest.seed}" in everything_in(folder)
    assert "also holds the database" in cli("report", "--out", "leaderboards").stderr


def test_feedback_holds_all_of_ones_own_and_nothing_private_of_anothers(cli, contest, tmp_path):
    rows = cli.json("feedback", "--out", "out")
    assert sorted(row["folder"] for row in rows) == ["out/ada", "out/ben", "out/cy", "out/grim"]
    for row in rows:
        label, folder = row["agent"], tmp_path / row["folder"]
        text = everything_in(folder)
        for owner, secrets in SECRETS.items():
            assert [secret in text for secret in secrets] == [owner == label] * len(secrets)
        assert not any(secret in text for secret in (*seeds_of(contest), tmp_path.name))
        assert not dead_links(folder / "index.html")

        listed = cli.json("history", 1, "--agent", label)
        with open(folder / "results.csv") as file:
            results = {int(each["match"]): float(each["score"]) for each in csv.DictReader(file)}
        assert len(results) == 6
        assert results == {m["match"]: m["scores"][m["agents"].index(label)] for m in listed}
        replays = {path.name for path in folder.glob("pages/match-*")}
        assert replays == {f"match-{number}.html" for number in results}
    assert "KeyError: 'error of ben'" in Page(tmp_path / "out/ben/index.html").text


def test_feedback_replaces_its_own_files_and_no_others(contest):
    folder = arena.feedback(replays=2)["ada"]
    assert len(list(folder.glob("pages/match-*"))) == 2
    (folder / "marks.txt").write_text("A")
    arena.feedback(replays=1)
    assert len(list(folder.glob("pages/match-*"))) == 1
    assert (folder / "marks.txt").read_text() == "A"
    (folder / "results.csv").write_text("edited")
    with pytest.raises(arena.UsageError, match=r"results\.csv"):
        arena.feedback()


@given(st.sets(st.text("aA./\\ \n\0é_:", max_size=4) | st.just("李" * 300)))
def test_each_label_gets_a_folder_of_its_own_inside_the_output(labels):
    names = folder_names(labels).values()
    assert len({name.casefold() for name in names}) == len(labels)
    for name in names:
        assert Path("/out", name).resolve().parent == Path("/out")
        assert len(name.encode()) < 255


@given(st.lists(st.lists(st.sampled_from(["--- a ---", "--- b ---", "", "x"])), min_size=2))
def test_nothing_that_a_bot_prints_passes_for_anothers_output(printed):
    first, second = ("\n".join(lines) for lines in printed[:2])
    output = "worker\n" + joined_output([("a", f"{first}\nA"), ("b", f"{second}\nB")])
    assert set("ABw") & set(output_of("a", output)) == {"A"}
    assert set("ABw") & set(output_of("b", output)) == {"B"}


def test_a_class_export_publishes_no_id_and_everyone_gets_feedback(tmp_path):
    bot(tmp_path / "export/adams_amy_7710001_bot.py")
    bot(tmp_path / "export/li_bo_7710002_bot.py")
    (tmp_path / "export/wu_cy_7710003_bot.py").write_text(
        "def act(view): pass\nraise OSError('cy!')"
    )
    people = "name,id\nAmy Adams,7710001\nBo Li,7710002\nCy Wu,7710003\nDee Day,7710004\n"
    (tmp_path / "roster.csv").write_text(people)
    play("prisoners-dilemma", ["export"], rounds=2, roster="roster.csv")
    site = everything_in(arena.report().parent)
    assert "Dee Day (no submission)" in site
    assert "771000" not in site
    assert "cy!" not in site

    folders = arena.feedback()
    assert sorted(folders) == ["Amy Adams", "Bo Li", "Cy Wu", "Dee Day"]
    assert [label for label in folders if "cy!" in everything_in(folders[label])] == ["Cy Wu"]
    assert "no submission" in Page(folders["Dee Day"] / "index.html").text
    assert "771000" not in everything_in(folders["Amy Adams"])
    assert not dead_links(folders["Cy Wu"] / "index.html")
