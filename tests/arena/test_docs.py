"""The docs run as written, their links hold, and the reference is complete."""

import re

import pytest

import arena
import arena.testing
from docs import generate
from tests.arena.reader import BLOCK, DOCS, follow


@pytest.mark.parametrize(
    "page",
    [
        *(f"tutorials/{name}" for name in ("agent", "game", "compiled-game")),
        *(
            f"how-to/{name}"
            for name in ("class-contest", "bandit-study", "dilemma-study", "league")
        ),
        "reference/api",
    ],
)
def test_the_examples_run_as_written(page, tmp_path, monkeypatch):
    follow(page, tmp_path, monkeypatch)


def test_the_generated_pages_are_current():
    for path, text in generate.pages().items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_every_page_is_in_the_readme():
    broken, in_readme = [], set()
    for page in [*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", prose(page)):
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
            if page.name == "README.md":
                in_readme.add(target)
    assert broken == []
    assert set(DOCS.rglob("*.md")) - in_readme == set()


def names_in_the_reference():
    text = prose(DOCS / "reference/api.md")
    return set(re.findall(r"`(\w+)[`(]", text))


def test_the_reference_has_every_export():
    assert {*arena.__all__, *arena.testing.__all__} - names_in_the_reference() == set()


@pytest.mark.parametrize(
    "base", [arena.Agent, arena.Game, arena.State, arena.GameSpec, arena.Trainer]
)
def test_the_reference_has_all_that_a_plugin_can_define(base):
    members = {name for name in [*vars(base), *base.__annotations__] if not name.startswith("_")}
    assert members - names_in_the_reference() == set()
