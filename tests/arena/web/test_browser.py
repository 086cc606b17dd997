"""The site in headless Chromium, from disk."""

import shutil
from base64 import b64decode
from io import BytesIO
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import arena
from tests.arena.web.pages import LABELS, constants, play, race

expect.set_options(timeout=120_000)

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need Chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    db = folder / "arena.db"
    play("go9", [arena.Entrant("random", label=label) for label in LABELS[:3]], db=db)
    field = ["tit-for-tat", "grim", "constant:action=1,label=" + "defector" * 20, "random"]
    play("prisoners-dilemma", field, rounds=40, repetitions=2, db=db)
    play("bandit:means=[0.9,0.8,0],pulls=100", constants("best", "good", "bad"), db=db)
    play("atari:rom=pong,max_frames=600", ["random"], db=db)
    return arena.report(folder / "site", db=db)


@pytest.fixture
def tab(browser, site, tmp_path):
    """A page that must load nothing from outside the site, and meet no error."""
    tab, requests, errors = browser.new_page(offline=True), [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("console", lambda message: errors.append(message.text))
    tab.goto(site.as_uri())
    yield tab
    tab.close()
    inside = (f"{site.parent.as_uri()}/", f"{tmp_path.as_uri()}/site/", "data:")
    assert requests
    assert [url for url in requests if not url.startswith(inside)] == []
    assert errors == []


def test_from_the_index_to_a_go_replay_and_through_it(tab, site):
    tab.locator(".leaderboard", has_text="go9").click()
    tab.locator("#standings").get_by_role("link", name="<script>x</script>").click()
    expect(tab.locator("h1")).to_have_text("<script>x</script>")
    tab.get_by_role("link", name="Replay").first.click()
    tab.wait_for_load_state()
    match = int(tab.url.removesuffix(".html").rpartition("-")[2])
    replay = arena.load_replay(match, db=site.parent.parent / "arena.db")
    boards = [frame.state.picture() for frame in replay.frames()]

    def step():
        at = int(tab.locator("#slider").input_value())
        assert unquote(tab.locator("#picture").get_attribute("src").partition(",")[2]) == boards[at]
        assert f"Step {at} of {len(boards) - 1}" in tab.locator("#place").inner_text()
        return at

    last = len(boards) - 1
    keys = {"ArrowRight": 1, "Shift+ArrowRight": 11, "ArrowLeft": 10, "End": last, "Home": 0}
    for key, expected in keys.items():
        tab.keyboard.press(key)
        assert step() == expected
    tab.locator("#slider").click()
    assert abs((middle := step()) - last / 2) <= 1
    tab.keyboard.press("ArrowRight")
    tab.get_by_label("Next step").click()
    assert step() == middle + 2
    assert tab.locator("#picture").evaluate("image => image.decode().then(() => true)")
    tab.locator("#moves li").nth(last - 2).click()
    tab.get_by_label("Previous step").click()
    tab.keyboard.press("Space")
    expect(tab.locator("#slider")).to_have_value(str(last))

    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download SGF").click()
    assert download.value.path().read_bytes() == replay.game.export(replay, "sgf")


def test_standings_sort_and_the_timeline_seeks(tab):
    tab.locator(".leaderboard", has_text="prisoners-dilemma").click()
    header = tab.locator("#standings").get_by_role("button", name="Rating")
    column = header.evaluate("button => button.closest('th').cellIndex + 1")
    for descending in (True, False):
        header.click()
        ratings = list(
            map(float, tab.locator(f"#standings td:nth-child({column})").all_inner_texts())
        )
        assert len(set(ratings)) > 2
        assert ratings == sorted(ratings, reverse=descending)

    tab.get_by_role("link", name="Replay").first.click()
    tab.wait_for_load_state()
    tab.locator(".strip").first.click(position={"x": 5, "y": 5})
    expect(tab.locator("#place")).to_contain_text("Round 1 of 40")


def test_hiding_a_curve_stretches_the_others_over_a_true_scale(tab):
    tab.locator(".leaderboard", has_text="bandit").click()
    chart = tab.locator(".lines", has=tab.get_by_role("img", name="Regret", exact=True))
    chart.get_by_role("button", name="bad").click()
    expect(chart.locator(".series").last).to_be_hidden()
    canvas, levels = chart.locator(".plot > svg").bounding_box(), chart.locator(".level").all()
    depths = [float(level.get_attribute("y")[:-1]) / 100 * canvas["height"] for level in levels]
    scale = np.polyfit(depths, [float(level.text_content()) for level in levels], 1)
    top = chart.locator("polyline").nth(1).evaluate("line => line.getBoundingClientRect().top")
    assert np.polyval(scale, top - canvas["y"]) == pytest.approx(10, abs=0.2)
    assert np.polyval(scale, 0) < 12
    assert [level.text_content() for level in levels] == ["0", "5", "10"]


def test_every_kind_of_page_fits_a_phone_and_has_a_dark_side(tab, site):
    tab.set_viewport_size({"width": 360, "height": 740})
    names = ["../index", "tournament-1", "tournament-2", "entrant-6", "match-1", "match-9"]
    names += ["tournament-2-matches", "match-34"]
    for name in names:
        tab.goto(f"{site.parent.as_uri()}/pages/{name}.html")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, name
    expect(tab.locator("body")).to_have_css("background-color", "rgb(245, 244, 240)")
    tab.emulate_media(color_scheme="dark")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")


def test_the_heat_map_shows_whole_labels_on_a_phone(tab, site):
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.goto(f"{site.parent.as_uri()}/pages/tournament-2.html")
    labels = tab.locator(".heat tbody th")
    assert any(text.endswith("defector" * 20) for text in labels.all_inner_texts())
    for shown, needed in labels.evaluate_all("all => all.map(e => [e.clientWidth, e.scrollWidth])"):
        assert needed <= shown < 180


def test_a_games_picture_can_neither_run_script_nor_load_a_file(tab, tmp_path):
    outside = (tmp_path / "outside.png").as_uri()
    picture = (
        '<svg viewBox="0 0 9 9" onload="console.log(1)"><script>console.log(2)</script>'
        f'<image href="{outside}" onerror="console.log(3)"/><circle r="5"/></svg>'
    )
    race(tmp_path, f"def picture(self):\n    return {picture!r}")
    tab.goto(f"{arena.report().resolve().parent.as_uri()}/pages/match-1.html")
    assert tab.locator("#picture").evaluate("image => image.decode().then(() => true)")
    assert tab.locator("circle").count() == 0


def test_a_match_is_two_taps_from_an_entrant_and_one_search_from_the_standings(tab, site):
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.get_by_label("Find an entrant").fill("GRI")
    tab.locator("#find-entrant").get_by_role("link").click()
    tab.locator(".rivals").get_by_role("link", name="tit-for-tat").click()
    expect(tab.locator("#found")).to_have_text("4 matches.")
    tab.locator("#cards a").last.click()
    assert sorted(tab.locator("h1 .agent").all_inner_texts()) == ["grim", "tit-for-tat"]

    tab.goto(f"{site.parent.as_uri()}/pages/tournament-2.html")
    tab.get_by_label("Entrant", exact=True).fill("defect")
    tab.get_by_role("button", name="Search").click()
    expect(tab.locator("#found")).to_have_text("12 matches.")
    tab.get_by_label("Opponent").fill("random")
    expect(tab.locator("#found")).to_have_text("4 matches.")
    tab.reload()
    expect(tab.locator("#cards li")).to_have_count(4)

    tab.goto(f"{site.parent.as_uri()}/pages/tournament-1.html")
    tab.locator(".heat a").first.click()
    expect(tab.locator("#found")).to_have_text("2 matches.")


def test_a_match_without_a_replay_still_shows_its_result(tab):
    play("rock-paper-scissors", constants("rock", "paper"), rounds=1, repetitions=200)
    tab.goto(f"{arena.report(replays=1).resolve().parent.as_uri()}/pages/tournament-1-matches.html")
    expect(tab.locator("#found")).to_have_text("400 matches, 1 with a replay.")
    tab.locator("#end").evaluate("end => end.scrollIntoView()")
    tab.get_by_role("link", name="Match 344").click()
    expect(tab.locator("#end")).to_contain_text("arena replay 344")
    expect(tab.locator(".won")).to_have_text("paper1")


def test_a_link_leads_to_a_step_with_its_moves_rewards_and_totals(tab, site):
    db = site.parent.parent / "arena.db"
    replay = arena.load_replay(30, db=db)
    steps = [frame for frame in replay.frames() if frame.actions][:17]
    tab.goto(f"{site.parent.as_uri()}/pages/match-30.html#step=17")
    expect(tab.locator("#place")).to_have_text("Round 17 of 40")
    for seat, label in enumerate(replay.labels):
        move, reward = replay.action_name(steps[-1].actions[seat]), steps[-1].rewards[seat]
        line = f"{label}: {move} {reward:+g}".replace("+0", "0")
        expect(tab.locator("#caption li").nth(seat)).to_have_text(line)
        total = sum(step.rewards[seat] for step in steps)
        expect(tab.locator(".total").nth(seat)).to_have_text(f"{total:g}")
    tab.keyboard.press("ArrowRight")
    assert tab.url.endswith("#step=18")


def test_atari_plays_as_video_at_the_consoles_speed_with_every_pixel_right(tab, site):
    replay = arena.load_replay(34, db=site.parent.parent / "arena.db")
    screens = [frame.state.observe(0) for frame in replay.frames()]
    tab.clock.install()
    tab.goto(f"{site.parent.as_uri()}/pages/match-34.html")
    expect(tab.locator("#video")).to_have_attribute("width", "160")
    for step in (150, 40, 41):
        tab.locator("#slider").fill(str(step))
        png = b64decode(tab.locator("#video").evaluate("c => c.toDataURL()").partition(",")[2])
        assert (np.asarray(Image.open(BytesIO(png)).convert("RGB")) == screens[step]).all()

    tab.clock.pause_at(tab.evaluate("Date.now()") / 1000 + 3600)
    for speed, steps in (("1", 30), ("4", 120)):
        tab.get_by_label("Speed").select_option(speed)
        tab.keyboard.press("Home")
        tab.keyboard.press("Space")
        tab.clock.run_for(2000)
        assert int(tab.locator("#slider").input_value()) == pytest.approx(steps, abs=2)
